"""Plots of one day: the SuperPlot, and the response to doses."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.markers import CARETUPBASE

from tracker.report.axes import legend, log_axis, style_of, title_of
from tracker.report.lettering import shortened, text_width
from tracker.report.style import INK, MUTED, p_equals, series_style, short_time
from tracker.statistics.comparison import CHANGE
from tracker.statistics.results import Results
from tracker.treatments import Dose

MOST_CONDITIONS, MOST_BRACKETS = 36, 6
LABEL_WIDTH = 92


def day_title(results: Results, time: int) -> str:
    when = results.panel.times.iloc[time]
    return f"day {short_time(when.day, when.stage)}"


def _columns(results: Results, time: int) -> dict[tuple[str, str], str]:
    """The label of each condition on each scale. Labs that share no organoid stand apart."""
    when = results.panel.times.iloc[time]
    there = results.by_day[(results.by_day.day == when.day) & (results.by_day.stage == when.stage)]
    keys = sorted(
        zip(there.condition, there.reference_lab, strict=True),
        key=lambda key: results.conditions.index(key[0]),
    )
    is_one_scale = there.reference_lab.nunique() == 1
    return {
        key: key[0] if is_one_scale else "{} ({})".format(*key) for key in keys[:MOST_CONDITIONS]
    }


def label_height(results: Results, time: int, width: float) -> float:
    """In points: what the names need below a dot plot that is so wide."""
    names = _columns(results, time).values()
    longest = max((min(LABEL_WIDTH, text_width(name, 7)) for name in names), default=0)
    return 16 if longest < width / max(1, len(names)) - 4 else 14 + 0.72 * longest


def _spread_out(values: "pd.Series[float]") -> Any:
    """Offsets from -1 to 1 that keep neighbours in size apart, and are the same each time."""
    return (values.rank(method="first") * 0.618034 % 1 * 2 - 1).to_numpy()


def dot_plot(axes: Axes, results: Results, time: int, width: float) -> None:
    """Each organoid, the mean with its interval and, with several batches, each batch's mean."""
    panel, columns = results.panel, _columns(results, time)
    sizes, cut = (f[f.time == time] for f in map(panel.long, (panel.sizes, panel.cut)))
    batches = [name for name in results.designs if name in set(sizes.experiment)]
    looks = {name: series_style(place + 1) for place, name in enumerate(batches)}
    when = panel.times.iloc[time]
    means = results.by_day.set_index(["condition", "reference_lab", "day", "stage"])
    shown = [np.exp(sizes.value), np.exp(cut.value)]
    for x, (condition, lab) in enumerate(columns):
        own, bounds = (
            f[(f.condition == condition) & (f.reference_lab == lab)] for f in (sizes, cut)
        )
        mean = means.loc[condition, lab, when.day, when.stage]
        style = style_of(results, condition)
        for name, batch in own.groupby("experiment"):
            look = looks[name] if len(batches) > 1 else style
            xs = x + 0.3 * _spread_out(own.value)[own.experiment == name]
            alpha, size = (0.3, 2.2) if len(batches) > 1 else (0.75, 3)
            axes.plot(xs, np.exp(batch.value), ls="", alpha=alpha, ms=size, mew=0.4, **look)
            if len(batches) > 1 and mean["mean"] > 0:
                at = x + 0.36 * (batches.index(name) / (len(batches) - 1) - 0.5)
                look = look | {"markeredgecolor": INK, "zorder": 4}
                axes.plot(at, np.exp(batch.value.mean()), ms=5.5, mew=0.5, **look)
        xs = x + 0.3 * _spread_out(bounds.value)
        axes.plot(xs, np.exp(bounds.value), ls="", marker=CARETUPBASE, color=MUTED, ms=4)
        axes.hlines(mean["mean"], x - 0.36, x + 0.36, INK, linewidth=1.1, zorder=3)
        axes.vlines(x, mean.low, mean.high, INK, linewidth=0.8, zorder=3)
        axes.hlines([mean.low, mean.high], x - 0.1, x + 0.1, INK, linewidth=0.8, zorder=3)
        shown.append(pd.Series([mean.low, mean.high]).clip(mean["mean"] / 2, mean["mean"] * 2))
    low, high = pd.concat(shown).agg(["min", "max"])
    if len(batches) > 1:
        legend(axes, {name: look | {"linestyle": ""} for name, look in looks.items()})
        high = _brackets(axes, results, time, list(columns.values()), low, high)
    log_axis(axes, low, high, f"{title_of(results)}")
    axes.grid(len(batches) < 2, axis="y")
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(
        range(len(columns)),
        [shortened(name, LABEL_WIDTH, 7) for name in columns.values()],
        size=7 if len(columns) <= width / 10 else 5,
        **(slant if label_height(results, time, width) > 16 else {}),
    )
    axes.set(xlim=(-0.6, max(1, len(columns)) - 0.4), title=day_title(results, time).capitalize())


