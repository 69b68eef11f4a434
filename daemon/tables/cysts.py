"""Tables that say which organoids are cystic."""

import re
from dataclasses import dataclass
from pathlib import Path

from daemon.errors import UserError
from daemon.mri.names import DIFFUSION_MAPS
from daemon.names import parse_name
from daemon.tables.identity import IDENTITY_COLUMNS, cell_text, day_from
from daemon.tables.numbers import decimal_mark, to_number
from daemon.tables.spreadsheets import Record, read_table
from tracker.cyst_marks import Mark
from tracker.database import Tracker
from tracker.naming import name_key, organoid_key

_CYSTIC = {"cystic": "(?:is)?cyst(?:s|ic|icity)?"}
_ANSWERS = dict.fromkeys(["1", "yes", "y", "true", "cystic", "ja", "wahr"], True)
_ANSWERS |= dict.fromkeys(
    ["0", "no", "n", "false", "noncystic", "notcystic", "compact", "nein", "falsch"], False
)


@dataclass(frozen=True)
class Verdict:
    place: str
    picture: str
    organoid: tuple[str, str] | None
    """Its clone's key and its own."""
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
        lambda found: "cystic" in found and ("img_id" in found or found >= {"organoid", "clone"}),
        wanted,
    )
    verdicts = []
    for record in (record for record in records if "cystic" in record.cells):
        try:
            cells = {key: cell_text(key, cell) for key, cell in record.cells.items()}
            organoid, day = None, day_from(cells["day"]) if "day" in cells else None
            if label := parse_name(cells.get("img_id", "")).label:
                organoid, day = label.organoid, label.day
            elif cells.keys() >= {"organoid", "clone"}:
                organoid = name_key(cells["clone"]), organoid_key(cells["organoid"])
            verdicts.append(
                Verdict(record.place, cells.get("img_id", ""), organoid, day, _is_cystic(record))
            )
        except ValueError as error:
            raise UserError(f"{path}, {record.place}: {error}.") from error
    return verdicts


def marks_from(path: Path, tracker: Tracker, experiment_id: int | None) -> list[Mark]:
    marks: dict[tuple[int, float | None], Mark] = {}
    for verdict in read_verdicts(path):
        found = tracker.execute(
            "SELECT g.id FROM organoids g JOIN clones k ON k.id = clone_id WHERE k.key = ?"
            " AND g.key = ? AND experiment_id = coalesce(?, experiment_id) AND EXISTS"
            " (SELECT 1 FROM captures WHERE organoid_id = g.id AND +counts)",
            *(verdict.organoid or ("", "")),
            experiment_id,
        ).fetchall()
        if len(found) != 1:
            cause = (
                "is in several experiments; say which with --experiment"
                if found
                else "is not in the tracker"
            )
            raise UserError(f"{path}, {verdict.place}: that organoid {cause}. Nothing was marked.")
        mark = Mark(found[0][0], verdict.cystic, verdict.day)
        if marks.setdefault((mark.organoid_id, mark.day), mark) != mark:
            raise UserError(
                f"{path}, {verdict.place}: an earlier row says the opposite. Nothing was marked."
            )
    return list(marks.values())


def read_diffusion(path: Path) -> list[dict[str, float]]:
    columns = {f"mean_{name}": f"(?:mean)?{name}" for name in DIFFUSION_MAPS} | _CYSTIC
    records = read_table(
        path,
        columns,
        lambda found: "cystic" in found and len(found) > 1,
        "`cystic` and a mean such as `mean_trace`",
    )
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
