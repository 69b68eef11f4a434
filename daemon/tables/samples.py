"""The sample sheet, and the same columns in a table of sizes."""

import re
from dataclasses import replace
from pathlib import Path

from daemon.errors import UserError
from daemon.numbers import decimal_mark, to_number
from daemon.tables.identity import IDENTITY_COLUMNS, cell_text, clone_in
from daemon.tables.spreadsheets import Contents, Record, read_table
from tracker.model import Sample
from tracker.naming import name_key, organoid_key
from tracker.treatments import condition_key, split_dose
from tracker.wells import ids_in, plate_key

MOST_SAMPLES = 50_000
SAMPLE_COLUMNS = {
    "plate": "plate(?:id|no|number|name)?",
    "condition": "condition",
    "control": "control(?:condition|group)?|compare[d]?(?:to|with)",
    "genotype": "genotype",
    "treatment": "treatment|drug|compound",
    "dose": "(?:dose|conc|concentration)(?:in)?(?:[pnum]?m|[pnum]?gm?l|gy|i?uml)?",
}
_COLUMNS = {key: IDENTITY_COLUMNS[key] for key in ("organoid", "well", "clone", "line")}
_WANTED = "`organoid` or `clone`, and what describes it, such as `condition` or `treatment`"


def _is_header(found: set[str]) -> bool:
    return (
        not found.isdisjoint(_COLUMNS)
        or found >= {"condition", "control"}
        or ("plate" in found and len(found) > 1)
    )


def dose_mark(contents: Contents) -> str | None:
    doses = (str(record.cells.get("dose", "")) for record in contents.records)
    return decimal_mark(number for dose in doses for number in re.findall(r"^[\d.,]+", dose))


def sample_in(record: Record, decimal: str | None) -> Sample:
    """Without its organoid and clone. Raises ValueError with what is wrong."""
    cells = {
        key: cell_text(key, record.cells[key]) for key in SAMPLE_COLUMNS if key in record.cells
    }
    if "dose" in cells:
        cells["dose"] = _dose(record, decimal)
    details = dict(record.further)
    for key, beside in (("line", "clone"), ("well", "organoid")):
        if key in record.cells and beside in record.cells:
            details[record.headings[key]] = str(record.cells[key])
    return Sample(**cells, details=tuple(details.items()))


def _dose(record: Record, decimal: str | None) -> str:
    """With a decimal point, and with the heading's unit if the cell has none."""
    cell = record.cells["dose"]
    if not (found := re.fullmatch(r"([\d.,]+(?:e[-+]?\d+)?)(\s*[^\d\s].*)?", str(cell), re.I)):
        return cell_text("dose", cell)
    try:
        amount = to_number(found[1] if isinstance(cell, str) else cell, decimal)
    except ValueError as error:
        raise ValueError(f"the dose {cell!r} {error}") from error
    heading = re.sub(
        r"(?i)^(?:dose|concentration|conc\.?)[\s_]*(?:in\b)?", "", record.headings["dose"]
    )
    unit = " " + re.sub(r"(?<=g)_(?=m?l)", "/", heading.strip(" _()[]"))
    return f"{amount:g}{found[2] or (unit if split_dose(f'1{unit}')[1] else '')}".strip()


def remarks_in(path: Path) -> list[list[str]]:
    return read_table(path, _COLUMNS | SAMPLE_COLUMNS, _is_header, _WANTED).remarks


def read_samples(path: Path) -> tuple[Sample, ...]:
    """One for each organoid, with blocks of wells spelt out. Contradictions are refused."""
    contents = read_table(path, _COLUMNS | SAMPLE_COLUMNS, _is_header, _WANTED)
    decimal, samples = dose_mark(contents), []
    said: dict[tuple[str, ...], tuple[str, str]] = {}
    for record in contents.records:
        try:
            sample = replace(sample_in(record, decimal), clone=clone_in(record))
            listed = record.cells.get("organoid", record.cells.get("well"))
            ids = [""] if listed is None else ids_in(cell_text("organoid", listed))
            if ids == [""] and not (sample.clone or sample.plate or sample.control):
                raise ValueError("it names no organoid and no clone")
            for org_id in ids:
                samples.append(replace(sample, organoid=org_id))
                _check_against(said, samples[-1], record.place)
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}.") from error
        if len(samples) > MOST_SAMPLES:
            raise UserError(f"{path} describes over {MOST_SAMPLES:,} organoids. Split the batch.")
    return tuple(samples)


def _check_against(said: dict[tuple[str, ...], tuple[str, str]], one: Sample, place: str) -> None:
    who = one.organoid or one.clone or one.plate or one.condition
    whom = (plate_key(one.plate), organoid_key(who), name_key(one.clone))
    for part in ("condition", "control", "genotype", "treatment", "dose"):
        if value := getattr(one, part):
            earlier, where = said.setdefault((*whom, part), (value, place))
            if condition_key(earlier) != condition_key(value):
                remedy = (
                    "" if one.organoid else "; name each row's organoids in an `organoid` column"
                )
                raise ValueError(
                    f"the {part} of {who} is {value}, but {where} says {earlier}{remedy}"
                )
