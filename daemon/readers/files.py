"""Reads a file once, closes it, and decodes it from memory."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from daemon.readers.picture import (
    LARGEST_FILE_BYTES,
    Picture,
    Stated,
    UnreadableError,
    UnsupportedError,
    undecodable,
)
from daemon.readers.plain import read_plain
from daemon.readers.sidecars import read_sidecars
from models.arrays import Array

# What is wrong with a file is said once, by us.
logging.getLogger("tifffile").disabled = True
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_content(path: Path) -> bytes:
    if (size := path.stat().st_size) > LARGEST_FILE_BYTES:
        raise UnsupportedError(
            f"The file has {size / 1e9:.1f} GB, over the limit of {LARGEST_FILE_BYTES / 1e9:g} GB."
            " Export one picture from it."
        )
    return path.read_bytes()


def read_picture(path: Path, content: bytes | None = None) -> Picture:
    picture = decode(read_content(path) if content is None else content)
    stated = picture.stated.otherwise(read_sidecars(path, picture.pixels.shape[1]))
    return replace(picture, stated=stated.otherwise(Stated(time=picture.saved)))


def decode(content: bytes, is_mask: bool = False) -> Picture:
    reader = _reader_for(content)
    try:
        picture = reader(content)
        pixels = _grey_or_rgb(picture.pixels)
    except (UnreadableError, UnsupportedError):
        raise
    except Exception as error:  # decoders raise anything on a damaged file
        raise undecodable() from error
    if not (is_mask or picture.is_whole) and not any(content[-256:]) and _stops_abruptly(pixels):
        raise UnreadableError(
            "The file ends in zeros, as a copy that has not finished does. Copy it again;"
            " if the picture really ends in a black band, save it as PNG."
        )
    return replace(picture, pixels=pixels)


def _reader_for(content: bytes) -> Callable[[bytes], Picture]:
    """By content, since extensions get mistyped. A reader is imported when first needed."""
    if content.startswith((b"\xff\xd8", b"\x89PNG", b"BM")):
        return read_plain
    if content.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        from daemon.readers.tiff import read_tiff

        return read_tiff
    if content.startswith(b"ZISRAWFILE"):
        from daemon.readers.czi import read_czi

        return read_czi
    if content.startswith(b"\x70\0\0\0"):
        from daemon.readers.lif import read_lif

        return read_lif
    if not any(content[:64]):
        raise UnreadableError("The file is empty. Save or copy it again.")
    raise UnreadableError(
        "The file is not a JPEG, TIFF, PNG, BMP, CZI or LIF picture. Save it as one."
    )


def _grey_or_rgb(pixels: Array) -> Array:
    if pixels.ndim == 3:  # drops alpha
        pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if pixels.dtype not in (np.uint8, np.uint16):
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        values -= min(0, values.min())
        pixels = (values * (60_000 / (values.max() or 1))).astype(np.uint16)
    return np.ascontiguousarray(pixels)


def _stops_abruptly(pixels: Array) -> bool:
    """Lit rows, then only zeros. Explorer sets a file's full length before it copies."""
    for channel in np.moveaxis(np.atleast_3d(pixels), 2, 0):
        lit_rows = np.flatnonzero(channel.any(axis=1))
        if len(lit_rows) < 2:
            continue
        blank_top, blank_bottom = lit_rows[0] > 0, lit_rows[-1] < len(channel) - 1
        last_whole_row = channel[lit_rows[1] if blank_top else lit_rows[-2]]  # BMP runs upwards
        if blank_top != blank_bottom and np.count_nonzero(last_whole_row) > 0.6 * len(
            last_whole_row
        ):
            return True
    return False
