"""Rebuilds the shipped model: rendered pictures first, then real ones mixed in.

    python -m models.training.rebuild DATA WORK

WORK gets checkpoints, `organoid.onnx`, and a `fold-N.onnx` that never saw the pictures of fold N.
Run it again to resume.
"""

import argparse
import copy
import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from models.arrays import Array
from models.rendering.bodies import profile_of
from models.rendering.scenes import Scene
from models.runtime import trained_on_metadata
from models.training.batches import Mixture, batches
from models.training.loop import Recipe, fit
from models.training.network import export_organoid_net, with_imagenet_encoder

RENDERED = Recipe(steps=13_500, learning_rate=1.6e-3)
MIXED = Recipe(steps=1_200, learning_rate=4e-4)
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


def rebuild(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    outlines = sorted((data / "study" / "outlines").glob("*.png"))
    profiles = [
        profile_of(_grey(path) > 0)
        for path in outlines
        if not path.name.startswith(SCORED_ORGANOID)
    ]
    base = with_imagenet_encoder()
    fit(base, batches(Mixture(real_profiles=profiles), seed=1), RENDERED, work / "rendered.pt")
    export_organoid_net(base, work / "rendered.onnx", {})
    for held_out in (*range(FOLDS), None):
        name = "organoid" if held_out is None else f"fold-{held_out}"
        chosen = [picture for picture in real_pictures(data) if picture.fold != held_out]
        real = [scene for picture in chosen for scene in [_scene(picture.path)] * picture.weight]
        seen = [hashlib.sha256(picture.path.read_bytes()).hexdigest() for picture in chosen]
        network = copy.deepcopy(base)
        fit(
            network,
            batches(Mixture(real, REAL_SHARE, profiles), seed=2),
            MIXED,
            work / f"{name}.pt",
        )
        export_organoid_net(network, work / f"{name}.onnx", trained_on_metadata(seen))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    cv2.setNumThreads(1)
    rebuild(**vars(parser.parse_args()))
