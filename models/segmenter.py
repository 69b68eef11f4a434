"""Finds the organoid in the whole picture, then looks closer to draw its edge."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from models.arrays import Array
from models.errors import UnsuitableModelError
from models.framing import Box, input_size, resized, standardised, to_grey
from models.outline import Outline, largest_object
from models.runtime import Network, probability_of
from models.weights import SHIPPED_MODEL

OVERVIEW_PIXELS = 224 * 160
CLOSE_UP_PIXELS = 192 * 192
CLOSE_UP_CONTEXT = 1.55
OVERVIEW_WEIGHT, WELL_RESOLVED_SHARE = 0.45, 0.02
LEAST_AGREEMENT = 0.3
SMALLEST_SHARE_OF_FRAME = 0.001


@dataclass(frozen=True)
class View:
    """The network's verdict on a part of the picture, at the network's own resolution."""

    window: Box
    grey: Array
    logits: Array


@dataclass(frozen=True)
class Segmentation:
    outline: Outline
    overview: View
    close_up: View
    confidence: float
    """The Dice score to expect between the two looks, given how firm the closer one is."""


class Segmenter:
    def __init__(self, model: Path | None = None) -> None:
        self.network = Network(model or SHIPPED_MODEL)
        shape = self.network.input_shape
        if len(shape) != 4 or shape[1] not in (1, 3):
            fault = "does not take a picture of shape (1, 1 or 3, height, width)"
            raise UnsuitableModelError(self.network.path, fault)
        self._channels = shape[1]
        self._fixed_size = (shape[3], shape[2]) if shape[2] and shape[3] else None
        self._takes_close_ups = self.network.metadata.get("close_ups") == "yes"
        trial = self._look(np.eye(64, dtype=np.uint8), Box(0, 0, 64, 64), 64 * 64).logits
        is_foreign = "trained_on" not in self.network.metadata
        if is_foreign and (trial.dtype != np.float32 or 0 <= trial.min() <= trial.max() <= 1):
            raise UnsuitableModelError(
                self.network.path, "returns probabilities or labels, not logits"
            )

    def outline(self, pixels: Array) -> Outline:
        return self.segment(pixels).outline

    def segment(self, pixels: Array) -> Segmentation:
        """`pixels` is (height, width) grey or (height, width, 3) RGB, of any depth."""
        grey = to_grey(pixels)
        frame = (grey.shape[1], grey.shape[0])
        overview = close_up = self._look(grey, Box(0, 0, *frame), OVERVIEW_PIXELS)
        body = largest_object(overview.logits > 0)
        nothing = Segmentation(Outline.from_patch(body & False, 0, 0, frame), overview, overview, 0)
        if body.mean() < SMALLEST_SHARE_OF_FRAME:
            return nothing
        if self._takes_close_ups:
            window = _bounds(body, overview.window).with_context(CLOSE_UP_CONTEXT, frame)
            # Mirrored, it is a second opinion even where the organoid fills the frame.
            close_up = self._look(grey, window, CLOSE_UP_PIXELS, mirrored=True)
        first_look = _regridded(overview, close_up)
        seen, belief = first_look > 0, probability_of(close_up.logits)
        confidence = float(2 * belief[seen].sum() / (seen.sum() + belief.sum() + 1e-9))
        if confidence < LEAST_AGREEMENT:
            return nothing
        # The overview's grid is too coarse to say much about the edge of a small organoid.
        weight = OVERVIEW_WEIGHT * min(1.0, float(body.mean()) / WELL_RESOLVED_SHARE)
        logits = weight * first_look + (1 - weight) * close_up.logits
        return Segmentation(_trace(logits, close_up.window, frame), overview, close_up, confidence)

    def _look(self, grey: Array, window: Box, pixel_budget: int, mirrored: bool = False) -> View:
        part = window.cut(grey)
        small = resized(part, self._fixed_size or input_size(part, pixel_budget))
        order = -1 if mirrored else 1
        batch = np.repeat(standardised(small[:, ::order])[None, None], self._channels, axis=1)
        logits = self.network.run(batch)
        if logits.ndim != 4 or logits.shape[:2] != (1, 1) or min(logits.shape[2:]) < 8:
            fault = f"returns shape {logits.shape}, not one map of logits (1, 1, height, width)"
            raise UnsuitableModelError(self.network.path, fault)
        return View(window, small, np.ascontiguousarray(logits[0, 0, :, ::order]))


def _bounds(body: Array, window: Box) -> Box:
    x, y, width, height = cv2.boundingRect(body.view(np.uint8))
    across, down = window.width / body.shape[1], window.height / body.shape[0]
    return Box(
        round(x * across), round(y * down), round(width * across) + 1, round(height * down) + 1
    )


def _regridded(overview: View, close_up: View) -> Array:
    window, whole = close_up.window, overview.window
    cell = np.array([whole.width, whole.height]) / overview.logits.shape[::-1]
    step = np.array([window.width, window.height]) / close_up.logits.shape[::-1] / cell
    corner = np.array([window.x, window.y]) / cell + step / 2 - 0.5
    return cv2.warpAffine(
        overview.logits,
        np.column_stack([np.diag(step), corner]),
        close_up.logits.shape[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _trace(logits: Array, window: Box, frame: tuple[int, int]) -> Outline:
    """Enlarges the logits before the threshold, so the edge is finer than the network's grid."""
    inside = cv2.resize(logits, (window.width, window.height)) > 0
    return Outline.from_patch(largest_object(inside), window.x, window.y, frame)
