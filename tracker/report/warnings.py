"""The pages of warnings, notes, held files and changes."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from tracker.grouping import grouped
from tracker.naming import file_name, in_words
from tracker.report.content import Content, WarningRow
from tracker.report.lettering import wrapped
from tracker.report.pictures import draw_picture
from tracker.report.sheets import Sheets
from tracker.report.style import ALERT, FAINT, INK, MUTED

CARD_HEIGHT, CARD_PICTURE_WIDTH, CARD_CURVE_WIDTH = 106, 128, 125
MOST_LISTED, MOST_SIBLING_CURVES = 60, 40


def draw_warnings(sheets: Sheets, content: Content) -> None:
    pictured = content.pictured
    if pictured:
        sheets.heading(
            "New warnings",
            CARD_HEIGHT,
            "Each picture with its outline, and the organoid's curve among its siblings'.",
        )
    for row in pictured:
        _card(sheets, content, row)
    others = [row for row in content.rows if row not in pictured]
    for title, listed in (
        ("Other open warnings" if pictured else "Open warnings", others),
        ("Notes", content.notes),
    ):
        rows = [[r.subject, in_words(r.kind) + " (new)" * r.is_new, r.message] for r in listed]
        _listing(
            sheets, title, ["Where", "Kind", "What"], [24, 15, 61], rows, "the `anomalies` view"
        )
    _listing(
        sheets,
        "Held and failed files",
        ["File", "State", "Why"],
        [32, 8, 60],
        [[files.name, files.state, files.reason] for files in content.unsettled],
        "`organoid-watch status`",
    )
    _listing(
        sheets,
        "Changes since the last report",
        ["Change"],
        [1],
        [[c] for c in content.changes],
        "`organoid-watch history`",
    )


def _listing(
    sheets: Sheets,
    title: str,
    headings: list[str],
    shares: list[float],
    rows: list[list[str]],
    rest: str,
) -> None:
    if rows:
        sheets.heading(title)
        sheets.table(headings, shares, rows[:MOST_LISTED], text_columns=len(headings), most_lines=5)
    if len(rows) > MOST_LISTED:
        sheets.paragraph(f"{len(rows) - MOST_LISTED:,} more are in {rest}.", MUTED)


def _card(sheets: Sheets, content: Content, row: WarningRow) -> None:
    matter = row.matters[0]
    sheets.make_room(CARD_HEIGHT + 30 * bool(row.others))
    x, sources = sheets.left, content.sources
    [point] = sources[sources.source_id == matter.first.source_id].itertuples()
    sheets.box(x, sheets.y, sheets.width, 0.5, FAINT)
    top = sheets.y + 5
    if thumbnail := content.thumbnails.get(point.source_id):
        draw_picture(sheets, thumbnail, x, top, CARD_PICTURE_WIDTH)
        x += CARD_PICTURE_WIDTH + 8
    if point.area_um2 > 0:
        _curve(sheets, content, point, x, top)
        x += CARD_CURVE_WIDTH + 10
    width = sheets.left + sheets.width - x
    sheets.text(x, top, matter.subject, bold=True, width=width)
    sheets.text(
        x,
        top + 12,
        in_words(row.kind).capitalize() + ", so it is left out" * isinstance(point.left_out, str),
        color=ALERT,
    )
    sheets.lines(x, top + 25, wrapped(matter.message, width, 7, 7), 7)
    if thumbnail:
        sheets.text(x, top + 94, file_name(point.path), 6, width=width, color=MUTED)
    sheets.y += CARD_HEIGHT
    if row.others:
        sheets.paragraph(row.others, size=7)


def _curve(sheets: Sheets, content: Content, point: Any, x: float, y: float) -> None:
    """Drawn straight on the page: thirty real axes would double the report's time."""
    rows = content.results.logs
    [siblings] = rows.siblings[rows.source_id == point.source_id]
    group = rows[(rows.siblings == siblings) & (rows.lab == point.lab)]
    left, width, height = x + 24, CARD_CURVE_WIDTH - 24, 84
    days, logs = (group.day.min(), group.day.max()), (group.value.min(), group.value.max())

    def place(day: float, log_area: float) -> tuple[float, float]:
        across = (day - days[0]) / (days[1] - days[0]) if days[1] > days[0] else 0.5
        up = (log_area - logs[0]) / (logs[1] - logs[0]) if logs[1] > logs[0] else 0.5
        return left + 5 + across * (width - 10), y + height - 5 - up * (height - 10)

    series = grouped(
        zip(group.organoid_id, group.day, group.value, strict=True), lambda row: row[0]
    )
    curves = {key: [place(*row[1:]) for row in rows] for key, rows in series.items()}
    own = curves.pop(point.organoid_id)
    others = list(curves.values())[:MOST_SIBLING_CURVES]
    sheets.page.add_collection(
        LineCollection(others, colors="#b4bcc2", linewidths=0.4), autolim=False
    )
    sheets.page.plot(
        [c[-1][0] for c in others],
        [c[-1][1] for c in others],
        ".",
        color="#b4bcc2",
        markersize=2,
    )
    sheets.page.plot(*zip(*own, strict=True), "o-", color=INK, markersize=2, linewidth=0.9)
    sheets.page.plot(
        *place(point.day, np.log(point.area_mm2)), "o", color=ALERT, fillstyle="none", markersize=7
    )
    sheets.page.plot(
        [left, left, left + width], [y, y + height, y + height], color=MUTED, linewidth=0.5
    )
    for day in set(days):
        sheets.text(place(day, 0)[0], y + height + 3, f"d{day:g}", 6, color=MUTED, ha="center")
    for log_area in set(logs):
        sheets.text(
            left - 2,
            place(0, log_area)[1] - 3,
            f"{np.exp(log_area):.2g}",
            6,
            color=MUTED,
            ha="right",
        )
    sheets.text(
        left - 2,
        y + height / 2 - (3 if logs[1] > logs[0] else 12),
        "mm²",
        6,
        color=MUTED,
        ha="right",
    )
