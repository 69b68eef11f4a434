"""What the outline editor asks of a worker. Each answers with a mask or a measured outline."""

import hashlib
from contextlib import suppress
from pathlib import Path

from daemon.errors import UserError
from daemon.readers.files import decode, read_content, read_picture
from daemon.worker.photo import segmenter_for
from models import objects, preview
from models.arrays import Array, Mask
from models.framing import resized
from models.outline import labels_of
from models.segmenter import Opinion, Segmenter
from tracker.model import Original

LARGEST_SHOWN_SIDE = 3000


def _unchanged_pixels(original: Original) -> Array | None:
    with suppress(OSError, UserError):
        content = read_content(Path(original.path)) if original.path else b""
        if hashlib.sha256(content).hexdigest() == original.sha256:
            return read_picture(Path(original.path), content).pixels
    return None


def pixels_of(original: Original) -> Array:
    """At full size. The preview stands in for a file that is gone or has changed."""
    pixels = _unchanged_pixels(original)
    if pixels is None or pixels.shape[1::-1] != original.frame:
        return resized(decode(original.preview_jpeg).pixels, original.frame)
    return pixels


def shown(original: Original) -> bytes:
    pixels = _unchanged_pixels(original)
    return original.preview_jpeg if pixels is None else preview.jpeg(pixels, LARGEST_SHOWN_SIDE, 90)


def _with_both_networks(model: Path | None) -> Segmenter:
    own = segmenter_for(model)
    return own if own.strong else segmenter_for(None)


def opinion_on(original: Original, model: Path | None, only: Opinion) -> Mask:
    found = _with_both_networks(model).segment(pixels_of(original), only).objects
    if not found:
        raise UserError(f"The {only} network sees no organoid here.")
    return objects.apart(labels_of([one.outline for one in found]))


def object_at(original: Original, model: Path | None, point: tuple[int, int]) -> Mask:
    if not (outline := _with_both_networks(model).object_at(pixels_of(original), point)):
        raise UserError("The network sees no organoid there. Draw it with the lasso.")
    return outline.mask()
