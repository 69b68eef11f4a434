"""Turns what a person typed or drew into an edit, for the shell and the page alike."""

import getpass
import os
from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path, PurePath

from daemon.errors import UserError
from daemon.ingest.experiment_folders import experiment_called
from daemon.naming.file_names import day_from, identify, is_picture
from daemon.naming.optics import objective_named
from daemon.naming.scans import is_nifti
from daemon.paths import absolute
from daemon.settings.calibrating import take_back
from daemon.settings.config import Config
from daemon.worker.jobs import TraceOutline
from tracker.decisions import Recalibrate, Signature
from tracker.model import Label, Measurement, Outline
from tracker.naming import file_name, stage_named
from tracker.record import answers, edits
from tracker.record.questions import Question
from tracker.store import experiments, measurements, pictures
from tracker.store.database import Tracker
from tracker.store.edits import steps_of_edit


def signature(author: str | None, reason: str) -> Signature:
    try:
        return Signature((author or "").strip() or getpass.getuser(), reason.strip())
    except (OSError, KeyError, ImportError):  # an account without a name
        return Signature("unknown", reason.strip())


def find_takes(tracker: Tracker, wanted: str, experiment: str | None) -> list[Measurement]:
    """A file gives itself. A name gives all its takes, the one that counts first."""
    within = experiments.experiment_named(tracker, experiment) if experiment else None
    name = PurePath(wanted).name
    if is_picture(name) or is_nifti(name) or os.path.isdir(wanted):
        exact = str(absolute(Path(wanted).parent) / name)
        ending = os.path.join(os.sep, os.path.normpath(wanted))
        found = [one for one in measurements.at_path(tracker, exact, within) if one.path == exact]
        found = found[:1] or measurements.at_path(tracker, ending, within)
        if len(found) > 1:
            raise UserError(
                f"{len(found)} files are called {name}. Give more of the path, as in"
                f" {found[0].path}."
            )
    else:
        found = [
            one
            for key in ([within] if within else experiments.all_experiments(tracker))
            for one in edits.takes_called(tracker, identify(wanted), key)
        ]
        if len({one.experiment_id for one in found}) > 1:
            raise UserError(f"Several experiments have {wanted}. Say which with --experiment.")
    if not found:
        raise UserError(
            f"The tracker has no picture {wanted}."
            " Give its file name, or a name such as org01_wt2D_d02_LabA."
        )
    return found


def in_its_place(tracker: Tracker, before: Measurement) -> str:
    """Taking a picture away can bring another under its name, which the user should hear."""
    if not before.label or not before.counts:
        return ""
    others = measurements.named(tracker, before.label, before.experiment_id, before.modality)
    others = [other for other in others if other.capture_id != before.capture_id]
    if heir := next((other for other in others if other.counts), None):
        return f"{file_name(heir.path)} counts in its place."
    held = next((other for other in others if other.state == "held"), None)
    return f"{file_name(held.path)} has the same name, and is still held." if held else ""


def label_typed(tracker: Tracker, one: Measurement, name: str | None) -> Label:
    """Without a name, the one that it has."""
    if one.label and name in (None, one.name):
        return one.label
    return edits.label_from(tracker, identify(name or one.name), one.experiment_id)


def moment_typed(
    tracker: Tracker,
    experiment_id: int,
    day: str | None,
    lab: str | None,
    stage: str,
    taken_on: date,
) -> Label:
    """The day, lab and stage of a round. Without a day, the seeding date gives it."""
    seeded, lab = experiments.design_of(tracker, experiment_id).seeded, (lab or "").strip()
    if not lab or "_" in lab:
        raise UserError("Give the microscope's name as the lab, without an underscore.")
    if not day and not (seeded and seeded <= taken_on):
        raise UserError("Give the day of culture, as the experiment has no earlier seeding date.")
    try:
        number = (taken_on - seeded).days if seeded and not day else day_from((day or "").strip())
    except ValueError as error:
        raise UserError(f"{str(error).capitalize()}.") from error
    return Label("", "", number, lab, stage_named(stage))


def correct_outline(
    tracker: Tracker,
    one: Measurement,
    content: bytes,
    signed: Signature,
    pieces: str | None = None,
    holes: str | None = None,
    run: Callable[[TraceOutline], Outline] = TraceOutline.__call__,
) -> int:
    if not one.frame:
        raise UserError(f"{one.name} is not a photograph, so it has no outline to correct.")
    traced = run(TraceOutline(content, pictures.original_of(tracker, one), pieces, holes))
    return edits.correct(tracker, one, traced, signed)


def answer(
    tracker: Tracker, config: Config, question: Question, choice: str, typed: str, signed: Signature
) -> int:
    value = typed.strip()
    if value and choice == "day":
        try:
            value = str(day_from(value))
        except ValueError as error:
            raise UserError(f"{str(error).capitalize()}.") from error
    elif value and choice == "objective" and not (value := objective_named(value) or ""):
        raise UserError(f"{typed!r} is not an objective. Give its magnification, as in 4x or 2.5x.")
    called = partial(experiment_called, tracker, config)
    return answers.answer(tracker, question, choice, value, signed, called)


def undo(tracker: Tracker, config: Config, number: int, author: str) -> str:
    """A calibration is also taken back in the config."""
    with tracker.transaction():
        decisions = {step.decision for step in steps_of_edit(tracker, number)}
        summary = edits.undo(tracker, number, author)
        for decision in decisions:
            if isinstance(decision, Recalibrate):
                take_back(tracker, config.path, decision)
    return summary
