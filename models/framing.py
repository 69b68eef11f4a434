"""How a picture is cut, scaled and normalised for the network, in training and in use."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Array

NETWORK_STRIDE = 32
STRONG_SIDE = 224


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    def cut(self, image: Array) -> Array:
        return image[self.y : self.y + self.height, self.x : self.x + self.width]

    def holds(self, point: tuple[int, int]) -> bool:
        return 0 <= point[0] - self.x < self.width and 0 <= point[1] - self.y < self.height

    def with_context(self, factor: float, frame: tuple[int, int]) -> "Box":
        """A square `factor` times as wide around this box, pushed and trimmed into the frame."""
        side = math.ceil(max(self.width, self.height) * factor)
        width, height = min(side, frame[0]), min(side, frame[1])
        x = min(max(0, self.x + (self.width - width) // 2), frame[0] - width)
        y = min(max(0, self.y + (self.height - height) // 2), frame[1] - height)
        return Box(x, y, width, height)

    def with_margin(self, margin: int, frame: tuple[int, int]) -> "Box":
        x, y = max(0, self.x - margin), max(0, self.y - margin)
        right, bottom = self.x + self.width + margin, self.y + self.height + margin
        return Box(x, y, min(frame[0], right) - x, min(frame[1], bottom) - y)


def to_grey(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def input_size(image: Array, pixel_budget: int) -> tuple[int, int]:
    """The width and height nearest the image's proportions that the network accepts."""
    height, width = image.shape[:2]
    scale = math.sqrt(pixel_budget / (height * width)) / NETWORK_STRIDE
    return (
        min(32, max(2, round(width * scale))) * NETWORK_STRIDE,
        min(32, max(2, round(height * scale))) * NETWORK_STRIDE,
    )


def resized(image: Array, size: tuple[int, int]) -> Array:
    # Halving is many times quicker than averaging by an uneven factor, and as good.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    shrink = max(image.shape[1] / size[0], image.shape[0] / size[1])
    method = cv2.INTER_AREA if shrink > 2 else cv2.INTER_LINEAR if shrink > 1 else cv2.INTER_CUBIC
    return cv2.resize(image, size, interpolation=method)


def standardised(image: Array) -> Array:
    """A z-score that ignores gain, and does not blow an empty field's noise up into texture."""
    values = image.astype(np.float32)
    mean, spread = float(values.mean()), float(values.std())
    scored: Array = (values - mean) / (spread + 0.03 * abs(mean) + 1e-6)
    return scored
