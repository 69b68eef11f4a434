"""The previews and outlines that the tracker keeps, ready to be shown."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.model import Measurement
from tracker.store.database import Tracker


@dataclass(frozen=True)
class Thumbnail:
    jpeg: bytes
    width: int
    """Of the original, in whose pixels the contours are."""
    height: int
    um_per_px: float | None
    contours: list[NDArray[Any]]

    def pixels(self) -> NDArray[Any]:
        return _decoded(self.jpeg, cv2.IMREAD_COLOR_RGB)


def _decoded(content: bytes, flags: int) -> NDArray[Any]:
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), flags))


def grey(content: bytes) -> NDArray[Any]:
    """A stored preview or patch."""
    return _decoded(content, cv2.IMREAD_GRAYSCALE)


def _objects(tracker: Tracker, source_id: int) -> list[tuple[int, int, NDArray[Any]]]:
    """The corner and patch of each, the largest first."""
    rows = tracker.execute(
        "SELECT x, y, png FROM verdicts v JOIN outlines o ON o.id = v.outline_id OR parent_id ="
        " v.outline_id JOIN patches p ON p.outline_id = o.id WHERE source_id = ? ORDER BY object",
        source_id,
    )
    return [(x, y, grey(png)) for x, y, png in rows]


def labels_of(tracker: Tracker, source_id: int) -> NDArray[np.uint16]:
    """At the size of the original: 0 for the background, and each object's number."""
    sql = "SELECT height, width FROM measurement_details WHERE source_id = ?"
    labels = np.zeros(tracker.execute(sql, source_id).fetchone(), np.uint16)
    for number, (x, y, patch) in enumerate(_objects(tracker, source_id), start=1):
        labels[y : y + patch.shape[0], x : x + patch.shape[1]][patch > 0] = number
    return labels


def mask_png(tracker: Tracker, one: Measurement) -> bytes:
    """0 and 255 for an organoid. A dish's objects have their numbers, in 16 bits."""
    labels = labels_of(tracker, one.source_id)
    mask = labels if one.is_pooled and labels.max() > 1 else (labels == 1) * np.uint8(255)
    return cv2.imencode(".png", mask)[1].tobytes()


def thumbnail_of(tracker: Tracker, source_id: int) -> Thumbnail | None:
    """None for a row from a table."""
    found = tracker.execute(
        "SELECT jpeg, width, height, um_per_px FROM measurement_details"
        " JOIN previews USING (picture_id) WHERE source_id = ?",
        source_id,
    ).fetchall()
    if not found:
        return None
    [(jpeg, width, height, um_per_px)] = found
    contours = [
        cv2.approxPolyDP(ring, width / 1500, closed=True)[:, 0] + (x + 0.5, y + 0.5)
        for x, y, patch in _objects(tracker, source_id)
        for ring in cv2.findContours(patch, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    return Thumbnail(jpeg, width, height, um_per_px, contours)
