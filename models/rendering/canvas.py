"""The drawing surface: coordinates, dice and textures."""

import math

import cv2
import numpy as np

from models.arrays import Array

Point = tuple[float, float]


def blur(image: Array, sigma: float) -> Array:
    if sigma < 0.3:
        return image
    if sigma < 4:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    # A wide blur loses nothing by being done on a small copy.
    height, width = image.shape
    size = (max(2, round(width * 2 / sigma)), max(2, round(height * 2 / sigma)))
    small = cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (0, 0), 2)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC)


def step(distance: Array, width: float) -> Array:
    """Rises smoothly from 0 to 1 as `distance` passes zero."""
    rising: Array = 0.5 + 0.5 * np.tanh(distance * (2 / width))
    return rising


def ridge(distance: Array, width: float) -> Array:
    """1 where `distance` is zero, falling to nothing within about twice `width`."""
    bell: Array = np.exp(-np.minimum(np.square(distance / width), 30))
    return bell


class Canvas:
    def __init__(self, rng: np.random.Generator, height: int, width: int) -> None:
        self.rng = rng
        self.height, self.width = height, width
        self.span = math.sqrt(height * width)
        # Fine detail is sized in units, so that a large picture looks like an enlarged small one.
        self.unit = max(1.0, self.span / 256)
        self.y, self.x = np.indices((height, width), dtype=np.float32)

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def log_between(self, low: float, high: float) -> float:
        return math.exp(self.between(math.log(low), math.log(high)))

    def count(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def anywhere(self) -> Point:
        return self.between(0, self.width), self.between(0, self.height)

    def away_from(self, point: Point, distance: float) -> Point:
        angle = self.between(0, math.tau)
        return point[0] + distance * math.cos(angle), point[1] + distance * math.sin(angle)

    def filled(self, value: float) -> Array:
        return np.full((self.height, self.width), value, np.float32)

    def polar(self, centre: Point) -> tuple[Array, Array]:
        """Each pixel's distance from `centre`, and its angle in turns."""
        distance, angle = cv2.cartToPolar(self.x - centre[0], self.y - centre[1])
        return distance, angle / math.tau

    def noise(self, grain: float) -> Array:
        """Smooth noise of about unit spread, with blobs `grain` pixels wide."""
        grain = max(grain, 1.0)
        cells = (int(self.height / grain) + 3, int(self.width / grain) + 3)
        coarse = self.rng.standard_normal(cells, np.float32)
        return cv2.resize(coarse, (self.width, self.height), interpolation=cv2.INTER_CUBIC)

    def clouds(self, grain: float) -> Array:
        return 0.75 * self.noise(grain) + 0.45 * self.noise(grain / 2.3)

    def streaks(self, centre: Point, radial_grain: float, per_turn: int) -> Array:
        """Noise in polar coordinates: rings if `per_turn` is low, rays if it is high."""
        distance, turn = self.polar(centre)
        coarse = self.rng.standard_normal((per_turn, 128), np.float32)
        along = (distance / radial_grain) % 128
        return cv2.remap(
            coarse, along, turn * per_turn, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
        )

    def dots(self, density: Array | float, radius: float) -> Array:
        """Round spots of peak about 1 that cover the share `density` of the picture."""
        seeds = self.rng.random(self.x.shape, np.float32) < density / (4 * radius**2)
        spread = blur(seeds.astype(np.float32), radius * 0.7)
        spots: Array = np.clip(spread * (4 * radius**2), 0, 1)
        return spots

    def thread(self, start: Point, length: float, curl: float, width: float) -> Array:
        """A wandering line."""
        heading = self.between(0, math.tau) + np.cumsum(self.rng.normal(0, curl, 24))
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * length / 24
        points = ((np.cumsum(steps, axis=0) + start) * 16).astype(np.int32)
        line = np.zeros(self.x.shape, np.uint8)
        cv2.polylines(line, [points], False, 255, max(1, round(width)), cv2.LINE_AA, shift=4)
        return line.astype(np.float32) / 255
