"""Takes up what the two TOML files say: calibrations, and an experiment's design."""

from collections import Counter
from dataclasses import dataclass
from operator import attrgetter

from tracker.decisions import Recalibrate, Signature, Step
from tracker.model import Design
from tracker.naming import counted
from tracker.record.rebuild import settle
from tracker.record.scales import lab_spellings
from tracker.store import edits, experiments, scales, sources, verdicts
from tracker.store.database import Tracker
from tracker.store.scales import Calibrations


@dataclass(frozen=True)
class Rescaling:
    """What a change of the calibrations did to the measurements that count."""

    change: Recalibrate
    changed: Counter[int]
    """By experiment: those that had a size in µm, and now have another or none."""
    filled: Counter[int]


def adopt_calibrations(tracker: Tracker, entries: Calibrations) -> Rescaling:
    """Call it within a transaction."""
    earlier, before = scales.calibrations(tracker), scales.scales_in_use(tracker)
    change = Recalibrate(
        removed=tuple(entry for entry in earlier if entry not in entries),
        added=tuple(entry for entry in entries if entry not in earlier),
    )
    scales.set_calibrations(tracker, entries)
    verdicts.spell_labs(tracker, lab_spellings(entries))
    for ids in scales.ids_in_labs(tracker, (e.lab for e in (*change.removed, *change.added))):
        settle(tracker, ids)
    after, rescaling = scales.scales_in_use(tracker), Rescaling(change, Counter(), Counter())
    for source_id, (experiment_id, scale) in before.items():
        if after.get(source_id, (0, None))[1] != scale:
            (rescaling.changed if scale else rescaling.filled)[experiment_id] += 1
    return rescaling


def note_rescaling(tracker: Tracker, rescaling: Rescaling, signature: Signature) -> int:
    """Makes it an edit, with a line in the history of each experiment that it reaches."""
    change = rescaling.change
    former = {entry.scope: entry for entry in change.removed}
    parts = [
        f"Corrected {entry} from {old.um_per_px:.5g} to {entry.um_per_px:.5g} µm per pixel"
        if (old := former.pop(entry.scope, None))
        else f"Calibrated {entry} at {entry.um_per_px:.5g} µm per pixel"
        for entry in change.added
    ]
    parts += [f"Removed the calibration {entry}" for entry in former.values()]
    steps = [
        Step(
            change,
            "; ".join(parts)
            + (
                f", which changed {counted(n, 'stored size')}"
                if (n := rescaling.changed[key])
                else ""
            ),
            key,
        )
        for key in {**rescaling.changed, **rescaling.filled}
    ]
    edit_id, number = edits.add_edit(tracker, signature)
    edits.add_steps(tracker, edit_id, steps or [Step(change, "; ".join(parts), None)])
    return number


def adopt_design(
    tracker: Tracker, experiment_id: int, design: Design, is_merged: bool = False
) -> None:
    if design == (earlier := experiments.stored_design(tracker, experiment_id, is_merged)):
        return
    with tracker.transaction():
        experiments.add_design(tracker, experiment_id, design, is_merged)
        experiments.mark_stale(tracker, [experiment_id])
        naming = attrgetter("stages", "plates", "pooled_from_day")
        if naming(design) != naming(earlier):
            settle(tracker, sources.ids_in(tracker, experiment_id))
