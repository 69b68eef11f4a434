"""Picks the one plane to measure from a file with more dimensions."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from daemon.readers.channels import transmitted_channel
from daemon.readers.picture import UnsupportedError
from models.arrays import Array
from models.focus import detail

_MEANINGS = {
    "T": "is a time series of {} pictures",
    "M": "is a mosaic of {} separate tiles, which need stitching",
}


def several(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"The file {what}. Export the one picture of this organoid under its name."
    )


def check_dimensions(sizes: Mapping[str, int], allowed: str = "XYSZC") -> None:
    for axis, size in sizes.items():
        if axis not in allowed and size > 1:
            raise several(_MEANINGS.get(axis, "holds {} pictures").format(size))


def sharpest(planes: Iterable[Array], count: int) -> Array:
    return next(iter(planes)) if count == 1 else max(planes, key=detail)


def one_plane(array: Array, axes: str, channel_descriptions: Sequence[str]) -> Array:
    """`axes` names the array's dimensions; those other than Z, C, Y, X and S have size 1."""
    sizes = dict(zip(axes, array.shape, strict=True))
    order = [axes.index(axis) for axis in "ZCYXS" if axis in axes]
    others = [index for index in range(array.ndim) if index not in order]
    stack = array.transpose(others + order).reshape([sizes.get(axis, 1) for axis in "ZCYXS"])
    if [text.strip().lower() for text in channel_descriptions] == ["red", "green", "blue"]:
        return sharpest(np.moveaxis(stack[..., 0], 1, -1), len(stack))
    middle = stack[len(stack) // 2]
    channel = transmitted_channel(len(middle), channel_descriptions, middle.__getitem__)
    return sharpest(stack[:, channel], len(stack))
