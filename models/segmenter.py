"""Finds the organoids in the whole picture, then looks closer at each to draw its edge.

The fast network looks first. Unless there is one organoid, and it is plainly easy, the strong
network gives a second opinion.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from models import objects
from models.arrays import Array, Mask
from models.difficulty import difficulty
from models.framing import Box, to_grey
from models.looks import FastNetwork, StrongNetwork, View
from models.outline import Outline, dice, largest_object
from models.runtime import Network, probability_of
from models.survey import Seed, bounds, confined, is_alone, seeds_in, strong_survey
from models.weights import SHIPPED_MODEL

Opinion = Literal["fast", "strong"]
OVERVIEW_PIXELS, CLOSE_UP_PIXELS, GRID = 224 * 160, 192 * 192, (168, 168)
FAST_CONTEXT = 1.55
OVERVIEW_WEIGHT, WELL_RESOLVED_SHARE = 0.45, 0.02
FIRMEST_LOGIT = 5
LEAST_CONFIDENCE, LEAST_LONE_CONFIDENCE, LEAST_UNAIDED_CONFIDENCE = 0.3, 0.85, 0.93


@dataclass(frozen=True)
class Blend:
    """How the strong network's close look is taken."""

    context: float
    """Its window's side over the object's."""
    weight: float
    faintest_seam: float
    narrowest_neck: int
    """In cells of the grid. A seam that leaves less of a link counts as running right across."""
    outward: float
    """Added to its logits, since on its own it draws a little further in than people do."""
    least_agreement: float


ALONE, IN_A_CROWD = Blend(1.22, 0.55, 0, 1, 0.25, 0.96), Blend(1.6, 0.4, -1.5, 15, 0, 0.88)


@dataclass(frozen=True)
class Found:
    outline: Outline
    close_up: View
    confidence: float
    """The Dice score between two opinions: the two networks', or else two looks of one."""
    is_doubtful: bool = False


@dataclass(frozen=True)
class Segmentation:
    grey: Array
    overview: View
    objects: list[Found]
    """The largest first."""

    @property
    def outline(self) -> Outline:
        if self.objects:
            return self.objects[0].outline
        return Outline.from_patch(np.zeros((1, 1), bool), 0, 0, _frame(self.grey))


class Segmenter:
    def __init__(self, model: Path | None = None) -> None:
        self.network = Network(model or SHIPPED_MODEL)
        self.fast = FastNetwork(self.network)
        self.strong = StrongNetwork(self.network) if "decoder" in self.network.metadata else None

    def outline(self, pixels: Array) -> Outline:
        return self.segment(pixels).outline

    def segment(self, pixels: Array, only: Opinion | None = None) -> Segmentation:
        """`pixels` is (height, width) grey or (height, width, 3) RGB, of any depth."""
        grey = to_grey(pixels)
        overview = self.fast.look(grey, Box(0, 0, *_frame(grey)), OVERVIEW_PIXELS)
        found = sorted(
            (one for one in self._objects(grey, overview, only) if one.outline.area_px),
            key=lambda one: -one.outline.area_px,
        )
        kept = objects.count_without_debris(np.array([one.outline.area_px for one in found]))
        return Segmentation(grey, overview, found[:kept])

    def object_at(self, pixels: Array, point: tuple[int, int]) -> Outline | None:
        """The strong network looks ever closer, until it sees one under the point."""
        grey = to_grey(pixels)
        for shrink in (1, 2, 4, 8, 16) if self.strong else ():
            assert self.strong
            window = Box(*point, 1, 1).with_context(max(grey.shape) / shrink, _frame(grey))
            seeds = seeds_in(self.strong.look(grey, window))
            for seed in (seed for seed in seeds if seed.box.holds(point)):
                for one in _second_opinion(self.strong, grey, seed, seed.view, IN_A_CROWD):
                    if one.outline.box.holds(point) and one.outline.mask()[point[::-1]]:
                        return one.outline
        return None

    def _objects(self, grey: Array, overview: View, only: Opinion | None) -> Iterable[Found]:
        seeds = seeds_in(overview)
        if not self.strong or only == "fast":
            opinions = (self._fast_opinion(grey, seed) for seed in seeds)
            return (
                Found(_traced(view, grey), view, confidence, _needs_a_look(view, confidence))
                for view, confidence in opinions
                if confidence >= LEAST_CONFIDENCE
            )
        if not only and is_alone(seeds):
            first, confidence = self._fast_opinion(grey, seeds[0])
            if not (hardness := difficulty(first, confidence, seeds[0].share)):
                return [Found(_traced(first, grey), first, confidence)]
            if confidence >= LEAST_LONE_CONFIDENCE:
                blend = replace(ALONE, weight=ALONE.weight * hardness)
                lone = list(_second_opinion(self.strong, grey, seeds[0], first, blend))
                if len(lone) < 2:  # or else it was a clump, and more may lie elsewhere
                    return lone
        survey = strong_survey(self.strong, grey, overview.window)
        if len(seeds := seeds_in(survey)) == 1:
            first = survey if only else self._fast_opinion(grey, seeds[0])[0]
            blend = replace(ALONE, weight=1) if only else ALONE
            found = _second_opinion(self.strong, grey, seeds[0], first, blend)
            return (one for one in found if one.confidence >= LEAST_CONFIDENCE)
        # In a crowd, the fast network is no judge of where one organoid ends.
        return (
            one
            for seed in seeds
            for one in _second_opinion(self.strong, grey, seed, survey, IN_A_CROWD)
        )

    def _fast_opinion(self, grey: Array, seed: Seed) -> tuple[View, float]:
        """With the Dice score to expect between its two looks, given how firm the closer is."""
        close_up = seed.view
        if self.fast.takes_close_ups:
            # Mirrored, it is a second look even where the organoid fills the frame.
            window = seed.box.with_context(FAST_CONTEXT, _frame(grey))
            close_up = self.fast.look(grey, window, CLOSE_UP_PIXELS, mirrored=True)
        first, second = (
            seed.own_part(view, close_up.window, close_up.logits.shape[::-1])
            for view in (seed.view, close_up)
        )
        seen, belief = first > 0, probability_of(second)
        confidence = float(2 * belief[seen].sum() / (seen.sum() + belief.sum() + 1e-9))
        # The overview's grid is too coarse to say much about the edge of a small organoid.
        weight = OVERVIEW_WEIGHT * min(1.0, seed.share / WELL_RESOLVED_SHARE)
        return replace(close_up, logits=weight * first + (1 - weight) * second), confidence


