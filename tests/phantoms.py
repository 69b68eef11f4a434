"""Synthetic scans around real or made-up masks, and rendered cystic organoids."""

import random

import cv2
import numpy as np
from scipy import ndimage

from models.rendering.scenes import plain_scene

VOXEL_MM = 0.08


def ball(shape, centre, radius):
    return np.linalg.norm(np.moveaxis(np.indices(shape), 0, -1) - centre, axis=-1) <= radius


def phantom(organoid, cysts=None, seed=0):
    """A tube of bright medium, darker tissue, cysts nearly as bright as medium, bias and noise."""
    rng, centre = np.random.default_rng(seed), np.argwhere(organoid).mean(axis=0)
    x, y, z = np.ogrid[tuple(slice(side) for side in organoid.shape)]
    reach = np.hypot(x - centre[0], z - centre[2])
    tube = reach < (reach * organoid).max() + 8
    signal = np.where(organoid, rng.uniform(0.5, 0.65), tube * 1.0)
    if cysts is not None:
        signal[cysts & organoid] = rng.uniform(0.85, 0.95)
    bias = np.exp(
        sum(rng.normal(0, 0.004) * (axis - c) for axis, c in zip((x, y, z), centre, strict=True))
    )
    noisy = ndimage.gaussian_filter(signal, 0.6) * bias + rng.normal(0, 0.05, signal.shape)
    return (np.abs(noisy) * 1000).astype(np.int16)


def write_nifti(path, array, affine=None):
    import nibabel

    path.parent.mkdir(parents=True, exist_ok=True)
    array = array.astype(np.uint8) if array.dtype == bool else array
    nibabel.save(
        nibabel.Nifti1Image(array, np.diag([VOXEL_MM] * 3 + [1]) if affine is None else affine),
        path,
    )


def write_series(folder, array, extension=".dcm"):
    """Axial slices under shuffled names, in the same place as `write_nifti` puts the array."""
    from pydicom import Dataset, uid

    folder.mkdir(parents=True)
    series, names = uid.generate_uid(), random.Random(0).sample(range(1000), array.shape[2])
    for index, name in enumerate(names):
        file = Dataset()
        file.SOPClassUID, file.SeriesInstanceUID = uid.MRImageStorage, series
        file.set_pixel_data(np.ascontiguousarray(array[:, :, index].T), "MONOCHROME2", 16)
        file.InstanceNumber, file.PixelSpacing = index + 1, [VOXEL_MM] * 2
        file.ImageOrientationPatient = [-1, 0, 0, 0, -1, 0]
        file.ImagePositionPatient = [0, 0, round(index * VOXEL_MM, 4)]
        file.save_as(folder / f"IM{name:04}{extension}", enforce_file_format=True)
    return [folder / f"IM{name:04}{extension}" for name in names]


def cyst_picture(seed, cystic):
    """Its size says nothing about its cysts."""
    rng = np.random.default_rng(seed)
    area = rng.uniform(7000, 13_000)
    scene = plain_scene(seed, (256, 192), [(0.5, 0.5, area)])
    picture = np.where(scene.coverage > 0.5, scene.picture // 2, scene.picture)
    radius = (area / np.pi) ** 0.5
    for _ in range(3 * cystic):
        centre = (np.array([128, 96]) + rng.uniform(-0.4, 0.4, 2) * radius).astype(int).tolist()
        cv2.circle(
            picture,
            centre,
            int(radius * rng.uniform(0.2, 0.35)),
            int(np.quantile(picture, 0.7)),
            -1,
        )
    return cv2.GaussianBlur(picture, (0, 0), 0.8)
