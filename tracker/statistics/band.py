"""Today's batch over the band of the same clone's earlier batches, like a child's growth chart."""

import math
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tracker.grouping import grouped
from tracker.naming import name_key, natural_order
from tracker.statistics.days import is_near
from tracker.statistics.labs import TIME
from tracker.statistics.panel import LARGEST_CUT_SHARE

FEWEST_BATCHES, MOST_BATCHES, FEWEST_ORGANOIDS = 3, 20, 3
ALARM_SHARES = {"size": 0.02, "spread": 0.02, "yield": 0.003}
"""Of normal cultures, over all their clones and days. Simulations keep the true sum under 5%."""
COLUMNS = ["name", "lab", *TIME, "measure", "batches", "value", "middle", "low", "high", "outside"]
_READ = [
    "experiment", "organoid_id", "lab", *TIME, "area_mm2", "analysed", "left_out", "is_pooled",
    "fate", "cystic_from_day",
]  # fmt: skip


class Reading(NamedTuple):
    """One measure of a clone in a batch at a time point, on a scale on which it is near normal."""

    day: float
    stage_order: int
    stage: str
    value: float
    sampling: float
    """The variance that it would have if batches did not differ."""


Series = dict[str, list[Reading]]
"""By measure, in order of time."""


def _series(rows: list[Any]) -> Series:
    """Of one clone, lab and batch."""
    series: Series = {measure: [] for measure in ALARM_SHARES}
    lives = grouped(rows, lambda row: row.organoid_id).values()
    spans = [(min(r.day for r in own), max(r.day for r in own), own[0]) for own in lives]
    for (day, order, stage), present in sorted(grouped(rows, attrgetter(*TIME)).items()):
        at = partial(Reading, day, order, stage)
        sizes = np.log([row.area_mm2 for row in present if row.analysed])
        cut, n = sum(row.left_out == "cut_by_frame" for row in present), len(sizes)
        if n >= FEWEST_ORGANOIDS and cut <= LARGEST_CUT_SHARE * (cut + n):
            spread = max(float(sizes.std(ddof=1)), 1e-3)
            series["size"].append(at(float(sizes.mean()), spread**2 / n))
            # A few organoids tend to show too small a spread.
            series["spread"].append(at(math.log(spread) + 0.5 / (n - 1), 0.5 / (n - 2)))
        sound = [
            last >= day and not row.cystic_from_day <= day
            for first, last, row in spans
            if first <= day and not (row.fate == "harvested" and last < day)
        ]
        if len(sound) >= FEWEST_ORGANOIDS and not present[0].is_pooled:
            share = sum(sound) / len(sound)
            series["yield"].append(at(math.asin(math.sqrt(share)), 0.25 / len(sound)))
    return series


def _on_day(readings: list[Reading], wanted: Reading, measure: str) -> Reading | None:
    """A batch's reading at that time point, or at a near one with the growth allowed for."""
    if same := next((r for r in readings if r[:3] == wanted[:3]), None):
        return same
    alike = sorted(
        (r for r in readings if r.stage == wanted.stage), key=lambda r: abs(r.day - wanted.day)
    )
    if not alike or not is_near(alike[0].day, wanted.day):
        return None
    nearest, gap = alike[0], wanted.day - alike[0].day
    if measure != "size":
        return nearest
    other = next(
        (r for r in alike[1:] if (r.day - nearest.day) * gap > 0), alike[1] if alike[1:] else None
    )
    if not other:
        return None
    return nearest._replace(
        value=nearest.value + gap * (other.value - nearest.value) / (other.day - nearest.day)
    )


def _by_kind(rows: pd.DataFrame) -> dict[tuple[str, str], list[Any]]:
    """By lab, and by clone under each treatment."""
    parts = (rows.line, rows.treatment, rows.dose_text.fillna(""))
    names = [" ".join(filter(None, words)) for words in zip(*map(list, parts), strict=True)]
    listed = rows[_READ].astype(object).assign(name=names).itertuples(index=False)
    return grouped(listed, lambda row: (name_key(row.name), row.lab))


def batch_bands(today: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """A row for each of today's clones, labs, time points and measures, and for the days to come.

    `earlier` is in order of batch. With too few batches a row has only their number. Sizes are in
    mm², spreads are standard deviations of log area, and yields are shares.
    """
    past, looks = _by_kind(earlier), []
    for key, rows in sorted(_by_kind(today).items(), key=lambda item: natural_order(item[0][0])):
        batches = list(grouped(past.get(key, []), lambda row: row.experiment).values())
        series = list(map(_series, [rows, *batches[-MOST_BATCHES:]]))
        last_day = max(row.day for row in rows)
        for measure in ALARM_SHARES:
            own, *others = (one[measure] for one in series)
            longest = max(others[::-1], key=lambda other: other[-1].day if other else 0, default=[])
            to_come = [r._replace(value=math.nan) for r in longest if r.day > last_day]
            for reading in own + to_come:
                known = [r for other in others if (r := _on_day(other, reading, measure))]
                looks.append((rows[0].name, key[1], measure, reading, known))
    return pd.DataFrame(list(_judged(looks)), columns=COLUMNS)


def _judged(
    looks: list[tuple[str, str, str, Reading, list[Reading]]],
) -> Iterator[tuple[object, ...]]:
    """Prediction limits that hold over the whole culture, however its days are correlated.

    If a batch that is off is off on every day and in every clone, all looks are one look with few
    degrees of freedom. If not, they are many looks with many. The wider limit serves.
    """
    for measure, own in grouped(looks, lambda look: look[2]).items():
        enough = [known for *_, known in own if len(known) >= FEWEST_BATCHES]
        variances = {id(known): float(np.var([r.value for r in known], ddof=1)) for known in enough}
        pooled = float(np.mean(list(variances.values()))) if enough else math.nan
        tail = ALARM_SHARES[measure] / (2 if measure == "size" else 1)
        for name, lab, _, reading, known in own:
            k, middle, low, high = len(known), math.nan, math.nan, math.nan
            if k >= FEWEST_BATCHES:
                middle = float(np.mean([r.value for r in known]))
                usual = float(np.mean([r.sampling for r in known]))
                variance = max(pooled, variances[id(known)], usual) * (1 + 1 / k)
                # Fewer organoids than usual give a shakier figure.
                variance += max(0.0, reading.sampling - usual)
                freedom = k - 1 if measure == "size" else k + 3
                reach = -min(
                    stdtrit(freedom, tail), stdtrit(freedom * len(enough), tail / len(enough))
                )
                low, high = middle - reach * variance**0.5, middle + reach * variance**0.5
            is_low = reading.value < low and measure != "spread"
            is_high = reading.value > high and measure != "yield"
            shown = np.array([reading.value, middle, low, high])
            shown = np.sin(shown.clip(0, np.pi / 2)) ** 2 if measure == "yield" else np.exp(shown)
            yield name, lab, *reading[:3], measure, k, *shown, int(is_high) - int(is_low)
