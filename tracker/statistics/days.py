"""Phases between protocol events, and near days that can stand for one another."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from tracker.anomalies.points import event_between
from tracker.model import ProtocolEvent
from tracker.naming import marks_event
from tracker.statistics.labs import TIME

LONGEST_GAP_DAYS, LONGEST_GAP_SHARE = 3, 0.1
LARGEST_OVERLAP = 0.1
DOUBT_OF_A_SHIFT = 0.5


def is_near(day: float, other: float) -> bool:
    """Within a tenth of the organoids' age, and three days."""
    return abs(day - other) <= min(LONGEST_GAP_DAYS, LONGEST_GAP_SHARE * max(day, other))


def with_phases(rows: pd.DataFrame, events: Sequence[ProtocolEvent]) -> pd.DataFrame:
    """Adds `phase`. An event starts one, and so does a before_ or after_ stage."""
    times = rows[TIME].drop_duplicates().sort_values(TIME)
    moments = [
        (day, order, stage) if marks_event(stage) else (day, 0, "")
        for day, order, stage in times.itertuples(index=False)
    ]
    breaks = [False, *(event_between(a, b, events) is not None for a, b in pairwise(moments))]
    return rows.merge(times.assign(phase=np.cumsum(breaks[: len(times)]) + 1), on=TIME)


def on_shared_days(rows: pd.DataFrame, primary_day: float | None) -> pd.DataFrame:
    """Moves `day` and `value` to a near day on which other organoids were photographed.

    The value moves by its condition's own growth in that batch, and half of that move is added as
    `doubt_gap`. `taken_on` keeps the true day. Where the growth is unknown, a row moves only if all
    of its batch does, which leaves the batch's ratios as they are.
    """
    anchors = _anchors(rows, primary_day)
    times = zip(rows.phase, rows.stage, rows.day, strict=True)
    rows = rows.assign(taken_on=rows.day, day=[anchors[time] for time in times])
    gap = rows.day - rows.taken_on
    if not gap.any():
        return rows
    rates = rows.join(
        _rates(rows[rows.analysed]), on=["experiment", "condition", "taken_on", "stage"]
    )
    rate = rates.onward.fillna(rates.so_far).where(gap > 0, rates.so_far.fillna(rates.onward))
    is_whole_batch = rows.groupby(["experiment", *TIME]).taken_on.transform("nunique") == 1
    shift = (rate * gap).fillna(0)
    return rows.assign(
        day=rows.day.where(rate.notna() | is_whole_batch, rows.taken_on),
        value=rows.value + shift,
        doubt_gap=shift * DOUBT_OF_A_SHIFT,
    )


def _anchors(rows: pd.DataFrame, primary_day: float | None) -> dict[tuple[int, str, float], float]:
    """Two days on which the same organoids were photographed are two time points."""
    present = rows.groupby(["phase", "stage", "day"]).organoid_id.agg(set).to_dict()
    seen: dict[tuple[int, str, float], set[int]] = {}
    anchors = {}
    for time in sorted(present, key=lambda t: (t[2] != primary_day, -len(present[t]), t[2])):
        own = present[time]
        fitting = [
            anchor
            for anchor, others in seen.items()
            if anchor[:2] == time[:2]
            and is_near(anchor[2], time[2])
            and len(own & others) <= LARGEST_OVERLAP * min(len(own), len(others))
        ]
        anchor = min(fitting, key=lambda anchor: abs(anchor[2] - time[2]), default=time)
        seen.setdefault(anchor, set()).update(own)
        anchors[time] = anchor[2]
    return anchors


def _rates(sizes: pd.DataFrame) -> pd.DataFrame:
    """Each condition's growth per day up to a time point, and onward from it, within its phase."""
    keys = ["experiment", "condition", "organoid_id", "phase", "taken_on", "stage"]
    series = sizes.groupby(keys, as_index=False).value.mean()
    own = series.groupby(["organoid_id", "phase"])
    series = series.assign(
        so_far=own.value.diff() / own.taken_on.diff().replace(0, np.nan),
        onward=own.value.diff(-1) / own.taken_on.diff(-1).replace(0, np.nan),
    )
    return series.groupby(["experiment", "condition", "taken_on", "stage"])[
        ["so_far", "onward"]
    ].mean()
