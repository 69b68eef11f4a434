"""The previews and outlines that the tracker keeps, ready to be shown."""

from collections.abc import Callable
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


def _objects(tracker: Tracker, source_id: int) -> list[tuple[int, int, bytes]]:
    """The corner and patch of each, the largest first."""
    return tracker.execute(
        "SELECT x, y, png FROM verdicts v JOIN outlines o ON o.id = v.outline_id OR parent_id ="
        " v.outline_id JOIN patches p ON p.outline_id = o.id WHERE source_id = ? ORDER BY object",
        source_id,
    ).fetchall()


def _painted(
    objects: list[tuple[int, int, bytes]], shape: tuple[int, int], is_numbered: bool
) -> NDArray[Any]:
    whole = np.zeros(shape, np.uint16 if is_numbered else np.uint8)
    for number, (x, y, png) in enumerate(objects, start=1):
        patch = grey(png)
        place = whole[y : y + patch.shape[0], x : x + patch.shape[1]]
        np.copyto(place, number if is_numbered else patch, where=patch > 0 if is_numbered else True)
    return whole


def labels_of(tracker: Tracker, one: Measurement) -> NDArray[Any]:
    """At the size of the original: 0 for the background, and each object's number."""
    return _painted(_objects(tracker, one.source_id), (one.height or 0, one.width or 0), True)


def mask_png(tracker: Tracker, one: Measurement) -> Callable[[], bytes]:
    """0 and 255 for an organoid. A dish's objects have their numbers, in 16 bits.

    The function that it returns no longer needs the tracker, so any thread can call it.
    """
    objects = _objects(tracker, one.source_id)[: None if one.is_pooled else 1]

    def encode() -> bytes:
        mask = _painted(objects, (one.height or 0, one.width or 0), is_numbered=len(objects) > 1)
        plain = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
        return cv2.imencode(".png", mask, plain)[1].tobytes()

    return encode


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
        for x, y, png in _objects(tracker, source_id)
        for ring in cv2.findContours(grey(png), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    return Thumbnail(jpeg, width, height, um_per_px, contours)
