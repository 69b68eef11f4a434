"""Rebuilds the shipped networks: rendered pictures first, then real ones mixed in.

    python -m models.training.rebuild DATA WORK

WORK gets checkpoints, the shipped `backbone.onnx` and `organoid.onnx`, and for each fold N a
`fold-N.onnx` that never saw its pictures. Run it again to resume.
"""

import argparse
import copy
import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from models.arrays import Array
from models.rendering.bodies import profile_of
from models.rendering.scenes import Scene
from models.runtime import Network, trained_on_metadata
from models.training.batches import Mixture, batches
from models.training.encoded import encode, encoded_batches, strong_scene
from models.training.loop import Recipe, fit
from models.training.network import export_organoid_net, with_imagenet_encoder
from models.training.strong_network import Decoder, as_metadata, export_backbone

RENDERED = Recipe(steps=13_500, learning_rate=1.6e-3)
MIXED = Recipe(steps=1_200, learning_rate=4e-4)
DECODER_RENDERED = Recipe(steps=2_500, learning_rate=3e-3, weight_decay=0.05)
DECODER_MIXED = Recipe(steps=1_200, learning_rate=1.5e-3, weight_decay=0.05)
ENCODED_RENDERED, ENCODED_REAL = 8_000, 2_000
REAL_SHARE = 0.3
FOLDS = 3
# other-labs/brain is for scoring only: its licence does not allow training here.
TRAINABLE = ("study/photos", "other-labs/spheroids")
SCORED_ORGANOID = "org03_"


@dataclass(frozen=True)
class RealPicture:
    path: Path
    fold: int
    weight: int


def real_pictures(data: Path) -> list[RealPicture]:
    study, others = (sorted((data / folder / "images").iterdir()) for folder in TRAINABLE)
    # Pictures that may show one organoid share a fold.
    pictures = [
        RealPicture(
            path, 0 if path.name.startswith(SCORED_ORGANOID) else 1 if "B2A" in path.name else 2, 8
        )
        for path in study
    ]
    alike = Counter(path.name.split("-")[0] for path in others)
    for place, path in enumerate(others):
        pictures.append(
            RealPicture(path, place % FOLDS, min(4, 14 // alike[path.name.split("-")[0]]))
        )
    return pictures


def _grey(path: Path) -> Array:
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE))


def _scene(path: Path) -> Scene:
    mask = _grey(path.parents[1] / "masks" / f"{path.stem}.png")
    return Scene(_grey(path), mask > 0)


def _profiles(data: Path) -> list[Array]:
    outlines = sorted((data / "study" / "outlines").glob("*.png"))
    return [profile_of(_grey(p) > 0) for p in outlines if not p.name.startswith(SCORED_ORGANOID)]


def _scenes(pictures: list[RealPicture]) -> list[Scene]:
    return [scene for picture in pictures for scene in [_scene(picture.path)] * picture.weight]


def _seen(pictures: list[RealPicture]) -> dict[str, str]:
    return trained_on_metadata(hashlib.sha256(p.path.read_bytes()).hexdigest() for p in pictures)


def _decoders(data: Path, work: Path) -> dict[int | None, Decoder]:
    """By the fold that each has not seen."""
    if not (work / "backbone.onnx").exists():
        export_backbone(work / "backbone.onnx")
    backbone, real, decoders = Network(work / "backbone.onnx"), [], {}
    draw = partial(strong_scene, real=(), profiles=_profiles(data))
    rendered = encode(backbone, draw, ENCODED_RENDERED, work / "rendered", seed=3)
    for fold in range(FOLDS):
        draw = partial(
            strong_scene, real=_scenes([p for p in real_pictures(data) if p.fold == fold])
        )
        real.append(encode(backbone, draw, ENCODED_REAL, work / f"real-{fold}", seed=4 + fold))
    base = Decoder()
    fit(
        base,
        encoded_batches([rendered], [1], seed=1),
        DECODER_RENDERED,
        work / "decoder-rendered.pt",
    )
    for held_out in (*range(FOLDS), None):
        name = "decoder" if held_out is None else f"decoder-{held_out}"
        chosen = [one for fold, one in enumerate(real) if fold != held_out]
        mixed = encoded_batches([rendered, *chosen], [len(chosen), *[1] * len(chosen)], seed=2)
        decoders[held_out] = copy.deepcopy(base)
        fit(decoders[held_out], mixed, DECODER_MIXED, work / f"{name}.pt")
    return decoders


def rebuild(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    decoders, profiles, base = _decoders(data, work), _profiles(data), with_imagenet_encoder()
    fit(base, batches(Mixture(real_profiles=profiles), seed=1), RENDERED, work / "rendered.pt")
    for held_out, decoder in decoders.items():
        name = "organoid" if held_out is None else f"fold-{held_out}"
        chosen = [picture for picture in real_pictures(data) if picture.fold != held_out]
        network, mixture = copy.deepcopy(base), Mixture(_scenes(chosen), REAL_SHARE, profiles)
        fit(network, batches(mixture, seed=2), MIXED, work / f"{name}.pt")
        export_organoid_net(network, work / f"{name}.onnx", _seen(chosen) | as_metadata(decoder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    cv2.setNumThreads(1)
    rebuild(**vars(parser.parse_args()))
