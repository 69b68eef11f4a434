"""`split-scan`: one NIfTI file for each tube, with its masks and maps."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path

import nibabel
import numpy as np

from daemon.errors import UserError
from daemon.naming.file_names import identify
from daemon.naming.scans import scan_stem
from daemon.outputs.saving import save
from daemon.worker.mri import read_scan
from models.mri.tubes import tube_ranges
from tracker.naming import file_safe

_DIRECTIONS = ("left to right", "back to front", "bottom to top")


def split_scan(path: Path, names: Sequence[str], out: Path) -> Iterator[str]:
    stems = [file_safe(scan_stem(name)) for name in names]
    for stem in stems:
        if problem := identify(stem).problem:
            raise UserError(f"{stem}: {problem}")
        if stems.count(stem) > 1 or any(scan_stem(p.name) == stem for p in out.glob("*")):
            raise UserError(f"{stem} is given twice, or is in {out} already. Nothing was written.")
    scan = read_scan(path)
    if scan.flags:
        raise UserError(
            "A mask or map does not have the scan's position in its header."
            " Save it with the scan's header."
        )
    axis, ranges = tube_ranges(scan.values, len(stems))
    for place, (stem, part) in enumerate(zip(stems, ranges, strict=True), start=1):
        affine = scan.volume.upright_affine
        affine[:, 3] += affine[:, axis] * part.start
        # The scan comes last, so that a watcher finds its masks waiting.
        for suffix, values in {
            **{f"_{kind}": v for kind, v in scan.companions.items()},
            "": scan.values,
        }.items():
            image = nibabel.Nifti1Image(np.take(values, range(part.start, part.stop), axis), affine)
            image.header.set_xyzt_units("mm")
            save(gzip.compress(image.to_bytes(), 1), out / f"{stem}{suffix}.nii.gz")
        yield f"{stem}: tube {place} from {_DIRECTIONS[axis]}"
