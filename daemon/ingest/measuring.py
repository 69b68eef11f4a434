"""From a file to its numbers. This runs in the worker processes."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import cv2

from daemon.errors import UserError
from daemon.explanations import explain
from daemon.ingest.jobs import Networks, Refusal
from daemon.mri.names import is_scan
from daemon.readers.files import decode, read_content, read_picture
from daemon.readers.masks import decode_outline
from daemon.readers.picture import UnreadableError, UnsupportedError
from models import preview
from models.cysticity import WARNING_PROBABILITY, CystClassifier
from models.errors import UnsuitableModelError
from models.outline import Outline
from models.quality import assess
from models.segmenter import Segmenter
from models.shape import Shape, measure_shape
from models.weights import SHIPPED_MODEL
from tracker.records import MANUAL, Reading, Tracing

Model = TypeVar("Model")
LARGEST_SHOWN_SIDE = 3000

cv2.setNumThreads(1)


def _loaded(kind: Callable[[Path], Model], path: Path) -> Model:
    """Loaded once, and again if the file is replaced."""
    model: Model = _cached(kind, path, path.stat().st_mtime_ns if path.exists() else 0)
    return model


@lru_cache(maxsize=16)
def _cached(kind: Callable[[Path], Any], path: Path, _modified: int) -> Any:
    return kind(path)


def segmenter_for(model: Path | None) -> Segmenter:
    return _loaded(Segmenter, model or SHIPPED_MODEL)


def load_models(networks: Networks, of_labs: Iterable[Path]) -> str:
    for model in of_labs:
        segmenter_for(model)
    if networks.texture:
        import models.texture  # noqa: F401
    if networks.cysts:
        _loaded(CystClassifier, networks.cysts)
    for task, path in (("mri-organoid", networks.mri_organoid), ("mri-cysts", networks.mri_cysts)):
        if path:
            from models.mri.segmentation import VolumeSegmenter

            VolumeSegmenter(path, task)
    network = segmenter_for(networks.outline).network
    return f"{network.name} on {network.device}"


def measure_file(path: str, networks: Networks) -> Reading | Refusal:
    try:
        if is_scan(path):
            from daemon.mri.measuring import measure_scan_file

            return measure_scan_file(Path(path), networks)
        return _measure_photograph(Path(path), networks)
    except (UnsupportedError, ModuleNotFoundError) as error:
        return Refusal("held", explain(error))
    except UnreadableError as error:
        return Refusal("failed", str(error), may_be_unfinished=True)
    except UnsuitableModelError as error:  # not the picture's fault, so it is tried again
        return Refusal("waiting", str(error))
    except OSError as error:  # on Windows this is how a file that is being written looks
        return Refusal(
            "waiting",
            f"The file cannot be opened ({error.strerror})."
            " Close the program that has it, or check its permissions.",
        )


def _measure_photograph(path: Path, networks: Networks) -> Reading:
    content = read_content(path)
    picture = read_picture(path, content)
    segmenter = segmenter_for(networks.outline)
    segmentation = segmenter.segment(picture.pixels)
    outline = segmentation.outline
    shape = measure_shape(outline.patch)
    tracing = replace(
        tracing_of(outline, shape, segmenter.network.name), **vars(assess(segmentation, shape))
    )
    if networks.texture and shape:
        from models.texture import measure_texture

        tracing = replace(tracing, extras=tuple(measure_texture(picture.pixels, outline).items()))
    if networks.cysts and shape:
        classifier = _loaded(CystClassifier, networks.cysts)
        probability = classifier.probability(picture.pixels)
        tracing = replace(
            tracing,
            model=f"{tracing.model} + {classifier.network.name}",
            flags=tracing.flags + ("cystic",) * (probability >= WARNING_PROBABILITY),
            extras=(*tracing.extras, ("cyst_probability", probability)),
        )
    return Reading(
        hashlib.sha256(content).hexdigest(),
        *outline.frame,
        preview.thumbnail(picture.pixels),
        tracing,
        picture.stated.um_per_px,
        picture.stated.time,
    )


def trace_outline(content: bytes, frame: tuple[int, int]) -> Tracing:
    """Measures an outline that a person made."""
    outline = Outline.from_mask(decode_outline(content, frame))
    if not (shape := measure_shape(outline.patch)):
        raise UserError("The outline is empty. If there is no organoid, exclude the picture.")
    flags = ("cut_by_frame",) if outline.touches_frame else ()
    return replace(tracing_of(outline, shape, MANUAL), flags=flags, organoid_count=1)


def show_original(path: Path, sha256: str) -> bytes | None:
    """None if the file is gone or is no longer the one that was measured."""
    with suppress(OSError, UserError):
        if hashlib.sha256(content := read_content(path)).hexdigest() == sha256:
            return preview.jpeg(decode(content).pixels, LARGEST_SHOWN_SIDE, 90)
    return None


def tracing_of(outline: Outline, shape: Shape | None, model: str) -> Tracing:
    if shape is None:
        return Tracing(model, ("no_organoid",), organoid_count=0)
    return Tracing(
        model,
        x=outline.box.x,
        y=outline.box.y,
        patch_png=outline.patch_png(),
        area_px=shape.area,
        mesh_area_px=shape.mesh_area,
        perimeter_px=shape.perimeter,
        max_diameter_px=shape.max_diameter,
        major_axis_px=shape.major_axis,
        minor_axis_px=shape.minor_axis,
        equivalent_diameter_px=shape.equivalent_diameter,
        elongation=shape.elongation,
        sphericity=shape.sphericity,
        solidity=shape.solidity,
    )
