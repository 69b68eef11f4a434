"""The previews and outlines that the tracker keeps, ready to be shown."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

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


def mask_of(tracker: Tracker, source_id: int) -> NDArray[np.uint8]:
    """0 and 255, at the size of the original."""
    [(width, height, x, y, png)] = tracker.execute(
        "SELECT width, height, x, y, png FROM measurement_details LEFT JOIN patches USING"
        " (outline_id)"
        " WHERE source_id = ?",
        source_id,
    )
    mask = np.zeros((height, width), np.uint8)
    if png:
        patch = grey(png)
        mask[y : y + patch.shape[0], x : x + patch.shape[1]] = patch
    return mask


def mask_png(tracker: Tracker, source_id: int) -> bytes:
    return cv2.imencode(".png", mask_of(tracker, source_id))[1].tobytes()


def thumbnail_of(tracker: Tracker, source_id: int) -> Thumbnail | None:
    """None for a row from a table."""
    found = tracker.execute(
        "SELECT jpeg, width, height, um_per_px, x, y, png FROM measurement_details"
        " JOIN previews USING (picture_id) LEFT JOIN patches USING (outline_id)"
        " WHERE source_id = ?",
        source_id,
    ).fetchall()
    if not found:
        return None
    [(jpeg, width, height, um_per_px, x, y, png)] = found
    contours = []
    if png:
        rings, _ = cv2.findContours(grey(png), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        corner = np.array([x, y]) + 0.5
        contours = [cv2.approxPolyDP(r, width / 1500, closed=True)[:, 0] + corner for r in rings]
    return Thumbnail(jpeg, width, height, um_per_px, contours)
