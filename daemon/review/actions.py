"""The forms that edit the record. Each calls the same code as its shell command."""

from dataclasses import replace

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from daemon import editing
from daemon.errors import UserError
from daemon.review.forms import changed, done, fill_in, own_page, signed, unchanged
from daemon.review.site import measurement_or_404, site, tracker
from tracker.errors import NameInUseError
from tracker.record import edits
from tracker.record.questions import question_about
from tracker.store import measurements

blueprint = Blueprint("actions", __name__)


@blueprint.post("/finding/<int:finding_id>/accept")
def accept(finding_id: int) -> Response:
    return changed(edits.accept(tracker(), finding_id, signed()))


@blueprint.post("/picture/<int:source_id>/answer")
def answer(source_id: int) -> Response:
    question = question_about(tracker(), measurement_or_404(source_id).source_id)
    if not question:
        raise UserError("That question is no longer open.")
    choice, value = request.form["answer"], request.form.get("value", "")
    return changed(editing.answer(tracker(), site().config(), question, choice, value, signed()))


@blueprint.post("/picture/<int:source_id>/exclude")
def exclude(source_id: int) -> Response:
    one = unchanged(source_id)
    return changed(edits.exclude(tracker(), [one], signed()), editing.in_its_place(tracker(), one))


@blueprint.post("/picture/<int:source_id>/relabel")
def relabel(source_id: int) -> Response:
    one = unchanged(source_id)
    label = editing.label_typed(tracker(), one, request.form["name"])
    try:
        number = edits.relabel(tracker(), [one], label, signed(), "replace" in request.form)
    except NameInUseError:
        rival = measurements.named(tracker(), label, one.experiment_id, one.modality)[0]
        page = render_template("replace.html", measurement=one, rival=rival, back=own_page("here"))
        return fill_in("main", page)
    return changed(number, editing.in_its_place(tracker(), one))


@blueprint.post("/picture/<int:source_id>/lab")
def mend_lab(source_id: int) -> Response:
    one = unchanged(source_id)
    label = replace(one.label or abort(404), lab=request.form["lab"])
    return changed(edits.relabel(tracker(), [one], label, signed()))


@blueprint.post("/picture/<int:source_id>/swap")
def swap(source_id: int) -> Response:
    other = unchanged(request.form.get("other", type=int) or abort(400))
    return changed(edits.swap(tracker(), unchanged(source_id), other, signed()))


@blueprint.post("/picture/<int:source_id>/approve")
def approve(source_id: int) -> Response:
    return changed(edits.approve(tracker(), unchanged(source_id), signed()))


@blueprint.post("/organoid/<int:organoid_id>/end")
def end(organoid_id: int) -> Response:
    return changed(edits.end(tracker(), organoid_id, request.form["fate"], signed()))


@blueprint.post("/picture/<int:source_id>/cystic")
def mark_cystic(source_id: int) -> Response:
    one = unchanged(source_id)
    mark = one.organoid_id or abort(404), one.day, request.form["cystic"] == "yes"
    return changed(edits.mark_cysts(tracker(), [mark], signed()))


@blueprint.post("/dismiss")
def dismiss() -> Response:
    return changed(edits.dismiss(tracker(), request.form["path"], signed()))


@blueprint.post("/undo/<int:number>")
def undo(number: int) -> Response:
    summary = editing.undo(tracker(), site().config(), number, signed().author)
    return done(f"Undone: {summary}.")
