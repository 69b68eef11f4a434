"""What people have said about which organoids are cystic."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tracker.database import Tracker
from tracker.journal import Change, Signature, make


@dataclass(frozen=True)
class Mark:
    organoid_id: int
    cystic: bool
    day: float | None
    """None for all its days."""


class CystMarks:
    """Cysts stay: a cystic organoid is cystic on later days, and a compact one was before."""

    def __init__(self, tracker: Tracker) -> None:
        self._marks: defaultdict[int, list[Mark]] = defaultdict(list)
        for organoid_id, value in tracker.execute(
            "SELECT organoid_id, value FROM changes WHERE action = 'cystic' AND undone_at IS NULL"
            " ORDER BY id DESC"
        ):
            self._marks[organoid_id].append(Mark(organoid_id, **json.loads(value)))

    def on(self, organoid_id: int, day: float) -> bool | None:
        """A mark for that very day comes first, and otherwise the latest that reaches it."""
        marks = self._marks.get(organoid_id, [])
        exact = [mark for mark in marks if mark.day == day]
        reaching = [mark for mark in marks if mark.day is None or (mark.day < day) == mark.cystic]
        return next((mark.cystic for mark in exact + reaching), None)


def mark_cysts(tracker: Tracker, marks: Sequence[Mark], signature: Signature) -> int:
    changes = []
    for mark in marks:
        [(name, clone, experiment_id)] = tracker.execute(
            "SELECT g.name, k.name, experiment_id FROM organoids g"
            " JOIN clones k ON k.id = clone_id WHERE g.id = ?",
            mark.organoid_id,
        )
        when = "" if mark.day is None else f" on day {mark.day:g}"
        summary = f"Marked {name} ({clone}) {'cystic' if mark.cystic else 'not cystic'}{when}"
        value = json.dumps({"cystic": mark.cystic, "day": mark.day})
        changes.append(Change("cystic", value, summary, experiment_id, None, mark.organoid_id))
    return make(tracker, changes, signature)