def _brackets(
    axes: Axes, results: Results, time: int, names: list[str], low: float, high: float
) -> float:
    """Joins each condition to its control, with the adjusted p. Returns the new top."""
    rows = results.compared_at(time).dropna(subset="p")
    rows = rows[rows.condition.isin(names) & rows.control.isin(names)]
    if len(rows) > MOST_BRACKETS:
        return high
    tiers: list[list[list[int]]] = []
    step = (high / low) ** 0.09
    for row in rows.itertuples():
        ends = sorted(names.index(name) for name in (row.condition, row.control))
        tier = next((t for t in tiers if all(ends[0] > b or ends[1] < a for a, b in t)), None)
        if tier is None:
            tiers.append(tier := [])
        tier.append(ends)
        y = high * step ** (tiers.index(tier) + 0.6)
        axes.plot(np.repeat(ends, 2), [y / step**0.2, y, y, y / step**0.2], color=INK, lw=0.6)
        axes.text(sum(ends) / 2, y * step**0.15, p_equals(row.p_holm), size=6.5, ha="center")
    return float(high * step ** (len(tiers) + 0.2))


def dose_plot(axes: Axes, results: Results, series: dict[Any, Any]) -> None:
    """`series` is a row of `doses`."""
    table, is_change = results.comparisons, not math.isnan(series["baseline_day"])
    rows = table[
        (table.measure == (CHANGE if is_change else "area"))
        & (table.time == results.endpoint)
        & (table.control == series["control"])
    ]
    rows, doses = rows.set_index("condition").reindex(series["conditions"]), series["doses"]
    look = series_style(1)
    axes.vlines(doses, rows.low, rows.high, look["color"], linewidth=0.8)
    axes.plot(doses, rows.ratio, **look)
    axes.axhline(1, color="black", linewidth=0.8)
    if series["ec50"] > 0:
        axes.axvspan(series["ec50_low"], series["ec50_high"], color=MUTED, alpha=0.15, linewidth=0)
        axes.axvline(series["ec50"], color=MUTED, linewidth=0.7, linestyle="--")
    shown = pd.concat(
        [rows.ratio, rows.low.clip(lower=rows.ratio / 3), rows.high.clip(upper=rows.ratio * 3)]
    )
    what = f"Growth since day {series['baseline_day']:g}" if is_change else "Area"
    log_axis(axes, min(0.95, shown.min()), max(1.05, shown.max()), f"{what}, over vehicle")
    axes.set(xscale="log", xlim=(doses[0] / 2, doses[-1] * 2), xlabel="Dose")
    axes.set_xticks(
        doses, [str(Dose(dose, series["unit"])) for dose in doses], size=7 if len(doses) < 7 else 5
    )
    axes.set_xticks([], minor=True)
    axes.set_title(f"{shortened(series['name'], 130, 8.5)}, day {series['day']:g}")
