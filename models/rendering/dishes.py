"""Several organoids in one dish, some of them touching, cut from real pictures or rendered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Array
from models.framing import resized
from models.rendering import vessel
from models.rendering.bodies import Body, body_of, random_body
from models.rendering.camera import photograph
from models.rendering.canvas import Canvas, Point, step
from models.rendering.scenes import Scene, add_clumps, seams_of
from models.rendering.tissue import draw_tissue


@dataclass(frozen=True)
class Dish:
    picture: Array
    labels: Array
    """0 for the background, and a number for each organoid."""

    def as_scene(self) -> Scene:
        return Scene(self.picture, self.labels > 0, seams_of(self.labels))


def dish(
    canvas: Canvas,
    count: int,
    radius: float,
    real: Sequence[Scene] = (),
    touching: float = 0.5,
    plain: bool = False,
) -> Dish:
    """Up to `count` organoids of about this radius. In a `plain` dish none leaves the frame."""
    middle = (canvas.width / 2, canvas.height / 2)
    clear = vessel.illumination(
        canvas, canvas.anywhere(), canvas.span / 4, plain or canvas.chance(0.7)
    )
    light, labels = vessel.litter(canvas, clear, radius), np.zeros(clear.shape, np.int32)
    for _ in range(count * 6):
        if labels.max() == count:
            break
        size = radius * canvas.log_between(0.7, 1.35)
        cut_out = _cut_out(canvas, real[canvas.count(0, len(real) - 1)], size) if real else None
        shape = cut_out[1] if cut_out else random_body(canvas, middle, size, ()).depth > 0
        if not (place := _free_place(canvas, labels, shape, size, touching, plain)):
            continue
        shift = np.array([[1, 0, place[0] - middle[0]], [0, 1, place[1] - middle[1]]], np.float32)
        inside = cv2.warpAffine(shape.astype(np.uint8), shift, labels.shape[::-1], flags=0) > 0
        body = body_of(inside)
        if cut_out:
            shade = cv2.warpAffine(cut_out[0], shift, labels.shape[::-1], borderValue=(1.0,))
            margin = step(body.depth + size * 0.05, size * 0.08) * (labels == 0)
            light = light + (clear * shade - light) * np.maximum(margin, body.coverage)
        else:
            light = draw_tissue(canvas, light, clear, body, plain=canvas.chance(0.5))
        labels[inside] = labels.max() + 1
    if not plain:
        light = add_clumps(canvas, light, Body(middle, radius * 0.8, canvas.filled(-radius * 9)))
    return Dish(photograph(canvas, np.maximum(light, 0), plain), labels)


def _cut_out(canvas: Canvas, real: Scene, radius: float) -> tuple[Array, Array]:
    """Turned, scaled and in the middle: the share of light that it lets through, and its mask."""
    zoom = radius / math.sqrt(real.coverage.sum() / math.pi)
    size = (round(real.picture.shape[1] * zoom), round(real.picture.shape[0] * zoom))
    picture, inside = resized(real.picture, size), resized(real.coverage.astype(np.float32), size)
    rows, columns = np.nonzero(inside > 0.5)
    near = cv2.distanceTransform((inside < 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    ground = np.quantile(picture[(near > 0) & (near < radius * 0.5)], 0.75) + 1
    centre = (float(columns.mean()), float(rows.mean()))
    turn = cv2.getRotationMatrix2D(centre, canvas.between(0, 360), 1)
    turn = np.add(
        turn, [[0, 0, canvas.width / 2 - centre[0]], [0, 0, canvas.height / 2 - centre[1]]]
    )
    shade = (picture / ground).astype(np.float32) ** canvas.log_between(0.8, 1.25)
    frame = (canvas.width, canvas.height)
    return cv2.warpAffine(shade, turn, frame, borderValue=(1.0,)), cv2.warpAffine(
        inside, turn, frame
    ) > 0.5


def _free_place(
    canvas: Canvas, labels: Array, shape: Array, radius: float, touching: float, is_whole: bool
) -> Point | None:
    """For `shape`, which lies in the middle: apart from the others, or slid up against one."""
    rows, columns = np.nonzero(shape)
    rows, columns = rows - canvas.height // 2, columns - canvas.width // 2

    def overlap(point: Point) -> float:
        x, y = columns + round(point[0]), rows + round(point[1])
        within = (x > 0) & (x < canvas.width - 1) & (y > 0) & (y < canvas.height - 1)
        if within.mean() < (1 if is_whole else 0.4):
            return math.inf
        return float((labels[y[within], x[within]] > 0).mean())

    place = canvas.anywhere()
    if not labels.any() and not is_whole:
        place = canvas.away_from(
            (canvas.width / 2, canvas.height / 2), radius * canvas.between(0, 0.5)
        )
    if not len(rows) or not labels.any() or not canvas.chance(touching):
        return place if len(rows) and not overlap(place) else None
    other = np.argwhere(labels == canvas.count(1, int(labels.max()))).mean(axis=0)[::-1]
    heading, pressed = np.array(canvas.away_from((0, 0), 1)), canvas.between(0.002, 0.04)
    for distance in np.arange(radius, 4 * radius, max(1, radius / 40)):
        if overlap(place := tuple(other + heading * distance)) <= pressed:
            return place
    return None
