"""The xlsx file: tidy sheets, and wide ones for Prism."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tracker.naming import natural_order
from tracker.statistics.diversity import NINE_FEATURES
from tracker.statistics.labs import TIME
from tracker.statistics.results import Results

WIDE_MEASURES = [
    "area_mm2",
    "equivalent_diameter_um",
    *NINE_FEATURES,
    "solidity",
    "min_diameter_um",
    "darkness",
    "pale_share",
    "buds",
]
MOST_EXCEL_COLUMNS = 16_384


def wide_sheets(results: Results) -> Iterator[tuple[str, list[list[object]]]]:
    """Prism's grouped layout: a row for each day, and equally many columns for each condition.

    Like the statistics, it leaves out what may be no true size.
    """
    rows = results.rows[results.rows.analysed]
    members = {
        condition: sorted(
            set(zip(own.clone, own.org_id, strict=True)), key=lambda m: list(map(natural_order, m))
        )
        for condition, own in rows.groupby("condition")
    }
    widest = max(map(len, members.values()), default=0)
    if widest * len(members) + 3 > MOST_EXCEL_COLUMNS:
        widest = 0
    columns, titles = [], []
    for condition in (name for name in results.conditions if name in members):
        own = members[condition]
        has_one_clone = len({clone for clone, _ in own}) == 1
        for clone, org_id in own + [(None, None)] * (widest - len(own)):
            columns.append((clone, org_id))
            titles.append(
                (condition, org_id if has_one_clone or not clone else f"{org_id} {clone}")
            )
    times = sorted(set(rows[["lab", *TIME]].itertuples(index=False, name=None)))
    indexed = rows.set_index(["lab", *TIME, "clone", "org_id"])
    for measure in WIDE_MEASURES:
        if values := indexed[measure].dropna().to_dict():
            sheet: list[list[object]] = [
                [None, None, None, *(condition for condition, _ in titles)],
                ["lab", "stage", "day", *(organoid for _, organoid in titles)],
            ]
            sheet += [
                [time[0], time[3], time[1], *(values.get((*time, *column)) for column in columns)]
                for time in times
            ]
            yield measure, sheet


def write_workbook(
    tidy: dict[str, pd.DataFrame], wide: dict[str, list[list[object]]], path: Path
) -> None:
    workbook = Workbook(write_only=True)
    sheets = wide | {
        title: [list(table.columns), *table.to_numpy(object).tolist()]
        for title, table in tidy.items()
        if len(table) or title == "measurements"
    }
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "D3" if title in wide else "A2"
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
    workbook.save(path)


def _cell(sheet: Any, value: object) -> object:
    """NaN is left empty, and text never becomes a formula."""
    if not isinstance(value, str):
        return None if pd.isna(value) else value
    text = ILLEGAL_CHARACTERS_RE.sub("?", value)
    if not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell
