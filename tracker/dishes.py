"""A dish's one measurement: the mean of its whole objects, since they share its fate."""

from dataclasses import replace
from statistics import fmean, geometric_mean

from tracker.grouping import grouped
from tracker.model import Feature, Outline

LARGEST_DOUBTFUL_SHARE = 0.25
_OF_ONE_OBJECT = ("several_organoids", "cut_by_frame", "doubtful_outline")


def dish_mean(outline: Outline) -> Outline:
    """Sizes have a geometric mean, and what has no unit a plain one. `members` says of how many.

    If the frame cuts every object, the mean is of those, and is itself a lower bound.
    """
    every = (outline, *outline.others)
    whole = [one for one in every if "cut_by_frame" not in one.flags]
    members = whole or every
    known = (
        f for one in members for f in one.features if f.value is not None and f.value == f.value
    )
    features = [
        Feature(name, unit, (geometric_mean if unit and min(values) > 0 else fmean)(values))
        for (name, unit), alike in grouped(known, lambda feature: feature[:2]).items()
        if (values := [feature.value for feature in alike])
    ]
    doubtful = fmean("doubtful_outline" in one.flags for one in members)
    flags = [flag for flag in outline.flags if flag not in _OF_ONE_OBJECT]
    flags += ["cut_by_frame"] * (not whole)
    flags += ["doubtful_outline"] * (doubtful > LARGEST_DOUBTFUL_SHARE)
    areas = [one.area_px for one in members if one.area_px]
    return replace(
        outline,
        flags=tuple(flags),
        area_px=geometric_mean(areas) if len(areas) == len(members) else None,
        patch_png=None,
        features=(*features, Feature("members", "", len(members))),
        others=(),
    )
