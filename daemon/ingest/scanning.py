"""What is in a folder. A scan is the truth; events only say when to look."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from daemon.naming.file_names import SIDECAR_FOLDERS, is_ignored_folder, is_picture
from daemon.naming.scans import companions_of, is_nifti, is_scan, series_files
from daemon.outputs.saving import OUTPUT_MARKER
from daemon.paths import DEEPEST_FOLDER
from daemon.readers.sidecar_names import SIDECAR_EXTENSIONS, sidecar_paths, stamp_for
from daemon.settings import experiment_files
from daemon.settings.config import Config


class Sighting(NamedTuple):
    path: str
    signature: str
    modified: float
    size: int
    experiment: Path
    noticed: float = 0
    """When it turned up, which decides who was first where two files have one name."""


def _stamp(path: str, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):  # a DICOM series
        slices = [found for found in map(_file_status, series_files(path)) if found]
        newest = max((file.st_mtime_ns for file in slices), default=0)
        return f"{sum(file.st_size for file in slices)}:{newest}:{len(slices)}"
    # The inode shows two files that swapped names. Windows' listings do not have one.
    inode = 0 if sys.platform == "win32" else status.st_ino
    return f"{status.st_size}:{status.st_mtime_ns}:{inode}"


def _file_status(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except OSError:
        return None


def _sighting(
    path: str, status: os.stat_result, sidecars: dict[str, str], experiment: Path
) -> Sighting:
    stamps = (
        ",".join(filter(None, (stamp_for(path, *one) for one in sidecars.items())))
        if sidecars
        else ""
    )
    signature = f"{_stamp(path, status)}|{stamps}|{experiment.name}"
    return Sighting(path, signature, status.st_mtime, status.st_size, experiment)


def look_at(path: str, experiment: Path) -> Sighting | None:
    if not (status := _file_status(path)):
        return None
    places = (
        sidecar_paths(path) if is_picture(os.path.basename(path)) else companions_of(path).values()
    )
    sidecars = {place: _stamp(place, found) for place in places if (found := _file_status(place))}
    return _sighting(path, status, sidecars, experiment)


def is_in_place(path: str, signature: str) -> bool:
    status = _file_status(path)
    if not status or not signature.startswith(_stamp(path, status) + "|"):
        return False
    # On Windows a name still opens the file after a rename that changed only its letter case.
    return sys.platform != "win32" or Path(os.path.realpath(path)).name == Path(path).name


def on_disk(path: str) -> str:
    """Undoes the escapes under which a name in an unknown encoding is stored."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda code: chr(int(code[1], 16)), path)


def is_watched(folder: Path, config: Config) -> bool:
    """Reports and exports may be kept inside a watch folder without being taken for pictures."""
    root = next((root for root in config.watch if folder.is_relative_to(root)), None)
    if (
        root is None
        or len(folder.parts) > DEEPEST_FOLDER
        or any(map(is_ignored_folder, folder.relative_to(root).parts))
    ):
        return False
    inside = (folder, *folder.parents)[: len(folder.parts) - len(root.parts)]
    return not any(_is_output(parent, config) for parent in inside)


def _is_output(folder: Path, config: Config) -> bool:
    return folder == config.report.folder or os.path.exists(folder / OUTPUT_MARKER)


def scan(folder: Path, experiment: Path, config: Config) -> Iterator[Sighting]:
    """Every picture in and below `folder`. Raises OSError if `folder` itself cannot be listed."""
    with os.scandir(folder) as listing:
        entries = list(listing)
    if (folder / experiment_files.FILE_NAME).exists():
        experiment = folder
    sidecars = _sidecars(entries)
    for entry in entries:
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from _scan_subfolder(Path(entry.path), experiment, config)
            elif is_picture(entry.name) and entry.is_file():
                places = map(os.path.normcase, sidecar_paths(entry.path)) if sidecars else ()
                found = {place: sidecars[place] for place in places if place in sidecars}
                yield _sighting(entry.path, entry.stat(), found, experiment)
            elif is_nifti(entry.name):
                yield from _mri_scan(entry.path, experiment)
        except (FileNotFoundError, NotADirectoryError):  # moved since the listing
            continue
        except OSError:  # listed, so that trying to read it tells the user what is wrong
            if status := _file_status(entry.path):
                yield _sighting(entry.path, status, {}, experiment)


def _scan_subfolder(folder: Path, experiment: Path, config: Config) -> Iterator[Sighting]:
    if len(folder.parts) > DEEPEST_FOLDER:  # it is listed, and then held with the reason
        yield from filter(None, [look_at(str(folder), experiment)])
    elif not is_ignored_folder(folder.name) and not _is_output(folder, config):
        yield from _mri_scan(str(folder), experiment)
        yield from scan(folder, experiment, config)


def _mri_scan(path: str, experiment: Path) -> Iterator[Sighting]:
    if is_scan(path) and (file := look_at(path, experiment)):
        yield file


def _sidecars(entries: list[os.DirEntry[str]]) -> dict[str, str]:
    paths = [entry.path for entry in entries]
    for entry in entries:
        if entry.name.lower() in SIDECAR_FOLDERS and os.access(entry, os.R_OK) and entry.is_dir():
            paths += [os.path.join(entry.path, name) for name in os.listdir(entry)]
    return {
        os.path.normcase(path): _stamp(path, status)
        for path in paths
        if path.lower().endswith(SIDECAR_EXTENSIONS) and (status := _file_status(path))
    }
