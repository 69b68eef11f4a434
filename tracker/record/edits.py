"""What people can do to the record. Each function returns the number that undoes it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tracker.anomalies.finding import ABOUT_THE_OUTLINE, group_key
from tracker.decisions import (
    Accept,
    Approve,
    Brightfield,
    Correct,
    Decision,
    End,
    Exclude,
    MarkCystic,
    Move,
    Note,
    Relabel,
    Replace,
    Rule,
    Signature,
    Step,
    Suffix,
)
from tracker.dishes import dish_mean
from tracker.errors import NameInUseError, RefusedChangeError
from tracker.model import FAULTS_OF_THE_PICTURE, Label, Measurement, Name, Outline
from tracker.naming import counted, file_name, in_words
from tracker.record.marks import fates
from tracker.record.rebuild import rules_of, settle
from tracker.store import edits, experiments, findings, measurements, pictures, places, sources
from tracker.store.database import Tracker

FATES = ("lost", "fused", "harvested")


def make(tracker: Tracker, steps: Sequence[Step], signature: Signature) -> int:
    with tracker.transaction():
        edit_id, number = edits.add_edit(tracker, signature)
        edits.add_steps(tracker, edit_id, steps)
        take_effect(tracker, edits.steps_of_edit(tracker, number))
    return number


def undo(tracker: Tracker, number: int, author: str) -> str:
    """Returns what was undone."""
    with tracker.transaction():
        if not (steps := edits.steps_of_edit(tracker, number)):
            raise RefusedChangeError(f"There is no edit {number} to undo, or it is undone already.")
        edits.mark_undone(tracker, number, author)
        take_effect(tracker, steps, sources.ids_imported_by(tracker, number))
    return edits.summary_of(tracker, number)


def take_effect(tracker: Tracker, steps: Sequence[Step], touched: Iterable[int] = ()) -> None:
    ids = {*touched, *(step.source_id for step in steps if step.source_id)}
    for step in steps:
        if isinstance(step.decision, Correct | Approve):
            ids.update(sources.ids_of_picture(tracker, step.picture_id))
        elif isinstance(step.decision, Suffix):
            ids.update(sources.ids_with_suffix(tracker))
        elif isinstance(step.decision, Brightfield):
            ids.update(sources.ids_with_export_mark(tracker))
        elif isinstance(step.decision, Rule):
            ids.update(
                sources.ids_in(tracker, step.experiment_id), sources.ids_in(tracker, step.home_id)
            )
    settle(tracker, ids)
    present = measurements.measurements(
        tracker, (sources.latest_self(tracker, s.source_id) for s in steps if s.source_id)
    )
    concerned = {step.experiment_id for step in steps} | {one.experiment_id for one in present}
    experiments.mark_stale(tracker, filter(None, concerned))


def on(one: Measurement, decision: Decision, summary: str, outline_id: int | None = None) -> Step:
    return Step(decision, summary, one.experiment_id, one.source_id, outline_id)


def exclude(tracker: Tracker, chosen: Sequence[Measurement], signature: Signature) -> int:
    if not (reason := signature.reason.strip()):
        raise RefusedChangeError("Give a reason for the exclusion; the report's methods list it.")
    if all(one.exclusion is not None for one in chosen):
        raise RefusedChangeError(f"{chosen[0].name} is already excluded.")
    return make(
        tracker, [on(one, Exclude(reason), f"Excluded {one.name}") for one in chosen], signature
    )


def label_from(tracker: Tracker, name: Name, experiment_id: int) -> Label:
    """What a name that a person typed means in this experiment."""
    label, meaning = rules_of(tracker, [experiment_id]).read_suffix(name, experiment_id)
    if not label:
        advice = "Name it on the page, or rename it to", "Give a name of the form"
        raise RefusedChangeError(name.problem.replace(*advice))
    if meaning in (None, "exclude"):
        raise RefusedChangeError(
            f"_{name.suffix} is not a stage. Leave it out, or add it to `stages` in"
            " experiment.toml."
        )
    return label


def takes_called(tracker: Tracker, name: Name, experiment_id: int) -> list[Measurement]:
    """Those that are not held, the one that counts first."""
    label, _ = rules_of(tracker, [experiment_id]).read_suffix(name, experiment_id)
    there = measurements.named(tracker, label, experiment_id) if label else []
    return [one for one in there if one.state != "held"]


def relabelling(
    tracker: Tracker, one: Measurement, label: Label, passed: Iterable[Measurement] = ()
) -> list[Step]:
    """The steps that give a capture's files this label."""
    decision = Relabel(label, tuple(other.key for other in passed))
    summary = f"Relabelled {one.name} as {label}"
    return [on(file, decision, summary) for file in measurements.files_of_capture(tracker, one)]