def _second_opinion(
    strong: StrongNetwork, grey: Array, seed: Seed, first: View, blend: Blend
) -> Iterator[Found]:
    """The seed may turn out to be nothing, or several organoids that touch."""
    box = seed.box
    for _ in range(3):  # the first look may have missed a large lobe
        close_up = strong.look(grey, window := box.with_context(blend.context, _frame(grey)))
        second = seed.own_part(close_up, window, GRID) + blend.outward
        if not _runs_out(body := largest_object(second > 0), window, _frame(grey)):
            break
        box = bounds(body, window)
    opinions = np.clip([seed.own_part(first, window, GRID), second], -FIRMEST_LOGIT, FIRMEST_LOGIT)
    logits = (1 - blend.weight) * opinions[0] + blend.weight * opinions[1]
    assert close_up.seams is not None
    is_clear = (logits > 0) & (cv2.resize(close_up.seams, GRID) <= blend.faintest_seam)
    labels = objects.parted(logits > 0, ~objects.without_necks(is_clear, blend.narrowest_neck))
    owners = objects.territories(labels)
    for number in range(1, labels.max() + 1):
        *own, agreed = (
            confined(one, window, owners == number, window) for one in (*opinions, logits)
        )
        agreement = dice(*(largest_object(one > 0) for one in own))
        yield Found(
            _traced(replace(close_up, logits=agreed), grey),
            first if first.seams is None else close_up,
            agreement,
            agreement < blend.least_agreement,
        )


def _needs_a_look(view: View, confidence: float) -> bool:
    """Without the strong network, nothing tells a lobed organoid from two that touch."""
    return (
        confidence < LEAST_UNAIDED_CONFIDENCE or objects.lobes(largest_object(view.logits > 0)) > 1
    )


def _frame(grey: Array) -> tuple[int, int]:
    return grey.shape[1], grey.shape[0]


def _runs_out(inside: Mask, window: Box, frame: tuple[int, int]) -> bool:
    """Whether it reaches a side of the window beyond which the picture goes on."""
    sides = inside[:, 0], inside[0], inside[:, -1], inside[-1]
    right, bottom = frame[0] - window.x - window.width, frame[1] - window.y - window.height
    room = window.x, window.y, right, bottom
    return any(side.any() and beyond for side, beyond in zip(sides, room, strict=True))


def _traced(view: View, grey: Array) -> Outline:
    """Enlarges the logits before the threshold, so the edge is finer than the network's grid."""
    window = view.window
    inside = largest_object(cv2.resize(view.logits, (window.width, window.height)) > 0)
    return Outline.from_patch(inside, window.x, window.y, _frame(grey))
