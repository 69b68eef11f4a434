"""Plots with a mark for each picture: agreement between labs, and diversity."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from tracker.report.axes import log_axis, style_of
from tracker.report.lettering import shortened
from tracker.report.style import short_time
from tracker.statistics.results import Results


def bland_altman(axes: Axes, results: Results, labs: dict[Any, Any]) -> None:
    """`labs` is a row of `lab_agreement`."""
    pairs = results.lab_pairs[
        (results.lab_pairs.lab == labs["lab"]) & (results.lab_pairs.lab_other == labs["lab_other"])
    ]
    axes.plot(
        pairs["mean"],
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
    for condition, own in day.groupby("condition"):
        axes.plot(
            own.pc1,
            own.pc2,
            linestyle="",
            alpha=0.8,
            markersize=3.2,
            markeredgewidth=0.5,
            **style_of(results, str(condition)),
        )
    first = day.iloc[0]
    axes.set(xlabel=f"PC1 ({first.pc1_share:.0%})", ylabel=f"PC2 ({first.pc2_share:.0%})")
    axes.set_title(
        shortened(f"Day {short_time(first.day, first.stage)}, {first.lab}", 130, 7.5), size=7.5
    )
    axes.locator_params(nbins=3)
