"""Each change is a row with who, when and why, and can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracker.database import Tracker, timestamp
from tracker.errors import RefusedChangeError
from tracker.settling import settle


@dataclass(frozen=True)
class Signature:
    author: str
    reason: str = ""


@dataclass(frozen=True)
class Change:
    action: str
    value: str
    summary: str
    experiment_id: int
    capture_id: int | None = None
    organoid_id: int | None = None


def undo(tracker: Tracker, batch: int, author: str) -> str:
    with tracker.transaction():
        rows = tracker.rows(
            "SELECT * FROM changes WHERE batch = ? AND batch > 0 AND undone_at IS NULL", batch
        )
        if not rows:
            raise RefusedChangeError(
                f"There is no change {batch} to undo, or it is undone already."
            )
        tracker.execute(
            "UPDATE changes SET undone_at = ?, undone_by = ?, reported_on = NULL WHERE batch = ?"
            " AND undone_at IS NULL",
            timestamp(),
            author,
            batch,
        )
        _take_effect(tracker, batch)
    return str(rows[0]["summary"])


def summary_of(tracker: Tracker, batch: int) -> str:
    summaries = tracker.execute(
        "SELECT DISTINCT summary FROM changes WHERE batch = ? ORDER BY id", batch
    ).fetchall()
    more = f", and {len(summaries) - 2} more" if len(summaries) > 2 else ""
    return "; ".join(summary for [summary] in summaries[:2]) + more


def make(tracker: Tracker, changes: Sequence[Change], signature: Signature) -> int:
    """Returns the number under which the changes can be undone together."""
    with tracker.transaction():
        batch: int = tracker.value("SELECT coalesce(max(batch), 0) + 1 FROM changes")
        for change in changes:
            tracker.insert(
                "changes", vars(change) | vars(signature) | {"batch": batch, "made_at": timestamp()}
            )
        _take_effect(tracker, batch)
    return batch


def _take_effect(tracker: Tracker, batch: int) -> None:
    touched = tracker.execute(
        "SELECT capture_id FROM changes WHERE batch = ?1 AND capture_id IS NOT NULL"
        " UNION SELECT twin.id FROM changes JOIN captures c ON c.id = capture_id"
        " JOIN captures twin ON twin.picture_id = c.picture_id WHERE batch = ?1",
        batch,
    ).fetchall()
    settle(tracker, [capture_id for [capture_id] in touched])
    for [experiment_id] in tracker.execute(
        "SELECT DISTINCT experiment_id FROM changes WHERE batch = ?", batch
    ).fetchall():
        tracker.mark_stale(experiment_id)
