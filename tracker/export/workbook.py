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

WIDE_MEASURES = ["area_mm2", "equivalent_diameter_um", *NINE_FEATURES, "solidity"]
MOST_EXCEL_COLUMNS = 16_384


def wide_sheets(
    measurements: pd.DataFrame, results: Results
) -> Iterator[tuple[str, list[list[object]]]]:
    """Prism's grouped layout: a row for each day, and the same number of columns for each clone."""
    members = {
        clone: sorted(own.org_id.unique(), key=natural_order)
        for clone, own in measurements.groupby("clone")
    }
    clones = [*results.clones, *(clone for clone in members if clone not in results.clones)]
    widest = max(map(len, members.values()), default=0)
    if widest * len(clones) + 3 > MOST_EXCEL_COLUMNS:
        widest = 0
    columns = [
        (clone, org)
        for clone in clones
        for org in members[clone] + [None] * (widest - len(members[clone]))
    ]
    times = sorted(set(measurements[["lab", *TIME]].itertuples(index=False, name=None)))
    for measure in WIDE_MEASURES:
        if (
            values := measurements.set_index(["lab", *TIME, "clone", "org_id"])[measure]
            .dropna()
            .to_dict()
        ):
            rows: list[list[object]] = [
                [None, None, None, *(clone for clone, _ in columns)],
                ["lab", "stage", "day", *(org for _, org in columns)],
            ]
            rows += [
                [time[0], time[3], time[1], *(values.get((*time, *column)) for column in columns)]
                for time in times
            ]
            yield measure, rows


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
        return value if value == value else None
    text = ILLEGAL_CHARACTERS_RE.sub("?", value)
    if not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell
