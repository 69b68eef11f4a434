"""The strong network: a frozen DINOv2 backbone in 8 bits, and a small decoder that is trained."""

import base64
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.errors import NoDownloadError
from models.framing import STRONG_SIDE
from models.training.export import export

PRETRAINED_BACKBONE = "facebook/dinov2-small"
LAYERS, WIDTH, PATCH = (3, 6, 9, 12), 384, 14
GRID = STRONG_SIDE // PATCH
FEATURES = len(LAYERS) * WIDTH


class Backbone(nn.Module):
    """A grey picture to its patches' features, followed by those patches' own pixels."""

    def __init__(self) -> None:
        from transformers import Dinov2Model

        super().__init__()
        try:
            model = Dinov2Model.from_pretrained(PRETRAINED_BACKBONE, attn_implementation="eager")
        except OSError as error:
            raise NoDownloadError(PRETRAINED_BACKBONE) from error
        colour = model.embeddings.patch_embeddings.projection
        self.patches = nn.Conv2d(1, WIDTH, PATCH, PATCH)
        self.patches.load_state_dict({"weight": colour.weight.sum(1, True), "bias": colour.bias})
        tokens = torch.zeros(1, GRID**2 + 1, WIDTH)
        places = model.embeddings.interpolate_pos_encoding(tokens, STRONG_SIDE, STRONG_SIDE)
        self.first = nn.Parameter(model.embeddings.cls_token + places[:, :1])
        self.places = nn.Parameter(places[:, 1:])
        self.layers = model.encoder.layer

    def forward(self, picture: Tensor) -> Tensor:
        patches = self.patches(picture).flatten(2).transpose(1, 2) + self.places
        tokens, kept = torch.cat([self.first, patches], dim=1), []
        for depth, layer in enumerate(self.layers, start=1):
            tokens = layer(tokens)
            if depth in LAYERS:
                kept.append(functional.layer_norm(tokens[:, 1:], (WIDTH,)))
        features = torch.cat(kept, dim=2).transpose(1, 2).reshape(1, FEATURES, GRID, GRID)
        return torch.cat([features, functional.pixel_unshuffle(picture, PATCH)], dim=1)


def export_backbone(path: Path) -> None:
    """Seven of the eight bits are used, since sums of all eight overflow on older processors."""
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as scratch:
        exact = Path(scratch) / "exact.onnx"
        export(Backbone(), torch.randn(1, 1, STRONG_SIDE, STRONG_SIDE), exact, {}, fold=True)
        quantize_dynamic(
            exact, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
        )


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, gap: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, gap * (kernel // 2), gap, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Decoder(nn.Module):
    """The backbone's output to two maps of logits at half the picture's size: the organoids, and
    the seams along which two of them touch.
    """

    def __init__(self) -> None:
        super().__init__()
        self.gather = nn.Sequential(nn.Dropout2d(0.1), _conv(FEATURES, 128, 1))
        self.context = nn.Sequential(_conv(128, 96), _conv(96, 128, gap=2))
        self.half_size = nn.Sequential(_conv(1, 16, 5, 2))
        self.quarter_size = nn.Sequential(_conv(16, 32, stride=2), _conv(32, 32))
        self.eighth_size = _conv(32, 64, stride=2)
        self.narrow = nn.ModuleList([_conv(128, 64, 1), _conv(64, 32, 1), _conv(32, 16, 1)])
        self.merge = nn.ModuleList([_conv(64, 64), _conv(32, 32), _conv(16, 16)])
        self.head = nn.Conv2d(16, 2, 3, padding=1)

    def forward(self, encoded: Tensor) -> Tensor:
        half = self.half_size(functional.pixel_shuffle(encoded[:, FEATURES:], PATCH))
        quarter = self.quarter_size(half)
        features = self.gather(encoded[:, :FEATURES])
        features = features + self.context(features)
        skips = (self.eighth_size(quarter), quarter, half)
        for step, narrow, merge, skip in zip(
            (8, 4, 2), self.narrow, self.merge, skips, strict=True
        ):
            size = (STRONG_SIDE // step,) * 2
            features = merge(functional.interpolate(narrow(features), size, mode="bilinear") + skip)
        logits: Tensor = self.head(features)
        return logits


def as_metadata(decoder: Decoder) -> dict[str, str]:
    """The decoder travels inside the fast network's file, so that a model stays one file."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "decoder.onnx"
        export(decoder, torch.randn(1, FEATURES + PATCH**2, GRID, GRID), path, {})
        return {"decoder": base64.b64encode(path.read_bytes()).decode()}
