"""The forms. Each calls the same code as its shell command."""

import re
from datetime import date

from flask import Blueprint, abort, flash, redirect, render_template, request
from werkzeug import Response

from daemon import editing
from daemon.errors import UserError
from daemon.opening import bring_up_to_date
from daemon.review.site import in_worker, measurement_or_404, site, tracker
from daemon.settings.calibrating import checked_calibration, recalibrate
from tracker.decisions import Signature
from tracker.errors import ChoiceNeededError, NameInUseError, TrackerError
from tracker.record import edits
from tracker.record.questions import question_about
from tracker.store import measurements
from tracker.store.edits import summary_of

blueprint = Blueprint("actions", __name__)


def _own_page(field: str) -> str:
    target = request.form.get(field, "")
    return target if re.fullmatch(r"/(?:\w[\w/?=&%.-]*)?\??", target, re.ASCII) else "/"


@blueprint.errorhandler(UserError)
@blueprint.errorhandler(TrackerError)
def refused(error: Exception) -> Response:
    flash(str(error)[:1000], "error")
    return redirect(_own_page("here"), 303)


def _signed() -> Signature:
    return editing.signature(request.form.get("author"), request.form.get("reason", ""))


def _number(field: str) -> float:
    try:
        return float(request.form[field].replace(",", "."))
    except ValueError as error:
        raise UserError(f"{request.form[field]!r} is not a number. Nothing was changed.") from error


def _done(message: str, undoable: int | None = None) -> Response:
    bring_up_to_date(tracker(), site().config())
    site().after_change()
    flash(message[:1000], f"undo-{undoable}" if undoable else "done")
    return redirect(_own_page("next" if "next" in request.form else "here"), 303)


def _changed(number: int, remark: str = "") -> Response:
    return _done(f"{summary_of(tracker(), number)}. {remark}", number)


@blueprint.post("/finding/<int:finding_id>/accept")
def accept(finding_id: int) -> Response:
    return _changed(edits.accept(tracker(), finding_id, _signed()))


@blueprint.post("/picture/<int:source_id>/answer")
def answer(source_id: int) -> Response:
    question = question_about(tracker(), measurement_or_404(source_id).source_id)
    if not question:
        raise UserError("That question is no longer open.")
    choice, value = request.form["answer"], request.form.get("value", "")
    return _changed(editing.answer(tracker(), site().config(), question, choice, value, _signed()))


@blueprint.post("/picture/<int:source_id>/exclude")
def exclude(source_id: int) -> Response:
    one = measurement_or_404(source_id)
    return _changed(
        edits.exclude(tracker(), [one], _signed()), editing.in_its_place(tracker(), one)
    )


@blueprint.post("/picture/<int:source_id>/relabel")
def relabel(source_id: int) -> Response | str:
    one = measurement_or_404(source_id)
    label = editing.label_typed(tracker(), one, request.form["name"])
    try:
        number = edits.relabel(tracker(), [one], label, _signed(), "replace" in request.form)
    except NameInUseError:
        rival = measurements.named(tracker(), label, one.experiment_id, one.modality)[0]
        back = _own_page("here")
        return render_template("replace.html", measurement=one, rival=rival, back=back)
    return _changed(number, editing.in_its_place(tracker(), one))


@blueprint.post("/picture/<int:source_id>/swap")
def swap(source_id: int) -> Response:
    other = measurement_or_404(request.form.get("other", type=int) or abort(400))
    return _changed(edits.swap(tracker(), measurement_or_404(source_id), other, _signed()))


@blueprint.post("/picture/<int:source_id>/approve")
def approve(source_id: int) -> Response:
    return _changed(edits.approve(tracker(), measurement_or_404(source_id), _signed()))


@blueprint.post("/picture/<int:source_id>/outline")
def correct(source_id: int) -> Response:
    one, content = measurement_or_404(source_id), request.files["outline"].read()
    return _changed(editing.correct_outline(tracker(), one, content, _signed(), in_worker))


@blueprint.post("/picture/<int:source_id>/calibrate")
def calibrate(source_id: int) -> Response | str:
    one, choice = measurement_or_404(source_id), request.form.get("choice")
    scope: dict[str, object] = {
        "lab": request.form["lab"],
        "image_size": list(one.frame or abort(404)),
        "objective": request.form.get("objective"),
    }
    if choice == "new":
        try:
            scope["from_date"] = date.fromisoformat(request.form["from_date"])
        except ValueError as error:
            raise UserError("Give the day on which the optics changed.") from error
    um = _number("length") * (1000 if request.form.get("unit") == "mm" else 1)
    entry = checked_calibration(scope, um, _number("px"))
    try:
        number = recalibrate(tracker(), site().config().path, [entry], _signed(), bool(choice))
    except ChoiceNeededError as error:
        return render_template(
            "calibrate.html", measurement=one, consequence=str(error), back=_own_page("next")
        )
    return _changed(number) if number else _done("That calibration was there already.")


@blueprint.post("/organoid/<int:organoid_id>/end")
def end(organoid_id: int) -> Response:
    return _changed(edits.end(tracker(), organoid_id, request.form["fate"], _signed()))


@blueprint.post("/picture/<int:source_id>/cystic")
def mark_cystic(source_id: int) -> Response:
    one = measurement_or_404(source_id)
    mark = one.organoid_id or abort(404), one.day, request.form["cystic"] == "yes"
    return _changed(edits.mark_cysts(tracker(), [mark], _signed()))


@blueprint.post("/undo/<int:number>")
def undo(number: int) -> Response:
    summary = editing.undo(tracker(), site().config(), number, _signed().author)
    return _done(f"Undone: {summary}.")
