"""Compares two outlines, or two previews. Each outline comes with its picture's width."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker.model import Outline
from tracker.store.thumbnails import grey

Framed = tuple[Outline, int]

LEAST_OVERLAP = 0.97
LARGEST_EDGE_MISFIT, LEAST_EDGE_CORRELATION = 0.03, 0.8
LARGEST_GREY_GAP = 6
_ANGLES, _RADII, _REACH, _GRID = 360, 200, 2.5, 192


def _patch(outline: Outline) -> NDArray[Any]:
    return (grey(outline.patch_png or b"") > 0).astype(np.float32)


def coincide(one: Framed, other: Framed) -> bool:
    """Whether their Dice score is 0.97 or more, once both frames have one size."""
    patches = [_patch(outline) for outline, _ in (one, other)]
    corners = [np.array([outline.x, outline.y]) / width for outline, width in (one, other)]
    span = max(patches[0].shape) / one[1]
    zoom, origin = _GRID / (1.4 * span), corners[0] - 0.2 * span
    first, second = (
        cv2.warpAffine(
            patch,
            np.column_stack([np.eye(2) * zoom / width, (corner + 0.5 / width - origin) * zoom]),
            (_GRID, _GRID),
        )
        for patch, corner, (_, width) in zip(patches, corners, (one, other), strict=True)
    )
    return bool(2 * np.minimum(first, second).sum() >= LEAST_OVERLAP * (first + second).sum())


def _edge(outline: Outline) -> NDArray[Any]:
    """The spectrum of the radius by angle, as a share of the equivalent radius."""
    patch = _patch(outline)
    moments = cv2.moments(patch)
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    reach = _REACH * (moments["m00"] / np.pi) ** 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rays = cv2.warpPolar(patch, (_RADII, _ANGLES), centre, reach, flags).sum(axis=1)
    return np.fft.rfft((rays - rays.mean()) * _REACH / _RADII)


def same_edge(one: Framed, other: Framed) -> bool:
    """Whether, at the best turn, the two radii agree within 3% and so do their bumps.

    Siblings are often equally round, so only the bumps, beyond an ellipse, tell them apart.
    """
    first, second = _edge(one[0]), _edge(other[0])
    turn = np.fft.irfft(first * second.conj()).argmax()
    second = np.fft.rfft(np.roll(np.fft.irfft(second), turn))
    misfit = np.fft.irfft(first - second).std()
    bumps = first[3:], second[3:]
    agreement = (bumps[0] * bumps[1].conj()).sum().real
    strength = np.linalg.norm(bumps[0]) * np.linalg.norm(bumps[1])
    return bool(misfit < LARGEST_EDGE_MISFIT and agreement > LEAST_EDGE_CORRELATION * strength)


def same_greys(one: bytes, other: bytes) -> bool:
    """Whether two previews differ nowhere by more than compressing one again would make them."""
    first, second = (
        cv2.resize(grey(jpeg).astype(np.float32), (64, 48), interpolation=cv2.INTER_AREA)
        for jpeg in (one, other)
    )
    return bool(np.abs(first - second).max() <= LARGEST_GREY_GAP)
