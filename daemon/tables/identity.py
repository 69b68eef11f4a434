"""Which organoid, day and lab a row is about."""

import re
from datetime import date, time

from daemon.names import EXPECTED_FORM, LAST_DAY, parse_name, stage_named
from daemon.tables.spreadsheets import Record
from tracker.naming import Label, name_key, organoid_key

IDENTITY_COLUMNS = {
    "img_id": "(?:img|image|picture|file)(?:id|name)?",
    "organoid": "(?:org|organoid)(?:id|no|number)?",
    "clone": "clone(?:id|name)?|(?:cell)?line",
    "day": "(?:culture)?days?|div",
    "lab": "lab|laboratory|imaging",
    "stage": "stage",
}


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
        org_id=typed["organoid"],
        clone=typed["clone"],
        day=day_from(typed["day"]),
        lab=typed["lab"],
        stage=stage,
        objective=named.objective if named else "",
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
