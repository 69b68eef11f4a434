"""Training pictures for the decoder. The backbone is frozen, so it looks at each only once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import trange

from models.arrays import Array
from models.framing import STRONG_SIDE, resized, standardised
from models.rendering.canvas import Canvas
from models.rendering.dishes import dish
from models.rendering.recombination import recombined_scene
from models.rendering.scenes import Scene, training_scene
from models.runtime import Network
from models.training.batches import Batch

SHAPES = ((224, 224), (224, 224), (224, 224), (208, 280), (280, 208))
"""A whole frame is squeezed into the square, and so are some training pictures."""
BATCH_SIZE, DISH_SHARE = 16, 0.18


@dataclass(frozen=True)
class Encoded:
    features: Array
    truths: Array


def strong_scene(canvas: Canvas, real: Sequence[Scene], profiles: Sequence[Array] = ()) -> Scene:
    """From the real pictures if there are any. Some are dishes, seen whole or from close by."""
    singles = [scene for scene in real if scene.is_single]
    if canvas.chance(DISH_SHARE) and (singles or not real):
        radius = canvas.span * canvas.log_between(0.045, 0.32)
        most = max(2, min(30, round(0.1 * (canvas.span / radius) ** 2) + 1))
        return dish(canvas, canvas.count(2, most), radius, singles, touching=0.7).as_scene()
    if real:
        return recombined_scene(canvas, real[canvas.count(0, len(real) - 1)])
    return training_scene(canvas, profiles)


def encode(
    backbone: Network, draw: Callable[[Canvas], Scene], count: int, path: Path, seed: int
) -> Encoded:
    """Kept in two files beside `path`, which a later call takes up."""
    files = path.with_suffix(".features.npy"), path.with_suffix(".truths.npy")
    if not files[1].exists():
        rng, side = np.random.default_rng(seed), STRONG_SIDE // 2
        shape = backbone.run(np.zeros((1, 1, STRONG_SIDE, STRONG_SIDE), np.float32)).shape[1:]
        features = np.lib.format.open_memmap(files[0], "w+", np.float16, (count, *shape))
        truths = np.zeros((count, 2, side, side), np.float16)
        for place in trange(count, desc="Looking", unit="picture", mininterval=1):
            scene = draw(Canvas(rng, *SHAPES[place % len(SHAPES)]))
            square = resized(scene.picture, (STRONG_SIDE, STRONG_SIDE))
            features[place] = backbone.run(standardised(square)[None, None])[0]
            for channel, truth in enumerate((scene.coverage, scene.seams)):
                if truth is not None:
                    truths[place, channel] = cv2.resize(
                        truth.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA
                    )
        features.flush()
        np.save(files[1], truths)
    return Encoded(np.load(files[0], mmap_mode="r"), np.load(files[1]))


def encoded_batches(sets: Sequence[Encoded], shares: Sequence[float], seed: int) -> Iterator[Batch]:
    rng = np.random.default_rng(seed)
    while True:
        chosen = [
            sets[at] for at in rng.choice(len(sets), BATCH_SIZE, p=np.divide(shares, sum(shares)))
        ]
        places = [rng.integers(len(one.truths)) for one in chosen]
        features, truths = (
            torch.from_numpy(
                np.stack([part[at] for part, at in zip(parts, places, strict=True)])
            ).float()
            for parts in ([one.features for one in chosen], [one.truths for one in chosen])
        )
        yield features, truths
