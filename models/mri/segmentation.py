"""Masks for a scan: from a 3D U-Net, or from multi-Otsu as the baseline."""

from itertools import product
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_multiotsu

from models.arrays import Array, Mask
from models.runtime import Network

ORGANOID_TASK, CYST_TASK = "mri-organoid", "mri-cysts"
STRIDE = 4
_TILE, _MARGIN = 128, 24


def normalised(volume: Array) -> Array:
    """By percentiles, so that one bright voxel changes nothing."""
    low, high = np.percentile(volume[::2, ::2, ::2], [1, 99.5])
    scaled: Array = ((volume - low) / (high - low or 1) * 2 - 1).astype(np.float32)
    return scaled


def largest_part(mask: Array) -> Mask:
    parts, count = ndimage.label(mask)
    largest: Mask = parts == 1 + np.argmax(np.bincount(parts.ravel())[1:]) if count else mask
    return largest


class VolumeSegmenter:
    def __init__(self, model: Path, task: str) -> None:
        self.network, self._task = Network(model, task), task

    def __call__(self, volume: Array) -> Mask:
        """Tile by tile, so that memory does not grow with the scan."""
        values, found = normalised(volume), np.zeros(volume.shape, bool)
        for corner in product(*(range(0, side, _TILE) for side in volume.shape)):
            tile = values[tuple(slice(max(0, at - _MARGIN), at + _TILE + _MARGIN) for at in corner)]
            padded = np.pad(tile, [(0, -side % STRIDE) for side in tile.shape], mode="edge")
            logits = self.network.run(padded[None, None])[0, 0]
            core = found[tuple(slice(at, at + _TILE) for at in corner)]
            inner = (
                slice(min(at, _MARGIN), min(at, _MARGIN) + side)
                for at, side in zip(corner, core.shape, strict=True)
            )
            core[...] = logits[tuple(inner)] > 0
        return (
            ndimage.binary_fill_holes(largest_part(found)) if self._task == ORGANOID_TASK else found
        )


def multi_otsu(volume: Array, task: str) -> Mask:
    """Of three classes, the middle one is tissue, and what it encloses of the brightest is cyst."""
    dark, bright = threshold_multiotsu(volume.ravel())
    organoid: Mask = ndimage.binary_fill_holes(
        largest_part(ndimage.binary_opening((volume > dark) & (volume <= bright)))
    )
    return organoid if task == ORGANOID_TASK else organoid & (volume > bright)
