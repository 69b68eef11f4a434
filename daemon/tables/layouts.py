"""The sample sheet as the page edits it: a row for each kind of well."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from daemon.errors import UserError
from daemon.tables.samples import read_samples
from tracker.export.csv_files import inert
from tracker.grouping import grouped
from tracker.model import Sample
from tracker.wells import PLATE_SHAPES, Well, as_blocks, ids_in, well_named

COLUMNS = ("plate", "organoid", "clone", "genotype", "treatment", "dose", "condition", "control")


@dataclass(frozen=True)
class Layout:
    further: list[str]
    """The headings that follow `COLUMNS`."""
    rows: list[list[str]]


def layout_of(samples: Sequence[Sample]) -> Layout:
    """Organoids that are described alike share a row, which lists each of them."""
    further = list(dict.fromkeys(title for sample in samples for title, _ in sample.details))
    rows = []
    for own in grouped(samples, lambda s: replace(s, organoid="some" * bool(s.organoid))).values():
        ids = [str(well_named(s.organoid) or s.organoid) for s in own if s.organoid]
        one, details = replace(own[0], organoid=", ".join(ids)), dict(own[0].details)
        rows.append([*(getattr(one, c) for c in COLUMNS), *(details.get(t, "") for t in further)])
    return Layout(further, rows)


def as_sheet(layout: Layout, remarks: Sequence[Sequence[str]]) -> bytes:
    """CSV, with `remarks` above the headings. Columns that are empty throughout are left out."""
    try:
        rows = [
            [row[0], as_blocks(ids_in(row[1])), *row[2:]] for row in layout.rows if any(row[1:])
        ]
    except ValueError as error:
        raise UserError(f"{error}.") from error
    columns = [
        column
        for column in zip([*COLUMNS, *layout.further], *rows, strict=True)
        if any(column[1:]) or column[0] in ("organoid", "clone")
    ]
    text = io.StringIO()
    csv.writer(text).writerows(
        [*remarks, *([inert(cell) for cell in row] for row in zip(*columns, strict=True))]
    )
    return text.getvalue().encode("utf-8-sig")


def samples_from(content: bytes) -> tuple[Sample, ...]:
    with TemporaryDirectory() as scratch:
        (path := Path(scratch) / "samples.csv").write_bytes(content)
        try:
            return read_samples(path)
        except UserError as error:
            raise UserError(str(error).replace(str(path), "The layout")) from error


def pasted(text: str, plate: str) -> Layout:
    """Cells copied from Excel: a table with headings, or a map with a clone in each well."""
    rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter="\t")]
    if not any(map(any, rows)):
        raise UserError("Copy the cells in Excel, and paste them into the box first.")
    headings = {"organoid", "well", "clone", "cell line", "condition"}
    if any(headings & set(re.split(r"\s*[,;]\s*", ",".join(row).lower())) for row in rows[:5]):
        return layout_of(samples_from(text.encode("utf-8-sig")))
    columns = list(range(max(map(len, rows))))
    if all(cell.isdecimal() for cell in rows[0][1:]) and rows[0][1:]:
        columns = [int(cell) - 1 for cell in rows.pop(0) if cell.isdecimal()]
    filled = [row for row in rows if any(row)]
    is_lettered = all(re.fullmatch("[A-Pa-p]", row[0]) for row in filled)
    placed = (
        [(ord(r[0].upper()) - ord("A"), r[1:]) for r in filled] if is_lettered else enumerate(rows)
    )
    clones = {
        Well(at, column): cell
        for at, row in placed
        for column, cell in zip(columns, row, strict=False)
        if cell
    }
    high, wide = PLATE_SHAPES[384]
    if not clones or not all(well.row < high and 0 <= well.column < wide for well in clones):
        raise UserError(
            "That is neither a table with an `organoid` or `clone` heading, nor a plate map."
        )
    return layout_of([Sample(str(well), clone, plate) for well, clone in clones.items()])
