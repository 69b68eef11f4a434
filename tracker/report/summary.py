"""The first page: how the cultures are doing, and what must be done today."""

from typing import Any

from tracker.model import RETAKE_FLAGS
from tracker.naming import counted, in_words, listing
from tracker.report import curves, endpoints, sentences
from tracker.report.axes import legend_width
from tracker.report.bands import band_alarms, band_sentence
from tracker.report.comparisons import holm_remark
from tracker.report.content import Content, replaced_by
from tracker.report.lettering import wrapped
from tracker.report.methods import organoids_and_dishes
from tracker.report.sheets import Sheets
from tracker.report.style import ALERT, MUTED, day_range, interval, number, p_value, short_time
from tracker.statistics.results import Results

MOST_CONDITIONS, MOST_SIDE_BY_SIDE = 8, 8


def draw_summary(sheets: Sheets, content: Content) -> None:
    since = (
        f"news since the report of {content.previous_report}"
        if content.previous_report
        else "first report"
    )
    sheets.title(
        content.experiment, f"Organoid report for {content.day:%A}, {content.day} \u00b7 {since}"
    )
    sheets.paragraph(" ".join(filter(None, _opening(content))), size=10, gap=8)
    if len(content.results.sizes):
        _plots(sheets, content.results)
        _conditions(sheets, content.results)
    sheets.paragraph(_arrivals(content), MUTED, 7)
    _look_at(sheets, content)


def _opening(content: Content) -> list[str]:
    """Two to four sentences."""
    results = content.results
    if content.sources.empty and not content.unsettled:
        return [
            "No measurements yet.",
            "Save pictures named like org01_wt2D_d02_OurLab.jpg in the watch folder.",
        ]
    if results.sizes.empty:
        return ["No organoid has an area in mm² that can be used yet.", _to_do(content)]
    return [
        sentences.headline(results, results.latest) or "There is no mean for the latest day.",
        band_sentence(content.bands),
        sentences.left_out_sentence(results, results.latest),
        _to_do(content),
    ]


def _to_do(content: Content) -> str:
    new = [matter for matter in content.warnings if content.is_new(matter)]
    latest = float(content.measurements.day.max())
    retakes = sum(m.first.kind in RETAKE_FLAGS and m.first.day == latest for m in new)
    files, older = sum(files.count for files in content.unsettled), len(content.warnings) - len(new)
    tasks = [
        "decide whether to keep this batch" * bool(band_alarms(content.bands)),
        "mend the set-up" * bool(content.problems),
        "name a control" * bool(content.results.requests),
        f"retake {counted(retakes, 'picture')}" * bool(retakes),
        f"settle {counted(files, 'held or failed file')}" * bool(files),
        f"look at {counted(len(new) - retakes, 'new warning')}" * (len(new) > retakes),
        f"settle {counted(older, 'earlier warning')}" * bool(older),
    ]
    return (
        f"Today, {listing([t for t in tasks if t], 7)}."
        if any(tasks)
        else "Nothing needs doing today."
    )


def _arrivals(content: Content) -> str:
    if content.sources.empty:
        return ""
    rows = content.sources[content.sources.counts]
    total = f"The total is {len(rows):,}, of {organoids_and_dishes(rows)}."
    if content.new.empty:
        return f"There are no new measurements. {total}"
    labs, replaced = (
        sorted(content.new.lab.unique()),
        len(replaced_by(content.sources, content.new)),
    )
    return (
        f"{counted(len(content.new), 'new measurement')} came from {listing(labs, 4)}, on"
        f" {day_range(content.new.day)}. {total}"
        + f" Set aside for a retake: {counted(replaced, 'picture')}."
        * bool(replaced)
    )


def _plots(sheets: Sheets, results: Results) -> None:
    """Side by side, unless there are too many conditions."""
    time, legend = results.latest, legend_width(results.conditions)
    if len(results.conditions) <= MOST_SIDE_BY_SIDE:
        width = sheets.width * 0.38
        below = max(30, endpoints.label_height(results, time, width - 44))
        dots = sheets.plot(sheets.left, width, 145 + below, below)
        lines = sheets.plot(sheets.left + width + 4, sheets.width - width - legend + 8, 175)
        sheets.y += 145 + below
    else:
        width = sheets.width
        below = endpoints.label_height(results, time, width - 44)
        dots = sheets.plot(sheets.left, width, 110 + below, below)
        sheets.y += 110 + below
        lines = sheets.plot(sheets.left, width - legend, 165)
        sheets.y += 165
    endpoints.dot_plot(dots, results, time, width - 44)
    curves.all_conditions(lines, results)


