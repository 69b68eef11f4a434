"""From a photograph's file to its numbers."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
from xxhash import xxh3_128_hexdigest

from daemon.readers.channels import light_of
from daemon.readers.files import read_content, read_picture
from daemon.worker.networks import Networks, loaded
from daemon.worker.outline import stored_outline
from models import preview
from models.arrays import Array
from models.cysticity import WARNING_PROBABILITY, CystClassifier
from models.quality import assess, is_mask
from models.segmenter import Segmentation, Segmenter
from models.weights import SHIPPED_MODEL
from tracker.model import Feature, Outline, Picture, Reading

cv2.setNumThreads(1)


def segmenter_for(model: Path | None) -> Segmenter:
    return loaded(Segmenter, model or SHIPPED_MODEL)


def load_models(networks: Networks, of_labs: Iterable[Path], is_thorough: bool) -> str:
    for model in of_labs:
        segmenter_for(model)
    if networks.texture:
        import models.features.texture  # noqa: F401
    if networks.cysts:
        loaded(CystClassifier, networks.cysts)
    segmenter = segmenter_for(networks.outline)
    if is_thorough and segmenter.strong:
        segmenter.strong.load()
    return f"{segmenter.network.name} on {segmenter.network.device}"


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
        may_be_unfinished=not (
            read.is_whole or any(content[-256:]) or (pixels[0].any() and pixels[-1].any())
        ),
        offered_um_per_px=None if read.stated.um_per_px else read.stated.offered_um_per_px,
        light=light_of(path.name, read.stated.channels, pixels),
    )


def outline_of(segmentation: Segmentation, model: str) -> Outline:
    quality, drawn = assess(segmentation), [one.outline for one in segmentation.objects]
    outline = stored_outline(segmentation.grey, drawn, model, quality.of_objects)
    return replace(
        outline,
        flags=outline.flags + quality.of_picture,
        confidence=quality.confidence,
        blur=quality.blur,
    )


def _outline(pixels: Array, networks: Networks) -> Outline:
    segmenter = segmenter_for(networks.outline)
    segmentation = segmenter.segment(pixels)
    outline = outline_of(segmentation, segmenter.network.name)
    if networks.texture and outline.area_px:
        from models.features.texture import measure_texture

        texture = measure_texture(pixels, segmentation.outline).items()
        features = (Feature(name, "", value) for name, value in texture)
        outline = replace(outline, features=(*outline.features, *features))
    if networks.cysts and outline.area_px:
        classifier = loaded(CystClassifier, networks.cysts)
        probability = classifier.probability(pixels)
        outline = replace(
            outline,
            model=f"{outline.model} + {classifier.network.name}",
            flags=outline.flags + ("cystic",) * (probability >= WARNING_PROBABILITY),
            features=(*outline.features, Feature("cyst_probability", "", probability)),
        )
    return outline
