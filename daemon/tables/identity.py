"""Which organoid, day and lab a row is about."""

import re
from collections.abc import Callable
from datetime import date, time

from daemon.naming.file_names import EXPECTED_FORM, day_from, identify
from daemon.naming.optics import objective_named
from daemon.tables.spreadsheets import Record
from tracker.model import Label, Name
from tracker.naming import name_key, organoid_key, stage_named

IDENTITY_COLUMNS = {
    "img_id": "(?:img|image|picture|file)(?:id|name)?",
    "label": "label",
    "organoid": "(?:org|organoid)(?:s|id|no|number)?",
    "well": "wells?(?:id)?",
    "clone": "clone(?:id|name)?",
    "line": "(?:cell)?line",
    "day": "(?:culture)?days?|div",
    "lab": "lab|laboratory|imaging",
    "stage": "stage",
    "objective": "objective|obj|lens|mag|magnification",
}


def clone_in(record: Record) -> str:
    """A cell line stands for the clone where there is none."""
    return cell_text("clone", record.cells.get("clone", record.cells.get("line", "")))


def names_an_organoid(found: set[str]) -> bool:
    """Whether a table with these columns does."""
    return not found.isdisjoint({"organoid", "well"}) and not found.isdisjoint({"clone", "line"})


def name_in(record: Record, lab: str | None) -> Name:
    """From the picture's name or the columns. Where there are both, they must agree."""
    cells = {
        key: cell_text(key, cell) for key, cell in record.cells.items() if key in IDENTITY_COLUMNS
    }
    # Fiji's label is the file's name, followed by a colon and that of the selection or slice.
    path = re.sub(r"(?<=..):[^\\/].*", "", cells.get("img_id", cells.get("label", "")))
    file_name = re.split(r"[\\/]", path)[-1]
    name = identify(file_name)
    for key, stand_in in (("organoid", "well"), ("clone", "line")):
        if stand_in in cells and not name.label:
            cells.setdefault(key, cells[stand_in])
    typed = {"lab": lab} if lab and "lab" not in cells else {}
    if named := name.label:
        parts = named.org_id, named.clone, f"{named.day:g}", named.lab, named.objective
        typed = {key: part for key, part in zip(_COMPARED, parts, strict=True) if part}
        for key in typed.keys() & cells.keys():
            if _COMPARED[key](cells[key]) != _COMPARED[key](typed[key]):
                raise ValueError(
                    f"the {key} is {cells[key]}, but the name {file_name} says {typed[key]}"
                )
    typed = cells | typed
    if missing := [key for key in ("organoid", "clone", "day", "lab") if key not in typed]:
        if file_name and len(missing) > 1:
            raise ValueError(f"{file_name!r} is not a name of the form {EXPECTED_FORM}")
        raise ValueError(
            f"the {missing[0]} is missing"
            + ("; add it, or give --lab" if missing[0] == "lab" else "")
        )
    # A column says outright what the stage is, where the end of a name may leave that open.
    stage = stage_named(cells.get("stage", named.stage if named else ""))
    is_explained = stage_named(name.suffix) in stage
    label = Label(
        typed["organoid"],
        typed["clone"],
        day_from(typed["day"]),
        typed["lab"],
        stage,
        _objective(typed["objective"]) if "objective" in typed else "",
    )
    return Name(label, "" if is_explained else name.suffix, name.take if named else "")


def _objective(text: str) -> str:
    if objective := objective_named(text) or objective_named(f"{text}x"):
        return objective
    raise ValueError(f"the objective {text!r} is not a magnification, such as 10x")


_COMPARED: dict[str, Callable[[str], object]] = {
    "organoid": organoid_key,
    "clone": name_key,
    "day": day_from,
    "lab": name_key,
    "objective": _objective,
}


def cell_text(key: str, cell: object) -> str:
    if isinstance(cell, date | time):
        raise ValueError(
            f"the {key} has been turned into a date; format the column as text and type it again"
        )
    text = str(cell).removeprefix("'")
    return (
        re.sub(r"^(\d+)[.,]0+$", r"\1", text)
        if key in ("organoid", "day", "plate") or not isinstance(cell, str)
        else text
    )
