"""Which files and folders are scans, and which go with one."""

import os
import re

NIFTI_EXTENSIONS = (".nii", ".nii.gz")
DICOM_EXTENSIONS = (".dcm", ".ima", ".dicom")
DIFFUSION_MAPS = ("trace", "fa", "l1", "l2", "l3")
COMPANIONS = ("mask", "cysts", *DIFFUSION_MAPS)
_COMPANION = re.compile(rf"_(?:{'|'.join(COMPANIONS)})$", re.I)


def scan_stem(name: str) -> str:
    return re.sub(r"\.nii(?:\.gz)?$", "", name, flags=re.I)


def is_companion(name: str) -> bool:
    return bool(_COMPANION.search(scan_stem(name)))


def is_nifti(name: str) -> bool:
    return name.lower().endswith(NIFTI_EXTENSIONS) and not name.startswith(".")


def series_files(folder: str) -> list[str]:
    """The slices of a DICOM series, which may have no extension. Empty for any other folder."""
    try:
        names = [name for name in os.listdir(folder) if name[0] != "." and name != "DICOMDIR"]
        slices = [name for name in names if name.lower().endswith(DICOM_EXTENSIONS)]
        if names and not slices and not any(re.search(r"\.[A-Za-z]\w*$", name) for name in names):
            with open(os.path.join(folder, min(names)), "rb") as file:
                slices = names if file.read(132).endswith(b"DICM") else []
    except OSError:
        return []
    return [os.path.join(folder, name) for name in sorted(slices)]


def is_scan(path: str) -> bool:
    name = os.path.basename(path)
    return not is_companion(name) and (
        is_nifti(name) or (os.path.isdir(path) and bool(series_files(path)))
    )


def companions_of(scan: str) -> dict[str, str]:
    """Those that are there, by what they are."""
    stem = scan_stem(scan)
    places = (
        (kind, f"{stem}_{spelt}{extension}")
        for kind in COMPANIONS
        for spelt in (kind.upper(), kind.title(), kind)
        for extension in ("", *NIFTI_EXTENSIONS)
    )
    return {kind: path for kind, path in places if os.path.exists(path)}
