"""Reads earlier measurements from a table."""

import math
import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from daemon.errors import UserError
from daemon.numbers import decimal_mark, small_number, to_number
from daemon.paths import absolute
from daemon.tables.identity import IDENTITY_COLUMNS, cell_text, name_in, names_an_organoid
from daemon.tables.samples import SAMPLE_COLUMNS, dose_mark, sample_in
from daemon.tables.spreadsheets import Record, read_table
from tracker.model import TableRow
from tracker.naming import name_key
from tracker.record.tables import Table

_AREA = "(?:org|organoid)?(?:area|size)(?:in)?"
_DIAMETER = "(?:org|organoid|equivalent|mean)?diam(?:eter)?(?:in)?"
_UNITS = {"px": "px|pixels?", "um": "um|mi[ck]ro(?:ns?|met(?:er|re)s?)", "mm": "mm"}
_SIZES = {
    "area_px": f"{_AREA}(?:{_UNITS['px']})2?",
    "area_um": f"{_AREA}(?:{_UNITS['um']})2",
    "area_mm": f"{_AREA}mm2",
    "area": _AREA,
    **{f"diameter_{unit}": f"{_DIAMETER}(?:{pattern})" for unit, pattern in _UNITS.items()},
    "diameter": _DIAMETER,
}
_COLUMNS = IDENTITY_COLUMNS | SAMPLE_COLUMNS | _SIZES
_COLUMNS |= {"unit": "(?:area)?units?", "experiment": "experiment|exp", "batch": "batch(?:id|no)?"}
_WANTED = (
    "`img_id`, or `organoid`, `clone`, `day` and `lab`;"
    " and an area or diameter with its unit, such as `area_px`, `area_um2` or `diameter_mm`"
)
_PLAUSIBLE_AREAS = {"px": (1, 1e9), "um": (100, 1e9), "mm": (1e-4, 1e3)}


def _is_header(found: set[str]) -> bool:
    named = not found.isdisjoint({"img_id", "label"}) or (
        names_an_organoid(found) and "day" in found
    )
    return named and not found.isdisjoint(_SIZES)


def read_sizes(path: Path, lab: str | None, unit: str | None) -> Table:
    """Its remarks name every sheet and row that is not used."""
    contents = read_table(path, _COLUMNS, _is_header, _WANTED)
    records, doses = contents.records, dose_mark(contents)
    decimal = decimal_mark(
        cell for record in records for key, cell in record.cells.items() if key in _SIZES
    )
    rows, skipped, from_diameters = [], [], 0
    for record in records:
        try:
            areas = _sizes(record, "area", unit, decimal)
            if not areas and (areas := _sizes(record, "diameter", unit, decimal)):
                from_diameters += 1
            if not areas:
                skipped.append(record.place)
                continue
            area_um2 = areas.get("um") or (areas["mm"] * 1e6 if "mm" in areas else None)
            row = TableRow(record.place, name_in(record, lab), areas.get("px"), area_um2)
            sample = sample_in(record, doses)
            dish = next((value for title, value in sample.details if name_key(title) == "dish"), "")
            rows.append(replace(row, sample=sample, experiment=_batch(record), dish=dish))
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}. Nothing was imported.") from error
    if not rows:
        raise UserError(
            f"{path} has no row with an area. If the areas are formulas, save it from Excel first."
        )
    if any(row.experiment for row in rows) and (bare := [r for r in rows if not r.experiment]):
        raise UserError(f"{path}, {bare[0].place}: the batch is missing. Nothing was imported.")
    remarks = [
        f"{what}: {', '.join(names[:most])}"
        + f" and {len(names) - most} more" * (len(names) > most)
        for what, names, most in (
            ("Sheets not used, for lack of the headings", contents.unused_sheets, 100),
            ("Skipped for having no area", skipped, 10),
        )
        if names
    ]
    if from_diameters:
        remarks.append(f"Diameters taken for those of circles: {from_diameters}")
    return Table(str(absolute(path)), rows, remarks, list(dict.fromkeys(contents.unused_columns)))


def _batch(record: Record) -> str:
    names = (
        cell_text(key, record.cells[key]) for key in ("experiment", "batch") if key in record.cells
    )
    return " ".join(dict.fromkeys(names))


def _unit_named(text: object, measure: str) -> str:
    plain = unicodedata.normalize("NFKC", str(text)).lower().replace("\u03bc", "u")
    for unit, pattern in _UNITS.items():
        if re.fullmatch(rf"(?:{pattern})\s*(?:\^?2)?", plain):
            return unit
    raise ValueError(f"the unit {text!r} of the {measure} is not px, um or mm")


def _sizes(record: Record, measure: str, unit: str | None, decimal: str | None) -> dict[str, float]:
    """Areas by their unit of length, from the row's areas or from its diameters."""
    cells = {u: record.cells[key] for u in _UNITS if (key := f"{measure}_{u}") in record.cells}
    if measure in record.cells and not cells:
        if not (stated := record.cells.get("unit", unit)):
            raise ValueError(
                f"the {measure} has no unit, as in Fiji's tables; give --unit px, um or mm"
            )
        cells = {_unit_named(stated, measure): record.cells[measure]}
    areas = {}
    for own_unit, cell in cells.items():
        try:
            size = small_number(cell) if own_unit == "mm" else to_number(cell, decimal)
        except ValueError as error:
            raise ValueError(f"the {measure} {cell!r} {error}") from error
        areas[own_unit] = size if measure == "area" else math.pi * size * abs(size) / 4
        low, high = _PLAUSIBLE_AREAS[own_unit]
        if not low <= areas[own_unit] <= high:
            raise ValueError(
                f"{cell} cannot be an organoid's {measure} in {own_unit};"
                " check the unit, or leave the cell empty"
            )
    return areas
