"""Trains an outline model on a lab's own pictures."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from models.arrays import Array, Mask
from models.framing import resized, to_grey
from models.preview import for_display
from models.rendering.scenes import Scene
from models.training.batches import Mixture, batches
from models.training.export import load_exported
from models.training.loop import Recipe, fit
from models.training.network import OrganoidNet, export_organoid_net
from models.weights import SHIPPED_MODEL

FINE_TUNING_STEPS, SEGFORMER_STEPS = 400, 1000
OWN_SHARE = 0.75
"""The rest is rendered, so that empty wells and bubbles are not forgotten."""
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
    """Like every trainer, writes `out` and returns its largest difference from PyTorch."""
    torch.manual_seed(0)
    network = OrganoidNet()
    load_exported(network, start or SHIPPED_MODEL)
    fit(
        network,
        batches(Mixture(scenes, OWN_SHARE), seed=0),
        Recipe(steps or FINE_TUNING_STEPS, 6e-4),
    )
    return export_organoid_net(network, out, metadata)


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
