"""Whether an outline can be trusted, and if not, why."""

import math
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

from models.arrays import Array
from models.features.morphology import white_of
from models.focus import edge_blur
from models.looks import View
from models.outline import Outline
from models.segmenter import Segmentation

MOST_BLUR = 0.06  # of the organoid's radius
MOST_SATURATED = 0.10  # of the organoid's pixels
DIMMEST_8_BIT = 30


@dataclass(frozen=True)
class Quality:
    of_picture: tuple[str, ...]
    of_objects: list[tuple[str, ...]]
    """The flags of each."""
    confidence: float | None = None
    blur: float | None = None
    """The width of the sharpest edges over the organoid's radius."""


def assess(segmentation: Segmentation) -> Quality:
    """Focus and exposure are judged on the largest object."""
    overview = segmentation.overview
    is_dim = overview.grey.dtype == np.uint8 and overview.grey.max() < DIMMEST_8_BIT
    if not segmentation.objects:
        return Quality(("bad_exposure",) * bool(is_dim), [])
    close_up, outline = segmentation.objects[0].close_up, segmentation.outline
    zoom = close_up.grey.shape[1] / close_up.window.width
    blur = edge_blur(close_up.grey) / (zoom * math.sqrt(outline.area_px / math.pi))
    is_burnt = _saturated_share(close_up, _as_seen_in(close_up, outline)) > MOST_SATURATED
    return Quality(
        ("out_of_focus",) * (blur > MOST_BLUR) + ("bad_exposure",) * bool(is_dim or is_burnt),
        [("doubtful_outline",) * one.is_doubtful for one in segmentation.objects],
        fmean(one.confidence for one in segmentation.objects),
        blur,
    )


def is_mask(pixels: Array) -> bool:
    """Whether it is a few flat values, such as 0 and 255 or labels, and so no photograph.

    A burnt-out background is flat too, but no organoid is, and a mask's edge has no slope.
    """
    step = max(1, min(pixels.shape[:2]) // 96)
    if (
        np.mean(pixels[:: 4 * step, : -step : 4 * step] == pixels[:: 4 * step, step :: 4 * step])
        < 0.6
    ):
        return False  # a camera's noise, which settles most pictures quickly
    sample = np.atleast_3d(pixels[::step, ::step]).astype(np.int32)
    low, high = int(sample.min()), int(sample.max())
    if low == high or (low > 8 and high > 32):
        return False
    tolerance = (high - low) // 12 if high > 32 else 0
    if np.mean(np.abs(np.diff(sample, axis=1)).max(axis=2) <= tolerance) < 0.85:
        return False
    counts = np.bincount(sample.sum(axis=2).ravel())
    if not tolerance:  # labels, whose background is the lowest; in a dark photograph it is not
        return bool(np.count_nonzero(counts) == 2 or not counts[: counts.argmax()].any())
    is_ground = np.abs(np.arange(len(counts)) - counts.argmax()) <= tolerance * sample.shape[2]
    drawn = np.where(is_ground, 0, counts)
    # JPEG disturbs only the edge, whereas a camera's noise leaves no value exact.
    is_exact = (
        counts.max() >= 0.7 * counts[is_ground].sum() and drawn.max() >= 0.4 * drawn.sum() > 0
    )
    return bool(is_exact or np.count_nonzero(counts) <= 8)


def _as_seen_in(view: View, outline: Outline) -> Array:
    """The outline on the grid of the view's logits."""
    window, box = view.window, outline.box
    across, down = view.logits.shape[1] / window.width, view.logits.shape[0] / window.height
    left, top = (box.x - window.x + 0.5) * across - 0.5, (box.y - window.y + 0.5) * down - 0.5
    placing = np.array([[across, 0, left], [0, down, top]])
    size = view.logits.shape[::-1]
    return cv2.warpAffine(outline.patch.view(np.uint8), placing, size, flags=cv2.INTER_NEAREST)


def _saturated_share(view: View, inside: Array) -> float:
    """Of the organoid. A burnt-out background does no harm."""
    grey = cv2.resize(view.grey, inside.shape[::-1], interpolation=cv2.INTER_NEAREST)
    tissue = grey[inside > 0]
    return float(np.mean(tissue >= 0.98 * white_of(grey))) if tissue.size else 0.0
