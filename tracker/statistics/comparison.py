"""Each condition against its own control: at each time point, in growth, and since a baseline."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from tracker.naming import counted, in_words
from tracker.statistics.contrast import Contrast, cells_of, contrast
from tracker.statistics.growth import slopes_over_shared_days
from tracker.statistics.panel import Panel, Values

Pair = tuple[str, str]
"""A condition and its control."""
PUBLISHED = [
    "condition", "control", "measure", "day", "ratio", "low", "high", "p", "p_holm", "batches",
    "clones", "organoids", "remark",
]  # fmt: skip
GROWTH, CHANGE = "growth_rate", "change_from_baseline"
LEAST_SPREAD = 0.1


@dataclass(frozen=True)
class Comparison:
    condition: str
    control: str
    measure: str
    time: int
    """The panel's time point. For growth and change, the last."""
    first_day: float = math.nan
    ratio: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    level: str = ""
    batches: int = 0
    clones: int = 0
    own_clones: int = 0
    control_clones: int = 0
    own_organoids: int = 0
    control_organoids: int = 0
    scope: str = ""
    """What the design lets it claim."""
    caveats: list[str] = field(default_factory=list)
    """Why it is withheld, or what was allowed for."""
    otherwise: list[tuple[str, "Comparison", "Comparison"]] = field(default_factory=list)
    """For each other way to treat the warned measurements: its words, and the result without and
    with it.
    """


def _filled(blank: Comparison, found: Contrast | None) -> Comparison:
    if not found:
        reason = "The two were never photographed in one batch by labs that share an organoid."
        return replace(blank, caveats=[reason])
    sides = [[cell for cell in found.cells if cell.is_control == side] for side in (False, True)]
    own, control = ({cell.group.line for cell in side} for side in sides)
    batches = len({cell.group.batch for cell in found.cells})
    scope = ["With one batch, this is descriptive."] * (batches == 1)
    if len(own) == len(control) == 1:
        whom = "this clone" if own == control else "these two clones"
        scope.append(f"With one clone a side, the claim is about {whom} alone.")
    elif min(len(own), len(control)) == 1:
        scope.append("One side has one clone, which is taken to vary as the other's do.")
    caveats = ["Nothing here varies or is replicated, so there is no interval."] * math.isnan(
        found.p
    )
    if found.has_doubts:
        caveats.append("The interval includes the uncertainty of an offset between labs or days.")
    low, high = np.exp(np.clip(found.interval, -300, 300))
    return replace(
        blank,
        ratio=math.exp(found.effect),
        low=low,
        high=high,
        p=found.p,
        level=found.level,
        batches=batches,
        clones=len(own | control),
        own_clones=len(own),
        control_clones=len(control),
        own_organoids=sum(cell.n for cell in sides[0]),
        control_organoids=sum(cell.n for cell in sides[1]),
        scope=" ".join(scope),
        caveats=caveats,
    )


def _compared(panel: Panel, blank: Comparison, values: Values) -> Comparison:
    own, control = (panel.groups.get(side, []) for side in (blank.condition, blank.control))
    found = contrast(own, control, values)
    filled = _filled(blank, found)
    if not (found and panel.is_pooled[:, blank.time].any()):
        return filled
    members = panel.members[:, blank.time] * ~np.isnan(values[:, 0])
    own_organoids, control_organoids = (
        round(
            sum(members[cell.group.rows].sum() for cell in found.cells if cell.is_control == side)
        )
        for side in (False, True)
    )
    dishes = f"{filled.own_organoids} and {filled.control_organoids}"
    scope = f"{filled.scope} Each dish counts once ({dishes}), by the mean of its organoids."
    return replace(
        filled,
        own_organoids=own_organoids,
        control_organoids=control_organoids,
        scope=scope.strip(),
    )


def _or_else(values: Values, others: Values) -> Values:
    return np.where(np.isnan(values), others, values)


