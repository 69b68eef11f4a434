"""Reads the metadata files beside a picture. A broken one says nothing."""

import os
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml.ElementTree import fromstring

from daemon.readers import metadata
from daemon.readers.picture import Stated
from daemon.readers.sidecar_names import sidecar_paths

LARGEST_SIDECAR_BYTES = 20_000_000


def read_sidecars(picture: Path, width: int) -> Stated:
    stated = Stated()
    for path in filter(os.path.isfile, sidecar_paths(str(picture))):
        if os.path.getsize(path) <= LARGEST_SIDECAR_BYTES:
            stated = stated.otherwise(parse_sidecar(Path(path).read_bytes(), width))
    return stated


def parse_sidecar(content: bytes, width: int) -> Stated:
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError):  # malformed, entities, an unknown encoding
        return Stated()
    stated = Stated()
    for dialect in (
        metadata.from_las,
        metadata.from_las_x,
        metadata.from_zen,
        metadata.from_axiovision,
    ):
        stated = stated.otherwise(dialect(root, width))
    return stated
