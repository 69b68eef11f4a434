"""The reference study's network, for comparison."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import SegformerConfig, SegformerForSemanticSegmentation

from models.errors import NoDownloadError
from models.training.export import export

PRETRAINED_ENCODER = "nvidia/mit-b0"
HEIGHT, WIDTH = 192, 256


class SegFormerB0(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        if not pretrained:
            self.network = SegformerForSemanticSegmentation(SegformerConfig(num_labels=1))
            return
        try:
            self.network = SegformerForSemanticSegmentation.from_pretrained(
                PRETRAINED_ENCODER, num_labels=1
            )
        except OSError as error:
            raise NoDownloadError(PRETRAINED_ENCODER) from error

    def forward(self, pictures: Tensor) -> Tensor:
        logits: Tensor = self.network(pictures.repeat(1, 3, 1, 1)).logits
        return logits


def export_segformer(network: nn.Module, path: Path, metadata: dict[str, str]) -> float:
    return export(network, torch.randn(1, 1, HEIGHT, WIDTH), path, metadata)
