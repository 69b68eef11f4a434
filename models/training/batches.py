"""An endless, seeded supply of training batches, rendered or made from real pictures."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import torch
from torch import Tensor

from models.arrays import Array
from models.framing import standardised
from models.rendering.canvas import Canvas
from models.rendering.recombination import recombined_scene
from models.rendering.scenes import Scene, training_scene

Batch = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Mixture:
    real: Sequence[Scene] = ()
    real_share: float = 0.0
    real_profiles: Sequence[Array] = ()
    sizes: Sequence[tuple[int, int]] = ((160, 160), (160, 160), (192, 192), (160, 224))
    """Height and width, taken in turn."""
    batch_size: int = 12


def batches(mixture: Mixture, seed: int) -> Iterator[Batch]:
    """Each batch is drawn on a second thread while the one before it trains."""
    rng = np.random.default_rng(seed)
    with ThreadPoolExecutor(1) as drawing:
        upcoming = drawing.submit(_batch, rng, mixture, mixture.sizes[-1])
        for size in cycle(mixture.sizes):
            batch = upcoming.result()
            upcoming = drawing.submit(_batch, rng, mixture, size)
            yield batch


def _batch(rng: np.random.Generator, mixture: Mixture, size: tuple[int, int]) -> Batch:
    canvas = Canvas(rng, *size)
    scenes = [_scene(canvas, mixture) for _ in range(mixture.batch_size)]
    pictures = np.stack([standardised(scene.picture) for scene in scenes])
    masks = np.stack([scene.coverage for scene in scenes]).astype(np.float32)
    return torch.from_numpy(pictures[:, None]), torch.from_numpy(masks[:, None])


def _scene(canvas: Canvas, mixture: Mixture) -> Scene:
    if canvas.chance(mixture.real_share):
        return recombined_scene(canvas, mixture.real[canvas.count(0, len(mixture.real) - 1)])
    return training_scene(canvas, mixture.real_profiles)
