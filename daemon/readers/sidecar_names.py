"""Where Leica's and Zeiss's software put a picture's metadata."""

import os
import re
from functools import lru_cache
from pathlib import Path

from daemon.naming.file_names import capture_stems

FOLDER_FILE = ".las"
SIDECAR_EXTENSIONS = (".xml", ".eax", ".xlif", FOLDER_FILE)
LARGEST_SIDECAR_BYTES = 20_000_000


def sidecar_paths(picture: str) -> list[str]:
    """Every place to look, the most exact source first."""
    folder, name = os.path.split(picture)
    stems, extension = capture_stems(name), os.path.splitext(name)[1]
    names = [
        *(
            f"{inner}{name}{end}"
            for end in (".eax", ".cal.xml")
            for inner in ("", f".Metadata{os.sep}")
        ),
        *(
            f"{stem}{inner}{end}"
            for stem in stems
            for inner in (extension, "")
            for end in ("_meta.xml", "_metadata.xml")
        ),
        *(
            f"{inner}{stems[-1]}.xlif"
            for inner in ("", f"leicametadata{os.sep}", f"MetaData{os.sep}")
        ),
        *(f"MetaData{os.sep}{stems[-1]}{end}" for end in (".xml", "_Properties.xml")),
        FOLDER_FILE,
    ]
    return [f"{folder}{os.sep}{name}" for name in names]


def stamp_for(picture: str, sidecar: str, stamp: str) -> str:
    """A folder's own file changes with each new picture, which is no news for the others."""
    if not sidecar.endswith(FOLDER_FILE):
        return stamp
    return "listed" * (os.fsencode(os.path.basename(picture)) in _listed(sidecar, stamp))


@lru_cache(maxsize=256)
def _listed(path: str, _stamp: str) -> frozenset[bytes]:
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_SIDECAR_BYTES)
    except OSError:
        return frozenset()
    return frozenset(
        name.replace(b"&amp;", b"&") for name in re.findall(rb"Name>([^<]+)<", content)
    )
