"""The history: edits, their steps, and the marks that undo them."""

import time
from collections.abc import Iterable, Sequence
from typing import get_args
from uuid import uuid4

from tracker.decisions import DECISIONS, Correct, Edit, Relabel, Rule, Signature, Step
from tracker.store.database import Tracker, from_json, id_list, timestamp, to_json


def add_edit(tracker: Tracker, signature: Signature, can_be_undone: bool = True) -> tuple[int, int]:
    """Returns its id, and the number by which people know it."""
    number = next_number(tracker)
    edit = {"key": uuid4().hex, "made": time.time(), "made_at": timestamp()} | vars(signature)
    return tracker.insert("edits", edit | {"number": number if can_be_undone else None}), number


def next_number(tracker: Tracker) -> int:
    return int(tracker.value("SELECT coalesce(max(number), 0) + 1 FROM edits"))


def add_steps(tracker: Tracker, edit_id: int, steps: Sequence[Step]) -> None:
    relabelled = (
        s.source_id for s in steps if s.source_id and isinstance(s.decision, Relabel | Correct)
    )
    has_earlier = bool(steps_on(tracker, relabelled))
    rows = [
        {"edit_id": edit_id, "experiment_id": step.experiment_id, "source_id": step.source_id}
        | {
            "outline_id": step.outline_id,
            "summary": step.summary,
            "knew": _overruled(tracker, step) if has_earlier else "",
        }
        | {"action": type(step.decision).__name__}
        | {"decision": to_json(step.decision, type(step.decision))}
        for step in steps
    ]
    tracker.table("edit_steps").insert_all(rows)


def _overruled(tracker: Tracker, step: Step) -> str:
    """After a merge, this tells a change of mind from two people who disagree."""
    if not isinstance(step.decision, Relabel | Correct) or step.source_id is None:
        return ""
    earlier = steps_on(tracker, [step.source_id])
    return " ".join(
        {other.edit for other in earlier if type(other.decision) is type(step.decision)}
    )


def _steps(tracker: Tracker, where: str, *parameters: object) -> list[Step]:
    rows = tracker.execute(
        "SELECT action, decision, knew, summary, t.experiment_id, source_id, outline_id, t.id,"
        " e.key, author, made, picture_id, s.experiment_id"
        " FROM edit_steps t JOIN edits e ON e.id = edit_id LEFT JOIN sources s ON s.id = source_id"
        f" WHERE undone_at IS NULL AND {where} ORDER BY t.id",
        *parameters,
    )
    return [
        Step(from_json(text, DECISIONS[action]), *row[:8], tuple(knew.split()), *row[8:])  # type: ignore[call-arg]
        for action, text, knew, *row in rows
    ]


def steps_on(tracker: Tracker, source_ids: Iterable[int]) -> list[Step]:
    """Those in force on these sources, or on any other of their pictures."""
    listed = id_list(source_ids)
    return _steps(
        tracker,
        f"source_id IN (SELECT id FROM sources WHERE id IN ({listed}) UNION SELECT id FROM sources"
        f" WHERE picture_id IN (SELECT picture_id FROM sources WHERE id IN ({listed})))",
    )


def steps_of_kind(tracker: Tracker, *kinds: type, experiment_id: int | None = None) -> list[Step]:
    names = [kind.__name__ for kind in kinds]
    within = f"+t.experiment_id = {experiment_id:d} AND " if experiment_id else ""
    return _steps(tracker, f"{within}action IN ({', '.join('?' * len(names))})", *names)


def rule_steps(tracker: Tracker) -> list[Step]:
    return steps_of_kind(tracker, *get_args(Rule))


def steps_of_edit(tracker: Tracker, number: int) -> list[Step]:
    """Empty if there is no such edit, or it has been undone."""
    return _steps(tracker, "number = ?", number)


def mark_undone(tracker: Tracker, number: int, author: str) -> None:
    edit_id = tracker.value("SELECT id FROM edits WHERE number = ?", number)
    tracker.table("edits").update(edit_id, {"undone_at": timestamp(), "undone_by": author})
    tracker.execute("UPDATE edit_steps SET reported_on = NULL WHERE edit_id = ?", edit_id)


def summary_of(tracker: Tracker, number: int) -> str:
    summaries = tracker.column(
        "SELECT summary FROM edit_steps t JOIN edits e ON e.id = edit_id WHERE number = ?"
        " GROUP BY summary ORDER BY min(t.id)",
        number,
    )
    more = f", and {len(summaries) - 2} more" if len(summaries) > 2 else ""
    return "; ".join(summaries[:2]) + more


def _history(tracker: Tracker, where: str, *parameters: object, by: str = "summary") -> list[Edit]:
    rows = tracker.execute(
        "SELECT number, made_at, min(summary), author, reason, undone_by, undone_at,"
        " (SELECT name FROM edit_steps JOIN experiments x ON x.id = experiment_id"
        "  WHERE edit_steps.edit_id = e.id ORDER BY edit_steps.id LIMIT 1), min(source_id)"
        f" FROM edit_steps t JOIN edits e ON e.id = edit_id WHERE {where}"
        f" GROUP BY e.id, {by} ORDER BY min(t.id)",
        *parameters,
    )
    return [Edit(*row) for row in rows]


def history(tracker: Tracker, experiment_id: int | None) -> list[Edit]:
    """Without an experiment: the edits that concern none, such as a first calibration."""
    return _history(tracker, "experiment_id IS ?", experiment_id)


def latest_edits(tracker: Tracker, skipped: int, most: int) -> list[Edit]:
    """Of all experiments, the latest first."""
    page = "edit_id IN (SELECT id FROM edits ORDER BY id DESC LIMIT ? OFFSET ?)"
    return _history(tracker, page, most, skipped, by="e.id")[::-1]


def latest_step(tracker: Tracker) -> int:
    return int(tracker.value("SELECT coalesce(max(id), 0) FROM edit_steps"))


def history_of(tracker: Tracker, source_ids: Iterable[int]) -> list[Edit]:
    """Of these sources and whatever they were before, the latest first."""
    earlier = (
        f"WITH RECURSIVE trail (id) AS (SELECT id FROM sources WHERE id IN ({id_list(source_ids)})"
        " UNION SELECT s.id FROM sources s JOIN trail ON s.successor_id = trail.id)"
        " SELECT id FROM trail"
    )
    return _history(tracker, f"source_id IN ({earlier})", by="e.id")[::-1]


def unreported(tracker: Tracker, experiment_id: int | None, day: str) -> list[Edit]:
    """What the report of that day tells."""
    return _history(
        tracker,
        "experiment_id = ?1 AND coalesce(reported_on, ?2) = ?2"
        " AND action NOT IN ('Accept', 'Approve') AND undone_by IS NOT 'the round itself'",
        experiment_id,
        day,
    )
