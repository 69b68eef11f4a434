"""A treatment at several doses: whether the response follows the dose, and the EC50."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tracker.grouping import grouped
from tracker.model import ProtocolEvent
from tracker.naming import name_key
from tracker.statistics.contrast import Cell, Estimate, cells_of, estimate_from, mean_of
from tracker.statistics.panel import Panel

FEWEST_DOSES_FOR_A_CURVE = 4
LEAST_REACHED = (0.7, 0.85)
"""Of the full effect, at the two highest doses. Otherwise the full effect is a guess."""
STEEPNESS = np.geomspace(0.4, 5, 60)
Series = list[tuple[float, Cell]]
"""Doses in order, the vehicle's 0 first, within one batch and clone."""


@dataclass(frozen=True)
class DoseResponse:
    name: str
    control: str
    conditions: tuple[str, ...]
    doses: tuple[float, ...]
    unit: str
    day: float
    baseline_day: float
    """NaN if there is no earlier day, so that sizes are compared."""
    ratio_per_step: float = math.nan
    p_trend: float = math.nan
    level: str = ""
    ec50: float = math.nan
    ec50_low: float = math.nan
    ec50_high: float = math.nan
    remark: str = ""


def baseline_of(
    panel: Panel, pair: tuple[str, str], treatment: str, events: Sequence[ProtocolEvent]
) -> int:
    """The last time point up to an event that names the treatment or dosing; else the first."""
    shared = np.flatnonzero(np.minimum(*(panel.count(panel.sizes, side) for side in pair)))
    words = "|".join(["treat", "dos[ei]", "drug", *filter(None, [re.escape(treatment)])])
    start = next((e.day for e in events if re.search(words, e.name, re.IGNORECASE)), -1)
    before = [t for t in shared if tuple(panel.times.iloc[t, :2]) <= (start, 0)]
    return int(before[-1] if before else shared[0] if len(shared) else 0)


def dose_responses(
    panel: Panel, treated: pd.DataFrame, events: Sequence[ProtocolEvent], endpoint: int
) -> pd.DataFrame:
    """`treated` has each treated condition with its control, background, treatment and dose."""
    dosed = treated[treated.dose > 0].sort_values("dose").to_dict("records")
    same = grouped(
        dosed, lambda r: (r["control"], r["background"], name_key(r["treatment"]), r["dose_unit"])
    )
    found = [
        _response(panel, rows, events, endpoint)
        for rows in same.values()
        if len({row["dose"] for row in rows}) == len(rows) > 1
    ]
    return pd.DataFrame(map(vars, found), columns=[column.name for column in fields(DoseResponse)])


def _response(
    panel: Panel, rows: list[dict[str, str]], events: Sequence[ProtocolEvent], endpoint: int
) -> DoseResponse:
    first, conditions = rows[0], [rows[0]["control"], *(row["condition"] for row in rows)]
    doses = [0.0, *(float(row["dose"]) for row in rows)]
    baseline = baseline_of(
        panel, (first["condition"], first["control"]), first["treatment"], events
    )
    values, days = panel.sizes[:, endpoint], panel.times.day
    blank = DoseResponse(
        f"{first['background']} {first['treatment']}".strip(),
        first["control"],
        tuple(conditions[1:]),
        tuple(doses[1:]),
        first["dose_unit"],
        days.iat[endpoint],
        days.iat[baseline] if baseline < endpoint else math.nan,
    )
    if any(panel.is_too_cut(name)[[baseline, endpoint]].any() for name in conditions):
        return replace(blank, remark="The frame cuts too many organoids for a trend or an EC50.")
    if baseline < endpoint:
        values = values - panel.sizes[:, baseline]
    cells = [
        (dose, cell)
        for dose, name in zip(doses, conditions, strict=True)
        for cell in cells_of(panel.groups.get(name, []), values)
    ]
    blocks = grouped(cells, lambda dosed: dosed[1].group[:3]).values()
    all_series = [series for series in blocks if len(series) > 2 and not series[0][0]]
    if not all_series:
        return replace(blank, remark="No batch has the vehicle and two doses on this day.")
    level, trend = _pooled(all_series, [_trend(series, doses) for series in all_series])
    found = replace(blank, ratio_per_step=math.exp(trend.effect), p_trend=trend.p, level=level)
    if not trend.p < 0.05:
        return replace(found, remark="Without a clear trend there is no EC50.")
    if min(map(len, all_series)) <= FEWEST_DOSES_FOR_A_CURVE:
        return replace(
            found, remark="An EC50 needs four doses besides the vehicle, in every batch."
        )
    fits = [_log_ec50(series) for series in all_series]
    middle, low, high = fits[0]
    if len(fits) > 1 and level != "organoids":
        across = _pooled(all_series, [Estimate(fit[0], 0, 0) for fit in fits])[1]
        middle, (low, high) = across.effect, across.interval
    is_open = any(math.isinf(fit[2]) for fit in fits)
    if is_open or not all(
        math.log(doses[1]) < end < math.log(doses[-1])
        for end in (low, high, *(fit[0] for fit in fits))
    ):
        remark = (
            "The doses do not pin down an EC50. Add some around the half effect, and some at which"
            " the effect levels off."
        )
        return replace(found, remark=remark)
    return replace(found, ec50=math.exp(middle), ec50_low=math.exp(low), ec50_high=math.exp(high))


