"""One look of a network at a part of a picture."""

import base64
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from models.arrays import Array
from models.errors import UnsuitableModelError
from models.framing import STRONG_SIDE, Box, input_size, resized, standardised
from models.runtime import Network
from models.weights import BACKBONE


@dataclass(frozen=True)
class View:
    """A network's logits for a window of the picture, on the network's own grid."""

    window: Box
    grey: Array
    logits: Array
    seams: Array | None = None
    """Logits of the lines along which two organoids touch."""

    def over(self, window: Box, size: tuple[int, ...]) -> Array:
        """The logits for another window, on a grid of this width and height."""
        if (window, size) == (self.window, self.logits.shape[::-1]):
            return self.logits
        return regridded(self.logits, self.window, window, size)


def regridded(values: Array, own: Box, window: Box, size: tuple[int, ...]) -> Array:
    """`values` cover the window `own`."""
    cell = np.array([own.width, own.height]) / values.shape[::-1]
    step = np.array([window.width, window.height]) / size / cell
    corner = np.array([window.x - own.x, window.y - own.y]) / cell + step / 2 - 0.5
    return cv2.warpAffine(
        values,
        np.column_stack([np.diag(step), corner]),
        size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


class FastNetwork:
    """The model file's own network. It may be anyone's, so its shapes are checked."""

    def __init__(self, network: Network) -> None:
        self._network, shape = network, network.input_shape
        if len(shape) != 4 or shape[1] not in (1, 3):
            fault = "does not take a picture of shape (1, 1 or 3, height, width)"
            raise UnsuitableModelError(network.path, fault)
        self._channels = shape[1]
        self._fixed_size = (shape[3], shape[2]) if shape[2] and shape[3] else None
        self.takes_close_ups = network.metadata.get("close_ups") == "yes"
        trial = self.look(np.eye(64, dtype=np.uint8), Box(0, 0, 64, 64), 64 * 64).logits
        is_foreign = "trained_on" not in network.metadata
        if is_foreign and (trial.dtype != np.float32 or 0 <= trial.min() <= trial.max() <= 1):
            raise UnsuitableModelError(network.path, "returns probabilities or labels, not logits")

    def look(self, grey: Array, window: Box, pixel_budget: int, mirrored: bool = False) -> View:
        part = window.cut(grey)
        small = resized(part, self._fixed_size or input_size(part, pixel_budget))
        order = -1 if mirrored else 1
        batch = np.repeat(standardised(small[:, ::order])[None, None], self._channels, axis=1)
        logits = self._network.run(batch)
        if logits.ndim != 4 or logits.shape[:2] != (1, 1) or min(logits.shape[2:]) < 8:
            fault = f"returns shape {logits.shape}, not one map of logits (1, 1, height, width)"
            raise UnsuitableModelError(self._network.path, fault)
        return View(window, small, np.ascontiguousarray(logits[0, 0, :, ::order]))


@cache
def backbone() -> Network:
    """It is the same for every model, and is loaded only when a picture needs it."""
    return Network(BACKBONE)


class StrongNetwork:
    """The shared backbone, and the decoder that a model file carries in its metadata."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @cached_property
    def _decoder(self) -> Network:
        return Network(self._network.path, content=decoder_in(self._network))

    def load(self) -> tuple[Network, Network]:
        return backbone(), self._decoder

    def look(self, grey: Array, window: Box) -> View:
        small = resized(window.cut(grey), (STRONG_SIDE, STRONG_SIDE))
        encoder, decoder = self.load()
        logits, seams = decoder.run(encoder.run(standardised(small)[None, None]))[0]
        return View(window, small, logits, seams)


def decoder_in(network: Network) -> bytes:
    """Empty for a model that has only its fast network."""
    return base64.b64decode(network.metadata.get("decoder", ""))
