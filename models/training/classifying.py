"""Trains the brightfield cyst classifier."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from models.arrays import Array
from models.cysticity import SIDE, TASK, as_input
from models.training.batches import Batch
from models.training.export import export, load_exported
from models.training.loop import Recipe, fit
from models.training.network import OrganoidNet, pretrained_weights
from models.weights import SHIPPED_MODEL

PRETRAINED_RESNET = "timm/resnet34.a1_in1k"
STEPS, BATCH_SIZE = 300, 12


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.extend(
                [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
            )

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(
            self.bn2(self.conv2(torch.relu(self.bn1(self.conv1(features)))))
            + self.downsample(features)
        )


class ResNet34(nn.Module):
    """With timm's layer names, so that its ImageNet weights load as they are."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(
                _Block(max(64, width // 2), width),
                *(_Block(width, width) for _ in range(count - 1)),
            )
            for width, count in ((64, 3), (128, 4), (256, 6), (512, 3))
        )
        if pretrained:
            self.load_state_dict(
                {
                    k: v
                    for k, v in pretrained_weights(PRETRAINED_RESNET).items()
                    if not k.startswith("fc.")
                }
            )
        self.head = nn.Linear(512, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        features = torch.max_pool2d(
            torch.relu(self.bn1(self.conv1((pictures - 0.45) / 0.226))), 3, 2, 1
        )
        logits: Tensor = self.head(
            self.layer4(self.layer3(self.layer2(self.layer1(features)))).mean((2, 3))
        )
        return logits


class SmallClassifier(nn.Module):
    """The shipped outline model's encoder, which needs no download and already knows organoids."""

    def __init__(self) -> None:
        super().__init__()
        self.outliner = OrganoidNet()
        load_exported(self.outliner, SHIPPED_MODEL)
        self.head = nn.Linear(2 * 128, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        grey = pictures.mean(1, keepdim=True)
        centred = grey - grey.mean((2, 3), keepdim=True)
        features = self.outliner.encode(
            centred / (centred.square().mean((2, 3), keepdim=True).sqrt() + 0.02)
        )[-1]
        logits: Tensor = self.head(torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1) / 4)
        return logits


def _augmented(picture: Array, rng: np.random.Generator) -> Array:
    """A random rotation, a resized crop of 0.3 to 1 of the area, and slight colour jitter."""
    square = np.moveaxis(as_input(picture), 0, 2)
    zoom = rng.uniform(0.3, 1) ** -0.5
    placing = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), rng.uniform(0, 360), zoom)
    placing[:, 2] += rng.uniform(-1, 1, 2) * (zoom - 1) * SIDE / 2
    turned = cv2.warpAffine(
        np.ascontiguousarray(square), placing, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE
    )
    jittered = (
        (turned - 0.5) * rng.uniform(0.9, 1.1)
        + 0.5 * rng.uniform(0.9, 1.1)
        + rng.uniform(-0.02, 0.02, 3)
    )
    return np.moveaxis(jittered.clip(0, 1), 2, 0)


def _batches(pictures: Sequence[Array], cystic: Sequence[bool]) -> Iterator[Batch]:
    rng = np.random.default_rng(0)
    while True:
        chosen = rng.integers(len(pictures), size=BATCH_SIZE)
        batch = np.stack([_augmented(pictures[place], rng) for place in chosen])
        yield (
            torch.tensor(batch, dtype=torch.float32),
            torch.tensor([[float(cystic[place])] for place in chosen]),
        )


def train_classifier(
    pictures: Sequence[Array],
    cystic: Sequence[bool],
    small: bool,
    pretrained: bool,
    steps: int | None,
    out: Path,
    metadata: dict[str, str],
) -> float:
    torch.manual_seed(0)
    network = SmallClassifier() if small else ResNet34(pretrained)
    fit(
        network,
        _batches(pictures, cystic),
        Recipe(steps or STEPS, 1e-3 if small else 3e-4, dice_weight=0),
    )
    return export(network, torch.rand(1, 3, SIDE, SIDE), out, metadata | {"task": TASK})
