"""Roughly where the organoids of a whole picture are, before the close look at each."""

import math
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from models import objects
from models.arrays import Array, Mask
from models.framing import STRONG_SIDE, Box
from models.looks import StrongNetwork, View, regridded

SMALLEST_SHARE_OF_FRAME, SMALLEST_LONE_SHARE = 0.001, 0.015
SMALLEST_CANDIDATE = 0.04
"""Of a typical object's area. It is lenient, as organoids that touch may still be one object."""
FAINTEST_HINT = -2
FEWEST_IN_A_CROWD, SMALLEST_CLEAR_RADIUS = 4, 0.035
TILE_IN_RADII, MOST_TILES_ACROSS, TILE_STEP = 12, 4, 0.75


@dataclass(frozen=True)
class Seed:
    """One object of a view."""

    view: View
    box: Box
    share: float
    """Of the view's area."""
    territory: Mask
    """The part of the view that is nearer to it than to any other object."""

    def own_part(self, view: View, window: Box, size: tuple[int, ...]) -> Array:
        """That view's logits in the window, with the other objects' territory ruled out."""
        return confined(view.over(window, size), window, self.territory, self.view.window)


def confined(logits: Array, window: Box, territory: Mask, covered: Box) -> Array:
    if territory.all():
        return logits
    own = regridded(territory.astype(np.float32), covered, window, logits.shape[::-1])
    limited: Array = np.minimum(logits, 20 * own - 10)
    return limited


def bounds(body: Mask, window: Box) -> Box:
    """In the picture's pixels, of a mask that covers the window."""
    x, y, width, height = cv2.boundingRect(body.view(np.uint8))
    across, down = window.width / body.shape[1], window.height / body.shape[0]
    left, top = window.x + round(x * across), window.y + round(y * down)
    return Box(left, top, round(width * across) + 1, round(height * down) + 1)


def labels_in(view: View) -> Array:
    if view.seams is None:
        return objects.without_debris(objects.components(view.logits > 0))
    return objects.parted(view.logits > 0, view.seams > 0, SMALLEST_CANDIDATE)


def seeds_in(view: View) -> list[Seed]:
    """The largest first."""
    labels = labels_in(view)
    if np.count_nonzero(labels) < SMALLEST_SHARE_OF_FRAME * labels.size:
        return []
    owners = objects.territories(labels)
    return [
        Seed(view, bounds(own, view.window), np.count_nonzero(own) / own.size, owners == number)
        for number in range(1, min(objects.MOST_OBJECTS, labels.max()) + 1)
        if (own := labels == number).any()
    ]


def is_alone(seeds: list[Seed]) -> bool:
    """Whether the fast network plainly sees one organoid. In a crowd it overlooks some."""
    if len(seeds) != 1 or seeds[0].share < SMALLEST_LONE_SHARE:
        return False
    hints = objects.components(seeds[0].view.logits > FAINTEST_HINT)
    return bool(objects.without_debris(hints).max() == 1)


def strong_survey(strong: StrongNetwork, grey: Array, whole: Box) -> View:
    """Where the objects are many and small, or tiny, it looks again in overlapping tiles."""
    view = strong.look(grey, whole)
    if not len(areas := np.bincount(labels_in(view).ravel())[1:]):
        return view
    radius = math.sqrt(np.median(areas) / view.logits.size * grey.size / math.pi)
    if len(areas) < FEWEST_IN_A_CROWD and radius > SMALLEST_CLEAR_RADIUS * math.sqrt(grey.size):
        return view
    side = round(max(TILE_IN_RADII * radius, max(grey.shape) / MOST_TILES_ACROSS))
    return _in_tiles(strong, grey, whole, side) if side < 0.75 * math.sqrt(grey.size) else view


def _in_tiles(strong: StrongNetwork, grey: Array, whole: Box, side: int) -> View:
    """Each tile counts most in its middle, where it sees its objects whole."""
    width, height, cells = min(side, whole.width), min(side, whole.height), STRONG_SIDE // 2
    size = (math.ceil(whole.width * cells / side), math.ceil(whole.height * cells / side))
    trust = np.outer(*[np.bartlett(cells)] * 2).astype(np.float32) + np.float32(1e-7)
    totals = np.zeros((3, *size[::-1]), np.float32)
    corners = (
        np.linspace(0, full - part, 1 + math.ceil((full - part) / (TILE_STEP * part)), dtype=int)
        for full, part in ((whole.width, width), (whole.height, height))
    )
    for x, y in product(*corners):
        tile = strong.look(grey, Box(int(x), int(y), width, height))
        weight = regridded(trust, tile.window, whole, size)
        for total, values in zip(totals, (tile.logits, tile.seams, None), strict=True):
            total += (
                weight if values is None else weight * regridded(values, tile.window, whole, size)
            )
    return View(whole, grey, totals[0] / totals[2], totals[1] / totals[2])
