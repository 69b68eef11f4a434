"""New training pictures from a few real ones: reframed, bent, soiled or moved to another well."""

import math

import cv2
import numpy as np

from models.arrays import Array
from models.framing import resized
from models.rendering import surroundings, vessel
from models.rendering.bodies import Body, body_of, with_hollow
from models.rendering.camera import photograph
from models.rendering.canvas import Canvas, blur, step
from models.rendering.scenes import Scene, add_clumps, random_framing
from models.rendering.tissue import draw_tissue


def recombined_scene(canvas: Canvas, real: Scene) -> Scene:
    moved = _reframed(canvas, real)
    light, coverage = moved.picture, moved.coverage
    inside = (coverage > 0.5).astype(np.uint8)
    if 20 < inside.sum() < inside.size:
        body = body_of(inside)
        if canvas.chance(0.1):
            light, body = _swollen(canvas, light, body)
            coverage = np.maximum(coverage, body.coverage)
        light = _in_new_company(canvas, light, body)
    return Scene(photograph(canvas, np.maximum(light, 0)), coverage)


def _reframed(canvas: Canvas, real: Scene) -> Scene:
    """Turned, mirrored, zoomed and gently bent; beyond its frame the edge is smeared out."""
    height, width = real.picture.shape
    picture, coverage = real.picture, real.coverage.astype(np.float32)
    moments = cv2.moments(coverage)
    centre, radius = random_framing(canvas)
    fit = canvas.span / math.sqrt(height * width)
    if moments["m00"] > 0:
        source = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        zoom = max(radius / math.sqrt(moments["m00"] / math.pi), 0.75 * fit)
    else:
        source, zoom = np.array([width, height]) / 2, fit * canvas.between(1, 2)
    if zoom < 0.8:  # remap alone would alias
        size = (max(2, round(width * zoom)), max(2, round(height * zoom)))
        picture, coverage = resized(picture, size), resized(coverage, size)
        source, zoom = source * zoom, 1.0
    bend = radius * canvas.between(0, 0.11)
    across = (canvas.x - centre[0] + bend * canvas.noise(radius * 1.2)) / zoom
    down = (canvas.y - centre[1] + bend * canvas.noise(radius * 1.2)) / zoom
    across *= canvas.log_between(0.87, 1.15) * (-1 if canvas.chance(0.5) else 1)
    angle = canvas.between(0, math.tau)
    x = across * math.cos(angle) - down * math.sin(angle) + float(source[0])
    y = across * math.sin(angle) + down * math.cos(angle) + float(source[1])

    def warp(image: Array) -> Array:
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    return Scene(warp(picture).astype(np.float32) / 255, warp(coverage))


def _swollen(canvas: Canvas, light: Array, body: Body) -> tuple[Array, Body]:
    """The real organoid with a rendered cyst or pale lobe."""
    whole = with_hollow(canvas, body)
    drawn = draw_tissue(canvas, light, blur(light, body.radius * 0.1), whole)
    kept = step(body.depth - body.radius * 0.04, body.radius * 0.12)
    near = step(whole.depth - body.depth - 1, 2)
    return light + (drawn - light) * near * (1 - kept), whole


def _in_new_company(canvas: Canvas, light: Array, body: Body) -> Array:
    field = light
    if canvas.chance(0.3):  # another well, with some of the real surroundings kept
        margin = body.radius * canvas.log_between(0.05, 0.8)
        kept = step(body.depth + margin, max(1, margin * 0.7))
        level = float(np.quantile(light[body.depth < 0.5], 0.7))
        well = vessel.illumination(canvas, body.centre, body.radius)
        field = (light * kept + level * (1 - kept)) * well
        light = light * blur(well, body.radius * 0.5)
    elif canvas.chance(0.3):
        shade = vessel.well_rim if canvas.chance(0.7) else vessel.shadow
        rim = shade(canvas, body.centre, body.radius)
        field = light * rim
        light = light * blur(rim, body.radius * 0.5) ** canvas.between(0.2, 1)
    if canvas.chance(0.3):
        field = add_clumps(canvas, vessel.litter(canvas, field, body.radius), body)
    if canvas.chance(0.25):
        field = surroundings.surround(canvas, field, body)
    elif body.hollow is None and canvas.chance(0.12):
        field = light = surroundings.skirt(canvas, field + (light - field) * body.coverage, body)
    mottling = np.exp(canvas.clouds(body.radius * 0.7) * canvas.between(0, 0.12))
    soiled: Array = (field + (light - field) * step(body.depth, 2)) * mottling
    return soiled
