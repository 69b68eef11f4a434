"""An outline: the pixels of one organoid, kept as the patch that bounds them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Array, Mask
from models.framing import Box


@dataclass(frozen=True)
class Outline:
    frame: tuple[int, int]
    """The whole picture's width and height."""
    box: Box
    patch: Mask

    @classmethod
    def from_patch(cls, patch: Array, x: int, y: int, frame: tuple[int, int]) -> "Outline":
        inside = patch if patch.dtype == bool else patch != 0
        tight = Box(*cv2.boundingRect(np.ascontiguousarray(inside).view(np.uint8)))
        box = Box(x + tight.x, y + tight.y, tight.width, tight.height)
        return cls(frame, box, np.ascontiguousarray(tight.cut(inside)))

    @cached_property
    def area_px(self) -> int:
        return int(np.count_nonzero(self.patch))

    @property
    def touches_frame(self) -> bool:
        box, (width, height) = self.box, self.frame
        return min(box.x, box.y, width - box.x - box.width, height - box.y - box.height) <= 0

    def mask(self) -> Mask:
        whole = np.zeros(self.frame[::-1], bool)
        self.box.cut(whole)[:] = self.patch
        return whole


def labels_of(outlines: Sequence[Outline]) -> Array:
    """A picture in which each of one or more outlines has its number, from 1."""
    labels = np.zeros(outlines[0].frame[::-1], np.uint16)
    for number, one in enumerate(outlines, start=1):
        one.box.cut(labels)[one.patch] = number
    return labels


def filled(inside: Array, only_largest: bool = False) -> Mask:
    """Without holes."""
    contours, _ = cv2.findContours(
        inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    kept = sorted(contours, key=cv2.contourArea)[-1:] if only_largest else contours
    return cv2.drawContours(np.zeros(inside.shape, np.uint8), kept, -1, 1, cv2.FILLED).view(bool)


def largest_object(inside: Array) -> Mask:
    """The largest connected part, with its holes filled."""
    return filled(inside, only_largest=True)


def dice(first: Mask, second: Mask) -> float:
    """Twice the overlap over the sum of the areas, 0 to 1. Two empty masks agree fully."""
    total = np.count_nonzero(first) + np.count_nonzero(second)
    return float(2 * np.count_nonzero(first & second) / total) if total else 1.0