def _condition_row(results: Results, last: dict[Any, Any], name_lab: bool) -> list[str]:
    condition, table, phases = last["condition"], results.comparisons, results.condition_growth
    versus = table[(table.measure == "area") & (table.condition == condition)]
    doubling = "\u2013"
    for phase in phases[phases.condition == condition].tail(1).to_dict("records"):
        doubling = f"{phase['doubling_days']:.1f} d" if phase["rate_per_day"] > 0 else "no growth"
    against = [""] * 4
    for row in versus[(versus.day == last["day"]) & (versus.stage == last["stage"])].itertuples():
        ratio = number(row.ratio) if row.ratio > 0 else "withheld"
        against = [row.control, ratio, interval(row.low, row.high), p_value(row.p_holm)]
    return [
        f"{condition} ({last['reference_lab']})" if name_lab else condition,
        short_time(last["day"], last["stage"]),
        str(last["n"]),
        number(last["mean"], 3),
        doubling,
        *against,
    ]


def _conditions(sheets: Sheets, results: Results) -> None:
    labs = results.by_day.reference_lab.unique()
    latest = results.by_day.drop_duplicates(["condition", "reference_lab"], keep="last").to_dict(
        "records"
    )
    latest.sort(key=lambda row: results.conditions.index(row["condition"]))
    shown = latest[:MOST_CONDITIONS] if len(latest) <= MOST_CONDITIONS else []
    compared = results.compared_at(results.latest)
    if shown:
        headings = ["Condition", "Latest day", "n", "Area (mm²)", "Doubling"]
        headings += (
            ["Control", "Ratio", "95% interval", "p (Holm)"] if results.plan.pairs else [""] * 4
        )
        rows = [_condition_row(results, last, len(labs) > 1) for last in shown]
        sheets.table(headings, None, rows)
    noted = (
        compared[compared.ratio.isna() | compared.depends].groupby("caveats").condition.agg(list)
    )
    remarks = [
        "Means are geometric, with 95% intervals.",
        "The doubling time is that of the latest phase." * bool(shown),
        "An arrowhead is a lower bound, where the frame cuts." * bool(results.by_day.cut.any()),
        f"Areas are on the scale of {labs[0]}." * (results.sizes.lab.nunique() > len(labs) == 1),
        sentences.control_sentence(results),
        "The comparisons describe this batch alone." * bool(results.plan.pairs),
        holm_remark(compared) * bool(shown),
        *(f"{listing(names, 3)}: {caveat}" for caveat, names in noted.head(3).items()),
    ]
    sheets.paragraph(" ".join(filter(None, remarks)), MUTED, 7)


def _look_at(sheets: Sheets, content: Content) -> None:
    entries = [
        *band_alarms(content.bands),
        *content.problems,
        *(("A control is needed", request) for request in content.results.requests),
        *((f"{files.name}: {files.state}", files.reason) for files in content.unsettled),
        *(
            (f"{row.subject}: {in_words(row.kind)}", row.message)
            for row in content.rows
            if row.is_new
        ),
    ]
    if not entries:
        return
    sheets.heading("To look at", followed_by=20)
    for place, (title, message) in enumerate(entries):
        lines = wrapped(message, sheets.width - 8, 7, 2)
        height = 14 + 10 * len(lines)
        if height + 12 > sheets.room:
            sheets.paragraph(f"{len(entries) - place} more are on the next pages.")
            return
        sheets.box(sheets.left, sheets.y, 2, height - 4, ALERT)
        sheets.text(sheets.left + 8, sheets.y, title, bold=True, width=sheets.width - 8)
        sheets.lines(sheets.left + 8, sheets.y + 11, lines, 7, MUTED)
        sheets.y += height
