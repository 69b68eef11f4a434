"""Tables that say which organoids are cystic."""

import re
from dataclasses import dataclass
from pathlib import Path

from daemon.errors import UserError
from daemon.naming.file_names import day_from, identify
from daemon.naming.scans import DIFFUSION_MAPS
from daemon.numbers import decimal_mark, to_number
from daemon.tables.identity import IDENTITY_COLUMNS, cell_text, clone_in, names_an_organoid
from daemon.tables.spreadsheets import Record, read_table
from tracker.model import Label
from tracker.store.database import Tracker
from tracker.store.measurements import organoids_called

_CYSTIC = {"cystic": "(?:is)?cyst(?:s|ic|icity)?"}
_ANSWERS = dict.fromkeys(["1", "yes", "y", "true", "cystic", "ja", "wahr"], True)
_ANSWERS |= dict.fromkeys(
    ["0", "no", "n", "false", "noncystic", "notcystic", "compact", "nein", "falsch"], False
)


@dataclass(frozen=True)
class Verdict:
    place: str
    picture: str
    organoid: str | None
    """Its key."""
    day: float | None
    cystic: bool


def _is_cystic(record: Record) -> bool:
    answer = re.sub(r"[.,]0+$|[\s_-]", "", str(record.cells["cystic"]).lower())
    if answer not in _ANSWERS:
        raise ValueError(f"`cystic` is {record.cells['cystic']!r}, where yes or no is needed")
    return _ANSWERS[answer]


def read_verdicts(path: Path) -> list[Verdict]:
    """Rows with an empty `cystic` say nothing."""
    wanted = "`cystic`, and `img_id` or both `organoid` and `clone`"
    records = read_table(
        path,
        IDENTITY_COLUMNS | _CYSTIC,
        lambda found: "cystic" in found and ("img_id" in found or names_an_organoid(found)),
        wanted,
    ).records
    verdicts = []
    for record in (record for record in records if "cystic" in record.cells):
        try:
            cells = {key: cell_text(key, cell) for key, cell in record.cells.items()}
            organoid, day = None, day_from(cells["day"]) if "day" in cells else None
            if label := identify(cells.get("img_id", "")).label:
                organoid, day = label.organoid, label.day
            elif names_an_organoid(set(cells)):
                org_id = cells.get("organoid") or cells["well"]
                organoid = Label(org_id, clone_in(record), 0, "").organoid
            verdicts.append(
                Verdict(record.place, cells.get("img_id", ""), organoid, day, _is_cystic(record))
            )
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}.") from error
    return verdicts


def marks_from(
    path: Path, tracker: Tracker, experiment_id: int | None
) -> list[tuple[int, float | None, bool]]:
    """Organoid, day and whether it is cystic."""
    marks: dict[tuple[int, float | None], bool] = {}
    for verdict in read_verdicts(path):
        found = organoids_called(tracker, verdict.organoid or "", experiment_id)
        if len(found) != 1:
            cause = (
                "is in several experiments; say which with --experiment"
                if found
                else "is not in the tracker"
            )
            raise UserError(f"{path}, {verdict.place}: that organoid {cause}. Nothing was marked.")
        if marks.setdefault((found[0], verdict.day), verdict.cystic) != verdict.cystic:
            raise UserError(
                f"{path}, {verdict.place}: an earlier row says the opposite. Nothing was marked."
            )
    return [(*key, cystic) for key, cystic in marks.items()]


def read_diffusion(path: Path) -> list[dict[str, float]]:
    columns = {f"mean_{name}": f"(?:mean)?{name}" for name in DIFFUSION_MAPS} | _CYSTIC
    records = read_table(
        path,
        columns,
        lambda found: "cystic" in found and len(found) > 1,
        "`cystic` and a mean such as `mean_trace`",
    ).records
    decimal = decimal_mark(cell for record in records for cell in record.cells.values())
    rows = []
    for record in (record for record in records if "cystic" in record.cells):
        try:
            means = {
                key: to_number(cell, decimal)
                for key, cell in record.cells.items()
                if key != "cystic"
            }
            rows.append(means | {"cystic": _is_cystic(record)})
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: a value cannot be used: {error}.") from error
    return rows
