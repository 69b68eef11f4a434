"""The organoid itself, drawn as tissue that absorbs and scatters light."""

import numpy as np

from models.arrays import Array
from models.rendering.bodies import Body, blob, edge_point
from models.rendering.canvas import Canvas, blur, ridge, step


def draw_tissue(
    canvas: Canvas, light: Array, clear_light: Array, body: Body, plain: bool = False
) -> Array:
    """Lays the body over `light`; `clear_light` is the same field without debris."""
    inward = np.clip(blur(body.depth, body.radius * 0.06) / body.radius, 0, 1)
    translucent = not plain and canvas.chance(0.17)
    density = (_translucent if translucent else _dense)(canvas, body, inward)
    if plain:
        density = np.maximum(density, 0.8 + inward)
    if body.hollow is not None:
        density = _with_hollow(canvas, body, body.hollow, density)

    # Thick tissue scatters, so it hides what is behind it and can outshine a dark rim.
    behind = clear_light + (light - clear_light) * canvas.between(0, 0.8)
    ambient = blur(behind, body.radius * 0.4)
    ambient += (float(clear_light.mean()) - ambient) * canvas.between(0.2, 1)
    lit = ambient + (behind - ambient) * np.exp(-canvas.between(1.5, 6) * np.abs(density))
    floor = canvas.between(0, 0.08) if canvas.chance(0.35) else canvas.between(0.08, 0.38)
    tissue = lit * (floor + (1 - floor) * np.exp(-density))

    if canvas.chance(0.25):
        glow = np.exp(np.minimum(body.depth, 0) / (body.radius * canvas.log_between(0.02, 0.25)))
        light = light * (1 + canvas.between(0.05, 0.5) * glow)
    softness = max(
        1.0, body.radius * canvas.log_between(0.008, 0.02 if plain or translucent else 0.2)
    )
    edge = body.depth
    if not plain and canvas.chance(0.3):  # cells stand proud of the line that a person would draw
        bumps = canvas.noise(max(1.5, body.radius * canvas.log_between(0.04, 0.15)))
        edge = edge + (bumps + 0.6) * body.radius * canvas.between(0.005, 0.03)
    light = light + (tissue - light) * step(edge, softness)

    # Where tissue and surroundings are equally dark, only a refraction line marks the edge.
    contrast = np.abs(np.log((tissue + 0.02) / (light + 0.02)))[np.abs(body.depth + 3) < 1]
    faint = contrast.size > 0 and float(np.median(contrast)) < 0.3
    if translucent or faint or canvas.chance(0.3):
        thickest = 0.1 if translucent else 0.035
        width = max(0.7, body.radius * canvas.between(0.012, thickest))
        strength = canvas.between(0.3, 1.1) if translucent else canvas.between(0.12, 0.45)
        uneven = np.exp(0.35 * canvas.noise(body.radius * 0.4))
        light *= np.exp(-strength * uneven * ridge(body.depth - width * 0.8, width))
    return np.asarray(light)


def _translucent(canvas: Canvas, body: Body, inward: Array) -> Array:
    cells = canvas.clouds(max(1.5, body.radius * canvas.between(0.05, 0.16)))
    density: Array = canvas.between(0, 0.4) + canvas.between(-0.2, 0.7) * inward
    density += cells * canvas.between(0.1, 0.35)
    return density


def _dense(canvas: Canvas, body: Body, inward: Array) -> Array:
    dome = (
        np.sqrt(inward * (2 - inward)) if canvas.chance(0.5) else inward ** canvas.between(0.7, 1.4)
    )
    density: Array = canvas.log_between(0.3, 2.8) + canvas.log_between(0.5, 4.5) * dome
    density *= np.exp(canvas.clouds(body.radius * canvas.between(0.3, 1)) * canvas.between(0, 0.35))
    if canvas.chance(0.3):  # the clear outer layer of neuroepithelium
        thickness = body.radius * canvas.between(0.05, 0.25)
        wavy = body.depth + thickness * 0.35 * canvas.noise(body.radius * 0.3)
        density *= 1 - canvas.between(0.3, 0.75) * step(thickness - wavy, thickness * 0.8)
    if canvas.chance(0.22):  # a pale lobe
        pale = blob(canvas, edge_point(canvas, body), body.radius * canvas.between(0.4, 1.1), 0.2)
        share = step(pale.depth, body.radius * canvas.between(0.2, 0.9))
        density += (canvas.between(0.15, 0.6) - density) * share
    if canvas.chance(0.15):
        for _ in range(canvas.count(1, 4)):
            density = _with_cyst(canvas, body, density)
    if canvas.chance(0.2):  # rosettes and folds
        folds = ridge(canvas.noise(body.radius * canvas.between(0.2, 0.5)), 0.35)
        density += canvas.between(-0.2, 0.4) * folds
    if canvas.chance(0.06):  # glare from the lamp
        distance, _ = canvas.polar(canvas.away_from(body.centre, body.radius * 0.2))
        density *= 1 - 0.7 * ridge(distance, body.radius * 0.3)
    grain = canvas.clouds(max(1.3, body.radius * canvas.log_between(0.025, 0.12)))
    density += grain * canvas.log_between(0.02, 0.22)
    return density


def _with_cyst(canvas: Canvas, body: Body, density: Array) -> Array:
    size = body.radius * canvas.between(0.15, 0.6)
    cyst = blob(canvas, edge_point(canvas, body, -size * canvas.between(0.4, 1.2)), size)
    fluid = step(cyst.depth, size * canvas.log_between(0.08, 0.6))
    wall = ridge(np.minimum(cyst.depth, body.depth - 1), max(1, body.radius * 0.03))
    hollow: Array = density + (canvas.between(0.1, 0.6) - density) * fluid + 0.5 * wall
    return hollow


def _with_hollow(canvas: Canvas, body: Body, hollow: Array, density: Array) -> Array:
    """Fluid or thin tissue, under a wall that is seen edge on at the rim."""
    share = step(hollow + body.radius * 0.06, body.radius * canvas.log_between(0.05, 0.5))
    thin = canvas.log_between(0.05, 0.7) + canvas.clouds(
        body.radius * canvas.log_between(0.05, 0.4)
    ) * canvas.between(0.01, 0.1)
    width = max(0.9, body.radius * canvas.log_between(0.012, 0.09))
    wall = ridge(body.depth - width * 0.7, width) * canvas.between(0.25, 1)
    cleared: Array = (
        density + (thin + wall * np.exp(0.3 * canvas.noise(body.radius * 0.5)) - density) * share
    )
    return cleared
