"""Reads the metadata files beside a picture. A broken one says nothing."""

import os
from functools import lru_cache, reduce
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from daemon.readers import metadata
from daemon.readers.picture import Stated
from daemon.readers.sidecar_names import FOLDER_FILE, LARGEST_SIDECAR_BYTES, sidecar_paths

_DIALECTS = (metadata.from_las, metadata.from_las_x, metadata.from_zen, metadata.from_axiovision)


def read_sidecars(picture: Path, width: int) -> Stated:
    """If one was written for another size, the picture has been changed since, and none holds."""
    found = [
        _in_folder_file(content, picture.name, width)
        if path.endswith(FOLDER_FILE)
        else parse_sidecar(content, width)
        for path in filter(os.path.isfile, sidecar_paths(str(picture)))
        if os.path.getsize(path) <= LARGEST_SIDECAR_BYTES and (content := Path(path).read_bytes())
    ]
    stated = reduce(Stated.otherwise, found, Stated())
    return stated.doubted() if any(one.offered_um_per_px for one in found) else stated


def parse_sidecar(content: bytes, width: int) -> Stated:
    root = _parsed(content)
    return reduce(Stated.otherwise, (dialect(root, width) for dialect in _DIALECTS))


def _parsed(content: bytes) -> Element:
    try:
        return fromstring(content)
    except (ParseError, ValueError, LookupError):  # malformed, entities, an unknown encoding
        return Element("nothing")


@lru_cache(maxsize=1)
def _entries(content: bytes) -> dict[str | None, Element]:
    """Deeper items repeat a picture's name, and the outermost is its own."""
    items = [*metadata.named(_parsed(content), "Item")][::-1]
    return {
        item.findtext("{*}Name"): image for item in items for image in item.findall("{*}LasImage")
    }


def _in_folder_file(content: bytes, name: str, width: int) -> Stated:
    return metadata.from_las(_entries(content).get(name, Element("nothing")), width)
