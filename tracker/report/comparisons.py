"""The tables of comparisons, growth, doses and yield, for both PDFs."""

import pandas as pd

from tracker.model import Listing
from tracker.report import curves, endpoints
from tracker.report.axes import legend_width
from tracker.report.sentences import control_sentence, dose_sentences
from tracker.report.sheets import Sheets
from tracker.report.style import MUTED, interval, number, p_value, short_time
from tracker.statistics.comparison import CHANGE, GROWTH
from tracker.statistics.results import Results

MOST_ROWS, MOST_DOSE_PLOTS = 160, 12


def listing_of(rows: pd.DataFrame) -> Listing:
    """Comparisons, with each one's caveats as numbered notes."""
    shown = rows.head(MOST_ROWS)
    is_one_scope = shown.scope[shown.scope != ""].nunique() == 1
    caveats = [
        list(filter(None, [row.caveats, row.scope * (not is_one_scope)]))
        for row in shown.itertuples()
    ]
    notes = list(dict.fromkeys(note for own in caveats for note in own))
    digits = 3 if (shown.measure == GROWTH).any() or shown.ratio.between(0.97, 1.03).all() else 2
    cells = [
        [
            ("" if pd.isna(row.first_day) else f"{row.first_day:g} to ")
            + short_time(row.day, row.stage),
            row.condition,
            row.control,
            str(row.batches or ""),
            f"{row.own_clones} / {row.control_clones}" * bool(row.batches),
            f"{row.own_organoids} / {row.control_organoids}" * bool(row.batches),
            number(row.ratio, digits),
            interval(row.low, row.high, digits),
            p_value(row.p),
            p_value(row.p_holm),
            ",".join(str(notes.index(note) + 1) for note in own),
        ]
        for row, own in zip(shown.itertuples(), caveats, strict=True)
    ]
    headings = ["Day", "Condition", "Control", "Batches", "Clones", "Organoids", "Ratio"]
    headings += ["95% interval", "p", "p (Holm)", "Note" * bool(notes)]
    remarks = [
        *(f"{place}. {note}" for place, note in enumerate(notes, start=1)),
        shown.scope.max() * is_one_scope,
        holm_remark(shown),
        f"{len(shown)} of {len(rows)} rows are shown. The CSV files have all."
        * (len(rows) > len(shown)),
    ]
    return Listing(headings, cells, list(filter(None, remarks)))


def comparison_table(sheets: Sheets, rows: pd.DataFrame) -> None:
    table = listing_of(rows)
    sheets.table(table.headings, None, table.rows, text_columns=3)
    for note in table.notes:
        sheets.paragraph(note, MUTED, 7, gap=1)


def holm_remark(rows: pd.DataFrame) -> str:
    adjusted = rows[(rows.p < 0.05) & (rows.p_holm >= 0.05)]
    return (
        "Each interval is for one comparison alone, whereas Holm's p allows for all"
        f" {adjusted.family.max()} that were made. So an interval can exclude 1 while that p is"
        " over"
        " 0.05; go by the p."
    ) * (not adjusted.empty)


def draw_comparisons(sheets: Sheets, results: Results) -> None:
    table = results.comparisons.sort_values("time", ascending=False, kind="stable")
    if table.empty:
        return
    sizes = table[table.measure == results.measure]
    remark = "The ratio is of geometric means. Counts are the condition's, then the control's."
    sheets.heading(
        "Each condition against its control", 230, f"{remark} {control_sentence(results)}"
    )
    if sizes.ratio.notna().any() and sizes.time.nunique() > 1:
        width = sheets.width - legend_width(list(sizes.condition.unique()))
        curves.ratios_by_day(sheets.plot(sheets.left, width, 190), results)
        sheets.y += 192
    comparison_table(sheets, sizes)
    if len(rates := table[table.measure == GROWTH]):
        sheets.heading(
            "Growth rate against the control",
            remark="Over the days that both have. The ratio is of the fold change per day: at 1.05"
            " a condition gains 5% on its control each day.",
        )
        comparison_table(sheets, rates)
    _draw_doses(sheets, results, table[table.measure == CHANGE])


def _draw_doses(sheets: Sheets, results: Results, changes: pd.DataFrame) -> None:
    series = results.doses.to_dict("records")[:MOST_DOSE_PLOTS]
    if changes.empty and not series:
        return
    sheets.heading(
        "Treatments",
        170 if series else 60,
        "Each organoid's fold change since its baseline day, over the vehicle's. A dashed line"
        " marks an EC50 within its interval."
        if len(changes)
        else "",
    )
    for axes, one in zip(sheets.plots(len(series), 2, 165), series, strict=True):
        endpoints.dose_plot(axes, results, one)
    for sentence in dose_sentences(results):
        sheets.paragraph(sentence)
    if len(changes):
        comparison_table(sheets, changes)


def draw_growth_rates(sheets: Sheets, results: Results) -> None:
    table = results.condition_growth.to_dict("records")
    if not table or results.measure != "area":
        return
    table.sort(key=lambda row: (-row["phase"], results.conditions.index(row["condition"])))
    rows = [
        [
            row["condition"],
            f"{row['day_from']:g} to {row['day_to']:g}",
            str(row["n"]),
            number(row["fold_change"]),
            number(row["rate_per_day"], 3),
            interval(row["rate_low"], row["rate_high"], 3),
            number(row["doubling_days"], 1),
        ]
        for row in table[:MOST_ROWS]
    ]
    sheets.heading(
        "Growth in each phase",
        remark="A protocol event or a before/after stage ends a phase. The rate is the slope of"
        " ln(area) on day; the fold change and the doubling time follow from it.",
    )
    headings = ["Condition", "Days", "n", "Fold change", "Rate per day", "95% interval"]
    sheets.table([*headings, "Doubling (d)"], [24, 11, 6, 14, 14, 18, 14], rows)
    sheets.rest_is_elsewhere(len(table), MOST_ROWS, "rows")


def draw_yield(sheets: Sheets, results: Results) -> None:
    marks = ["lost", "fused", "cystic", "harvested"]
    if not results.yields[marks].any(axis=None):
        return
    rows = [
        [
            row["condition"],
            *(str(row[c]) for c in ("organoids", *marks)),
            f"{row['share_sound']:.0%}",
        ]
        for row in results.yields.to_dict("records")
    ]
    places = {name: place for place, name in enumerate(results.conditions)}
    rows.sort(key=lambda row: places.get(row[0], len(places)))
    sheets.heading(
        "Yield",
        remark="By the marks that people made. Sound ones are neither lost, fused nor cystic.",
    )
    headings = ["Condition", "Organoids", *(mark.capitalize() for mark in marks), "Sound"]
    sheets.table(headings, [28, *[12] * 6], rows[:MOST_ROWS])
    sheets.rest_is_elsewhere(len(rows), MOST_ROWS, "conditions")
