"""Turns the answer to a question into an edit that settles every file like those asked about."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import cast

from tracker.decisions import (
    Brightfield,
    Exclude,
    Meaning,
    MoveFolder,
    Note,
    Numbered,
    Plate,
    Replace,
    Signature,
    Step,
    Suffix,
)
from tracker.errors import RefusedChangeError
from tracker.model import Label, Measurement
from tracker.naming import counted, file_name, name_key, without_export_folder
from tracker.record.batches import DAY
from tracker.record.edits import make, moving_to, on, relabelling
from tracker.record.questions import Question
from tracker.record.which_counts import own_folder
from tracker.store import experiments, measurements, sources
from tracker.store.database import Tracker
from tracker.wells import with_plate


def answer(
    tracker: Tracker,
    question: Question,
    choice: str,
    value: str,
    signature: Signature,
    experiment_called: Callable[[str], int],
) -> int:
    """`value` is the day, the objective, or the name of the plate or experiment."""
    if question.kind == "folder" and choice == "organoids":
        choice = "plate"
    if choice not in question.answers:
        raise RefusedChangeError(
            f"The answers to this question are: {', '.join(question.answers)}."
        )
    if (wanted := question.value_for(choice)) and not value:
        raise RefusedChangeError(f"Give the {choice} too, as in `{choice} {wanted}`.")
    with tracker.transaction():
        if question.kind == "suffix":
            steps = _explain_suffix(question, cast(Meaning, choice), value)
        elif choice == "exclude":
            reason = signature.reason or (
                "a mask" if question.kind == "mask" else "held, not wanted"
            )
            steps = [on(file, Exclude(reason), f"Excluded {file.name}") for file in question.files]
        elif choice == "channel":
            steps = _name_brightfield(question, value.lower().lstrip("_"))
        elif choice in ("retakes", "same"):
            steps = list(_retakes(tracker, question, replaces=choice == "retakes"))
        elif choice == "day":
            steps = _another_day(tracker, question, float(value))
        elif choice == "experiment":
            steps = _another_experiment(tracker, question, experiment_called(value))
        elif choice == "plate":
            steps = _another_plate(tracker, question, value)
        else:
            steps = _other_organoids(tracker, question)
        return make(tracker, steps, signature)


def _explain_suffix(question: Question, meaning: Meaning, objective: str) -> list[Step]:
    said = {
        "stage": "is a stage",
        "objective": f"means the objective {objective}",
        "nothing": "means nothing",
        "exclude": "marks files that are not to be counted",
    }.get(meaning, f"is part of the {meaning}'s name")
    rule = Suffix(question.subject, meaning, objective)
    firsts = {file.experiment_id: file for file in reversed(question.files)}
    return [on(file, rule, f"Said that _{question.subject} {said}") for file in firsts.values()]


def _name_brightfield(question: Question, channel: str) -> list[Step]:
    if channel not in question.channels:
        raise RefusedChangeError(f"Name one of the channels: {', '.join(question.channels)}.")
    rule = Brightfield(question.subject.partition(" ")[0], channel)
    firsts = {file.experiment_id: file for file in reversed(question.files)}
    return [on(file, rule, f"Said that {channel} is brightfield") for file in firsts.values()]


def _captures(files: list[Measurement]) -> list[tuple[Measurement, Label]]:
    firsts = {file.capture_id: file for file in files}
    return [(file, file.label) for file in firsts.values() if file.label]


def _rivals(tracker: Tracker, question: Question) -> list[Measurement]:
    return measurements.measurements(tracker, filter(None, (f.rival_id for f in question.files)))


def _retakes(tracker: Tracker, question: Question, replaces: bool) -> Iterator[Step]:
    captures = _captures(question.files)
    what = "retakes" if replaces else "the same organoids"
    summary = f"Took {counted(len(captures), 'picture')} for {what}"
    before: dict[object, list[str]] = {}
    for file, label in captures:
        there = measurements.named(tracker, label, file.experiment_id, file.modality)
        taken = [m.key for m in there if m.state != "held" and m.capture_id != file.capture_id]
        over = before.setdefault(label.slot, taken)
        yield on(file, Replace(tuple(over) if replaces else ()), summary)
        before[label.slot] = [file.key]


def _with_companions(tracker: Tracker, question: Question, one_day: bool) -> list[Measurement]:
    """The held files, and those that came with them but had no name in their way.

    The dates, or the folder, set these apart from the pictures that were there before.
    """
    files, rivals = question.files, _rivals(tracker, question)
    asked, days = {file.source_id for file in files}, {(file.day, file.lab) for file in files}
    earlier = {rival.capture_id for rival in rivals}
    if question.kind == "folder" and question.subject:

        def came_along(one: Measurement) -> bool:
            return name_key(question.subject) in map(name_key, one.folder.split("/"))
    elif question.kind in ("sitting", "batch") and all(m.picture_id for m in files):
        starts = [{round(_start(m) / 600) * 600 for m in group} for group in (files, rivals)]

        def came_along(one: Measurement) -> bool:
            ours, theirs = (min(abs(_start(one) - s) for s in group) for group in starts)
            return one.picture_id is not None and ours < min(theirs, DAY)
    else:
        tables = {file.path for file in files if not file.picture_id}

        def came_along(one: Measurement) -> bool:
            return one.path in tables

    return files + [
        one
        for one in measurements.in_experiment(tracker, question.experiment_id)
        if one.label
        and one.source_id not in asked
        and one.capture_id not in earlier
        and (not one_day or (one.day, one.lab) in days)
        and came_along(one)
    ]


def _beyond(question: Question, files: Sequence[Measurement]) -> str:
    asked = {file.source_id for file in question.files}
    others = sum(file.source_id not in asked for file in files)
    return f", including {others} that came with the held ones" if others else ""


def _start(one: Measurement) -> float:
    return (one.captured or 0) - (one.day or 0) * DAY


def _relabel_all(
    tracker: Tracker, labels: list[tuple[Measurement, Label]], summary: str
) -> list[Step]:
    moving = {file.capture_id for file, _ in labels}
    for file, label in labels:
        for other in measurements.named(tracker, label, file.experiment_id, file.modality):
            if other.counts and other.capture_id not in moving:
                raise RefusedChangeError(
                    f"{file_name(other.path)} already counts as {label}. Nothing was changed."
                )
    steps = [step for file, label in labels for step in relabelling(tracker, file, label)]
    return [replace(step, summary=summary) for step in steps]


def _another_day(tracker: Tracker, question: Question, day: float) -> list[Step]:
    if len(days := {file.day for file in question.files}) > 1:
        raise RefusedChangeError(
            f"These are named for {len(days)} different days, so one day cannot be right for all."
        )
    captures = _captures(_with_companions(tracker, question, one_day=True))
    summary = f"Moved {counted(len(captures), 'picture')} from day {days.pop():g} to day {day:g}"
    summary += _beyond(question, [file for file, _ in captures])
    return _relabel_all(tracker, [(f, replace(label, day=day)) for f, label in captures], summary)


def _another_experiment(tracker: Tracker, question: Question, experiment_id: int) -> list[Step]:
    name = experiments.experiment_name(tracker, experiment_id)
    if experiment_id == question.experiment_id:
        raise RefusedChangeError(f"They are in {name} already. Name another experiment.")
    files = _with_companions(tracker, question, one_day=False)
    summary = f"Moved {counted(len(files), 'file')} from {files[0].experiment} to {name}"
    summary += _beyond(question, files)
    steps = moving_to(tracker, (file.source_id for file in files), experiment_id)
    if question.kind in ("folder", "plate") and question.subject:
        steps.append(Step(MoveFolder(question.subject), "", experiment_id, files[0].source_id))
    # The experiment that they leave has a line in its history too.
    return [replace(step, summary=summary) for step in (*steps, on(files[0], Note(), ""))]


def _another_plate(tracker: Tracker, question: Question, name: str) -> list[Step]:
    first = question.files[0]
    if question.value_for("plate"):
        # A picture that is held for its plate has no label yet but that of its name.
        named = {
            s.id: s.name.label
            for s in sources.load_sources(tracker, (f.source_id for f in question.files))
        }
        labels = [
            (file, replace(label, org_id=with_plate(label.org_id, name)))
            for file in {file.capture_id: file for file in question.files}.values()
            if (label := file.label or named[file.source_id])
        ]
        return _relabel_all(
            tracker, labels, f"Put {counted(len(labels), 'picture')} on plate {name}"
        )
    plates = {question.subject: (name or question.subject) if question.subject else ""}
    rivals = {rival.source_id: rival for rival in _rivals(tracker, question)}
    for file in question.files:
        if rival := rivals.get(file.rival_id or 0):
            folder = own_folder(*(without_export_folder(one.folder) for one in (rival, file)))
            plates.setdefault(folder, folder)
    listed = " and ".join(sorted(folder or "the rest" for folder in plates))
    summary = f"Said that these are plates: {listed}"
    return [on(first, Plate(folder, plate), summary) for folder, plate in plates.items()]


def _other_organoids(tracker: Tracker, question: Question) -> list[Step]:
    captures = _captures(question.files)
    numbers = [(label.slot, file.take) for file, label in captures]
    numbers += [
        (r.label.slot, r.take)
        for r in _rivals(tracker, question)
        if r.label and r.capture_id not in {f.capture_id for f in question.files}
    ]
    if all(file.take.isdecimal() for file, _ in captures) and len(set(numbers)) == len(numbers):
        organoids = tuple(sorted({label.organoid for _, label in captures}))
        rule = Numbered(organoids, min(label.day for _, label in captures))
        summary = (
            f"Said that from day {rule.first_day:g} on, the number that ends the names of"
            f" {counted(len(organoids), 'id')} such as {captures[0][1].org_id} tells organoids"
            " apart"
        )
        return [on(captures[0][0], rule, summary)]
    labels: list[tuple[Measurement, Label]] = []
    given = set()
    for file, label in captures:
        free = next(
            new
            for new in (replace(label, org_id=f"{label.org_id}-{number}") for number in count(2))
            if new.slot not in given and not measurements.named(tracker, new, file.experiment_id)
        )
        given.add(free.slot)
        labels.append((file, free))
    summary = (
        f"Gave {counted(len(labels), 'picture')} ids of their own, such as {labels[0][1].org_id}"
    )
    return _relabel_all(tracker, labels, summary)
