"""Reads NIfTI files and DICOM series into one orientation."""

import gzip
import hashlib
import io
import logging
import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pydicom
from nibabel import orientations
from pydicom.pixels.decoders.base import get_decoder

from daemon.naming.scans import series_files
from daemon.readers.files import read_content
from daemon.readers.metadata import moment
from daemon.readers.picture import UnreadableError, UnsupportedError, undecodable
from models.arrays import Array

MOST_VOXELS = 250_000_000
_MM_PER_UNIT = {"meter": 1e3, "mm": 1.0, "micron": 1e-3, "unknown": 1.0}

logging.getLogger("nibabel").disabled = logging.getLogger("nibabel.global").disabled = True


@dataclass(frozen=True)
class Volume:
    stored: Array
    affine: Array
    """From stored indices to mm to the right, front and top."""
    sha256: str
    time: float | None = None

    def upright(self, stored: Array | None = None) -> Array:
        """This volume, or an array stored like it, in the axes that `models.mri` expects."""
        turn = orientations.io_orientation(self.affine)
        return np.asarray(
            orientations.apply_orientation(self.stored if stored is None else stored, turn)
        )

    @property
    def upright_affine(self) -> Array:
        turn = orientations.io_orientation(self.affine)
        return np.asarray(self.affine @ orientations.inv_ornt_aff(turn, self.stored.shape))

    @property
    def voxel_mm(self) -> Array:
        """Headers hold single precision, in which 0.08 is not quite 0.08."""
        return np.array(
            [float(f"{side:.6g}") for side in np.linalg.norm(self.upright_affine[:3, :3], axis=0)]
        )


def read_volume(path: Path) -> Volume:
    try:
        with warnings.catch_warnings(action="ignore"):
            volume = _read_series(path) if path.is_dir() else _read_nifti(read_content(path))
            volume.upright()
    except (UnreadableError, UnsupportedError, PermissionError, FileNotFoundError):
        raise
    except Exception as error:  # decoders raise anything on a damaged file
        raise undecodable(path.name) from error
    return volume


def _check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MOST_VOXELS:
        raise UnsupportedError(f"The scan has over {MOST_VOXELS // 10**6} million voxels. Crop it.")


def _read_nifti(content: bytes) -> Volume:
    stream: Any = io.BytesIO(content)
    if content.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stream)
    kind = nibabel.Nifti2Image if b"n+2" in stream.read(8) else nibabel.Nifti1Image
    stream.seek(0)
    image: Any = kind.from_stream(stream)
    _check_size(image.shape)
    if len(image.shape) < 3 or math.prod(image.shape[3:]) > 1:
        raise UnsupportedError(
            f"The file has the shape {image.shape}. Save one three-dimensional volume."
        )
    affine = np.diag([_MM_PER_UNIT[image.header.get_xyzt_units()[0]]] * 3 + [1]) @ image.affine
    # The voxel size stands twice in a header, and some programs fill in only one.
    lengths = np.linalg.norm(image.affine[:3, :3], axis=0)
    zooms = np.array(image.header.get_zooms()[:3])
    if np.allclose(lengths, 1):
        affine[:, :3] *= zooms
    elif not np.allclose(zooms, 1) and not np.allclose(zooms, lengths, rtol=0.01):
        raise UnsupportedError("The header gives two different voxel sizes. Export the scan again.")
    return Volume(
        image.get_fdata(dtype=np.float32).reshape(image.shape[:3]),
        affine,
        hashlib.sha256(content).hexdigest(),
    )


def _read_series(folder: Path) -> Volume:
    paths = [Path(path) for path in series_files(str(folder))]
    _check_size((sum(path.stat().st_size for path in paths) // 4,))
    files = [pydicom.dcmread(io.BytesIO(read_content(path))) for path in paths]
    if (
        len({file.SeriesInstanceUID for file in files}) > 1
        or int(files[0].get("NumberOfFrames") or 1) > 1
    ):
        raise UnsupportedError(
            "The folder holds several series, or a multi-frame file."
            " Export one series as single slices, or as NIfTI."
        )
    _check_size((len(files), files[0].Rows, files[0].Columns))
    along_row, along_column = np.array(files[0].ImageOrientationPatient, float).reshape(2, 3)
    normal = np.cross(along_row, along_column)
    files.sort(key=lambda file: np.array(file.ImagePositionPatient, float) @ normal)
    positions = np.array([file.ImagePositionPatient for file in files], float)
    _check_complete(files, np.diff(positions @ normal))
    down, across = map(float, files[0].PixelSpacing)
    affine = np.eye(4)
    affine[:3] = np.column_stack(
        [
            along_row * across,
            along_column * down,
            (positions[-1] - positions[0]) / (len(files) - 1),
            positions[0],
        ]
    )
    planes = [
        _pixels(f).T.astype(np.float32) * float(f.get("RescaleSlope", 1))
        + float(f.get("RescaleIntercept", 0))
        for f in files
    ]
    stored = np.stack(planes, axis=2)
    taken = moment(f"{files[0].get('SeriesDate')}T{str(files[0].get('SeriesTime', '000000'))[:6]}")
    affine[:2] *= -1  # DICOM counts to the left and the back
    return Volume(
        stored, affine, hashlib.sha256(stored.tobytes() + affine.tobytes()).hexdigest(), taken
    )


def _pixels(file: Any) -> Array:
    syntax = file.file_meta.TransferSyntaxUID
    if syntax.is_compressed and not get_decoder(syntax).is_available:
        raise UnsupportedError(
            f"The series is compressed as {syntax.name}, which is not supported. Export it"
            " uncompressed, or as NIfTI."
        )
    return np.asarray(file.pixel_array)


def _check_complete(files: list[Any], gaps: Array) -> None:
    if len(files) > 1 and gaps.min() < 1e-6:
        raise UnsupportedError(
            "The DICOM series has two slices at one position. Keep one echo, and no copies."
        )
    numbers = [int(file.get("InstanceNumber") or 0) for file in files]
    # Scanners may number on from the series before.
    expected = max(int(files[0].get("ImagesInAcquisition") or 0), max(numbers) - min(numbers) + 1)
    if len(files) < max(2, expected) or gaps.max() > 1.3 * gaps.min():
        raise UnsupportedError(
            f"The DICOM series is incomplete: some slices are missing beside these {len(files)}."
            " Copy the whole series."
        )
