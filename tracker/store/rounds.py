"""Rounds on this PC: their plans, what people did during them, and their pictures."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from tracker.model import Label
from tracker.naming import name_key, stage_order
from tracker.store.database import Tracker, from_json, id_list, timestamp, to_json
from tracker.store.pictures import AS_A_DISH
from tracker.store.places import newest_source

Action = Literal["skip", "back", "retake", "jump", "pause", "resume", "later", "earlier", "confirm"]
Named = dict[int, tuple[Label, tuple[int, ...]]]
"""For each picture: its label, and the pictures that it is a retake of."""


@dataclass(frozen=True)
class Plan:
    wells: tuple[Label, ...]
    """In the order in which they are to be photographed."""
    plate: str = ""
    pictures: tuple[int, ...] = ()
    """For a round that was named afterwards."""
    expects_retakes: bool = True
    """Whether the picture after a faulty one is of the same well."""


@dataclass(frozen=True)
class Round:
    id: int
    experiment_id: int
    plan: Plan
    author: str
    started: float
    ended: float | None
    after_source_id: int
    named: Named
    edit_number: int | None
    is_undone: bool = False


@dataclass(frozen=True)
class Event:
    made: float
    action: Action
    well: int | None = None


@dataclass(frozen=True)
class Shot:
    """A capture without a name of its own."""

    source_id: int
    """Its first file as that was first recorded, which stays the same when files move."""
    path: str
    stem: str
    noticed: float
    taken: float
    time_is_stated: bool
    flags: str
    flags_as_a_dish: str
    area_px: float | None
    is_excluded: bool
    gone: float | None
    """When it was deleted or saved over."""


def add_round(tracker: Tracker, experiment_id: int, plan: Plan, author: str) -> int:
    return tracker.insert(
        "rounds",
        {"experiment_id": experiment_id, "plan": to_json(plan, Plan), "author": author}
        | {"started": time.time(), "after_source_id": newest_source(tracker)},
    )


def _rounds(tracker: Tracker, where: str, *parameters: object) -> list[Round]:
    rows = tracker.execute(
        "SELECT plan, named, id, experiment_id, author, started, ended, after_source_id,"
        " edit_number, (SELECT undone_at FROM edits WHERE number = edit_number) IS NOT NULL"
        f" FROM rounds r WHERE {where}",
        *parameters,
    )
    return [
        Round(*row[:2], from_json(plan, Plan), *row[2:6], from_json(named, Named), *row[6:])  # type: ignore[call-arg]
        for plan, named, *row in rows
    ]


def find_round(tracker: Tracker, round_id: int) -> Round | None:
    return next(iter(_rounds(tracker, "id = ?", round_id)), None)


def open_round(tracker: Tracker) -> Round | None:
    return next(iter(_rounds(tracker, "ended IS NULL")), None)


def latest_rounds(tracker: Tracker, most: int) -> list[Round]:
    return _rounds(tracker, "TRUE ORDER BY id DESC LIMIT ?", most)


_IN_FORCE = (
    "FROM round_events WHERE round_id = {} AND NOT EXISTS"
    " (SELECT 1 FROM edits WHERE number = round_events.edit_number AND undone_at IS NOT NULL)"
).format
_STATE = f"(SELECT count(*) || ':' || total(id) {_IN_FORCE('r.id')})"


def rounds_to_follow(tracker: Tracker) -> list[Round]:
    """The open one, and any that was shifted, had a shift undone, or still awaits a picture."""
    return _rounds(tracker, f"ended IS NULL OR followed IS NOT {_STATE}")


def note_followed(tracker: Tracker, one: Round, named: Named, edit_number: int | None) -> None:
    state = "NULL" if one.ended and awaited_files(tracker, one) else _STATE
    tracker.execute(
        f"UPDATE rounds AS r SET followed = {state}, named = ?1, edit_number = ?2"
        f" WHERE id = ?3 AND (followed IS NOT {state} OR named != ?1 OR edit_number IS NOT ?2)",
        to_json(named, Named),
        edit_number,
        one.id,
    )


def is_followed(tracker: Tracker, one: Round) -> bool:
    return bool(tracker.value(f"SELECT followed IS {_STATE} FROM rounds r WHERE id = ?", one.id))


def end_round(tracker: Tracker, round_id: int, moment: float) -> None:
    tracker.table("rounds").update(round_id, {"ended": moment, "followed": None})


def add_event(tracker: Tracker, round_id: int, event: Event, edit_number: int | None) -> None:
    tracker.insert("round_events", vars(event) | {"round_id": round_id, "edit_number": edit_number})


def count_events(tracker: Tracker, round_id: int) -> int:
    return len(events_of(tracker, round_id))


def events_of(tracker: Tracker, round_id: int) -> list[Event]:
    return tracker.fetch(Event, f"{_IN_FORCE('?')} ORDER BY id", round_id)


def awaited_files(tracker: Tracker, one: Round) -> list[str]:
    """Those that were saved during the round, perhaps over an older one, and are not yet read."""
    return tracker.column(
        "SELECT prefix || path FROM seen_files JOIN watch_folders w ON w.id = watch_folder_id"
        " WHERE state = 'waiting' AND reason = '' AND coalesce(source_id, 0) <= ?"
        " AND seen_at BETWEEN ? AND ?",
        one.after_source_id,
        timestamp(one.started),
        timestamp((one.ended or time.time()) + 1),
    )


def shots_of(tracker: Tracker, one: Round) -> list[Shot]:
    if one.plan.pictures:
        return shots_among(tracker, one.plan.pictures)
    during = tracker.column(
        "SELECT id FROM sources WHERE id > ? AND +noticed >= ? AND +noticed < ? AND origin = ''"
        " AND org_id IS NULL",
        one.after_source_id,
        one.started,
        one.ended or math.inf,
    )
    return shots_among(tracker, during)


def shots_among(tracker: Tracker, source_ids: Iterable[int]) -> list[Shot]:
    """One for each capture whose first file is among these."""
    rows = tracker.execute(
        "WITH RECURSIVE trail (first, id) AS"
        f" (SELECT id, id FROM sources WHERE id IN ({id_list(source_ids)})"
        " UNION SELECT first, successor_id FROM trail JOIN sources USING (id))"
        " SELECT s.id, w.prefix || s.path, s.stem, s.noticed,"
        # A file that is slow to save was taken when it appeared, and not at its last write.
        " iif(r.time_is_stated, r.captured, min(r.captured, s.noticed)), r.time_is_stated,"
        f" o.flags, {AS_A_DISH}, o.area_px, v.exclusion IS NOT NULL,"
        " CASE v.state WHEN 'withdrawn' THEN t.ended_at END"
        " FROM trail CROSS JOIN verdicts v ON v.source_id = trail.id AND v.capture_id = first"
        " JOIN sources s ON s.id = first JOIN sources t ON t.id = v.source_id"
        " JOIN watch_folders w ON w.id = s.watch_folder_id JOIN readings r ON r.id = v.reading_id"
        " JOIN pictures p ON p.id = s.picture_id"
        # A fluorescence channel may come first, so the file that is measured speaks for them all.
        " JOIN outlines o ON o.id = coalesce((SELECT b.outline_id FROM verdicts b"
        "  JOIN sources f ON f.id = b.source_id JOIN outlines n ON n.id = b.outline_id"
        "  WHERE (f.experiment_id, f.family) = (t.experiment_id, t.family) AND b.capture_id = first"
        "  ORDER BY (SELECT light FROM readings WHERE id = b.reading_id) IN ('other', 'dark'),"
        "  n.area_px IS NULL, f.rank, f.id LIMIT 1), v.outline_id)"
        " WHERE s.modality = 'photo' AND NOT p.is_mask GROUP BY first"
    )
    shots = (Shot(*row) for row in rows)
    return [
        replace(s, gone=datetime.fromisoformat(str(s.gone)).timestamp() + 1) if s.gone else s
        for s in shots
    ]


def earlier_sizes(
    tracker: Tracker, experiment_id: int, label: Label
) -> dict[str, dict[tuple[object, ...], tuple[int, float]]]:
    """By organoid, and then by a key that sorts the most telling last: the source and its area."""
    rows = tracker.execute(
        "SELECT family, day, stage, lab, source_id, coalesce(area_um2, area_px)"
        " FROM measurement_details WHERE experiment_id = ? AND counts = 1 AND modality = 'photo'"
        " AND day <= ? AND area_px IS NOT 0 AND left_out IS NULL",
        experiment_id,
        label.day,
    )
    sizes: dict[str, dict[tuple[object, ...], tuple[int, float]]] = {}
    now = (label.day, stage_order(label.stage), label.stage, True)
    for family, day, stage, lab, source_id, area in rows:
        when = (day, stage_order(stage), stage, name_key(lab) == name_key(label.lab))
        if area and when < now:
            sizes.setdefault(family, {})[(*when, lab)] = source_id, area
    return sizes


def usual_lab(tracker: Tracker) -> str | None:
    """Of the latest picture that has one."""
    lab: str | None = tracker.value(
        "SELECT name FROM sources s CROSS JOIN verdicts ON source_id = s.id"
        " JOIN labs l ON l.id = lab_id WHERE origin = '' AND +picture_id IS NOT NULL"
        " ORDER BY s.id DESC LIMIT 1"
    )
    return lab
