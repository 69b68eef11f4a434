"""Where Leica's and Zeiss's software put a picture's metadata."""

import os

from daemon.naming.file_names import capture_stem

SIDECAR_EXTENSIONS = (".xml", ".eax", ".xlif")


def sidecar_paths(picture: str) -> list[str]:
    """Every place to look, the most exact source first."""
    folder, name = os.path.split(picture)
    stem = capture_stem(name)
    names = [
        *(
            f"{inner}{name}{end}"
            for end in (".eax", ".cal.xml")
            for inner in ("", f".Metadata{os.sep}")
        ),
        *(f"{start}{end}" for start in (name, stem) for end in ("_meta.xml", "_metadata.xml")),
        *(f"{inner}{stem}.xlif" for inner in ("", f"leicametadata{os.sep}", f"MetaData{os.sep}")),
        *(f"MetaData{os.sep}{stem}{end}" for end in (".xml", "_Properties.xml")),
    ]
    return [f"{folder}{os.sep}{name}" for name in names]
