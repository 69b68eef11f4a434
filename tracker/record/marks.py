"""What people have said about whole organoids and about outlines."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from tracker.decisions import Accept, Approve, Correct, End, MarkCystic
from tracker.model import Measurement
from tracker.record.identity import decided
from tracker.store import edits, measurements
from tracker.store.database import Tracker

Mark = TypeVar("Mark", End, MarkCystic)


def _marks(tracker: Tracker, kind: type[Mark]) -> Iterator[tuple[int, Mark]]:
    """If no organoid has the marked name any more, the mark goes with its last picture."""
    for step, mark in decided(edits.steps_of_kind(tracker, kind), kind):
        if known := measurements.organoids_called(tracker, mark.organoid, step.experiment_id):
            yield known[0], mark
        elif (last := measurements.find_measurement(tracker, step.source_id)) and last.organoid_id:
            yield last.organoid_id, mark


def fates(tracker: Tracker) -> dict[int, End]:
    """By organoid."""
    return dict(_marks(tracker, End))


class CystMarks:
    """Cysts stay: a cystic organoid is cystic on later days, and a compact one was before."""

    def __init__(self, tracker: Tracker) -> None:
        self._marks: defaultdict[int, list[MarkCystic]] = defaultdict(list)
        for organoid_id, mark in _marks(tracker, MarkCystic):
            self._marks[organoid_id].insert(0, mark)

    def on(self, organoid_id: int | None, day: float | None) -> bool | None:
        """A mark for that very day comes first, and otherwise the latest that reaches it."""
        if organoid_id is None or day is None:
            return None
        marks = self._marks.get(organoid_id, [])
        exact = [mark for mark in marks if mark.day == day]
        reaching = [mark for mark in marks if mark.day is None or (mark.day < day) == mark.cystic]
        return next((mark.cystic for mark in exact + reaching), None)


def reviewed(tracker: Tracker) -> list[Measurement]:
    """The photographs that count with an outline which a person drew or vouched for."""
    outlines = {step.outline_id for step in edits.steps_of_kind(tracker, Correct, Approve, Accept)}
    return [m for m in measurements.counting(tracker) if m.frame and m.outline_id in outlines]
