"""The plots, for the PDF and for the exported figures."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tracker.grouping import grouped
from tracker.model import ProtocolEvent
from tracker.report.lettering import shortened
from tracker.report.style import FAINT, LAB_LINES, MUTED, clone_style, short_time
from tracker.statistics.results import Results

AREA_LABEL = "Area (mm²)"


def style_of(results: Results, clone: str) -> dict[str, Any]:
    return clone_style(results.clones.index(clone))


def log_axis(axes: Axes, low: float, high: float, label: str) -> None:
    low, high = low / 1.15, high * 1.15
    axes.set(yscale="log", ylim=(low, high), ylabel=label)
    steps = (1, 2, 5) if high / low < 300 else (1,)
    axes.yaxis.set_major_locator(
        LogLocator(subs=steps) if high / low > 5 else MaxNLocator(4, steps=[1, 2, 5, 10])
    )
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid(axis="y", color=FAINT, linewidth=0.4)


def day_axis(axes: Axes, days: "pd.Series[float]", events: Sequence[ProtocolEvent] = ()) -> None:
    margin = max(0.6, (days.max() - days.min()) * 0.04)
    axes.set(xlim=(days.min() - margin, days.max() + margin), xlabel="Day")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    for event in events:
        if days.min() <= event.day <= days.max():
            axes.axvline(event.day, color=MUTED, linewidth=0.5, linestyle=":")
            name = f" {shortened(event.name, 60, 6)}"
            axes.text(
                event.day,
                0.02,
                name,
                transform=axes.get_xaxis_transform(),
                size=6,
                color=MUTED,
                clip_on=True,
            )


def clone_legend(axes: Axes, results: Results, clones: Sequence[str], **placing: Any) -> None:
    """Beside the plot. Handles are passed, or a name that starts with _ would be left out."""
    handles: list[Artist] = [Line2D([], [], **style_of(results, clone)) for clone in clones]
    names = [shortened(clone, 85 if len(clones) <= 12 else 55, 6.5) for clone in clones[:24]]
    options: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (1.01, 1.03),
        "ncols": 1 + (len(names) > 12),
    } | placing
    axes.legend(
        handles[:24],
        names,
        fontsize=6.5,
        columnspacing=0.8,
        handlelength=1.6,
        labelspacing=0.35,
        **options,
    )


def all_clones(axes: Axes, results: Results, events: Sequence[ProtocolEvent]) -> None:
    table = results.area_by_day
    labs = list(table.reference_lab.unique())
    for (clone, lab), curve in table.groupby(["clone", "reference_lab"]):
        style = style_of(results, str(clone))
        axes.plot(
            curve.day,
            curve.area_mm2,
            linestyle=LAB_LINES[labs.index(lab) % len(LAB_LINES)],
            **style,
        )
        if len(results.clones) <= 8:
            axes.fill_between(
                curve.day,
                curve.low_mm2,
                curve.high_mm2,
                color=style["color"],
                alpha=0.13,
                linewidth=0,
            )
    log_axis(axes, table.area_mm2.min() / 1.1, table.area_mm2.max() * 1.1, AREA_LABEL)
    day_axis(axes, table.day, events)
    clone_legend(axes, results, results.clones)


def one_clone(
    axes: Axes,
    results: Results,
    clone: str,
    events: Sequence[ProtocolEvent],
    title_width: float = 110,
) -> None:
    own = results.sizes[results.sizes.clone == clone]
    series = grouped(
        zip(own.org_id, own.lab, own.day, own.area_mm2, strict=True), lambda row: row[:2]
    )
    curves = [[row[2:] for row in rows] for rows in series.values()]
    axes.add_collection(
        LineCollection(curves, colors="#b4bcc2", linewidths=0.35, zorder=1), autolim=False
    )
    lone = [curve[0] for curve in curves if len(curve) == 1]
    axes.plot(
        [day for day, _ in lone], [area for _, area in lone], ".", color="#9aa4ab", markersize=2
    )
    style, labs = style_of(results, clone), sorted(results.sizes.lab.unique())
    handles: dict[str, Artist] = {}
    for lab, curve in results.area_by_lab[results.area_by_lab.clone == clone].groupby("lab"):
        place = labs.index(lab)
        look: dict[str, Any] = style | {
            "linestyle": LAB_LINES[place % len(LAB_LINES)],
            "markerfacecolor": "white" if place % 2 else style["color"],
        }
        axes.vlines(curve.day, curve.low_mm2, curve.high_mm2, style["color"], linewidth=0.8)
        [handles[shortened(str(lab), 50, 6)]] = axes.plot(
            curve.day, curve.area_mm2, markersize=3, **look
        )
    log_axis(axes, results.sizes.area_mm2.min(), results.sizes.area_mm2.max(), AREA_LABEL)
    day_axis(axes, results.sizes.day, events)
    axes.set_title(f"{shortened(clone, title_width, 8.5)}  (n = {own.org_id.nunique()})")
    axes.legend(
        list(handles.values())[:6],
        list(handles)[:6],
        loc="upper left",
        fontsize=6,
        labelspacing=0.2,
    )


def ratios_by_day(axes: Axes, results: Results) -> None:
    table = results.area_comparison
    clones = [clone for clone in results.clones if clone in set(table.clone)]
    nudge = max(1, table.day.max() - table.day.min()) * 0.03 / len(clones)
    for place, clone in enumerate(clones):
        own, style = table[table.clone == clone], style_of(results, clone)
        days = own.day + (place - (len(clones) - 1) / 2) * nudge
        axes.vlines(days, own.low, own.high, style["color"], linewidth=0.8)
        axes.plot(days, own.ratio, **style, linewidth=0.8)
    axes.axhline(1, color="black", linewidth=0.8)
    shown = pd.concat(
        [table.ratio, table.low.clip(lower=table.ratio / 3), table.high.clip(upper=table.ratio * 3)]
    )
    log_axis(
        axes,
        min(0.9, shown.min()),
        max(1.1, shown.max()),
        f"Area over {shortened(str(results.control), 70, 7.5)}",
    )
    day_axis(axes, table.day)
    clone_legend(axes, results, clones)


def bland_altman(axes: Axes, results: Results, labs: dict[Any, Any]) -> None:
    """`labs` is a row of `lab_agreement`."""
    pairs = results.lab_pairs[
        (results.lab_pairs.lab == labs["lab"]) & (results.lab_pairs.lab_other == labs["lab_other"])
    ]
    axes.plot(
        pairs.mean_area_mm2,
        pairs.ratio,
        "o",
        color="#0072b2",
        alpha=0.45,
        markersize=2.5,
        markeredgewidth=0,
    )
    lines = pd.Series([labs["ratio"], labs["limit_low"], labs["limit_high"]]).dropna()
    for place, level in enumerate(lines):
        axes.axhline(level, color="black", linewidth=0.7, linestyle="--" if place else "-")
    shown = pd.concat([pairs.ratio, lines])
    log_axis(axes, shown.min(), shown.max(), "Ratio of areas")
    axes.set(
        xlabel="Mean area (mm²)",
        title=f"{shortened(labs['lab'], 80, 8.5)} over {shortened(labs['lab_other'], 80, 8.5)}",
    )


def diversity_panel(axes: Axes, results: Results, day: pd.DataFrame) -> None:
    for clone, own in day.groupby("clone"):
        axes.plot(
            own.pc1,
            own.pc2,
            linestyle="",
            alpha=0.8,
            markersize=3.2,
            markeredgewidth=0,
            **style_of(results, str(clone)),
        )
    first = day.iloc[0]
    axes.set(xlabel=f"PC1 ({first.pc1_share:.0%})", ylabel=f"PC2 ({first.pc2_share:.0%})")
    axes.set_title(
        shortened(f"Day {short_time(first.day, first.stage)}, {first.lab}", 130, 7.5), size=7.5
    )
    axes.locator_params(nbins=3)
