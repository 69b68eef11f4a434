"""Zeiss CZI, through Zeiss's own library."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from defusedxml.ElementTree import fromstring
from pylibCZIrw.czi import open_czi

from daemon.readers.channels import transmitted_channel
from daemon.readers.metadata import from_zen
from daemon.readers.picture import Picture, check_size, incomplete
from daemon.readers.stacks import check_dimensions, several, sharpest
from models.arrays import Array

_SEGMENT = struct.Struct("<16sqq")
_BGRA, _FLOAT = b"DV\x09\0\0\0", b"DV\x02\0\0\0"


def read_czi(content: bytes) -> Picture:
    _check_complete(content)
    # The library wants a path, and holding the original open would block ZEN.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / "copy.czi"
        copy.write_bytes(content)
        with open_czi(str(copy)) as czi:
            if czi.PIXEL_TYPES.keys() >= set(czi.pixel_types.values()):
                return _read(czi, is_bgra=False)
        # It cannot read four bytes of colour, but passes them on if they are called one float.
        copy.write_bytes(content.replace(_BGRA, _FLOAT))
        with open_czi(str(copy)) as czi:
            return _read(czi, is_bgra=True)


def _check_complete(content: bytes) -> None:
    """A sound file may end in zeros, but its segments follow one another to its very end."""
    place, name, end = 0, b"", 0
    while place + _SEGMENT.size <= len(content):
        name, allocated, used = _SEGMENT.unpack_from(content, place)
        if not name.startswith((b"ZISRAW", b"DELETED")) or allocated < 0:
            break
        end, place = place + _SEGMENT.size + (used or allocated), place + _SEGMENT.size + allocated
    has_lost_its_end = len(content) - place > 4096 and not any(content[place : place + 4096])
    ends_in_pixels = name.startswith(b"ZISRAWSUBBLOCK") and not any(content[end - 4096 : end])
    if end > len(content) or has_lost_its_end or ends_in_pixels:
        raise incomplete("it ends before its last part does")


def _read(czi: Any, is_bgra: bool) -> Picture:
    if (scenes := len(czi.scenes_bounding_rectangle)) > 1:
        raise several(f"holds {scenes} scenes")
    # A pyramid's coarse layers reach a little beyond the picture.
    area = czi.total_bounding_rectangle_no_pyramid
    coordinates: list[dict[str, int]] = []

    def note(_: int, block: Any) -> bool:
        coordinates.append(block.coordinate.to_dict())
        return True

    czi.enumerate_subblocks(note)
    steps = {
        axis: sorted({c.get(axis, 0) for c in coordinates}) for axis in {*"CZ", *coordinates[0]}
    }
    check_dimensions({axis: len(values) for axis, values in steps.items()})
    check_size(area.w, area.h, len(steps["Z"]))
    header = fromstring(czi.raw_metadata)
    stated = from_zen(header, area.w)
    first, depths = {axis: values[0] for axis, values in steps.items()}, steps["Z"]

    def plane(index: int, z: int = depths[len(depths) // 2]) -> Array:
        kind = czi.get_channel_pixel_type(channel := steps["C"][index])
        pixels: Array = czi.read(area, first | {"C": channel, "Z": z}, pixel_type=kind)
        pixels = np.ascontiguousarray(pixels).view(np.uint8)[..., :3] if is_bgra else pixels
        return pixels[..., ::-1]  # CZI stores BGR

    index = transmitted_channel(len(steps["C"]), stated.channels, plane)
    return Picture(sharpest((plane(index, z) for z in depths), len(depths)), stated, is_whole=True)
