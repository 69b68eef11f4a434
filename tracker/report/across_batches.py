"""The PDF of `compare`."""

from datetime import date

import pandas as pd

from tracker.model import Summary
from tracker.naming import counted, listing
from tracker.report import curves, endpoints, sentences
from tracker.report.axes import legend_width
from tracker.report.comparisons import (
    comparison_table,
    draw_comparisons,
    draw_growth_rates,
    draw_yield,
    listing_of,
)
from tracker.report.methods import methods
from tracker.report.sheets import Sheets
from tracker.report.style import ALERT, MUTED, house_style
from tracker.statistics.comparison import CHANGE, GROWTH
from tracker.statistics.results import Results

MOST_ROWS = 160


def which_day(results: Results) -> str:
    when = endpoints.day_title(results, results.endpoint)
    if results.primary is not None:
        return f"The primary day is {when}."
    cause = (
        "No primary day is set"
        if results.primary_day is None
        else f"Nothing was photographed on the primary day, {results.primary_day:g}"
    )
    return f"{cause}, so {when} is shown, and p is adjusted over all days."


def summary_of(results: Results) -> Summary:
    time, table = results.endpoint, results.comparisons
    said = [
        sentences.headline(results, time),
        sentences.slowest_sentence(results),
        *sentences.dose_sentences(results)[:2],
        sentences.left_out_sentence(results, time),
    ]
    tables = {
        endpoints.day_title(results, time).capitalize(): results.compared_at(time),
        "Growth rate, as the ratio of the fold change per day": table[table.measure == GROWTH],
        "Change from baseline": table[(table.measure == CHANGE) & (table.time == time)],
        "Other days": table[(table.measure == results.measure) & (table.time != time)][::-1],
    }
    legend = [legend_of_superplot(results), which_day(results), sentences.control_sentence(results)]
    return Summary(
        list(filter(None, said)),
        results.requests,
        " ".join(legend),
        {title: listing_of(rows) for title, rows in tables.items() if len(rows)},
    )


def _among(results: Results) -> str:
    """What the intervals of the means rest on."""
    batches = results.by_day.batches
    if not (batches > 1).any():
        return "organoids"
    return "batches" + " (among organoids where there is only one batch)" * bool(
        (batches == 1).any()
    )


def legend_of_superplot(results: Results) -> str:
    is_several = len(results.designs) > 1
    return " ".join(
        filter(
            None,
            [
                "Small marks are organoids, and large ones are batch means."
                if is_several
                else "Each mark is an organoid.",
                "Once they are pooled, a dish's mean stands for its organoids."
                * bool(results.panel.is_pooled[:, results.endpoint].any()),
                f"Bars show the geometric mean with its 95% interval among {_among(results)}.",
                "Arrowheads are lower bounds, where the frame cuts."
                * bool(results.by_day.cut.any()),
                "p values are Holm-adjusted." * bool(results.plan.pairs and is_several),
            ],
        )
    )


def draw_across_batches(results: Results, sources: pd.DataFrame, paper: str) -> bytes:
    with house_style():
        sheets, names = Sheets(paper), list(results.designs)
        batches = f"{counted(len(names), 'batch')}: {listing(names, 8)}"
        sheets.title("Conditions against their controls", f"{date.today()} \u00b7 {batches}")
        summary = summary_of(results)
        for place, sentence in enumerate(summary.sentences):
            sheets.paragraph(sentence, size=8.5 if place else 10.5)
        for request in results.requests:
            sheets.paragraph(request, ALERT, 9)
        width = min(sheets.width - 70, 140 + 60 * len(results.conditions))
        below = endpoints.label_height(results, results.endpoint, width - 44)
        axes = sheets.plot(sheets.left, width, 205 + below, below)
        endpoints.dot_plot(axes, results, results.endpoint, width - 44)
        sheets.y += 210 + below
        sheets.paragraph(summary.legend, MUTED, 7)
        if len(rows := results.compared_at(results.endpoint)):
            comparison_table(sheets, rows)
        sheets.heading(
            "Growth",
            190,
            f"Geometric means with their 95% intervals among {_among(results)}, on a log scale.",
        )
        room = sheets.width - legend_width(results.conditions)
        curves.all_conditions(sheets.plot(sheets.left, room, 200), results)
        sheets.y += 200
        draw_comparisons(sheets, results)
        draw_growth_rates(sheets, results)
        _draw_replicates(sheets, results)
        draw_yield(sheets, results)
        sheets.heading("Methods", followed_by=110)
        sheets.paragraph(methods(results, sources), size=8.5)
        return sheets.pdf(f"Comparison of {batches}")


def _draw_replicates(sheets: Sheets, results: Results) -> None:
    table = results.replicates[results.replicates.time == results.endpoint]
    rows = [
        [
            condition,
            clone,
            "; ".join(f"{r.experiment}: {r.mean:.3g} (n = {r.n})" for r in own.itertuples()),
        ]
        for (condition, clone), own in table.groupby(["condition", "clone"])
    ]
    rows.sort(key=lambda row: results.conditions.index(row[0]))
    sheets.heading(
        f"The replicates on {endpoints.day_title(results, results.endpoint)}",
        remark="Each clone's geometric mean in each batch, and its number of organoids.",
    )
    sheets.table(["Condition", "Clone", "Batches"], [20, 20, 70], rows[:MOST_ROWS], 3, most_lines=6)
    sheets.rest_is_elsewhere(len(rows), MOST_ROWS, "rows")
