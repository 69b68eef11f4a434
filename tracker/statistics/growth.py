"""Size by day, and growth within each phase between protocol events."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tracker.grouping import grouped
from tracker.statistics.labs import TIME
from tracker.statistics.panel import LARGEST_CUT_SHARE, Panel, Values


def mean_with_interval(frame: pd.DataFrame, keys: list[str], column: str) -> pd.DataFrame:
    """`n`, `batches`, `mean`, and the 95% t interval from `low` to `high`.

    The interval is among batches where there are several, and otherwise among organoids.
    """
    by_batch = frame.groupby([*keys, "experiment"])[column].agg(["size", "mean", "std"])
    table = by_batch.groupby(keys).agg(
        n=("size", "sum"),
        batches=("size", "size"),
        mean=("mean", "mean"),
        between=("mean", "std"),
        within=("std", "first"),
    )
    units = table.batches.where(table.batches > 1, table.n)
    spread = table.pop("between").fillna(table.pop("within"))
    margin = stdtrit(units - 1, 0.975) * spread / np.sqrt(units)
    return table.assign(low=table["mean"] - margin, high=table["mean"] + margin).reset_index()


def means_by_day(sizes: pd.DataFrame, cut: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Geometric means of `value`. There is none where the frame cuts over a quarter."""
    keys = [*keys, *TIME]
    table = mean_with_interval(sizes, keys, "value").merge(
        cut.groupby(keys).size().rename("cut").reset_index(), "outer", keys
    )
    table = table.fillna(dict.fromkeys(["n", "batches", "cut"], 0))
    table = table.astype(dict.fromkeys(["n", "batches", "cut"], int))
    is_sound = table.cut <= LARGEST_CUT_SHARE * (table.cut + table.n)
    return table.assign(
        **{
            column: np.exp(table[column].astype(float)).where(is_sound)
            for column in ("mean", "low", "high")
        }
    )


def _slopes(values: Values, days: Values) -> Values:
    """Least squares for each organoid, over the days that it has. NaN with fewer than two."""
    present = ~np.isnan(values[..., 0])
    centred = (days - (present @ days / present.sum(axis=1).clip(1))[:, None]) * present
    squares = np.square(centred).sum(axis=1)
    weights = centred / np.where(squares > 1e-9, squares, np.nan)[:, None]
    slopes: Values = np.einsum("ot,otk->ok", weights, np.nan_to_num(values))
    return slopes


def _phases(panel: Panel) -> list[list[int]]:
    return list(grouped(range(len(panel.times)), panel.times.phase.tolist().__getitem__).values())


def slopes_over_shared_days(
    panel: Panel, pair: tuple[str, str]
) -> Iterator[tuple[list[int], Values]]:
    """For each phase: its shared time points, and how much faster than usual each organoid grew.

    Growth slows with age, so whoever lacks a late day would seem faster. Each batch's own curve is
    therefore taken out first, on the days that both sides have.
    """
    residuals = np.full_like(panel.sizes, np.nan)
    is_shared = np.zeros(len(panel.times), bool)
    is_too_cut = panel.is_too_cut(pair[0]) | panel.is_too_cut(pair[1])
    own, control = (grouped(panel.groups.get(side, []), lambda g: g[:2]) for side in pair)
    for block in own.keys() & control.keys():
        sides = [np.r_[tuple(group.rows for group in side[block])] for side in (own, control)]
        counts = [(~np.isnan(panel.sizes[rows, :, 0])).sum(axis=0) for rows in sides]
        shared, rows = (np.minimum(*counts) > 0) & ~is_too_cut, np.concatenate(sides)
        values = panel.sizes[rows]
        values[..., 0] -= sum(
            np.nansum(panel.sizes[side, :, 0], axis=0) / count.clip(1) / 2
            for side, count in zip(sides, counts, strict=True)
        )
        residuals[rows] = np.where(shared[:, None], values, np.nan)
        is_shared |= shared
    days = panel.times.day.to_numpy(float)
    rows = np.r_[panel.rows_of(pair[0]), panel.rows_of(pair[1])]
    for phase in _phases(panel):
        times = [time for time in phase if is_shared[time]]
        if len(set(days[times])) > 1:
            slopes = np.full_like(residuals[:, 0], np.nan)
            slopes[rows] = _slopes(residuals[rows][:, times], days[times])
            if not np.isnan(slopes[rows, 0]).all():
                yield times, slopes


def organoid_growth(panel: Panel) -> pd.DataFrame:
    """Each organoid's slope of log size on day, in each phase in which it has two days.

    The fold change and the doubling time are those of the fitted line.
    """
    days, sizes = panel.times.day.to_numpy(float), panel.sizes[..., :1].copy()
    for condition in panel.groups:
        sizes[panel.rows_of(condition), panel.is_too_cut(condition)] = np.nan
    parts = []
    for phase, times in enumerate(_phases(panel) or [[]], start=1):
        is_there = ~np.isnan(sizes[:, times, 0])
        parts.append(
            panel.organoids.assign(
                phase=phase,
                day_from=np.where(is_there, days[times], np.inf).min(axis=1, initial=np.inf),
                day_to=np.where(is_there, days[times], 0).max(axis=1, initial=0),
                rate_per_day=_slopes(sizes[:, times], days[times])[:, 0],
                rate_over_all_days=_slopes(_filled_in(panel, sizes[:, times]), days[times])[:, 0],
            )
        )
    return _with_fold_change(pd.concat(parts).dropna(subset="rate_per_day"))


def _filled_in(panel: Panel, sizes: Values) -> Values:
    """An organoid that lacks a day is taken to have kept its place among its siblings."""
    filled = sizes.copy()
    for group in (group for own in panel.groups.values() for group in own):
        own = sizes[group.rows]
        present = ~np.isnan(own)
        curve = np.nansum(own, axis=0) / np.where(present.any(axis=0), present.sum(axis=0), np.nan)
        place = np.nansum(own - curve, axis=1) / present.sum(axis=1).clip(1)
        filled[group.rows] = np.where(present, own, curve + place[:, None])
    return filled


def condition_growth(organoids: pd.DataFrame) -> pd.DataFrame:
    keys = ["condition", "phase"]
    spans = organoids.groupby(keys).agg(day_from=("day_from", "min"), day_to=("day_to", "max"))
    rates = mean_with_interval(organoids, keys, "rate_over_all_days").join(spans, on=keys)
    names = {"mean": "rate_per_day", "low": "rate_low", "high": "rate_high"}
    return _with_fold_change(rates.rename(columns=names))


def _with_fold_change(table: pd.DataFrame) -> pd.DataFrame:
    rate = table.rate_per_day.astype(float)
    return table.assign(
        fold_change=np.exp(rate * (table.day_to - table.day_from)),
        doubling_days=np.log(2) / rate.where(rate > 0),
    )
