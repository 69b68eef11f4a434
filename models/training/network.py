"""The shipped network: a MobileNetV4-Conv-Small encoder under a slim U-Net decoder.

The encoder's layer names are timm's, so that its ImageNet weights load as they are.
"""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.errors import NoDownloadError
from models.training.export import export

PRETRAINED_ENCODER = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


def _conv(
    inputs: int,
    outputs: int,
    kernel: int = 1,
    stride: int = 1,
    *,
    depthwise: bool = False,
    relu: bool = True,
    norm_name: str = "bn",
) -> nn.Sequential:
    groups = inputs if depthwise else 1
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    layers["conv"] = nn.Conv2d(
        inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False
    )
    layers[norm_name] = nn.BatchNorm2d(outputs)
    if relu:
        layers["relu"] = nn.ReLU(inplace=True)
    return nn.Sequential(layers)


class InvertedBottleneck(nn.Module):
    def __init__(
        self, inputs: int, hidden: int, outputs: int, start_kernel: int, mid_kernel: int
    ) -> None:
        super().__init__()
        self.residual = inputs == outputs
        stride = 1 if self.residual else 2
        self.dw_start = (
            _conv(inputs, inputs, start_kernel, depthwise=True, relu=False)
            if start_kernel
            else nn.Identity()
        )
        self.pw_exp = _conv(inputs, hidden)
        self.dw_mid = (
            _conv(hidden, hidden, mid_kernel, stride, depthwise=True)
            if mid_kernel
            else nn.Identity()
        )
        self.pw_proj = _conv(hidden, outputs, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(features))))
        return features + result if self.residual else result


class OrganoidNet(nn.Module):
    """Grey pictures (N, 1, H, W), sides divisible by 32, to logits at half that size."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(1, 32, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(32)
        stride_16 = [(64, 192, 96, 5, 5), *[(96, 192, 96, 0, 3)] * 4, (96, 384, 96, 3, 0)]
        stride_32 = [
            (96, 576, 128, 3, 3),
            (128, 512, 128, 5, 5),
            (128, 512, 128, 0, 5),
            (128, 384, 128, 0, 5),
            *[(128, 512, 128, 0, 3)] * 2,
        ]
        self.blocks = nn.ModuleList(
            [
                nn.Sequential(_conv(32, 32, 3, 2, norm_name="bn1"), _conv(32, 32, norm_name="bn1")),
                nn.Sequential(_conv(32, 96, 3, 2, norm_name="bn1"), _conv(96, 64, norm_name="bn1")),
                nn.Sequential(*(InvertedBottleneck(*layer) for layer in stride_16)),
                nn.Sequential(*(InvertedBottleneck(*layer) for layer in stride_32)),
            ]
        )
        self.narrow = nn.ModuleList([_conv(128, 64), _conv(64, 32), _conv(32, 16)])
        self.skip = nn.ModuleList([_conv(96, 64), _conv(64, 32), _conv(32, 16)])
        self.merge = nn.ModuleList([_conv(64, 64, 3), _conv(32, 32, 3), _conv(16, 16, 3)])
        # Four logits for each cell, unfolded to twice the size: cheaper than one more level.
        self.head = nn.Conv2d(16, 4, 3, padding=1)

    def encode(self, pictures: Tensor) -> list[Tensor]:
        features = torch.relu(self.bn1(self.conv_stem(pictures)))
        levels = []
        for stage in self.blocks:
            features = stage(features)
            levels.append(features)
        return levels

    def forward(self, pictures: Tensor) -> Tensor:
        *levels, features = self.encode(pictures)
        for narrow, skip, merge, level in zip(
            self.narrow, self.skip, self.merge, levels[::-1], strict=True
        ):
            enlarged = functional.interpolate(narrow(features), scale_factor=2, mode="bilinear")
            features = merge(enlarged + skip(level))
        return functional.pixel_shuffle(self.head(features), 2)


def pretrained_weights(name: str) -> dict[str, Tensor]:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise NoDownloadError(name) from error


def with_imagenet_encoder() -> OrganoidNet:
    weights = pretrained_weights(PRETRAINED_ENCODER)
    weights["conv_stem.weight"] = weights["conv_stem.weight"].sum(dim=1, keepdim=True)
    network = OrganoidNet()
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if any(name.startswith(("blocks", "conv_stem", "bn1")) for name in missing):
        raise ValueError(f"{PRETRAINED_ENCODER} does not fit the encoder")
    return network


def export_organoid_net(network: nn.Module, path: Path, metadata: dict[str, str]) -> float:
    example = torch.randn(1, 1, 192, 192)
    return export(network, example, path, metadata | {"close_ups": "yes"}, free_axes=(2, 3))
