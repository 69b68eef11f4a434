"""Reads earlier measurements from a table."""

import re
from pathlib import Path

from daemon.errors import UserError
from daemon.paths import absolute
from daemon.tables.identity import IDENTITY_COLUMNS, name_in
from daemon.tables.numbers import decimal_mark, to_number
from daemon.tables.spreadsheets import Record, read_table
from tracker.model import TableRow
from tracker.record.tables import Table

_AREA = "(?:org|organoid)?(?:area|size)(?:in)?"
_COLUMNS = IDENTITY_COLUMNS | {
    "area_px": f"{_AREA}(?:px|pixels?)2?",
    "area_um2": f"{_AREA}(?:um|mi[ck]ro(?:ns?|met(?:er|re)s?))2",
    "area_mm2": f"{_AREA}mm2",
    "area": _AREA,
    "unit": "(?:area)?units?",
}
_WANTED = (
    "`img_id`, or `organoid`, `clone`, `day` and `lab`;"
    " and an area with its unit: `area_px`, `area_um2` or `area_mm2`"
)
_UNITS = {"area_px": "px2?|pixels?2?", "area_um2": "[u\u00b5\u03bc]m2", "area_mm2": "mm2"}
_PLAUSIBLE = {"area_px": (1, 1e9), "area_um2": (100, 1e9), "area_mm2": (1e-4, 1e3)}


def _is_header(found: set[str]) -> bool:
    named = "img_id" in found or found >= {"organoid", "clone", "day"}
    return named and (bool(found & _UNITS.keys()) or found >= {"area", "unit"})


def read_sizes(path: Path, lab: str | None) -> Table:
    """Its remarks name every sheet, column and row that is not used."""
    contents = read_table(path, _COLUMNS, _is_header, _WANTED)
    records = contents.records
    decimal = decimal_mark(
        cell for record in records for key, cell in record.cells.items() if key.startswith("area")
    )
    rows, skipped = [], []
    for record in records:
        try:
            if areas := _areas(record, decimal):
                area_um2 = areas.get("area_um2") or (
                    areas["area_mm2"] * 1e6 if "area_mm2" in areas else None
                )
                rows.append(
                    TableRow(record.place, name_in(record, lab), areas.get("area_px"), area_um2)
                )
            else:
                skipped.append(record.place)
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}. Nothing was imported.") from error
    if not rows:
        raise UserError(
            f"{path} has no row with an area. If the areas are formulas, save it from Excel first."
        )
    remarks = [
        f"{what}: {', '.join(names[:most])}"
        + f" and {len(names) - most} more" * (len(names) > most)
        for what, names, most in (
            ("Sheets not used, for lack of the headings", contents.unused_sheets, 100),
            ("Columns not used", list(dict.fromkeys(contents.unused_columns)), 100),
            ("Skipped for having no area", skipped, 10),
        )
        if names
    ]
    return Table(str(absolute(path)), rows, remarks)


def _areas(record: Record, decimal: str | None) -> dict[str, float]:
    cells = {key: cell for key, cell in record.cells.items() if key in _UNITS}
    if "area" in record.cells and not cells:
        unit = re.sub(r"[\s^]", "", str(record.cells.get("unit"))).lower().replace("\u00b2", "2")
        if not (
            key := next(
                (key for key, pattern in _UNITS.items() if re.fullmatch(pattern, unit)), None
            )
        ):
            raise ValueError(f"the unit {record.cells.get('unit', '')!r} is not px, um2 or mm2")
        cells = {key: record.cells["area"]}
    areas = {}
    for key, cell in cells.items():
        # No organoid has a thousand mm², so there the one mark can only be a decimal one.
        own_mark = next(iter(re.findall("[.,]", str(cell))), None) if key == "area_mm2" else None
        try:
            areas[key] = to_number(cell, own_mark or decimal)
        except ValueError as error:
            raise ValueError(f"the area {cell!r} {error}") from error
        if not _PLAUSIBLE[key][0] <= areas[key] <= _PLAUSIBLE[key][1]:
            raise ValueError(
                f"{cell} cannot be an organoid's {key}; check the unit, or leave the cell empty"
            )
    return areas
