"""Whether an outline can be trusted, and if not, why."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Array
from models.features.shape import Shape
from models.focus import edge_blur
from models.outline import Outline
from models.segmenter import Segmentation, View

SMALLEST_COMPANION = 0.15  # of the organoid's area; anything smaller is debris
LEAST_CONFIDENCE = 0.93
LEAST_SOLIDITY = 0.85
MOST_BLUR = 0.06  # of the organoid's radius
MOST_SATURATED = 0.10  # of the organoid's pixels
DIMMEST_8_BIT = 30


@dataclass(frozen=True)
class Quality:
    flags: tuple[str, ...]
    confidence: float | None
    organoid_count: int
    blur: float | None = None
    """The width of the sharpest edges over the organoid's radius."""


def assess(segmentation: Segmentation, shape: Shape | None) -> Quality:
    overview, close_up = segmentation.overview, segmentation.close_up
    dim = overview.grey.dtype == np.uint8 and overview.grey.max() < DIMMEST_8_BIT
    if shape is None:
        return Quality(("no_organoid", "bad_exposure") if dim else ("no_organoid",), None, 0)
    inside = _as_seen_in(close_up, segmentation.outline)
    count = max(_count(overview.logits > 0), _lobes(inside))
    confidence = segmentation.confidence
    zoom = close_up.grey.shape[1] / close_up.window.width
    blur = edge_blur(close_up.grey) / (zoom * shape.equivalent_diameter / 2)
    findings = {
        "several_organoids": count > 1,
        "cut_by_frame": segmentation.outline.touches_frame,
        "out_of_focus": blur > MOST_BLUR,
        "bad_exposure": dim or _saturated_share(close_up, inside) > MOST_SATURATED,
        "doubtful_outline": confidence < LEAST_CONFIDENCE or shape.solidity < LEAST_SOLIDITY,
    }
    return Quality(
        tuple(flag for flag, found in findings.items() if found), confidence, count, blur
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


def _count(inside: Array) -> int:
    found, parts = cv2.connectedComponents(inside.view(np.uint8))
    areas = np.bincount(parts[inside])[1:] if found > 2 else np.ones(found - 1)
    return int((areas >= SMALLEST_COMPANION * areas.max(initial=0)).sum())


def _lobes(inside: Array) -> int:
    """Touching organoids show as large cores that a narrow neck joins."""
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    deepest = float(depth.max())
    lobes = 1
    for share in (0.25, 0.4, 0.55):
        found, cores = cv2.connectedComponents((depth > share * deepest).view(np.uint8))
        if found > 2:
            needed = max(SMALLEST_COMPANION**0.5, share / 0.75) * deepest
            lobes = max(lobes, len(np.unique(cores[depth >= needed])))
    return lobes


def _saturated_share(view: View, inside: Array) -> float:
    """Of the organoid. A burnt-out background does no harm."""
    grey = cv2.resize(view.grey, inside.shape[::-1], interpolation=cv2.INTER_NEAREST)
    # Cameras put 10, 12 or 14 bits into 16, and the depth that files declare is not reliable.
    white = max(255, 2 ** int(grey.max()).bit_length() - 1)
    tissue = grey[inside > 0]
    return float(np.mean(tissue >= 0.98 * white)) if tissue.size else 0.0
