"""An outline as the tracker stores it, whether the model or a person drew it."""

from dataclasses import replace

from daemon.errors import UserError
from daemon.readers.masks import decode_outline
from models.features.shape import Shape, measure_shape
from models.outline import Outline as Drawn
from tracker.model import MANUAL, Feature, Outline


def stored_outline(drawn: Drawn, shape: Shape | None, model: str) -> Outline:
    if shape is None:
        return Outline(model, ("no_organoid",), organoid_count=0)
    return Outline(
        model,
        x=drawn.box.x,
        y=drawn.box.y,
        area_px=shape.area,
        patch_png=drawn.patch_png(),
        features=tuple(Feature(*feature) for feature in shape.features()),
    )


def trace_outline(content: bytes, frame: tuple[int, int]) -> Outline:
    """Measures an outline that a person made."""
    drawn = Drawn.from_mask(decode_outline(content, frame))
    if not (shape := measure_shape(drawn.patch)):
        raise UserError("The outline is empty. If there is no organoid, exclude the picture.")
    flags = ("cut_by_frame",) if drawn.touches_frame else ()
    return replace(stored_outline(drawn, shape, MANUAL), flags=flags, organoid_count=1)
