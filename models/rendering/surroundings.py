"""What clings to an organoid without being part of it: debris, outgrowth and Matrigel."""

import numpy as np

from models.arrays import Array
from models.rendering.bodies import Body, blob, edge_point
from models.rendering.canvas import Canvas, blur, ridge, step


def debris_halo(canvas: Canvas, light: Array, body: Body) -> Array:
    """The granular bed of dead cells under a young embryoid body, at times as dark as it."""
    reach = canvas.log_between(1.1, 2.5)
    centre = canvas.away_from(
        body.centre, body.radius * canvas.between(0, 0.15 + 0.4 * (reach - 1))
    )
    bed = blob(canvas, centre, body.radius * reach, 0.08)
    ragged = bed.depth + canvas.clouds(body.radius * 0.25) * body.radius * canvas.between(0, 0.1)
    extent = step(ragged, body.radius * canvas.log_between(0.05, 0.5))
    slope = np.clip(ragged / (bed.radius - 0.7 * body.radius), 0, 1)
    thickness = extent * (0.2 + slope ** canvas.between(0.6, 1.6)) * canvas.log_between(0.2, 1.8)
    grain = canvas.noise(max(canvas.unit, body.radius * canvas.log_between(0.02, 0.07)))
    # Single cells show best where the layer is thin.
    granularity = extent * canvas.between(0.04, 0.24) * np.exp(-thickness * canvas.between(0, 1.5))
    light = light * np.exp(granularity * grain - thickness)
    if canvas.chance(0.4):
        clumps = canvas.dots(canvas.between(0.02, 0.2) * extent, max(0.7, body.radius * 0.03))
        light = light * (1 - canvas.between(0.3, 0.7) * clumps)
    return light


def outgrowth(canvas: Canvas, light: Array, body: Body) -> Array:
    """Cells and fibres migrating outwards: dark on a bright field, bright on a dark one."""
    reach = body.radius * canvas.log_between(0.08, 1.1)
    lopsided = np.exp(canvas.noise(body.radius * 1.1) * canvas.between(0.1, 0.8))
    texture = canvas.noise(max(canvas.unit, body.radius * canvas.log_between(0.02, 0.1)))
    if canvas.chance(0.65):
        rays = canvas.streaks(body.centre, body.radius * canvas.between(0.06, 0.3), 230)
        texture = 0.5 * texture + rays
    if canvas.chance(0.5):  # packed so tightly near the body that single cells do not show
        texture = texture * np.clip(-body.depth / (reach * canvas.between(0.3, 1)), 0.15, 1)
    frayed = body.depth + reach * lopsided * (1 + canvas.between(0.05, 0.3) * texture)
    extent = step(frayed, max(1, reach * canvas.log_between(0.1, 0.9)))
    scattered = float(light.mean()) * canvas.between(0.6, 1.7)
    share = extent * canvas.between(0.2, 0.9)
    light = light * (1 - share) + scattered * share
    near = np.exp(np.minimum(body.depth, 0) / (reach * 0.5)) * canvas.between(0, 0.8)
    light = light * np.exp(extent * (texture * canvas.between(0.04, 0.2) - near))
    for _ in range(canvas.count(1, 3) if canvas.chance(0.4) else 0):
        size = body.radius * canvas.between(0.15, 0.55)
        tuft = blob(canvas, edge_point(canvas, body, size * canvas.between(0.4, 1.3)), size, 0.25)
        loose = step(tuft.depth + size * 0.15 * canvas.clouds(size / 2), size * 0.9)
        light = light * np.exp(-loose * (canvas.between(0.2, 0.9) + 0.05 * texture))
    return light


def cuff(canvas: Canvas, light: Array, body: Body) -> Array:
    """A thin, ragged sheet of cells that has crept out from under the body."""
    reach = body.radius * canvas.log_between(0.04, 0.3) * np.exp(0.6 * canvas.noise(body.radius))
    cells = canvas.clouds(max(1.5, body.radius * canvas.log_between(0.04, 0.15)))
    ragged = body.depth + reach + cells * body.radius * canvas.between(0.02, 0.06)
    sheet = step(ragged, max(1, body.radius * canvas.log_between(0.02, 0.15)))
    scattered = light + (float(light.mean()) - light) * canvas.between(0, 0.8)
    shade = np.exp(cells * canvas.between(0.02, 0.12) - canvas.between(0, 0.55))
    covered: Array = light + (scattered * shade - light) * sheet
    return covered


def skirt(canvas: Canvas, light: Array, body: Body) -> Array:
    """Packed outgrowth that carries on from the drawn body: paler, finely grained, and with a rim
    that is often plainer than the body's own.
    """
    lopsided = np.exp(0.8 * canvas.noise(body.radius * 0.9))
    reach = body.radius * np.minimum(canvas.log_between(0.07, 0.3) * lopsided, 0.6)
    rim = ridge(body.depth - body.radius * 0.04, body.radius * 0.05) + 1e-6
    at_rim = blur(light * rim, body.radius * 0.25) / blur(rim, body.radius * 0.25)
    paler = step(-body.depth - body.radius * 0.02, body.radius * canvas.log_between(0.05, 0.3))
    level = at_rim + (float(np.quantile(light, 0.85)) - at_rim) * canvas.between(0.25, 0.8) * paler
    grain = canvas.noise(max(canvas.unit, body.radius * canvas.log_between(0.012, 0.04)))
    sheet = step(body.depth + reach, max(1, body.radius * canvas.log_between(0.015, 0.1)))
    outside = sheet * step(-body.depth, body.radius * canvas.log_between(0.03, 0.12))
    covered: Array = light + (level * np.exp(grain * canvas.between(0.02, 0.08)) - light) * outside
    return covered


def fringe(canvas: Canvas, light: Array, body: Body) -> Array:
    """Single cells stuck to the surface."""
    size = max(0.7, body.radius * canvas.log_between(0.015, 0.08))
    near = ridge(body.depth + size, size * canvas.between(1, 3))
    patchy = np.exp(canvas.noise(body.radius * 0.6))
    cells = canvas.dots(near * patchy * canvas.log_between(0.05, 0.6), size)
    if canvas.chance(0.5):
        cells = 4 * cells * (1 - cells)
    return light * (1 - canvas.between(0.15, 0.65) * cells)


def matrigel(canvas: Canvas, light: Array, body: Body) -> Array:
    centre = canvas.away_from(body.centre, body.radius * canvas.between(0, 0.8))
    drop = blob(canvas, centre, body.radius * canvas.between(1.25, 2.6), 0.2)
    visible = step(canvas.noise(body.radius * 1.5) + 0.4, 1.5)
    edge = ridge(drop.depth, canvas.unit * canvas.log_between(0.6, 3)) * visible
    lens = step(drop.depth, 2) * np.exp(-np.maximum(drop.depth, 0) / (body.radius * 0.4)) * visible
    light = light + (blur(light, body.radius / 2) - light) * step(drop.depth, 2) * 0.6
    shaded: Array = (
        light * (1 - canvas.between(-0.3, 0.6) * edge) * (1 - canvas.between(0, 0.4) * lens)
    )
    return shaded


def surround(canvas: Canvas, light: Array, body: Body) -> Array:
    if canvas.chance(0.25):
        light = matrigel(canvas, light, body)
    if canvas.chance(0.33):
        light = debris_halo(canvas, light, body)
    elif canvas.chance(0.55):
        light = outgrowth(canvas, light, body)
    if canvas.chance(0.22):
        light = cuff(canvas, light, body)
    if canvas.chance(0.4):
        light = fringe(canvas, light, body)
    return light
