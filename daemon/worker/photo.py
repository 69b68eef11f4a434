"""From a photograph's file to its numbers."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
from xxhash import xxh3_128_hexdigest

from daemon.errors import UserError
from daemon.readers.files import decode, read_content, read_picture
from daemon.worker.networks import Networks, loaded
from daemon.worker.outline import stored_outline
from models import preview
from models.arrays import Array
from models.cysticity import WARNING_PROBABILITY, CystClassifier
from models.features.shape import measure_shape
from models.quality import assess, is_mask
from models.segmenter import Segmenter
from models.weights import SHIPPED_MODEL
from tracker.model import Feature, Outline, Picture, Reading

LARGEST_SHOWN_SIDE = 3000

cv2.setNumThreads(1)


def segmenter_for(model: Path | None) -> Segmenter:
    return loaded(Segmenter, model or SHIPPED_MODEL)


def load_models(networks: Networks, of_labs: Iterable[Path]) -> str:
    for model in of_labs:
        segmenter_for(model)
    if networks.texture:
        import models.features.texture  # noqa: F401
    if networks.cysts:
        loaded(CystClassifier, networks.cysts)
    network = segmenter_for(networks.outline).network
    return f"{network.name} on {network.device}"


def measure_photograph(path: Path, networks: Networks) -> Reading:
    content = read_content(path)
    read = read_picture(path, content)
    pixels, (height, width) = read.pixels, read.pixels.shape[:2]
    key = f"{'x'.join(map(str, pixels.shape))}:{xxh3_128_hexdigest(pixels.data)}"
    picture = Picture(key, width, height, preview.thumbnail(pixels), is_mask(pixels))
    return Reading(
        hashlib.sha256(content).hexdigest(),
        picture,
        Outline("none", ("no_organoid",)) if picture.is_mask else _outline(pixels, networks),
        read.stated.um_per_px,
        read.stated.time,
        may_be_unfinished=not (any(content[-256:]) or (pixels[0].any() and pixels[-1].any())),
    )


def _outline(pixels: Array, networks: Networks) -> Outline:
    segmenter = segmenter_for(networks.outline)
    segmentation = segmenter.segment(pixels)
    shape = measure_shape(segmentation.outline.patch)
    outline = replace(
        stored_outline(segmentation.outline, shape, segmenter.network.name),
        **vars(assess(segmentation, shape)),
    )
    if networks.texture and shape:
        from models.features.texture import measure_texture

        texture = measure_texture(pixels, segmentation.outline).items()
        features = (Feature(name, "", value) for name, value in texture)
        outline = replace(outline, features=(*outline.features, *features))
    if networks.cysts and shape:
        classifier = loaded(CystClassifier, networks.cysts)
        probability = classifier.probability(pixels)
        outline = replace(
            outline,
            model=f"{outline.model} + {classifier.network.name}",
            flags=outline.flags + ("cystic",) * (probability >= WARNING_PROBABILITY),
            features=(*outline.features, Feature("cyst_probability", "", probability)),
        )
    return outline


def show_original(path: Path, sha256: str | None) -> bytes | None:
    """None if the file is gone or is no longer the one that was measured."""
    with suppress(OSError, UserError):
        if hashlib.sha256(content := read_content(path)).hexdigest() == sha256:
            return preview.jpeg(decode(content).pixels, LARGEST_SHOWN_SIDE, 90)
    return None
