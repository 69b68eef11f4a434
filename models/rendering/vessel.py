"""The light that comes through the well, and the litter in it. None of it is an organoid."""

import numpy as np

from models.arrays import Array
from models.rendering.bodies import blob
from models.rendering.canvas import Canvas, Point, blur, ridge, step


def illumination(canvas: Canvas, centre: Point, radius: float, plain: bool = False) -> Array:
    """The empty well around an organoid of `radius` at `centre`; 1 is full brightness."""
    light: Array = np.exp(canvas.clouds(canvas.span * 0.6) * canvas.log_between(0.01, 0.18))
    if canvas.chance(0.35):
        distance, _ = canvas.polar(canvas.away_from(centre, canvas.between(0, radius)))
        light *= np.exp(-canvas.between(0.2, 1.8) * (distance / canvas.span) ** 2)
    if canvas.chance(0.35):
        light *= _conical_bottom(canvas, centre, radius)
    elif not plain and canvas.chance(0.55):
        light *= well_rim(canvas, centre, radius)
    elif canvas.chance(0.3):
        light *= 1 + canvas.between(0.01, 0.05) * canvas.streaks(centre, radius, 300)
    if not plain and canvas.chance(0.25):
        light *= shadow(canvas, centre, radius)
    return light


def shadow(canvas: Canvas, centre: Point, radius: float) -> Array:
    size = canvas.span * canvas.between(0.1, 0.6)
    where = canvas.away_from(centre, size + radius * canvas.between(0.3, 2.5))
    shade = step(blob(canvas, where, size, 0.3).depth, size * canvas.between(0.2, 0.8))
    return 1 - canvas.between(0.3, 0.95) * shade


def _conical_bottom(canvas: Canvas, centre: Point, radius: float) -> Array:
    """Tool marks, the bright tip and the dark crescents of a V- or U-bottom well."""
    axis = canvas.away_from(centre, radius * canvas.between(0, 0.6))
    fine = canvas.streaks(axis, canvas.unit * canvas.between(0.8, 3), canvas.count(10, 60))
    wide = canvas.streaks(axis, radius * canvas.between(0.2, 0.9), canvas.count(3, 9))
    marks = fine * canvas.log_between(0.01, 0.09) + blur(wide, 2) * canvas.log_between(0.03, 0.3)
    tip = blob(canvas, axis, radius * canvas.between(1.3, 3), 0.08)
    outside_tip = step(-tip.depth, radius * canvas.log_between(0.04, 0.6))
    light: Array = np.exp(marks * (0.3 + 0.7 * outside_tip) - canvas.between(0, 0.5) * outside_tip)
    for _ in range(canvas.count(0, 2)):
        ring = tip.depth + radius * canvas.between(-0.2, 1.5)
        side = step(canvas.streaks(axis, canvas.span * 9, 5) - 0.4, 1.0)
        width = radius * canvas.log_between(0.1, 0.8)
        light *= 1 - canvas.between(0.3, 0.95) * side * ridge(ring, width)
    return light


def well_rim(canvas: Canvas, centre: Point, radius: float) -> Array:
    """The well's wall and meniscus: curved bands, often passing behind the organoid."""
    curvature_radius = canvas.span * canvas.log_between(0.7, 8)
    offset = radius * canvas.between(-1.5, 2)
    distance, _ = canvas.polar(canvas.away_from(centre, curvature_radius - offset))
    across = distance - curvature_radius + canvas.noise(canvas.span) * canvas.between(0, 4)
    positions = np.linspace(-1.5, 1.5, 1200, dtype=np.float32) * canvas.span
    start, profile = 0.0, np.ones_like(positions)
    for band in range(canvas.count(1, 5)):
        width = canvas.span * canvas.log_between(0.1 if band == 0 else 0.008, 0.5 / (1 + band))
        rise, fall = (max(1.0, width * canvas.log_between(0.03, 1)) for _ in range(2))
        inside = step(positions - start, rise) * step(start + width - positions, fall)
        profile *= 1 - canvas.between(0.25, 0.95) * inside
        start += width * canvas.between(0.6, 1.8)
    if canvas.chance(0.25):
        profile *= 1 - canvas.between(0.4, 1) * step(positions - start, canvas.log_between(1, 30))
    light: Array = np.interp(across, positions, profile).astype(np.float32)
    light **= (1 + 0.2 * canvas.noise(canvas.span / 2)).clip(0.3)
    return light


def litter(canvas: Canvas, light: Array, radius: float) -> Array:
    """Specks, loose cells, beads, scratches and fibres."""
    for _ in range(canvas.count(0, 3)):
        patches = np.exp(canvas.noise(canvas.span / 3) * canvas.between(0, 1.5))
        size = canvas.unit * canvas.log_between(0.6, 3)
        spots = canvas.dots(canvas.log_between(0.0005, 0.04) * patches, size)
        light = light * (1 - canvas.between(-0.3, 0.8) * spots)
        if canvas.chance(0.5):
            light = light * (1 + canvas.between(-1, 1.5) * (spots - blur(spots, size * 1.3)))
    if canvas.chance(0.06):
        beads = canvas.dots(canvas.between(0.05, 0.3), canvas.unit * canvas.between(0.6, 1.4))
        light = light * (1 - canvas.between(0.4, 0.9) * beads)
    if canvas.chance(0.3):
        grain = canvas.noise(canvas.unit * canvas.between(1, 4))
        light = light * (1 + canvas.log_between(0.005, 0.06) * grain)
    for _ in range(canvas.count(1, 4) if canvas.chance(0.4) else 0):
        length, curl = radius * canvas.between(1, 5), canvas.log_between(0.01, 0.4)
        line = canvas.thread(canvas.anywhere(), length, curl, canvas.log_between(1, 3.5))
        light = light * (1 - canvas.between(0.1, 0.8) * blur(line, canvas.log_between(0.3, 2.5)))
    return light


def bubble(canvas: Canvas, centre: Point, radius: float) -> Array:
    """Air: a perfect circle with a black wall and a clear middle."""
    distance, _ = canvas.polar(centre)
    clear = radius * canvas.between(0.3, 0.93)
    wall = step(radius - distance, canvas.between(1, 3))
    wall *= step(distance - clear, max(1, radius * canvas.log_between(0.02, 0.25)))
    return 1 - canvas.between(0.7, 0.98) * wall


def field_stop(canvas: Canvas) -> Array:
    """The black surround of a camera that sees more than the lit field."""
    distance, _ = canvas.polar((canvas.width / 2, canvas.height / 2))
    outside = step(distance - canvas.span * canvas.between(0.42, 0.7), canvas.log_between(1, 20))
    return 1 - canvas.between(0.85, 1) * outside