def relabel(
    tracker: Tracker,
    takes: Sequence[Measurement],
    label: Label,
    signature: Signature,
    may_replace: bool = False,
) -> int:
    """Names a capture, with any earlier takes that follow it in `takes`.

    If another counts under that name, it raises NameInUseError unless `may_replace`.
    """
    one, captures = takes[0], {take.capture_id: take for take in reversed(takes)}
    there = measurements.named(tracker, label, one.experiment_id, one.modality)
    counting = [m for m in there if m.counts and m.source_id not in {t.source_id for t in takes}]
    if one.label and one.label.slot != label.slot:
        counting = [m for m in counting if m.capture_id not in captures]
    if counting and not may_replace:
        folder = os.path.basename(os.path.dirname(counting[0].path))
        raise NameInUseError(
            f"{folder}/{file_name(counting[0].path)} already counts as {label}, and would be"
            " replaced. Nothing was changed."
        )
    others = [other for other in there if other.capture_id not in captures and not counting]
    steps = [s for take in captures.values() for s in relabelling(tracker, take, label, others)]
    steps += [
        on(one, Replace((other.key,)), f"It replaces {file_name(other.path)}") for other in counting
    ]
    return make(tracker, steps, signature)


def swap(tracker: Tracker, one: Measurement, other: Measurement, signature: Signature) -> int:
    """The two exchange organoids, each with its retakes, and keep their day, lab and objective."""
    if not (one.label and other.label) or (
        one.organoid_id == other.organoid_id or one.experiment_id != other.experiment_id
    ):
        raise RefusedChangeError(
            "A swap needs pictures of two different organoids of one experiment."
        )
    moving: dict[int, tuple[Measurement, Label]] = {}
    for own, partner in ((one, other.label), (other, one.label)):
        assert own.label
        takes = measurements.named(tracker, own.label, own.experiment_id, own.modality)
        moving |= {
            take.capture_id: (take, replace(take.label, org_id=partner.org_id, clone=partner.clone))
            for take in takes
            if take.label and (take.state != "held" or take.capture_id == own.capture_id)
        }
    steps = []
    for take, label in moving.values():
        there = measurements.named(tracker, label, take.experiment_id, take.modality)
        staying = [m for m in there if m.capture_id not in moving]
        if taken := next((m for m in staying if m.counts), None):
            raise RefusedChangeError(
                f"{file_name(taken.path)} already counts as {label}. Swap two pictures of one day."
            )
        steps += relabelling(tracker, take, label, staying)
    return make(tracker, steps, signature)


def moving_to(tracker: Tracker, source_ids: Iterable[int], experiment_id: int) -> list[Step]:
    summary = f"Put pictures into {experiments.experiment_name(tracker, experiment_id)}"
    return [Step(Move(), summary, experiment_id, source_id) for source_id in source_ids]


class Placing:
    """Puts files into an experiment as they are measured, all within one edit."""

    def __init__(self, tracker: Tracker, experiment_id: int, signature: Signature) -> None:
        self.experiment_id = experiment_id
        self._tracker, self._signature = tracker, signature
        self._edit_id: int | None = None

    def place(self, source_ids: Iterable[int]) -> list[int]:
        """Returns those that were not there already."""
        tracker, ids = self._tracker, set(source_ids)
        known = measurements.measurements(tracker, ids)
        ids -= {one.source_id for one in known if one.experiment_id == self.experiment_id}
        if ids:
            with tracker.transaction():
                self._edit_id = self._edit_id or edits.add_edit(tracker, self._signature)[0]
                edits.add_steps(tracker, self._edit_id, moving_to(tracker, ids, self.experiment_id))
                settle(tracker, ids)
        return sorted(ids)


