"""How an organoid looks: its darkness, its pale tissue and its buds."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Array, Mask
from models.features.shape import feature
from models.framing import Box, resized
from models.outline import Outline

RADIUS = 28
"""In pixels. Every organoid is brought to this size, so that the picture's own does not matter."""
NARROWEST_BODY, LEAST_PROTRUSION = 0.62, 0.15
"""As shares of the radius of the largest circle that fits into the outline."""


@dataclass(frozen=True)
class Morphology:
    """The background is the median grey of a band around the outline, out to 0.4 of its radius."""

    darkness: float = feature("")
    """One minus the mean grey inside over the background: 0 is clear, and 1 is black."""
    pale_share: float = feature("")
    """The share of the area that is over half as bright as the background."""
    buds: float = feature("")
    """How many parts stick out of the body and are too narrow to belong to it."""
    burnt_background: float = feature("")
    """The share of the background that is pure white. Over a half, `darkness` is a lower bound."""


def measure_morphology(grey: Array, outline: Outline, others: Mask | None = None) -> Morphology:
    """`others` covers the picture's objects, which are no background. NaN where none is left."""
    zoom, box = RADIUS / math.sqrt(outline.area_px / math.pi), outline.box
    window = box.with_margin(round(0.45 * RADIUS / zoom) + 1, outline.frame)
    size = (max(1, round(window.width * zoom)), max(1, round(window.height * zoom)))
    whole = np.zeros((window.height, window.width), np.uint8)
    Box(box.x - window.x, box.y - window.y, box.width, box.height).cut(whole)[outline.patch] = 255
    inside, values = _shrunk(whole, size) > 127, _shrunk(window.cut(grey), size).astype(np.float32)
    depth, gap = _depth(inside), _depth(~inside)
    is_around = (gap > 0.1 * RADIUS) & (gap < 0.4 * RADIUS)
    if others is not None:
        taken = resized(window.cut(others).view(np.uint8) * np.uint8(255), size)
        is_around &= cv2.dilate(taken, np.ones((3, 3), np.uint8)) == 0
    # Single cells show or not by the picture's resolution, so they are smoothed away.
    core = (depth > 1).astype(np.float32)
    smooth, weight = (cv2.blur(layer, (3, 3))[depth > 1] for layer in (values * core, core))
    tissue, around = smooth / weight, np.sort(values[is_around])
    if not (len(tissue) and len(around) and (background := float(around[len(around) // 2])) > 0):
        return Morphology(math.nan, math.nan, _buds(depth), math.nan)
    return Morphology(
        darkness=1 - float(tissue.mean()) / background,
        # A soft border, so that tissue near the middle grey does not flip all at once.
        pale_share=float(np.clip((tissue / background - 0.4) / 0.2, 0, 1).mean()),
        buds=_buds(depth),
        burnt_background=float(np.mean(around >= 0.98 * white_of(values))),
    )


def white_of(grey: Array) -> int:
    """Cameras put 10, 12 or 14 bits into 16, and the depth that files declare is not reliable."""
    return max(255, (1 << int(grey.max()).bit_length()) - 1)


def _shrunk(image: Array, size: tuple[int, int]) -> Array:
    """By way of twice the size, where a last halving averages all of its pixels."""
    return resized(resized(image, (2 * size[0], 2 * size[1])), size)


def _depth(inside: Mask) -> Array:
    return cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def _buds(depth: Array) -> int:
    """The body is what a circle sweeps as it rolls around inside, starting from the middle."""
    deepest = float(min(depth.max(), 2 * RADIUS))
    _, cores = cv2.connectedComponents((depth >= NARROWEST_BODY * deepest).view(np.uint8))
    beyond = _depth(cores != cores.flat[depth.argmax()]) - NARROWEST_BODY * deepest
    count, parts = cv2.connectedComponents(
        ((depth > 0) & (beyond > 0.6 * LEAST_PROTRUSION * deepest + 0.5)).view(np.uint8)
    )
    tips = parts[(depth > 0) & (beyond > LEAST_PROTRUSION * deepest + 0.5)]
    return int(np.count_nonzero(np.bincount(tips, minlength=count)[1:]))
