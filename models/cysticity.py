"""The probability that a photographed organoid is cystic, from a lab's own classifier."""

from pathlib import Path

import numpy as np

from models.arrays import Array
from models.framing import resized
from models.preview import for_display
from models.runtime import Network, probability_of

TASK = "cysts"
SIDE = 224
WARNING_PROBABILITY = 0.5


def as_input(pixels: Array) -> Array:
    """RGB from 0 to 1, channels first, of the whole picture."""
    square = resized(for_display(pixels, 2 * SIDE), (SIDE, SIDE))
    colour = square if square.ndim == 3 else np.dstack([square] * 3)
    return np.moveaxis(colour, 2, 0).astype(np.float32) / 255


class CystClassifier:
    def __init__(self, model: Path) -> None:
        self.network = Network(model, TASK)

    def probability(self, pixels: Array) -> float:
        return float(probability_of(self.network.run(as_input(pixels)[None])).item())