def correct(tracker: Tracker, one: Measurement, outline: Outline, signature: Signature) -> int:
    """The faults of the picture itself outlive any outline."""
    earlier = pictures.load_outline(tracker, one.outline_id)
    lasting = tuple(flag for flag in earlier.flags if flag in FAULTS_OF_THE_PICTURE)
    outline = replace(outline, flags=outline.flags + lasting, blur=earlier.blur)
    now = dish_mean(outline) if one.is_pooled else outline
    areas = (one.area_px or 0, now.area_px or 0)
    change = "{:.0f} to {:.0f} px".format(*areas)
    if one.um_per_px:
        change = "{:.3f} to {:.3f} mm²".format(*(area * one.um_per_px**2 / 1e6 for area in areas))
    if earlier.others or outline.others:
        change += (
            f", and from {earlier.organoid_count} to {counted(1 + len(outline.others), 'object')}"
        )
    summary = f"Corrected the outline of {one.name} from {change}"
    with tracker.transaction():
        outline_id = pictures.add_outline(tracker, one.picture_id, outline)
        return make(tracker, [on(one, Correct(), summary, outline_id)], signature)


def approve(tracker: Tracker, one: Measurement, signature: Signature) -> int:
    """Says that the outline is right: it stays, and `train` may learn from it."""
    step = on(one, Approve(), f"Approved the outline of {one.name}", one.outline_id)
    return make(tracker, [step], signature)


def accept(tracker: Tracker, finding_id: int, signature: Signature) -> int:
    """Covers the findings of its kind and cause, and no other finding about the same picture."""
    steps = []
    for found in findings.warnings_like(tracker, finding_id):
        one = measurements.find_measurement(tracker, found.source_id)
        summary = (
            f"Accepted the warning {in_words(found.kind)} on"
            f" {one.name if one else found.whom or 'all clones'}"
        )
        if one:
            is_vouched_for = one.area_px and one.picture_id and found.kind in ABOUT_THE_OUTLINE
            outline_id = one.outline_id if is_vouched_for else None
            steps.append(on(one, Accept(found.kind, one.area_px), summary, outline_id))
        else:
            group = group_key(found.org_id, found.whom, found.day, found.stage, found.lab)
            steps.append(Step(Accept(found.kind, group=group), summary, found.experiment_id))
    if not steps:
        raise RefusedChangeError("That warning is no longer open.")
    return make(tracker, steps, signature)


def dismiss(tracker: Tracker, path: str, signature: Signature) -> int:
    """An unread file is listed no more, until it changes."""
    file = next(
        (f for f in places.unsettled_files(tracker) if f.path == path and not f.source_id), None
    )
    if not file:
        raise RefusedChangeError("That file is no longer listed.")
    with tracker.transaction():
        step = Step(
            Note(), f"Dismissed the {file.state} file {file_name(path)}", file.experiment_id
        )
        places.dismiss(tracker, path, number := make(tracker, [step], signature))
    return number


def _last_of(tracker: Tracker, organoid_id: int) -> tuple[Measurement, Label]:
    takes = measurements.of_organoid(tracker, organoid_id)
    last = max(takes, key=lambda take: (take.counts, take.day), default=None)
    if not last or not last.label:
        raise RefusedChangeError("Only an organoid with a measurement can be marked.")
    return last, last.label


def end(tracker: Tracker, organoid_id: int, fate: str, signature: Signature) -> int:
    """From its last picture on, the organoid is no longer expected."""
    if fate not in FATES:
        raise RefusedChangeError(f"An organoid can be marked {', '.join(FATES)}.")
    last, label = _last_of(tracker, organoid_id)
    if fates(tracker).get(organoid_id) == End(label.organoid, fate, label.day):
        raise RefusedChangeError(f"{label.org_id} is marked {fate} already.")
    summary = f"Marked {label.org_id} ({label.clone}) {fate} after day {label.day:g}"
    return make(tracker, [on(last, End(label.organoid, fate, label.day), summary)], signature)


def mark_cysts(
    tracker: Tracker, marks: Iterable[tuple[int, float | None, bool]], signature: Signature
) -> int:
    """Each mark is an organoid, a day or None for all its days, and whether it is cystic."""
    steps = []
    for organoid_id, day, cystic in marks:
        last, label = _last_of(tracker, organoid_id)
        summary = f"Marked {label.org_id} ({label.clone}) {'cystic' if cystic else 'not cystic'}"
        summary += "" if day is None else f" on day {day:g}"
        steps.append(on(last, MarkCystic(label.organoid, cystic, day), summary))
    return make(tracker, steps, signature)
