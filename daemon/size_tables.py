"""Reads earlier measurements from a table."""

import re
from datetime import date, time
from pathlib import Path

from daemon.errors import UserError
from daemon.names import EXPECTED_FORM, LAST_DAY, parse_name, stage_named
from daemon.spreadsheets import Record, decimal_mark, read_table, to_number
from tracker.importing import TableRow
from tracker.records import Label, name_key, organoid_key

_AREA = "(?:org|organoid)?(?:area|size)(?:in)?"
IDENTITY_COLUMNS = {
    "img_id": "(?:img|image|picture|file)(?:id|name)?",
    "organoid": "(?:org|organoid)(?:id|no|number)?",
    "clone": "clone(?:id|name)?|(?:cell)?line",
    "day": "(?:culture)?days?|div",
    "lab": "lab|laboratory|imaging",
    "stage": "stage",
}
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


def read_sizes(path: Path, lab: str | None) -> tuple[list[TableRow], list[str]]:
    """The rows, and the places of those that were skipped for having no area."""
    records = read_table(path, _COLUMNS, _is_header, _WANTED)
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
                    TableRow(record.place, label_in(record, lab), areas.get("area_px"), area_um2)
                )
            else:
                skipped.append(record.place)
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}. Nothing was imported.") from error
    if not rows:
        raise UserError(
            f"{path} has no row with an area. If the areas are formulas, save it from Excel first."
        )
    return rows, skipped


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


def label_in(record: Record, lab: str | None) -> Label:
    """From the picture's name or the columns. Where there are both, they must agree."""
    cells = {
        key: cell_text(key, cell) for key, cell in record.cells.items() if key in IDENTITY_COLUMNS
    }
    file_name = re.split(r"[\\/]", cells.get("img_id", ""))[-1]
    named = parse_name(file_name).label
    typed = {"lab": lab} if lab else {}
    if named:
        typed = {
            "organoid": named.org_id,
            "clone": named.clone,
            "day": f"{named.day:g}",
            "lab": named.lab,
            "stage": named.stage,
        }
        for key, same in (
            ("organoid", organoid_key),
            ("clone", name_key),
            ("day", day_from),
            ("lab", name_key),
        ):
            if key in cells and same(cells[key]) != same(typed[key]):
                raise ValueError(
                    f"the {key} is {cells[key]}, but the name {file_name} says {typed[key]}"
                )
    typed = cells | {
        key: value for key, value in typed.items() if value and (named or key not in cells)
    }
    if missing := [key for key in ("organoid", "clone", "day", "lab") if key not in typed]:
        if file_name and len(missing) > 1:
            raise ValueError(f"{file_name!r} is not a name of the form {EXPECTED_FORM}")
        raise ValueError(
            f"the {missing[0]} is missing"
            + ("; add it, or give --lab" if missing[0] == "lab" else "")
        )
    stage = stage_named(typed.get("stage", ""))
    return Label(
        typed["organoid"],
        typed["clone"],
        day_from(typed["day"]),
        typed["lab"],
        stage,
        named.objective if named else "",
    )


def cell_text(key: str, cell: object) -> str:
    if isinstance(cell, date | time):
        raise ValueError(
            f"the {key} has been turned into a date; format the column as text and type it again"
        )
    text = str(cell).removeprefix("'")
    return (
        re.sub(r"^(\d+)[.,]0+$", r"\1", text)
        if key in ("organoid", "day") or not isinstance(cell, str)
        else text
    )


def day_from(text: str) -> float:
    found = re.fullmatch(
        r"(?:d(?:ay)?\s?)?([0-9]+(?:[.,][0-9]+)?(?:e[-+]\d\d)?)", text, re.IGNORECASE
    )
    if not found or (day := float(found[1].replace(",", "."))) > LAST_DAY:
        raise ValueError(f"the day {text!r} is not a day of culture, such as 12")
    return day
