"""The daily report's pages of growth curves, agreement between labs, and diversity."""

from tracker.report import curves, scatter
from tracker.report.axes import condition_legend
from tracker.report.sheets import Sheets
from tracker.report.style import interval, number
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results

MOST_PANELS, MOST_DIVERSITY_DAYS = 24, 12


def draw_growth(sheets: Sheets, results: Results) -> None:
    conditions = results.conditions[:MOST_PANELS]
    columns = 1 if len(conditions) == 1 else 2 if len(conditions) <= 4 else 3
    sheets.heading(
        "Growth",
        180,
        "Geometric mean and 95% interval for each lab, on a log scale."
        " Grey lines are single organoids.",
    )
    panels = sheets.plots(len(conditions), columns, 170 if columns < 3 else 135)
    for axes, condition in zip(panels, conditions, strict=True):
        curves.one_condition(axes, results, condition, sheets.width / columns - 72)
    sheets.rest_is_elsewhere(len(results.conditions), MOST_PANELS, "conditions")


def draw_agreement(sheets: Sheets, results: Results) -> None:
    pairs = results.lab_agreement.to_dict("records")[:6]
    if not pairs:
        return
    sheets.heading(
        "Agreement between labs",
        210,
        "Bland-Altman plot of the same organoid on the same day. Solid: mean ratio."
        " Dashed: 95% limits of agreement.",
    )
    for axes, labs in zip(sheets.plots(len(pairs), min(2, len(pairs)), 165), pairs, strict=True):
        scatter.bland_altman(axes, results, labs)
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


def draw_diversity(sheets: Sheets, results: Results) -> None:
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
    condition_legend(
        key,
        results,
        results.conditions,
        ncols=4 if len(results.conditions) <= 12 else 6,
        bbox_to_anchor=(0, 18),
    )
    sheets.y += 8 + 10 * min(6, 1 + (len(results.conditions) - 1) // 4)
    for axes, day in zip(sheets.plots(len(shown), 3, 135), shown, strict=True):
        scatter.diversity_panel(axes, results, day)
    sheets.rest_is_elsewhere(len(days), len(shown), "days")
