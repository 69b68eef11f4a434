"""Leica LIF files that hold one picture."""

import io
from xml.etree.ElementTree import Element

import numpy as np
from liffile import LifFile

from daemon.readers.metadata import from_las_x
from daemon.readers.picture import Picture, check_size, incomplete
from daemon.readers.stacks import check_dimensions, one_plane, several

_DESCRIPTION = "./Data/Image/ImageDescription"
_AXES = {"1": "X", "2": "Y", "3": "Z", "4": "T", "10": "M"}
_COLOURS = {"1": "red", "2": "green", "3": "blue"}


def _dimensions(header: Element) -> dict[str, tuple[int, int]]:
    """Each axis's size, and the bytes from one step along it to the next."""
    return {
        _AXES.get(axis := one.attrib["DimID"], axis): (size, int(one.attrib["BytesInc"]))
        for one in header.findall(f"{_DESCRIPTION}/Dimensions/DimensionDescription")
        if (size := int(one.attrib["NumberOfElements"])) > 1
    }


def read_lif(content: bytes) -> Picture:
    """By the header's own strides, since rows may be padded to any length."""
    with LifFile(io.BytesIO(content)) as lif:
        # Other entries are graphs, such as the incubator's temperature.
        images = [one for one in lif.images if {"X", "Y"} <= _dimensions(one.xml_element).keys()]
        if len(images) != 1:
            raise several(f"holds {len(images)} pictures")
        header, block, dtype = images[0].xml_element, images[0].memory_block, images[0].dtype
    dimensions = _dimensions(header)
    sizes = {axis: size for axis, (size, _) in dimensions.items()}
    channels = header.findall(f"{_DESCRIPTION}/Channels/ChannelDescription")
    check_dimensions(sizes)
    check_size(sizes["X"], sizes["Y"], sizes.get("Z", 1), len(channels))
    if len(memory := memoryview(content)[block.offset : block.offset + block.size]) < block.size:
        raise incomplete("it ends before its pixels do")
    shape, strides = zip(*dimensions.values(), strict=True)
    stated, colours = (
        from_las_x(header, sizes["X"]),
        [_COLOURS.get(c.get("ChannelTag", ""), "") for c in channels],
    )
    planes = [
        np.ndarray(shape, dtype, memory, int(c.attrib["BytesInc"]), strides) for c in channels
    ]
    if all(colours) and len(planes) % 3 == 0:  # each channel is a colour camera's picture
        order = [colours.index(colour) for colour in _COLOURS.values()]
        coloured = [
            np.stack([planes[at + c] for c in order], -1) for at in range(0, len(planes), 3)
        ]
        return Picture(
            one_plane(np.stack(coloured), f"C{''.join(sizes)}S", stated.channels), stated
        )
    return Picture(one_plane(np.stack(planes), f"C{''.join(sizes)}", stated.channels), stated)