def by_day(panel: Panel, pair: Pair, measure: str) -> Iterator[Comparison]:
    """One for each time point at which the condition was photographed."""
    sizes, cut, doubtful = (
        np.array([panel.count(values, side) for side in pair])
        for values in (panel.sizes, panel.cut, panel.doubtful)
    )
    is_too_cut = np.array([panel.is_too_cut(side) for side in pair])
    for time in map(int, np.flatnonzero((sizes + cut + doubtful)[0])):
        blank = Comparison(*pair, measure, time)
        if is_too_cut[:, time].any() and (sizes + cut)[:, time].all():
            yield replace(blank, caveats=list(_why_too_cut(panel, blank)))
        elif not sizes[:, time].all():
            side = int(sizes[:, time].argmin())
            reason = (
                f"Every measurement of {pair[side]} is left out, until its warning is settled."
                if (cut + doubtful)[side, time]
                else f"{pair[side]} has no picture on this day, or on one near enough to allow for."
            )
            yield replace(blank, caveats=[reason])
        else:
            found = _compared(panel, blank, panel.sizes[:, time])
            if found.level and any(panel.is_moved[panel.rows_of(s), time].any() for s in pair):
                found.caveats.append("Pictures from a near day are moved by their own growth.")
            if found.level and cut[:, time].any():
                found = _widened(panel, found, int(cut[:, time].sum()))
            yield _with_dependence(panel, found) if found.p == found.p else found


def _why_too_cut(panel: Panel, blank: Comparison) -> Iterator[str]:
    time, pair = blank.time, (blank.condition, blank.control)
    cut, whole = ([panel.count(v, side)[time] for side in pair] for v in (panel.cut, panel.sizes))
    listed = " and ".join(
        f"{c} of {c + w} organoids of {side}"
        for side, c, w in zip(pair, cut, whole, strict=True)
        if c
    )
    yield (
        f"The frame cuts {listed}, so their sizes are only lower bounds, and those that are left"
        " would be the small ones. Photograph them at a lower magnification."
    )
    visible = _compared(panel, blank, _or_else(panel.sizes[:, time], panel.cut[:, time]))
    if blank.measure == "area" and not cut[0] and visible.high < 1:
        yield f"Even by what is visible, the ratio is below {visible.high:.2f}."
    elif blank.measure == "area" and not cut[1] and visible.low > 1:
        yield f"Even by what is visible, the ratio is above {visible.low:.2f}."


def _widened(panel: Panel, found: Comparison, cut: int) -> Comparison:
    """The interval holds whether a few cut organoids are ordinary, or large, on either side."""
    sizes, versions = panel.sizes[:, found.time], [found]
    for side in (found.condition, found.control):
        raised = sizes.copy()
        for group in panel.groups[side]:
            bounds = panel.cut[group.rows, found.time].copy()
            for cell in cells_of([group], sizes):
                bounds[:, 0] = np.maximum(bounds[:, 0], cell.mean[0])
                bounds[:, 0] += 2 * max(0.0, np.nan_to_num(cell.variance) ** 0.5 - LEAST_SPREAD)
            bounds[:, 0] += 2 * LEAST_SPREAD
            raised[group.rows] = _or_else(sizes[group.rows], bounds)
        versions.append(_compared(panel, found, raised))
    low, high = np.min([v.low for v in versions]), np.max([v.high for v in versions])
    p = np.max([v.p for v in versions]) if len({v.ratio > 1 for v in versions}) == 1 else 1.0
    caveat = (
        f"The frame cuts {counted(cut, 'organoid')}, left out of the ratio; the interval and p"
        " allow for a large one."
    )
    return replace(found, low=low, high=high, p=p, caveats=[*found.caveats, caveat])


def _with_dependence(panel: Panel, found: Comparison) -> Comparison:
    """Tries taking in what is left out, and dropping the outliers."""
    time, sizes = found.time, panel.sizes[:, found.time]
    rows = np.r_[panel.rows_of(found.condition), panel.rows_of(found.control)]
    doubtful, outliers = panel.doubtful[:, time], panel.is_outlier[:, time]
    for count, wording, values in (
        (
            (~np.isnan(doubtful[rows, 0])).sum(),
            "Counting the {} left out",
            _or_else(sizes, doubtful),
        ),
        (
            outliers[rows].sum(),
            "Dropping the {} with a warning",
            np.where(outliers[:, None], np.nan, sizes),
        ),
    ):
        if count and (after := _compared(panel, found, values)).p >= 0:
            words = wording.format(counted(int(count), "measurement"))
            found.otherwise.append((words, _compared(panel, found, sizes), after))
    return found


