"""Any exception as a line or two for a person."""

import sqlite3

from daemon.errors import UserError
from models.errors import ModelError
from tracker.errors import TrackerError

_EXTRAS = dict.fromkeys(
    ("torch", "onnx", "transformers", "safetensors", "huggingface_hub"), "train"
)
_EXTRAS |= dict.fromkeys(("nibabel", "pydicom"), "mri")
_EXTRAS["sklearn"] = "train"


def explain(error: BaseException) -> str:
    if isinstance(error, UserError | TrackerError | ModelError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRAS.get(error.name or "")):
        return (
            f"This needs the `{extra}` extra."
            f' In the project\'s folder, run: pip install ".[{extra}]"'
        )
    if isinstance(error, ModuleNotFoundError) and error.name in ("radiomics", "SimpleITK"):
        return (
            "`texture = true` needs PyRadiomics."
            " Install it as docs/config.md describes, or remove the setting."
        )
    if isinstance(error, ImportError) and "DLL load failed" in str(error):
        return (
            f"A library cannot be loaded ({error}). Install Microsoft's Visual C++ Redistributable"
            " for x64, or use the Windows download, which includes it."
        )
    if isinstance(error, sqlite3.OperationalError):
        return (
            f"The tracker cannot be used ({error}). Close any program that is editing it,"
            " and check its disk's free space and permissions."
        )
    if isinstance(error, sqlite3.DatabaseError):
        return (
            f"The tracker is damaged ({error}). Run `organoid-watch restore` to go back to the"
            " latest of the backups."
        )
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
            " Check the path, its permissions and the free space."
        )
    return (
        f"An unexpected fault: {error!r}. Set ORGANOID_WATCH_DEBUG=1 to see where, and report it."
    )
