"""The pages with statistics: growth, comparison, agreement and diversity."""

from typing import Any

from tracker.report import charts
from tracker.report.content import Content
from tracker.report.sheets import Sheets
from tracker.report.style import MUTED, interval, number, p_value, short_time
from tracker.statistics.labs import TIME

MOST_PANELS, MOST_ROWS, MOST_DIVERSITY_DAYS = 24, 72, 12
BATCH_CAVEAT = (
    "Each clone's organoids are replicates from one batch, so an effect of the clone cannot be told"
    " from an effect of its differentiation. The intervals and p values describe this batch alone."
)


def _rest_is_exported(sheets: Sheets, total: int, shown: int, what: str) -> None:
    if total > shown:
        sheets.paragraph(
            f"{shown} of {total} {what} are shown. `organoid-watch export` has them all.", MUTED
        )


def draw_growth(sheets: Sheets, content: Content) -> None:
    results = content.results
    if not results.clones:
        return
    clones = results.clones[:MOST_PANELS]
    columns = 1 if len(clones) == 1 else 2 if len(clones) <= 6 else 3
    sheets.heading(
        "Growth",
        180,
        "Geometric mean and 95% interval for each lab, on a log scale."
        " Grey lines are single organoids.",
    )
    for axes, clone in zip(
        sheets.plots(len(clones), columns, 180 if columns < 3 else 135), clones, strict=True
    ):
        charts.one_clone(axes, results, clone, content.design.events, sheets.width / columns - 90)
    _rest_is_exported(sheets, len(results.clones), len(clones), "clones")
    if results.clone_growth.empty:
        return
    table = sorted(
        results.clone_growth.to_dict("records"),
        key=lambda row: (row["phase"], results.clones.index(row["clone"])),
    )
    unlinked_labs = results.clone_growth.reference_lab.nunique() > 1
    rows = [
        [
            row["clone"] + (f" ({row['reference_lab']})" if unlinked_labs else ""),
            f"{row['phase_from']:g} to {row['phase_to']:g}",
            str(row["n"]),
            number(row["fold_change"]),
            number(row["rate_per_day"], 3),
            interval(row["rate_low"], row["rate_high"], 3),
            number(row["doubling_days"], 1),
        ]
        for row in table[-MOST_ROWS:]
    ]
    sheets.heading(
        "Growth in each phase",
        remark="A protocol event or a before/after stage ends a phase."
        " The rate is the slope of ln(area) on day.",
    )
    sheets.table(
        ["Clone", "Days", "n", "Fold change", "Rate per day", "95% interval", "Doubling (d)"],
        [24, 11, 6, 14, 14, 18, 14],
        rows,
    )
    _rest_is_exported(sheets, len(table), len(rows), "rows")


def draw_comparison(sheets: Sheets, content: Content) -> None:
    results = content.results
    if len(results.clones) < 2:
        return
    title = f"Clones against {results.control}" if results.control else "Clones against the control"
    sheets.heading(
        title,
        230 if len(results.area_comparison) else 30,
        f"{results.control_remark} {BATCH_CAVEAT}",
    )
    if left_out := [
        c
        for c in results.clones
        if results.control and c != results.control and c not in set(results.area_comparison.clone)
    ]:
        sheets.paragraph(
            "Not compared, for lack of a day and lab shared with the control:"
            f" {', '.join(left_out)}."
        )
    if results.area_comparison.empty:
        return
    charts.ratios_by_day(
        sheets.plot(sheets.left, sheets.width - (110 if len(results.clones) <= 13 else 160), 190),
        results,
    )
    sheets.y += 192
    by_lab = results.area_comparison_by_lab
    labs = sorted(by_lab.lab.unique()) if 1 < by_lab.lab.nunique() <= 3 else []
    ratios = by_lab.set_index(["clone", "day", "stage", "lab"]).ratio.to_dict()
    table = results.area_comparison.sort_values(
        ["day", "stage_order"], ascending=False, kind="stable"
    ).to_dict("records")
    rows = [
        [
            short_time(row["day"], row["stage"]),
            *_compared(row, 2),
            *(
                number(ratios.get((row["clone"], row["day"], row["stage"], lab), float("nan")), 3)
                for lab in labs
            ),
        ]
        for row in table[:MOST_ROWS]
    ]
    headings = ["Clone", "n / control", "Area ratio", "95% interval", "p (Holm)"]
    shares = [20, 12, 12, 16, 11]
    sheets.table(["Day", *headings, *labs], [20, *shares, *[9] * len(labs)], rows, text_columns=2)
    _rest_is_exported(sheets, len(table), len(rows), "rows")
    if rates := results.rate_comparison.to_dict("records"):
        sheets.heading(
            "Growth rate against the control",
            remark="The ratio is of the fold change per day: at 1.05 a clone gains 5% on the"
            " control each day.",
        )
        rows = [
            [f"{row['phase_from']:g} to {row['phase_to']:g}", *_compared(row, 3)]
            for row in rates[-MOST_ROWS:]
        ]
        sheets.table(
            ["Days", "Clone", "n / control", "Daily ratio", *headings[3:]],
            [14, *shares],
            rows,
            text_columns=2,
        )
        _rest_is_exported(sheets, len(rates), len(rows), "rows")


def _compared(row: dict[Any, Any], digits: int) -> list[str]:
    return [
        row["clone"],
        f"{row['n']} / {row['n_control']}",
        number(row["ratio"], digits),
        interval(row["low"], row["high"], digits),
        p_value(row["p_holm"]),
    ]


def draw_agreement(sheets: Sheets, content: Content) -> None:
    pairs = content.results.lab_agreement.to_dict("records")[:6]
    if not pairs:
        return
    sheets.heading(
        "Agreement between labs",
        210,
        "Bland-Altman plot of the same organoid on the same day. Solid: mean ratio."
        " Dashed: 95% limits of agreement.",
    )
    for axes, labs in zip(sheets.plots(len(pairs), min(2, len(pairs)), 165), pairs, strict=True):
        charts.bland_altman(axes, content.results, labs)
    rows = [
        [
            f"{p['lab']} over {p['lab_other']}",
            str(p["pairs"]),
            number(p["ratio"], 3),
            interval(p["limit_low"], p["limit_high"], 3),
        ]
        for p in pairs
    ]
    sheets.table(["Labs", "Pairs", "Mean ratio", "Limits of agreement"], [40, 12, 18, 30], rows)


def draw_diversity(sheets: Sheets, content: Content) -> None:
    results = content.results
    days = [day for _, day in results.diversity.groupby(TIME)]
    if not days:
        return
    shown = days[-MOST_DIVERSITY_DAYS:]
    sheets.heading(
        "Diversity",
        190,
        "Principal components of the nine z-scored shape features, for each day."
        " Each mark is an organoid.",
    )
    key = sheets.plot(sheets.left - 38, sheets.width, 47)
    key.set_axis_off()
    charts.clone_legend(
        key,
        results,
        results.clones,
        ncols=4 if len(results.clones) <= 12 else 6,
        bbox_to_anchor=(0, 18),
    )
    sheets.y += 8 + 10 * min(4, 1 + (len(results.clones) - 1) // 4)
    for axes, day in zip(sheets.plots(len(shown), 3, 135), shown, strict=True):
        charts.diversity_panel(axes, results, day)
    _rest_is_exported(sheets, len(days), len(shown), "days")
