"""Names many pictures in one edit, by a round or a pattern."""

from collections.abc import Sequence

from tracker.decisions import Move, Naming, Note, Relabel, Step
from tracker.model import Label, Measurement
from tracker.record.edits import on
from tracker.record.identity import decided
from tracker.store import edits, measurements
from tracker.store.database import Tracker


def named_by_hand(tracker: Tracker, source_ids: Sequence[int]) -> set[int]:
    """The captures, among those of these sources, that a person has named one by one."""
    relabels = decided(edits.steps_on(tracker, source_ids), Relabel)
    ids = (step.source_id for step, rule in relabels if step.source_id and not rule.by)
    return set(measurements.captures_of(tracker, ids).values())


def naming_steps(
    tracker: Tracker, named: Sequence[tuple[Measurement, Label, int]], by: Naming, summary: str
) -> list[Step]:
    """Each picture gets its label and its experiment, unless a person has named it."""
    kept = named_by_hand(tracker, [one.source_id for one, _, _ in named])
    steps, told = [], set()
    for one, label, experiment_id in named:
        if one.capture_id in kept:
            continue
        steps.append(Step(Relabel(label, by=by), summary, experiment_id, one.source_id))
        if one.experiment_id != experiment_id:
            steps.append(Step(Move(), summary, experiment_id, one.source_id))
            if one.experiment_id not in told:  # so that its findings are worked out again
                told.add(one.experiment_id)
                steps.append(on(one, Note(), summary))
    return steps
