"""Tables as people save them: CSV in any locale, or xlsx, with or without a title on top."""

import csv
import io
import locale
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from daemon.errors import UserError

LARGEST_TABLE_BYTES = 100_000_000
MOST_ROWS, MOST_EMPTY_ROWS = 500_000, 1_100_000  # Excel pads a sheet to its full height
HEADER_SEARCH_ROWS = 30
BLANKS = {"", "na", "n/a", "#n/a", "#nv", "nan", "null", "none", "-", "\u2013", "\u2014"}

Cell = object
Columns = Mapping[str, str]
"""The meaning of each column, and a pattern for its heading with only letters and digits left."""


@dataclass(frozen=True)
class Record:
    place: str
    cells: dict[str, Cell]
    """By meaning. Blank cells are left out."""
    further: dict[str, str]
    """The cells of the other columns, by heading."""
    headings: dict[str, str]
    """By meaning."""


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    unused_sheets: list[str] = field(default_factory=list)
    remarks: list[list[str]] = field(default_factory=list)
    """The rows above the headings, and those that start with #."""


def read_table(
    path: Path, columns: Columns, is_header: Callable[[set[str]], bool], wanted: str
) -> Contents:
    contents, has_header = Contents(), False
    for sheet, rows in _sheets(path):
        numbered, is_empty, above = enumerate(rows, start=1), True, list[list[str]]()
        for _, row in islice(numbered, HEADER_SEARCH_ROWS):
            meanings = [_meaning(cell, columns) for cell in row]
            if is_header(set(filter(None, meanings))):
                has_header = True
                contents.remarks += above
                contents.records += _records(sheet, numbered, row, meanings, contents)
                break
            is_empty = is_empty and not any(row)
            above += [_as_remark(row)] * any(row)
        else:
            if sheet and not (is_empty and next(numbered, None) is None):
                contents.unused_sheets.append(sheet)
        if has_header and not sheet:  # the other separators need no trying
            break
    if not has_header:
        raise UserError(f"{path} has no heading row that can be used. It needs {wanted}.")
    return contents


def _as_remark(row: Sequence[Cell]) -> list[str]:
    return [str(cell) for cell in row if cell]


def _sheets(path: Path) -> Iterator[tuple[str, Iterable[Sequence[Cell]]]]:
    """Each sheet of a workbook, or a text file as each separator would split it."""
    if zipfile.is_zipfile(path):
        yield from _workbook(path)
        return
    from bs4.dammit import UnicodeDammit

    _check_size(path, path.stat().st_size)
    encodings = ["utf-8", locale.getpreferredencoding(), "cp1252"]
    text = UnicodeDammit(path.read_bytes(), user_encodings=encodings).unicode_markup or ""
    if path.suffix.lower() == ".xls" and "\0" in text:
        raise UserError(f"{path} is not a CSV or xlsx file. Save it as one of these.")
    for separator in ",;\t|":
        yield (
            "",
            csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True),
        )


def _workbook(path: Path) -> Iterator[tuple[str, Iterable[Sequence[Cell]]]]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()) // 4)
        rows = 0
        for member in archive.infolist():  # empty rows pack so well that no size shows them
            with archive.open(member) as stream:
                while chunk := stream.read(1 << 22):
                    _check_rows(rows := rows + chunk.count(b"<row"), is_empty=True)
    try:
        workbook = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except Exception as error:  # openpyxl raises anything on another kind of zip file
        raise UserError(f"{path} is not an xlsx workbook. Save it as xlsx or CSV.") from error
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones
        yield sheet.title, sheet.iter_rows(values_only=True)


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_TABLE_BYTES:
        raise UserError(f"{path} is over the limit of {LARGEST_TABLE_BYTES // 10**6} MB. Split it.")


def _check_rows(number: int, is_empty: bool) -> None:
    if number > (MOST_EMPTY_ROWS if is_empty else MOST_ROWS):
        raise UserError(
            f"The table has over {MOST_ROWS:,} rows. Split it, or delete its empty rows."
        )


def _meaning(heading: Cell, columns: Columns) -> str | None:
    plain = unicodedata.normalize("NFKC", str(heading)).lower().replace("\u03bc", "u")
    plain = re.sub(r"[^a-z0-9]", "", plain)
    return next(
        (meaning for meaning, pattern in columns.items() if re.fullmatch(pattern, plain)), None
    )


def _records(
    sheet: str,
    rows: Iterator[tuple[int, Sequence[Cell]]],
    header: Sequence[Cell],
    meanings: list[str | None],
    contents: Contents,
) -> Iterator[Record]:
    """Notes in `contents` each comment, and each column that has no meaning but is not empty."""
    noted = {column for column, meaning in enumerate(meanings) if meaning}
    titles = [str(cell or "").strip() for cell in header]
    headings = {meaning: title for meaning, title in zip(meanings, titles, strict=True) if meaning}
    others = [(at, title) for at, title in enumerate(titles) if title and at not in noted]
    try:
        for number, row in rows:
            if row and re.match(r"#(?:\s|$)", str(row[0])):
                contents.remarks.append(_as_remark(row))
                continue
            place = f"sheet {sheet}, row {number}" if sheet else f"row {number}"
            for column, cell in enumerate(row):
                if column not in noted and str(cell).strip().lower() not in BLANKS:
                    noted.add(column)
                    heading = titles[column] if column < len(header) else ""
                    contents.unused_columns.append(
                        heading or f"column {column + 1}, which has no heading"
                    )
            _check_rows(number, is_empty=not any(row))
            if not sheet and any(str(cell).strip() for cell in row[len(header) :]):
                raise UserError(
                    f"{place} has more cells than the heading row."
                    " Is a decimal comma splitting a number?"
                )
            cells: dict[str, Cell] = {}
            for meaning, cell in zip(meanings, row, strict=False):
                value = _tidied(cell) if isinstance(cell, str) else cell
                if (
                    meaning
                    and str(value).lower() not in BLANKS
                    and cells.setdefault(meaning, value) != value
                ):
                    raise UserError(
                        f"{place} has two different values for {meaning}."
                        " Delete or rename one of the columns."
                    )
            if cells and list(row) != list(header):
                further = {
                    title: text
                    for at, title in others
                    if at < len(row)
                    and (text := str(row[at]).strip().removeprefix("'")).lower() not in BLANKS
                }
                yield Record(place, cells, further, headings)
    except csv.Error as error:
        raise UserError(
            f"The table cannot be read ({error}). Look for a quote that is not closed."
        ) from error


def _tidied(text: str) -> str:
    """A space that does not break looks like any other, so it must not make another name."""
    return re.sub("[\u00a0\u202f]", " ", unicodedata.normalize("NFC", text)).strip()
