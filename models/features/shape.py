"""PyRadiomics' nine `shape2D` features, with two more diameters and solidity."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import cv2
import numpy as np

from models.arrays import Array, Mask

# Marching squares: a 2 x 2 block's code is the sum of 1 (top left), 2 (top right),
# 4 (bottom left) and 8 (bottom right). Pixels that meet at a corner only are not joined.
_BLOCK_WEIGHTS = np.array([[1, 2], [4, 8]], np.float32)
_BLOCK_AREA = np.array([0, 1, 1, 4, 1, 4, 2, 7, 1, 2, 4, 7, 4, 7, 7, 8]) / 8
_CORNER_CUTS = np.array([0, 1, 1, 0, 1, 0, 2, 1, 1, 2, 0, 1, 0, 1, 1, 0])
_HORIZONTAL_CUTS, _VERTICAL_CUTS = [3, 12], [5, 10]
_PIXEL_EDGE_MIDPOINTS = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]], np.int32)


def feature(unit: str) -> Any:
    return field(metadata={"unit": unit})


@dataclass(frozen=True)
class Shape:
    """Lengths are in the unit of the pixel size given to `measure_shape`."""

    area: float
    """The number of pixels times the area of one (PixelSurface)."""
    mesh_area: float = feature("px2")
    """Enclosed by the marching-squares contour (MeshSurface)."""
    perimeter: float = feature("px")
    """The length of that contour, around holes too."""
    max_diameter: float = feature("px")
    """The greatest distance between two points of that contour."""
    major_axis: float = feature("px")
    """Four times the larger principal standard deviation of the pixel centres."""
    minor_axis: float = feature("px")
    equivalent_diameter: float = feature("px")
    """Of the circle with the same area."""
    elongation: float = feature("")
    """Minor over major axis: 1 for a disc, 0 for a line."""
    sphericity: float = feature("")
    """The perimeter of a circle of equal mesh area over the perimeter, above 0 and below 1."""
    solidity: float = feature("")
    """Mesh area over the area of the contour's convex hull, above 0 and at most 1."""
    min_diameter: float = feature("px")
    """The narrowest gap that the contour can pass through (the least Feret diameter)."""


def features_of(measured: Any) -> list[tuple[str, str, float]]:
    """The name, unit and value of each field that is declared as a `feature`."""
    return [
        (declared.name, declared.metadata["unit"], getattr(measured, declared.name))
        for declared in fields(measured)
        if declared.metadata
    ]


def measure_shape(mask: Mask, pixel_size: tuple[float, float] = (1.0, 1.0)) -> Shape | None:
    """The shape of all of `mask`, or None if it is empty. `pixel_size` is (width, height)."""
    if not mask.any():
        return None
    width, height = pixel_size
    padded = cv2.copyMakeBorder(mask.astype(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    codes = cv2.filter2D(padded, -1, _BLOCK_WEIGHTS, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    blocks = np.bincount(codes[(codes != 0) & (codes != 15)], minlength=16)
    moments = cv2.moments(padded)
    # Every pixel is a corner of four blocks, which gives the full ones without counting them.
    blocks[15] = (4 * moments["m00"] - blocks @ np.bitwise_count(np.arange(16))) // 4
    mesh_area = float(blocks @ _BLOCK_AREA)
    perimeter = (
        blocks @ _CORNER_CUTS * math.hypot(width, height) / 2
        + blocks[_HORIZONTAL_CUTS].sum() * width
        + blocks[_VERTICAL_CUTS].sum() * height
    )
    covariance = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    variances = np.linalg.eigvalsh(covariance * np.outer(pixel_size, pixel_size) / moments["m00"])
    minor_axis, major_axis = 4 * np.sqrt(variances.clip(0))
    hull = _doubled_mesh_hull(padded)
    corners = hull[:, 0] * (width / 2) + 1j * hull[:, 1] * (height / 2)
    sides = np.roll(corners, 1) - corners
    heights = ((corners[:, None] - corners) * np.conj(sides / np.abs(sides))).imag
    area, scaled_mesh_area = moments["m00"] * width * height, mesh_area * width * height
    return Shape(
        area=area,
        mesh_area=scaled_mesh_area,
        perimeter=float(perimeter),
        max_diameter=float(np.abs(corners[:, None] - corners).max()),
        major_axis=float(major_axis),
        minor_axis=float(minor_axis),
        equivalent_diameter=2 * math.sqrt(area / math.pi),
        elongation=float(minor_axis / major_axis) if major_axis else 1.0,
        sphericity=2 * math.sqrt(math.pi * scaled_mesh_area) / float(perimeter),
        solidity=mesh_area / (cv2.contourArea(hull) / 4),
        min_diameter=float(np.abs(heights).max(axis=0).min()),
    )


def _doubled_mesh_hull(padded: Array) -> Array:
    """The contour's convex hull, at twice the scale so that half pixels stay whole numbers."""
    contours, _ = cv2.findContours(padded, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    centres = cv2.convexHull(np.concatenate(contours))
    return cv2.convexHull((2 * centres + _PIXEL_EDGE_MIDPOINTS).reshape(-1, 2))[:, 0]
