"""The first page: what came in, how each clone is doing, and what to look at."""

from typing import Any

from tracker.naming import counted, in_words
from tracker.report import charts
from tracker.report.content import Content, replaced_by
from tracker.report.lettering import wrapped
from tracker.report.sheets import Sheets
from tracker.report.style import (
    ALERT,
    INK,
    MUTED,
    day_range,
    interval,
    number,
    p_value,
    short_time,
)
from tracker.statistics.results import Results

MOST_CLONES = 8
ENTRY_HEIGHT = 35


def draw_summary(sheets: Sheets, content: Content) -> None:
    sheets.text(sheets.left, sheets.y, content.experiment, 19, bold=True, width=sheets.width)
    since = (
        f"news since the report of {content.previous_report}"
        if content.previous_report
        else "first report"
    )
    sheets.text(
        sheets.left,
        sheets.y + 26,
        f"Organoid report for {content.day:%A}, {content.day} \u00b7 {since}",
        9,
        color=MUTED,
    )
    sheets.y += 48
    _tiles(sheets, content)
    sheets.paragraph(_arrivals(content))
    if content.results.clones:
        _clones(sheets, content)
    _look_at(sheets, content)


def _tiles(sheets: Sheets, content: Content) -> None:
    new_warnings = sum(content.is_new(matter) for matter in content.warnings)
    tiles = [
        (len(content.new), "new measurement", False),
        (content.sources.organoid_id[content.sources.counts].nunique(), "organoid", False),
        (new_warnings, "new warning", True),
        (sum(files.count for files in content.unsettled), "held or failed file", True),
    ]
    width = (sheets.width - 24) / 4
    for place, (count, noun, is_bad) in enumerate(tiles):
        x = sheets.left + place * (width + 8)
        sheets.box(x, sheets.y, width, 46)
        figure, _, words = counted(count, noun).partition(" ")
        sheets.text(
            x + 9, sheets.y + 6, figure, 18, bold=True, color=ALERT if is_bad and count else INK
        )
        sheets.text(x + 9, sheets.y + 30, words, 8, color=MUTED)
    sheets.y += 55


def _arrivals(content: Content) -> str:
    if content.sources.empty:
        return (
            "No measurements yet."
            " Save pictures named like org01_wt2D_d02_OurLab.jpg in the watch folder."
        )
    if content.new.empty:
        return "Nothing new has been measured."
    labs, when = sorted(content.new.lab.unique()), day_range(content.new.day)
    where = ", ".join(labs) if len(labs) <= 3 else counted(len(labs), "lab")
    replaced = len(replaced_by(content.sources, content.new))
    retakes = f" Set aside for a retake: {counted(replaced, 'picture')}." if replaced else ""
    return (
        f"New: {counted(content.new.organoid_id.nunique(), 'organoid')} of"
        f" {counted(content.new.clone.nunique(), 'clone')} on {when}, from {where}.{retakes}"
        f" In all: {counted(content.sources.counts.sum(), 'measurement')}."
    )


def _clone_row(results: Results, last: dict[Any, Any], name_lab: bool) -> list[str]:
    clone, lab = last["clone"], last["reference_lab"]
    versus, phases = results.area_comparison, results.clone_growth
    versus = versus[
        (versus.clone == clone) & (versus.day == last["day"]) & (versus.stage == last["stage"])
    ]
    doubling = "\u2013"
    for phase in (
        phases[(phases.clone == clone) & (phases.reference_lab == lab)].tail(1).to_dict("records")
    ):
        doubling = f"{phase['doubling_days']:.1f} d" if phase["rate_per_day"] > 0 else "no growth"
    against = ["control" if clone == results.control else "\u2013", "", ""]
    for row in versus.to_dict("records"):
        against = [number(row["ratio"]), interval(row["low"], row["high"]), p_value(row["p_holm"])]
    when, area = short_time(last["day"], last["stage"]), number(last["area_mm2"], 3)
    return [
        f"{clone} ({lab})" if name_lab else clone,
        when,
        str(last["n"]),
        area,
        doubling,
        *against,
    ]


def _clones(sheets: Sheets, content: Content) -> None:
    results = content.results
    sheets.heading("Clones")
    labs = results.area_by_day.reference_lab.unique()
    latest = results.area_by_day.drop_duplicates(["clone", "reference_lab"], keep="last").to_dict(
        "records"
    )
    latest.sort(key=lambda row: results.clones.index(row["clone"]))
    rows = [_clone_row(results, last, len(labs) > 1) for last in latest[:MOST_CLONES]]
    headings = [
        "Clone",
        "Latest day",
        "n",
        "Area (mm²)",
        "Doubling",
        "Over control",
        "95% interval",
        "p (Holm)",
    ]
    sheets.table(headings, [20, 15, 6, 13, 12, 14, 15, 11], rows)
    remark = "Geometric means; the doubling time is that of the latest phase."
    if results.sizes.lab.nunique() > len(labs) == 1:
        remark += f" Areas are on the scale of {labs[0]}."
    if len(latest) > MOST_CLONES:
        remark += f" {len(latest) - MOST_CLONES} more follow under Growth."
    sheets.paragraph(remark, MUTED, 7)
    charts.all_clones(
        sheets.plot(sheets.left, sheets.width - (110 if len(results.clones) <= 12 else 160), 190),
        results,
        content.design.events,
    )
    sheets.y += 186


def _look_at(sheets: Sheets, content: Content) -> None:
    sheets.heading("To look at", followed_by=20)
    entries = [(f"{files.name}: {files.state}", files.reason) for files in content.unsettled]
    entries += [
        (f"{m.subject}: {in_words(m.first.kind)}", m.message)
        for m in content.warnings
        if content.is_new(m)
    ]
    fitting = max(0, int((sheets.room - 20) // ENTRY_HEIGHT))
    for title, message in entries[:fitting]:
        sheets.box(sheets.left, sheets.y, 2, ENTRY_HEIGHT - 5, ALERT)
        sheets.text(sheets.left + 8, sheets.y, title, bold=True, width=sheets.width - 8)
        sheets.lines(
            sheets.left + 8, sheets.y + 11, wrapped(message, sheets.width - 8, 7, 2), 7, MUTED
        )
        sheets.y += ENTRY_HEIGHT
    older = sum(not content.is_new(matter) for matter in content.warnings)
    remarks = [
        "" if entries else "Nothing new needs a look.",
        f"{len(entries) - fitting} more on the next pages." if len(entries) > fitting else "",
        f"Still open from earlier: {counted(older, 'warning')}." if older else "",
    ]
    sheets.paragraph(" ".join(remarks))
