"""Trains an outline model on a lab's own pictures."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from models.arrays import Array, Mask
from models.framing import resized, to_grey
from models.looks import backbone, decoder_in
from models.preview import for_display
from models.rendering.scenes import Scene
from models.runtime import Network
from models.training.batches import Mixture, batches
from models.training.encoded import encode, encoded_batches, strong_scene
from models.training.export import load_exported
from models.training.loop import Recipe, fit
from models.training.network import OrganoidNet, export_organoid_net
from models.training.strong_network import Decoder, as_metadata
from models.weights import SHIPPED_MODEL

FINE_TUNING_STEPS, SEGFORMER_STEPS = 400, 1000
OWN_SHARE = 0.75
"""The rest is rendered, so that empty wells and bubbles are not forgotten."""
ENCODED_PER_STEP = 3
KEPT_SIDE = 768


def as_scene(pixels: Array, truth: Mask) -> Scene:
    grey = for_display(to_grey(pixels), KEPT_SIDE)
    return Scene(grey, resized(truth.astype(np.float32), grey.shape[::-1]) > 0.5)


def fine_tune(
    scenes: Sequence[Scene],
    start: Path | None,
    steps: int | None,
    out: Path,
    metadata: dict[str, str],
) -> float:
    """Of both networks. Like every trainer, writes `out` and returns its gap from PyTorch."""
    torch.manual_seed(0)
    start, recipe = start or SHIPPED_MODEL, Recipe(steps or FINE_TUNING_STEPS, 6e-4)
    load_exported(network := OrganoidNet(), start)
    fit(network, batches(Mixture(scenes, OWN_SHARE), seed=0), recipe)
    stored = decoder_in(Network(start)) or decoder_in(Network(SHIPPED_MODEL))
    load_exported(decoder := Decoder(), start, stored)
    shares = {"own": (scenes, OWN_SHARE), "rendered": ((), 1 - OWN_SHARE)}
    # Windows keeps a mapped file until its array is collected.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        sets = [
            encode(
                backbone(),
                partial(strong_scene, real=real),
                1 + round(share * ENCODED_PER_STEP * recipe.steps),
                Path(scratch) / name,
                seed=0,
            )
            for name, (real, share) in shares.items()
        ]
        fit(decoder, encoded_batches(sets, [OWN_SHARE, 1 - OWN_SHARE], seed=0), recipe)
        del sets
    return export_organoid_net(network, out, metadata | as_metadata(decoder))


def train_segformer(
    scenes: Sequence[Scene],
    pretrained: bool,
    steps: int | None,
    out: Path,
    metadata: dict[str, str],
) -> float:
    from models.training import segformer

    torch.manual_seed(0)
    network = segformer.SegFormerB0(pretrained)
    mixture = Mixture(scenes, 1, sizes=[(segformer.HEIGHT, segformer.WIDTH)], batch_size=4)
    fit(
        network,
        batches(mixture, seed=0),
        Recipe(steps or SEGFORMER_STEPS, 1e-4, weight_decay=0.1, dice_weight=10),
    )
    return segformer.export_segformer(network, out, metadata)
