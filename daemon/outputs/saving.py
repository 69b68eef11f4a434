"""Writes files and folders for people, safely beside a watcher and a viewer."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from uuid import uuid4


def save(content: bytes, target: Path) -> Path:
    """Whole or not at all, and under a second name if a viewer has the first one open."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        raise IsADirectoryError(21, "It is a folder, where a file's name is needed", str(target))
    partial = target.with_name(f".{target.name}.{uuid4().hex[:8]}.part")
    try:
        partial.write_bytes(content)
        try:
            return partial.replace(target)
        except PermissionError:
            others = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
            return partial.replace(next(other for other in others if not other.exists()))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


OUTPUT_MARKER = ".organoid-watch-output"


def make_output_folder(folder: Path) -> None:
    """Marks a new folder of masks or figures, so that no scan takes them for pictures."""
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / OUTPUT_MARKER).touch()