def _pooled(all_series: list[Series], estimates: list[Estimate]) -> tuple[str, Estimate]:
    """Among clones if there are several, or else among batches, or else among organoids."""
    groups = [series[0][1].group for series in all_series]
    effects = pd.Series([estimate.effect for estimate in estimates])
    for level, units in (
        ("clones", [g.line for g in groups]),
        ("batches", [g.batch for g in groups]),
    ):
        if len(set(units)) > 1:
            return level, mean_of(effects.groupby(units).mean().tolist())
    parts = [((e.error / len(estimates)) ** 2, e.freedom) for e in estimates]
    return "organoids", estimate_from(float(np.mean([e.effect for e in estimates])), parts)


def _trend(series: Series, doses: list[float]) -> Estimate:
    """The slope on the dose's rank, which assumes no shape of the curve."""
    ranks = np.array([doses.index(dose) for dose, _ in series], float)
    weights = (ranks - ranks.mean()) / np.square(ranks - ranks.mean()).sum()
    cells = [cell for _, cell in series]
    parts = [(w**2 * c.variance / c.n, c.n - 1) for w, c in zip(weights, cells, strict=True) if w]
    return estimate_from(float(weights @ [cell.mean[0] for cell in cells]), parts)


def _log_ec50(series: Series) -> tuple[float, float, float]:
    """Of a four-parameter logistic curve, with its profile-likelihood interval.

    For a given EC50 and steepness the curve is linear in its two plateaus, so a grid of those two
    finds the best fit with no starting guess.
    """
    doses, cells = np.array([dose for dose, _ in series]), [cell for _, cell in series]
    means, n = np.exp([cell.mean[0] for cell in cells]), np.array([cell.n for cell in cells])
    weights, logs = n / means**2, np.log(doses[1:])
    grid = np.linspace(logs[0] - 2, logs[-1] + 2, 1200)
    reached = np.zeros((len(grid), len(STEEPNESS), len(doses)))
    reached[..., 1:] = (1 + np.tanh(STEEPNESS[:, None] * (logs - grid[:, None, None]) / 2)) / 2
    x = reached - (reached @ weights / weights.sum())[..., None]
    y = means - means @ weights / weights.sum()
    misfits = y**2 @ weights - (x @ (weights * y)) ** 2 / (x**2 @ weights)
    misfit = misfits.min(axis=1)
    within = float(np.nansum([cell.variance * (cell.n - 1) for cell in cells]))
    freedom = int(n.sum()) - 4
    allowed = misfit.min() + (within + misfit.min()) / freedom * stdtrit(freedom, 0.975) ** 2
    inside, step = grid[misfit <= allowed], grid[1] - grid[0]
    best = np.unravel_index(misfits.argmin(), misfits.shape)
    is_level = (reached[best][-2:] >= LEAST_REACHED).all()
    return (
        float(grid[best[0]]),
        float(inside[0] - step),
        float(inside[-1] + step) if is_level else math.inf,
    )
