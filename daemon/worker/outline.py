"""Outlines as the tracker stores them, whether the model or a person drew them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from daemon.errors import UserError
from models import objects
from models.arrays import Array, Mask
from models.features.morphology import measure_morphology
from models.features.shape import features_of, measure_shape
from models.outline import Outline as Drawn
from models.outline import filled, labels_of
from tracker.model import MANUAL, Feature, Outline

LARGEST_SPECK = 4
LEAST_SOLIDITY = 0.4
BRIGHTEST_CUT_ORGANOID = -0.1


def stored_outline(
    grey: Array, drawn: Sequence[Drawn], model: str, flags: Sequence[tuple[str, ...]] = ()
) -> Outline:
    """`drawn` has the largest object first. `flags` has each one's faults, besides being cut."""
    if not drawn:
        return Outline(model, ("no_organoid",), organoid_count=0)
    taken = labels_of(drawn) > 0 if len(drawn) > 1 else None
    first, *others = (
        Outline(
            model,
            ("cut_by_frame",) * one.touches_frame + (flags[place] if flags else ()),
            x=one.box.x,
            y=one.box.y,
            area_px=one.area_px,
            patch_png=objects.as_png(one.patch),
            features=tuple(
                Feature(*feature)
                for part in (measure_shape(one.patch), measure_morphology(grey, one, taken))
                for feature in features_of(part)
            ),
        )
        for place, one in enumerate(drawn)
    )
    return first.among(others)


def trace_outline(mask: Mask, grey: Array, pieces: str | None, holes: str | None) -> Outline:
    """Measures what a person drew, who must say what several `pieces` and any `holes` mean."""
    drawn = [one for one in objects.pieces_of(mask) if one.area_px > LARGEST_SPECK]
    if not drawn:
        raise UserError("The outline is empty. If there is no organoid, exclude the picture.")
    if len(drawn) > 1 and not pieces:
        raise UserError(
            f"The outline is in {len(drawn):,} pieces. Add `--pieces largest` to keep one, or"
            " `--pieces separate` if each is an organoid."
        )
    if len(drawn := drawn[:1] if pieces == "largest" else drawn) > objects.MOST_OBJECTS:
        raise UserError(f"The outline has over {objects.MOST_OBJECTS} pieces, which is the limit.")
    whole = [replace(one, patch=filled(one.patch)) for one in drawn]
    hollow = max(full.area_px - one.area_px for full, one in zip(whole, drawn, strict=True))
    if hollow > LARGEST_SPECK and not holes:
        raise UserError("The outline has a hole. Add `--holes fill` or `--holes keep`.")
    drawn = sorted(drawn if holes == "keep" else whole, key=lambda one: -one.area_px)
    if np.count_nonzero(labels_of(drawn)) < sum(one.area_px for one in drawn):
        raise UserError("One piece of the outline lies within another. Keep only the largest.")
    outline = stored_outline(grey, drawn, MANUAL)
    measured = {name: value for name, _, value in outline.features}
    if measured["solidity"] < LEAST_SOLIDITY and holes != "keep":
        raise UserError("The outline looks like a rim that is not closed. Close it, and fill it.")
    if mask.all() or (drawn[0].touches_frame and measured["darkness"] < BRIGHTEST_CUT_ORGANOID):
        raise UserError("The outline seems to be inside out: it covers the background. Invert it.")
    return outline
