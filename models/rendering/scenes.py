"""Whole pictures, each with its true outline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Array
from models.objects import components
from models.rendering import surroundings, vessel
from models.rendering.bodies import Body, blob, edge_point, place, random_body, random_profile
from models.rendering.camera import photograph
from models.rendering.canvas import Canvas, step
from models.rendering.tissue import draw_tissue


@dataclass(frozen=True)
class Scene:
    picture: Array
    """8-bit grey."""
    coverage: Array
    """The share of each pixel that is organoid."""
    seams: Array | None = None
    """Where two organoids touch."""

    @cached_property
    def is_single(self) -> bool:
        """Whether it shows one organoid, with some background to spare."""
        inside = self.coverage > 0.5
        return bool(components(inside).max() == 1 and 0.002 < inside.mean() < 0.8)


def seams_of(labels: Array) -> Array:
    """A band along each border between two labels, a fifth of their radius wide."""
    radius = math.sqrt(np.count_nonzero(labels) / max(1, len(np.unique(labels)) - 1) / math.pi)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(3, round(radius * 0.11)) + 1,) * 2)
    numbers = labels.astype(np.float32)
    lowest = cv2.erode(np.where(labels > 0, numbers, np.float32(1e6)), disc)
    seams: Array = cv2.dilate(numbers, disc) > lowest
    return seams


def random_framing(canvas: Canvas) -> tuple[tuple[float, float], float]:
    """An organoid's centre and radius: in a close-up, or anywhere in a whole field."""
    middle = (canvas.width / 2, canvas.height / 2)
    if canvas.chance(0.45):
        radius = canvas.span * canvas.between(0.22, 0.43)
        return canvas.away_from(middle, canvas.span * canvas.between(0, 0.07)), radius
    radius = canvas.span * canvas.log_between(0.05, 0.55)
    if canvas.chance(0.2):
        return canvas.anywhere(), radius
    return canvas.away_from(middle, canvas.span * canvas.between(0, 0.22)), radius


def training_scene(canvas: Canvas, real_profiles: Sequence[Array] = ()) -> Scene:
    """Anything that a microscope might see, the empty and the crowded included."""
    centre, radius = random_framing(canvas)
    clear_light = vessel.illumination(canvas, centre, radius)
    light = vessel.litter(canvas, clear_light, radius)
    coverage, labels = canvas.filled(0), canvas.filled(0)
    empty = canvas.chance(0.07)
    if canvas.chance(0.5 if empty else 0.07):
        for _ in range(canvas.count(1, 3)):
            size = canvas.span * canvas.log_between(0.03, 0.3)
            light = light * vessel.bubble(canvas, canvas.anywhere(), size)
    if not empty:
        body = random_body(canvas, centre, radius, real_profiles)
        light = surroundings.surround(canvas, light, body)
        light = add_clumps(canvas, light, body)
        for organoid in [*_neighbours(canvas, body, real_profiles), body]:
            light = draw_tissue(canvas, light, clear_light, organoid)
            coverage = np.maximum(coverage * step(-organoid.depth - 2, 1), organoid.coverage)
            labels[organoid.depth > 0] = labels.max() + 1
        if labels.max() == 1 and body.hollow is None and canvas.chance(0.13):
            light = surroundings.skirt(canvas, light, body)
    if canvas.chance(0.05):
        surround = vessel.field_stop(canvas)
        light, coverage = light * surround, coverage * (surround > 0.4)
    return Scene(
        photograph(canvas, light), coverage, seams_of(labels) if labels.max() > 1 else None
    )


def add_clumps(canvas: Canvas, light: Array, body: Body) -> Array:
    """Aggregates too small to count as organoids, some of them touching the real one."""
    for _ in range(canvas.count(1, 5) if canvas.chance(0.3) else 0):
        size = min(body.radius * canvas.between(0.07, 0.3), canvas.span * 0.06)
        touching = canvas.chance(0.3)
        where = edge_point(canvas, body, size * 1.05) if touching else canvas.anywhere()
        grain = canvas.noise(max(1.2, size / 3))
        ragged = blob(canvas, where, size, 0.15).depth + grain * size * canvas.between(0, 0.2)
        inside = step(ragged, max(1, size * canvas.log_between(0.1, 0.8)))
        light = light * np.exp(-inside * (canvas.log_between(0.2, 1.3) + 0.15 * grain))
    return light


def _neighbours(canvas: Canvas, body: Body, real_profiles: Sequence[Array]) -> list[Body]:
    neighbours = []
    for _ in range(canvas.count(1, 4) if canvas.chance(0.13) else 0):
        size = body.radius * canvas.between(0.45, 1.1)
        gap = (body.radius + size) * canvas.log_between(0.95, 3)
        neighbours.append(
            random_body(canvas, canvas.away_from(body.centre, gap), size, real_profiles)
        )
    return neighbours


def plain_scene(
    seed: int,
    size: tuple[int, int],
    organoids: Sequence[tuple[float, float, float]],
    roughness: float = 0.05,
) -> Scene:
    """A good picture of `size` (width, height) with an organoid at each (x, y, area in pixels).

    x and y are fractions of the frame.
    """
    shrink = max(1.0, max(size) / 512)
    canvas = Canvas(np.random.default_rng(seed), round(size[1] / shrink), round(size[0] / shrink))
    middle, typical_radius = (canvas.width / 2, canvas.height / 2), canvas.span / 5
    clear_light = vessel.illumination(canvas, middle, typical_radius, plain=True)
    light = vessel.litter(canvas, clear_light, typical_radius)
    depth = canvas.filled(-1)
    for x, y, area in organoids:
        centre, radius = (x * canvas.width, y * canvas.height), math.sqrt(area / math.pi) / shrink
        body = place(canvas, random_profile(canvas.rng, roughness), centre, radius)
        light = surroundings.fringe(canvas, light, body)
        light = draw_tissue(canvas, light, clear_light, body, plain=True)
        depth = np.maximum(depth, body.depth)
    picture = photograph(canvas, light, plain=True)
    return Scene(
        cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC),
        np.clip(cv2.resize(depth, size) * shrink + 0.5, 0, 1),
    )
