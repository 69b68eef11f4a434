"""Plots over the days of culture."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.markers import CARETUPBASE

from tracker.grouping import grouped
from tracker.report.axes import condition_legend, day_axis, legend, log_axis, style_of, title_of
from tracker.report.lettering import shortened
from tracker.report.style import LAB_LINES, MUTED
from tracker.statistics.results import Results

MOST_BANDS = 8
SINGLE = "#b4bcc2"


def _mark_cut(axes: Axes, results: Results, condition: str, colour: str) -> float:
    """Where the frame cuts too many for a mean, an arrow stands at their visible size."""
    table = results.by_day
    days = table.day[(table.condition == condition) & table["mean"].isna()]
    if days.empty:
        return 0
    logs = results.logs[(results.logs.condition == condition) & results.logs.day.isin(days)]
    bounds = np.exp(logs.groupby("day").value.mean())
    axes.plot(bounds.index, bounds, linestyle="", marker=CARETUPBASE, markersize=6, color=colour)
    return float(bounds.max())


def all_conditions(axes: Axes, results: Results) -> None:
    table, highest = results.by_day, []
    labs = list(table.reference_lab.unique())
    for (condition, lab), curve in table.groupby(["condition", "reference_lab"]):
        style = style_of(results, str(condition))
        line = LAB_LINES[labs.index(lab) % len(LAB_LINES)]
        axes.plot(curve.day, curve["mean"], linestyle=line, **style)
        if len(results.conditions) <= MOST_BANDS:
            axes.fill_between(
                curve.day, curve.low, curve.high, color=style["color"], alpha=0.13, linewidth=0
            )
        highest.append(_mark_cut(axes, results, str(condition), style["color"]))
    top = pd.Series(
        [*highest, table.high.clip(upper=table["mean"] * 1.3).max(), table["mean"].max()]
    )
    log_axis(
        axes,
        table.low.clip(lower=table["mean"] / 1.3).fillna(table["mean"]).min(),
        top.max(),
        title_of(results),
    )
    day_axis(axes, table.day if len(table) else results.logs.day, results.events)
    styles = {name: style_of(results, name) for name in results.conditions}
    lines = zip(labs if len(labs) > 1 else (), cycle(LAB_LINES))
    legend(axes, styles | {f"in {lab}": {"linestyle": line, "color": MUTED} for lab, line in lines})


def _thin_lines(axes: Axes, keys: Any, days: Any, values: Any) -> None:
    series = grouped(zip(keys, days, values, strict=True), lambda row: row[0])
    curves = [[row[1:] for row in rows] for rows in series.values()]
    axes.add_collection(LineCollection(curves, colors=SINGLE, linewidths=0.35, zorder=1), False)
    lone = [curve[0] for curve in curves if len(curve) == 1]
    axes.plot([day for day, _ in lone], [area for _, area in lone], ".", color=SINGLE, markersize=2)


def one_condition(axes: Axes, results: Results, condition: str, title_width: float = 110) -> None:
    """Of one batch: each lab's means, over its single organoids."""
    sizes = results.sizes
    own = sizes[sizes.condition == condition]
    # A pooled organoid's id is not its own, so its dots are not joined.
    keys = zip(own.organoid_id, own.lab, own.day.where(own.is_pooled, -1), strict=True)
    _thin_lines(axes, keys, own.day, own.area_mm2)
    style, labs = style_of(results, condition), sorted(results.logs.lab.unique())
    handles: dict[str, Artist] = {}
    for lab, curve in results.by_lab[results.by_lab.condition == condition].groupby("lab"):
        look: dict[str, Any] = style | {"linestyle": LAB_LINES[labs.index(lab) % len(LAB_LINES)]}
        axes.vlines(curve.day, curve.low, curve.high, style["color"], linewidth=0.8)
        [handles[shortened(str(lab), 50, 6)]] = axes.plot(
            curve.day, curve["mean"], markersize=3, **look
        )
    highest = _mark_cut(axes, results, condition, style["color"])
    log_axis(axes, sizes.area_mm2.min(), max(highest, sizes.area_mm2.max()), title_of(results))
    day_axis(axes, results.logs.day, results.events)
    axes.set_title(
        f"{shortened(condition, title_width, 7.5)} (n = {own.organoid_id.nunique()})", size=7.5
    )
    if len(labs) > 1:
        axes.legend(
            list(handles.values())[:6],
            list(handles)[:6],
            loc="upper left",
            fontsize=6,
            labelspacing=0.2,
        )


def ratios_by_day(axes: Axes, results: Results) -> None:
    table = results.comparisons[results.comparisons.measure == results.measure]
    table = table.dropna(subset="ratio")
    pairs = list(table.groupby(["condition", "control"], sort=False))
    nudge = max(1, table.day.max() - table.day.min()) * 0.03 / len(pairs)
    for place, ((condition, _), own) in enumerate(pairs):
        style = style_of(results, condition)
        days = own.day + (place - (len(pairs) - 1) / 2) * nudge
        axes.vlines(days, own.low, own.high, style["color"], linewidth=0.8)
        axes.plot(days, own.ratio, **style, linewidth=0.8)
    axes.axhline(1, color="black", linewidth=0.8)
    shown = pd.concat(
        [table.ratio, table.low.clip(lower=table.ratio / 3), table.high.clip(upper=table.ratio * 3)]
    )
    controls = table.control.unique()
    control = shortened(controls[0], 70, 7.5) if len(controls) == 1 else "own control"
    log_axis(axes, min(0.95, shown.min()), max(1.05, shown.max()), f"Ratio to {control}")
    day_axis(axes, table.day, results.events)
    condition_legend(axes, results, list(table.condition.unique()))