def _dependence(found: Comparison, family: "pd.Series[float]") -> str:
    """`family` has the p values of the other comparisons that this one is adjusted with."""

    def conclusion(one: Comparison) -> tuple[bool, bool, bool]:
        adjusted = holm(pd.Series([one.p, *family])).iat[0]
        return one.low > 1, one.high < 1, adjusted < 0.05

    return " ".join(
        f"{words} would change the conclusion, to {after.ratio:.2f} ({after.low:.2f} to"
        f" {after.high:.2f}, unadjusted p = {after.p:.2g})."
        for words, before, after in found.otherwise
        if conclusion(before) != conclusion(after)
    )


def in_growth(panel: Panel, pair: Pair) -> Iterator[Comparison]:
    """One for each phase. The ratio is of the fold change per day."""
    for times, slopes in slopes_over_shared_days(panel, pair):
        blank = Comparison(*pair, GROWTH, times[-1], panel.times.day.iat[times[0]])
        yield _compared(panel, blank, slopes)


def since_baseline(panel: Panel, pair: Pair, baseline: int) -> Iterator[Comparison]:
    """The ratio is of each organoid's fold change. Days with many cut organoids have none."""
    usable = np.all(
        [~panel.is_too_cut(s) & (panel.count(panel.sizes, s) > 0) for s in pair], axis=0
    )
    for time in range(baseline + 1, len(usable)):
        if usable[baseline] and usable[time]:
            blank = Comparison(*pair, CHANGE, time, panel.times.day.iat[baseline])
            found = _compared(panel, blank, panel.sizes[:, time] - panel.sizes[:, baseline])
            yield from [found] if found.level else []


def as_table(found: Sequence[Comparison], panel: Panel, primary: int | None) -> pd.DataFrame:
    """Holm's families are each measure's primary day, and each measure's other days."""
    columns = [column.name for column in fields(Comparison)]
    table = pd.DataFrame(map(vars, found), columns=columns).join(panel.times, on="time")
    table = table.astype({"p": float, "ratio": float, "low": float, "high": float})
    table["is_primary"] = (table.time == primary) & (table.measure != GROWTH)
    families = table.groupby(["measure", "is_primary"]).p
    table["p_holm"], table["family"] = families.transform(holm), families.transform("count")
    table["organoids"] = table.own_organoids + table.control_organoids
    members = families.groups
    dependences = [
        _dependence(one, table.p[members[one.measure, is_primary]].drop(place))
        if one.otherwise
        else ""
        for place, (one, is_primary) in enumerate(zip(found, table.is_primary, strict=True))
    ]
    table["depends"] = np.array(dependences, str) != ""
    table["caveats"] = [
        " ".join([*one.caveats, said]).strip() for one, said in zip(found, dependences, strict=True)
    ]
    table["remark"] = list(map(_remark, table.to_dict("records")))
    return table.drop(columns="otherwise")


def _remark(row: dict[str, object]) -> str:
    remarks = [
        f"Stage: {in_words(str(row['stage']))}." if row["stage"] else "",
        f"From day {row['first_day']:g}." if row["measure"] in (GROWTH, CHANGE) else "",
        row["caveats"],
        row["scope"],
    ]
    if row["p"] < 0.05 <= row["p_holm"]:  # type: ignore[operator]
        remarks.append(
            f"The interval is for this comparison alone; among {row['family']} such comparisons,"
            " one like it can arise by chance."
        )
    return " ".join(map(str, filter(None, remarks)))


def holm(p: "pd.Series[float]", sidak: bool = False) -> "pd.Series[float]":
    ordered = p.dropna().sort_values()
    remaining = np.arange(len(ordered), 0, -1)
    scaled = 1 - (1 - ordered) ** remaining if sidak else ordered * remaining
    return scaled.cummax().clip(upper=1).reindex(p.index)
