"""What is measured in a scan (Deininger et al., 2023)."""

from collections.abc import Mapping

import numpy as np
from skimage.filters import threshold_otsu

from models.arrays import Array, Mask


def compactness(volume: Array, organoid: Mask) -> float | None:
    """How far the organoid's mean is from the medium's, 0 to 1, in the min-max normalised volume.

    Low means cystic. None if the organoid spans fewer than three coronal planes.
    """
    medium = []
    for plane in np.flatnonzero(organoid.any(axis=(0, 2)))[1:-1]:
        values = volume[:, plane].astype(np.float64)
        medium.append(values[(values > threshold_otsu(values)) & ~organoid[:, plane]])
    if not sum(map(len, medium)):
        return None
    gap = volume[organoid].mean(dtype=np.float64) - np.concatenate(medium).mean()
    return float(abs(gap) / (float(volume.max()) - float(volume.min())))


def measure_scan(
    volume: Array, voxel_mm3: float, organoid: Mask, cysts: Mask | None, maps: Mapping[str, Array]
) -> dict[str, float]:
    """Only cyst voxels inside the organoid count. What cannot be measured is left out."""
    measures: dict[str, float | None] = {"voxel_mm3": voxel_mm3}
    if voxels := np.count_nonzero(organoid):
        measures |= {"volume_mm3": voxels * voxel_mm3, "compactness": compactness(volume, organoid)}
        if cysts is not None:
            cystic = np.count_nonzero(cysts & organoid)
            measures |= {"cyst_volume_mm3": cystic * voxel_mm3, "cyst_fraction": cystic / voxels}
        for name, values in maps.items():
            fitted = values[organoid & np.isfinite(values)]
            measures[f"mean_{name}"] = fitted.mean(dtype=np.float64) if fitted.size else None
    return {name: float(value) for name, value in measures.items() if value is not None}
