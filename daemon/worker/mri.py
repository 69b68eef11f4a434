"""From a scan and the files beside it to its numbers."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from daemon.naming.scans import DIFFUSION_MAPS, companions_of, scan_stem
from daemon.readers.picture import UnsupportedError
from daemon.readers.volumes import Volume, read_volume
from daemon.worker.networks import Networks
from models import preview
from models.arrays import Array
from models.mri.measures import measure_scan
from models.mri.segmentation import CYST_TASK, ORGANOID_TASK, VolumeSegmenter
from models.mri.slices import orthogonal_slices
from tracker.model import MRI, Feature, Outline, Picture, Reading

COARSEST_VOXEL_MM, FINEST_VOXEL_MM = 0.5, 0.002
LARGEST_ORGANOID_MM3 = 200  # over 7 mm across


@dataclass(frozen=True)
class Scan:
    volume: Volume
    values: Array
    companions: dict[str, Array]
    hashes: dict[str, str]
    flags: tuple[str, ...]


def read_scan(path: Path) -> Scan:
    volume = read_volume(path)
    companions, hashes, flags = {}, {}, set()
    for kind, place in companions_of(str(path)).items():
        other = read_volume(Path(place))
        hashes[kind] = other.sha256
        same_place = np.allclose(
            other.upright_affine, volume.upright_affine, atol=volume.voxel_mm.min() / 2, rtol=0
        )
        if (
            same_place
            and other.upright().shape == volume.upright().shape
            and np.allclose(other.voxel_mm, volume.voxel_mm, rtol=0.01)
        ):
            companions[kind] = other.upright()
        elif volume.stored.shape in (other.stored.shape, other.stored.T.shape):
            # Scripts often save a mask without the scan's header, or with its axes reversed.
            companions[kind] = volume.upright(
                other.stored if other.stored.shape == volume.stored.shape else other.stored.T
            )
            flags.add("mask_geometry")
        else:
            raise UnsupportedError(
                f"{Path(place).name} has the shape {other.stored.shape},"
                f" but the scan has {volume.stored.shape}."
                " Save it on the scan's grid, or copy the rest of the scan."
            )
    return Scan(
        volume=volume,
        values=np.nan_to_num(volume.upright(), posinf=0, neginf=0),
        companions=companions,
        hashes=hashes,
        flags=tuple(flags),
    )


def measure_scan_file(path: Path, networks: Networks) -> Reading:
    scan = read_scan(path)
    voxel_mm = scan.volume.voxel_mm
    if np.allclose(voxel_mm, 1) or not FINEST_VOXEL_MM < voxel_mm.min() < COARSEST_VOXEL_MM:
        raise UnsupportedError(
            f"The header gives voxels of {voxel_mm.min():g} mm,"
            " which is implausible: a placeholder, another unit, or ten times too much. Correct it."
        )
    masks, sources = {}, []
    for kind, task, model in (
        ("mask", ORGANOID_TASK, networks.mri_organoid),
        ("cysts", CYST_TASK, networks.mri_cysts),
    ):
        if kind in scan.companions:
            masks[kind] = scan.companions[kind] > 0
        elif model:
            segmenter = VolumeSegmenter(model, task)
            masks[kind] = segmenter(scan.values)
            sources.append(segmenter.network.name)
    if "mask" not in masks:
        raise UnsupportedError(
            f"The scan has no mask. Put {scan_stem(path.name)}_mask.nii.gz beside it,"
            " or set `mri_organoid` under [model] in the config."
        )
    if scan.hashes:
        sources.append(f"files@{hashlib.sha256(repr(scan.hashes).encode()).hexdigest()[:16]}")
    organoid, cysts = masks["mask"], masks["cysts"] & masks["mask"] if "cysts" in masks else None
    maps = {name: scan.companions[name] for name in DIFFUSION_MAPS if name in scan.companions}
    measures = measure_scan(scan.values, float(voxel_mm.prod()), organoid, cysts, maps)
    if (volume := organoid.sum() * voxel_mm.prod()) > LARGEST_ORGANOID_MM3:
        raise UnsupportedError(
            f"With the header's voxels of {voxel_mm.min():g} mm it would have {volume:,.0f} mm³,"
            " which is implausible. Some programs write voxels ten times too large. Correct them."
        )
    flags = scan.flags if organoid.any() else ("empty_mask",)
    slices = orthogonal_slices(scan.values, voxel_mm, organoid, cysts)
    height, width = slices.shape[:2]
    features = (
        Feature(name, "mm3" * name.endswith("mm3"), value) for name, value in measures.items()
    )
    return Reading(
        sha256=scan.volume.sha256,
        picture=Picture(scan.volume.sha256, width, height, preview.jpeg(slices, width, 85)),
        outline=Outline(" + ".join(sources), flags, features=tuple(features)),
        stated_time=scan.volume.time,
        modality=MRI,
    )
