"""Tells the objects in a mask apart. Labels are 0 for the background, and 1 for the largest."""

import cv2
import numpy as np

from models.arrays import Array, Mask
from models.framing import Box
from models.outline import Outline

MOST_OBJECTS = 300
SMALLEST_COMPANION = 0.12
"""Of a typical object's area. Anything smaller is debris."""


def components(inside: Mask) -> Array:
    return cv2.connectedComponents(inside.view(np.uint8), connectivity=4)[1]


def pieces_of(mask: Mask) -> list[Outline]:
    """The largest first, and a few more than the limit at most."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    numbers = 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA], kind="stable")[: MOST_OBJECTS + 1]
    return [
        Outline((mask.shape[1], mask.shape[0]), box, box.cut(labels) == number)
        for number in numbers
        if (box := Box(*boxes[number, :4].tolist()))
    ]


def apart(labels: Array) -> Mask:
    """One mask of all objects, with a gap of one pixel where two touch."""
    mask: Mask = labels > 0
    mask[:-1] &= (labels[1:] == 0) | (labels[1:] == labels[:-1])
    mask[:, :-1] &= (labels[:, 1:] == 0) | (labels[:, 1:] == labels[:, :-1])
    return mask


def as_png(mask: Mask) -> bytes:
    return cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1].tobytes()


def count_without_debris(areas: Array, least_share: float = SMALLEST_COMPANION) -> int:
    """Of `areas` in falling order. Half of all tissue is in objects of the typical size or more."""
    if not len(areas):
        return 0
    typical = areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)]
    return int(np.count_nonzero(areas >= least_share * typical))


def without_debris(labels: Array, least_share: float = SMALLEST_COMPANION) -> Array:
    if labels.max() < 2:
        return labels
    areas = np.bincount(labels[labels > 0])
    order = np.argsort(-areas, kind="stable")
    kept = order[: count_without_debris(areas[order], least_share)]
    numbers = np.zeros(len(areas), np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    renumbered: Array = numbers[labels]
    return renumbered


def territories(labels: Array) -> Array:
    """Each pixel gets the label of the nearest object."""
    if labels.max() < 2:
        return np.full_like(labels, labels.max())
    _, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    owners: Array = labels[labels > 0][nearest - 1]
    return owners


def parted(inside: Mask, seams: Mask, least_share: float = SMALLEST_COMPANION) -> Array:
    """A seam parts a piece only if it runs right across it, with a real object on each side."""
    pieces = components(inside)
    cores = without_debris(components(inside & ~seams), least_share)
    is_kept = np.bincount(pieces[cores > 0], minlength=pieces.max() + 1) > 0
    return without_debris(territories(cores) * is_kept[pieces], least_share)


def without_necks(inside: Mask, width: int) -> Mask:
    """What a disc of this diameter can reach from within."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.morphologyEx(inside.view(np.uint8), cv2.MORPH_OPEN, disc).view(bool)


def lobes(inside: Mask) -> int:
    """Large cores that a narrow neck joins. They may be organoids that touch, or one's lobes."""
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3)
    deepest = float(depth.max())
    most = 1
    for share in (0.25, 0.4, 0.55):
        found, cores = cv2.connectedComponents((depth > share * deepest).view(np.uint8))
        if found > 2:
            needed = max(SMALLEST_COMPANION**0.5, share / 0.75) * deepest
            most = max(most, len(np.unique(cores[depth >= needed])))
    return most
