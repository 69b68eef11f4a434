"""Size by day, and growth within each phase between protocol events."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tracker.anomalies.points import event_between
from tracker.model import ProtocolEvent
from tracker.naming import marks_event
from tracker.statistics.labs import ORGANOID, TIME


def mean_with_interval(frame: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    """`n`, `mean`, `low` and `high`: the 95% t interval, which needs two values."""
    table = frame.groupby(keys)[column].agg(n="size", mean="mean", spread="std").reset_index()
    margin = stdtrit(table.n - 1, 0.975) * table.pop("spread") / np.sqrt(table.n)
    return table.assign(low=table["mean"] - margin, high=table["mean"] + margin)


def area_by_day(logs: pd.DataFrame, lab_column: str) -> pd.DataFrame:
    """Each clone's geometric mean area."""
    keys = ["clone", lab_column, *TIME]
    table = mean_with_interval(logs, keys, "log_area")
    areas = np.exp(table[["mean", "low", "high"]].astype(float)) / 1e6
    return table[[*keys, "n"]].join(areas.set_axis(["area_mm2", "low_mm2", "high_mm2"], axis=1))


def with_phases(logs: pd.DataFrame, events: Sequence[ProtocolEvent]) -> pd.DataFrame:
    """Adds `phase`, `phase_from` and `phase_to`. Only before_ and after_ stages start a phase."""
    times = logs[TIME].drop_duplicates().sort_values(TIME)
    moments = [
        (day, order, stage) if marks_event(stage) else (day, 0, "")
        for day, order, stage in times.itertuples(index=False)
    ]
    breaks = [False, *(event_between(a, b, events) is not None for a, b in pairwise(moments))]
    times = times.assign(phase=np.cumsum(breaks[: len(times)]) + 1)
    days = times.groupby("phase").day
    return logs.merge(
        times.assign(phase_from=days.transform("min"), phase_to=days.transform("max")), on=TIME
    )


def organoid_growth(phased: pd.DataFrame) -> pd.DataFrame:
    """The least-squares slope of log area on day, for each organoid with two days in a phase."""
    keys = [*ORGANOID, "reference_lab", "phase", "phase_from", "phase_to"]
    ordered = phased.sort_values(TIME)
    centred = ordered.day - ordered.groupby(keys).day.transform("mean")
    sums = (
        ordered.assign(product=centred * ordered.log_area, square=centred**2)
        .groupby(keys)
        .agg(
            day_from=("day", "min"),
            day_to=("day", "max"),
            first=("log_area", "first"),
            last=("log_area", "last"),
            product=("product", "sum"),
            square=("square", "sum"),
        )
        .reset_index()
    )
    sums = sums[sums.day_to > sums.day_from]
    rate = sums["product"] / sums.square
    return sums[[*keys, "day_from", "day_to"]].assign(
        fold_change=np.exp(sums["last"] - sums["first"]),
        rate_per_day=rate,
        doubling_days=_doubling(rate),
    )


def clone_growth(organoids: pd.DataFrame) -> pd.DataFrame:
    keys = ["clone", "reference_lab", "phase", "phase_from", "phase_to"]
    rates = mean_with_interval(organoids, keys, "rate_per_day")
    folds = mean_with_interval(
        organoids.assign(log_fold=np.log(organoids.fold_change)), keys, "log_fold"
    )
    return rates.rename(
        columns={"mean": "rate_per_day", "low": "rate_low", "high": "rate_high"}
    ).assign(fold_change=np.exp(folds["mean"]), doubling_days=_doubling(rates["mean"]))


def _doubling(rate: "pd.Series[float]") -> "pd.Series[float]":
    return float(np.log(2)) / rate.where(rate > 0)
