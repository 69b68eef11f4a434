"""The shapes of organoids, as a radius for each direction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Array, Mask
from models.rendering.canvas import Canvas, Point, blur

DIRECTIONS = 360


@dataclass(frozen=True)
class Body:
    centre: Point
    radius: float
    depth: Array
    """Pixels from the edge: positive inside, negative outside."""
    hollow: Array | None = None
    """The same for a large cyst, or a pale lobe, that is part of it."""

    @property
    def coverage(self) -> Array:
        share: Array = np.clip(self.depth + 0.5, 0, 1)
        return share


def _normalised(radii: Array) -> Array:
    unit_area: Array = (radii / np.sqrt(np.mean(radii**2))).astype(np.float32)
    return unit_area


def profile_of(mask: Mask) -> Array:
    """The smoothed radii of a real outline, scaled to the area of the unit circle."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = max(contours, key=cv2.contourArea)[:, 0].astype(float)
    x, y = (points - points.mean(axis=0)).T
    directions = np.linspace(0, math.tau, DIRECTIONS, endpoint=False)
    radii = np.interp(directions, np.arctan2(y, x), np.hypot(x, y), period=math.tau)
    return _normalised(np.fft.irfft(np.fft.rfft(radii)[:18], DIRECTIONS))


def random_profile(rng: np.random.Generator, roughness: float) -> Array:
    orders = np.arange(2, 14)[:, None]
    amplitudes = rng.normal(0, roughness, orders.shape) * (2 / orders) ** rng.uniform(1.2, 2.2)
    phases = orders * np.linspace(0, math.tau, DIRECTIONS, endpoint=False)
    waves = amplitudes * np.cos(phases + rng.uniform(0, math.tau, orders.shape))
    return _normalised(np.exp(waves.sum(axis=0)))


def place(canvas: Canvas, profile: Array, centre: Point, radius: float) -> Body:
    distance, turn = canvas.polar(centre)
    edge = cv2.remap(
        profile[None] * np.float32(radius),
        turn * DIRECTIONS,
        canvas.filled(0),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    return Body(centre, radius, edge - distance)


def body_of(inside: Array) -> Body:
    filled = inside.astype(np.uint8)
    inner, outer = (cv2.distanceTransform(side, cv2.DIST_L2, 5) for side in (filled, 1 - filled))
    rows, columns = np.nonzero(filled)
    centre = (float(columns.mean()), float(rows.mean()))
    return Body(centre, math.sqrt(len(rows) / math.pi), blur(inner - outer, 0.8))


def blob(canvas: Canvas, centre: Point, radius: float, roughness: float = 0.1) -> Body:
    return place(canvas, random_profile(canvas.rng, roughness), centre, radius)


def edge_point(canvas: Canvas, body: Body, offset: float = 0) -> Point:
    """A random point `offset` pixels outside the body's edge."""
    rows, columns = np.nonzero(np.abs(body.depth + offset) < 1)
    if not len(rows):
        return canvas.away_from(body.centre, body.radius + offset)
    chosen = canvas.count(0, len(rows) - 1)
    return float(columns[chosen]), float(rows[chosen])


def random_body(
    canvas: Canvas, centre: Point, radius: float, real_profiles: Sequence[Array]
) -> Body:
    if len(real_profiles) and canvas.chance(0.55):
        real = real_profiles[canvas.count(0, len(real_profiles) - 1)]
        profile = np.roll(real, canvas.count(0, DIRECTIONS)) ** canvas.between(0.8, 1.5)
    else:
        profile = random_profile(canvas.rng, canvas.log_between(0.02, 0.25))
    if canvas.chance(0.08):
        return _folded(canvas, centre, radius)
    if canvas.chance(0.13):
        return with_hollow(canvas, place(canvas, profile, centre, radius * 0.78))
    if not canvas.chance(0.25):
        return place(canvas, profile, centre, radius)
    core = place(canvas, profile, centre, radius * 0.9)
    depth = core.depth
    for _ in range(canvas.count(1, 6)):
        bud_radius = radius * canvas.between(0.12, 0.5)
        bud_centre = edge_point(canvas, core, bud_radius * canvas.between(-0.7, 0.3))
        depth = np.maximum(depth, blob(canvas, bud_centre, bud_radius).depth)
    return Body(centre, radius, blur(depth, radius * 0.025))


def _folded(canvas: Canvas, centre: Point, radius: float) -> Body:
    """A long body that bends, and so has no radius in some directions."""
    headings = canvas.between(0, math.tau) + np.cumsum(
        canvas.rng.normal(0, 0.6, canvas.count(3, 6))
    )
    path = np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), axis=0) * radius * 0.45
    parts = [
        blob(canvas, (x, y), radius * canvas.between(0.42, 0.68)).depth
        for x, y in (path - path.mean(axis=0) + centre).tolist()
    ]
    return Body(centre, radius, blur(np.max(parts, axis=0), radius * 0.05) + radius * 0.02)


def with_hollow(canvas: Canvas, core: Body) -> Body:
    """With one or two clear swellings, each up to the size of the core."""
    swellings = []
    for _ in range(canvas.count(1, 2)):
        size = core.radius * canvas.between(0.35, 1)
        where = edge_point(canvas, core, size * canvas.between(-0.5, 0.45))
        swellings.append(blob(canvas, where, size, canvas.log_between(0.03, 0.15)).depth)
    outer = np.max(swellings, axis=0)
    hollow = np.minimum(outer, core.radius * canvas.between(0, 0.3) - core.depth)
    whole = blur(np.maximum(core.depth, outer), core.radius * 0.03)
    return Body(core.centre, core.radius * 1.2, whole, hollow)
