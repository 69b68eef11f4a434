"""The axes and legends that all plots share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tracker.model import MEASURES, ProtocolEvent
from tracker.report.lettering import shortened
from tracker.report.style import FAINT, MUTED, series_style
from tracker.statistics.results import Results

MOST_IN_A_LEGEND = 36


def style_of(results: Results, condition: str) -> dict[str, Any]:
    return series_style(results.conditions.index(condition))


def title_of(results: Results) -> str:
    return MEASURES[results.measure][1]


def log_axis(axes: Axes, low: float, high: float, label: str) -> None:
    low, high = (low, high) if 0 < low <= high else (1, 1)
    margin = min(1.15, 1.01 * (high / low) ** 0.15) if high > low else 1.15
    low, high = low / margin, high * margin
    axes.set(yscale="log", ylim=(low, high), ylabel=label)
    steps = (1, 2, 5) if high / low < 300 else (1,)
    axes.yaxis.set_major_locator(
        LogLocator(subs=steps) if high / low > 6 else MaxNLocator(7, steps=[1, 2, 5, 10])
    )
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid(axis="y", color=FAINT, linewidth=0.4)
    axes.set_axisbelow(True)


def day_axis(axes: Axes, days: "pd.Series[float]", events: Sequence[ProtocolEvent] = ()) -> None:
    margin = max(0.6, (days.max() - days.min()) * 0.04)
    axes.set(xlim=(days.min() - margin, days.max() + margin), xlabel="Day")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    for event in events:
        if days.min() <= event.day <= days.max():
            axes.axvline(event.day, color=MUTED, linewidth=0.5, linestyle=":")
            axes.text(
                event.day,
                0.02,
                shortened(event.name, 60, 6),
                transform=axes.get_xaxis_transform(),
                rotation=90,
                ha="right",
                size=6,
                color=MUTED,
                clip_on=True,
            )


def legend_columns(names: Sequence[str]) -> int:
    return 1 + (min(len(names), MOST_IN_A_LEGEND) - 1) // 12


def legend(axes: Axes, styles: dict[str, dict[str, Any]], **placing: Any) -> None:
    """Beside the plot. Handles are passed, or a name that starts with _ would be left out."""
    names = list(styles)[:MOST_IN_A_LEGEND]
    handles: list[Artist] = [Line2D([], [], **styles[name]) for name in names]
    options: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (1.01, 1.03),
        "ncols": legend_columns(names),
    } | placing
    axes.legend(
        handles,
        [shortened(name, 85 if len(names) <= 12 else 52, 6.5) for name in names],
        fontsize=6.5,
        columnspacing=0.8,
        handlelength=1.6,
        handletextpad=0.5,
        labelspacing=0.35,
        borderpad=0,
        **options,
    )


def legend_width(names: Sequence[str]) -> float:
    """In points."""
    return 110 if len(names) <= 12 else 76 * legend_columns(names)


def condition_legend(
    axes: Axes, results: Results, conditions: Sequence[str], **placing: Any
) -> None:
    legend(axes, {name: style_of(results, name) for name in conditions}, **placing)
