"""Wells and plates, as organoids' ids and sample sheets name them."""

import re
from itertools import count
from typing import NamedTuple

from tracker.naming import name_key

PLATE_SHAPES = {6: (2, 3), 12: (3, 4), 24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24)}
"""Rows and columns, by the number of wells."""
MOST_IN_A_RANGE = 2000
_TO = r"\s*(?:[-:\u2013]|\.\.|\sto\s)\s*"


class Well(NamedTuple):
    """Both count from 0."""

    row: int
    column: int

    def __str__(self) -> str:
        return f"{chr(ord('A') + self.row)}{self.column + 1}"


def well_named(text: str) -> Well | None:
    """`B7`, `b07` and `B007` are one well. A 384-well plate ends at P24."""
    found = re.fullmatch(r"([a-p])0*([1-9]\d?)", text, re.IGNORECASE)
    if not found or int(found[2]) > 24:
        return None
    return Well(ord(found[1].upper()) - ord("A"), int(found[2]) - 1)


def plate_name(typed: str) -> str:
    """As it stands in an organoid's id: plate `2` is `plate2`."""
    return f"plate{typed}" if typed.isdecimal() else typed


def plate_key(typed: str) -> str:
    """The same for `2`, `plate2` and `Plate 02`."""
    return name_key(plate_name(re.sub(r"[\s_-]", "", typed)))


def with_plate(org_id: str, plate: str) -> str:
    return f"{plate.replace('_', '-')}-{org_id}" if plate else org_id


def plate_and_well(org_id: str) -> tuple[str, Well | None]:
    """The reverse of `with_plate`, for ids that end in a well."""
    plate, _, last = org_id.rpartition("-")
    return (plate, well) if (well := well_named(last)) else ("", None)


def smallest_plate(wells: list[Well], at_least: int | None = None) -> tuple[int, int]:
    """The rows and columns of the smallest usual plate that has these wells, and so many in all."""
    rows, columns = max(w.row for w in wells) + 1, max(w.column for w in wells) + 1
    shapes = (shape for size, shape in PLATE_SHAPES.items() if size >= (at_least or 0))
    return next(shape for shape in shapes if shape[0] >= rows and shape[1] >= columns)


def as_blocks(ids: list[str]) -> str:
    """The reverse of `ids_in`. Wells are joined into rectangles, and other ids listed."""
    left = {well for org_id in ids if (well := well_named(org_id))}
    blocks = []
    while left:
        first = min(left)
        right = next(c for c in count(first.column) if Well(first.row, c + 1) not in left)
        columns = range(first.column, right + 1)
        bottom = next(r for r in count(first.row) if not left >= {Well(r + 1, c) for c in columns})
        left -= {Well(row, column) for row in range(first.row, bottom + 1) for column in columns}
        blocks.append("-".join(dict.fromkeys(map(str, (first, Well(bottom, right))))))
    return ", ".join([*blocks, *(org_id for org_id in ids if not well_named(org_id))])


def ids_in(text: str) -> list[str]:
    """Each organoid of a list such as `A1-B12, C3` or `org01-org08`.

    A block of wells is the rectangle between its corners. Raises ValueError with what is wrong.
    """
    return [one for part in re.split(r"\s*[,;]\s*", text) if part for one in _expanded(part)]


def _expanded(text: str) -> list[str]:
    ends = re.split(_TO, text)
    if len(ends) != 2:
        return [text]
    first, last = map(well_named, ends)
    if first and last and first.row <= last.row:
        if first.column > last.column:
            raise ValueError(f"{text} is no block; name its top left and bottom right wells")
        rows, columns = range(first.row, last.row + 1), range(first.column, last.column + 1)
        return [str(Well(row, column)) for row in rows for column in columns]
    numbered = re.fullmatch(rf"(\D*)(\d+){_TO}(?:\1)?(\d+)", text, re.IGNORECASE)
    if not numbered or int(numbered[2]) >= int(numbered[3]):
        return [text]
    if int(numbered[3]) - int(numbered[2]) >= MOST_IN_A_RANGE:
        raise ValueError(f"{text} stands for over {MOST_IN_A_RANGE:,} organoids")
    numbers = range(int(numbered[2]), int(numbered[3]) + 1)
    return [f"{numbered[1]}{number:0{len(numbered[2])}}" for number in numbers]
