"""From a file to its numbers. This runs in the worker processes."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2

from daemon.errors import UserError
from daemon.jobs import Measure, Refusal
from daemon.readers.files import decode, read_content, read_picture
from daemon.readers.masks import decode_outline
from daemon.readers.picture import UnreadableError, UnsupportedError
from models import preview
from models.outline import Outline
from models.quality import assess
from models.segmenter import Segmenter
from models.shape import Shape, measure_shape
from tracker.records import MANUAL, Reading, Tracing

PREVIEW_SIDE, PREVIEW_QUALITY = 320, 70
LARGEST_SHOWN_SIDE = 3000

cv2.setNumThreads(1)


def segmenter_for(model: Path | None) -> Segmenter:
    """Loaded once, and again if the file is replaced."""
    return _loaded(model, model.stat().st_mtime_ns if model and model.exists() else 0)


@lru_cache(maxsize=8)
def _loaded(model: Path | None, _modified: int) -> Segmenter:
    return Segmenter(model)


def measure_file(job: Measure) -> Reading | Refusal:
    path = Path(job.path)
    try:
        content = read_content(path)
        picture = read_picture(path, content)
    except UnsupportedError as error:
        return Refusal("held", str(error))
    except UnreadableError as error:
        return Refusal("failed", str(error), may_be_unfinished=True)
    except OSError as error:  # on Windows this is how a file that is being written looks
        return Refusal(
            "waiting",
            f"The file cannot be opened ({error.strerror}). Close the program that has it, or check its permissions.",
        )
    segmenter = segmenter_for(job.model)
    segmentation = segmenter.segment(picture.pixels)
    outline = segmentation.outline
    shape = measure_shape(outline.patch)
    tracing = replace(
        tracing_of(outline, shape, segmenter.network.name), **vars(assess(segmentation, shape))
    )
    if job.texture and shape:
        from models.texture import measure_texture

        tracing = replace(tracing, extras=tuple(measure_texture(picture.pixels, outline).items()))
    return Reading(
        hashlib.sha256(content).hexdigest(),
        *outline.frame,
        preview.jpeg(picture.pixels, PREVIEW_SIDE, PREVIEW_QUALITY),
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
