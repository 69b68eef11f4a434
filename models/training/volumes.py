"""Trains a 3D U-Net on scans with masks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.arrays import Array, Mask
from models.mri.segmentation import CYST_TASK, ORGANOID_TASK, normalised
from models.training.batches import Batch
from models.training.export import export
from models.training.loop import Recipe, fit

STEPS = {ORGANOID_TASK: 2000, CYST_TASK: 5000}
FEWEST_CYST_VOXELS = 1000
PATCH = 32


class _Conv(nn.Conv3d):
    def forward(self, volume: Tensor) -> Tensor:
        # For a batch of one, PyTorch would choose a routine that is four times slower.
        if self.training and volume.is_cpu and torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
            return torch.mkldnn_convolution(
                volume, self.weight, self.bias, [1] * 3, [1] * 3, [1] * 3, 1
            )
        return super().forward(volume)


def _stage(inputs: int, outputs: int) -> nn.Sequential:
    # No normalisation: with one patch in a batch, its statistics would not be a whole scan's.
    layers = [_Conv(inputs, outputs, 3, padding=1), _Conv(outputs, outputs, 3, padding=1)]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layers[0], nn.LeakyReLU(0.1), layers[1], nn.LeakyReLU(0.1))


class UNet3D(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([_stage(1, 8), _stage(8, 16), _stage(16, 32)])
        self.up = nn.ModuleList([_stage(48, 16), _stage(24, 8)])
        self.head = nn.Conv3d(8, 1, 1)

    def forward(self, volume: Tensor) -> Tensor:
        levels = [self.down[0](volume)]
        for stage in self.down[1:]:
            levels.append(stage(functional.max_pool3d(levels[-1], 2)))
        features = levels.pop()
        for stage in self.up:
            features = stage(
                torch.cat([functional.interpolate(features, scale_factor=2), levels.pop()], 1)
            )
        # Nearly all of a scan is background, and the gain lets a short training become firm.
        logits: Tensor = 3 * self.head(features) - 2
        return logits


def _patches(scans: Sequence[tuple[Array, Mask]]) -> Iterator[Batch]:
    """Most are near the mask, which fills a thousandth of a scan."""
    rng = np.random.default_rng(0)
    prepared = [(normalised(volume), mask, np.argwhere(mask)) for volume, mask in scans]
    while True:
        volume, mask, inside = prepared[rng.integers(len(prepared))]
        near = len(inside) and rng.random() < 0.75
        centre = (
            inside[rng.integers(len(inside))] + rng.integers(-12, 13, 3)
            if near
            else rng.integers(volume.shape)
        )
        corner = np.clip(centre - PATCH // 2, 0, np.maximum(0, np.array(volume.shape) - PATCH))
        window = tuple(slice(at, at + PATCH) for at in corner)
        flips = tuple(axis for axis in range(3) if rng.random() < 0.5)
        patch, truth = (
            torch.tensor(
                np.pad(part, [(0, PATCH - side) for side in part.shape], mode="edge"),
                dtype=torch.float32,
            )[None, None]
            for part in (np.flip(volume[window], flips).copy(), np.flip(mask[window], flips).copy())
        )
        yield patch * rng.uniform(0.9, 1.1) + rng.normal(0, 0.05), truth


def train_volumes(
    scans: Sequence[tuple[Array, Mask]],
    task: str,
    steps: int | None,
    out: Path,
    metadata: dict[str, str],
) -> float:
    torch.manual_seed(0)
    network = UNet3D()
    fit(
        network,
        _patches(scans),
        Recipe(steps or STEPS[task], 1e-3, weight_decay=1e-7, dice_weight=10),
    )
    return export(
        network, torch.randn(1, 1, 32, 32, 32), out, metadata | {"task": task}, free_axes=(2, 3, 4)
    )
