"""Finds the tubes in a scan of several side by side."""

from itertools import pairwise

from scipy import ndimage
from skimage.filters import threshold_otsu

from models.arrays import Array
from models.errors import ModelError


def tube_ranges(volume: Array, count: int) -> tuple[int, list[slice]]:
    """The axis along which `count` tubes stand, and each one's share of it."""
    smooth = ndimage.uniform_filter(volume, 3)
    liquid = smooth > threshold_otsu(smooth.ravel())
    layouts = []
    for axis in range(3):
        filled = liquid.sum(axis=tuple({0, 1, 2} - {axis}))
        runs = [
            run for [run] in ndimage.find_objects(ndimage.label(filled > 0.1 * filled.max())[0])
        ]
        if len(runs) == count:
            cuts = [
                0,
                *((one.stop + other.start) // 2 for one, other in pairwise(runs)),
                len(filled),
            ]
            layouts.append((axis, [slice(*ends) for ends in pairwise(cuts)]))
    if len(layouts) != 1:
        raise ModelError(
            f"The scan does not show {count} separate tubes in a row along one axis."
            " Give one name for each tube."
        )
    return layouts[0]
