"""The forms. Each calls the same code as its shell command."""

import re
from datetime import date

from flask import Blueprint, abort, flash, redirect, request
from werkzeug import Response

from daemon import editing
from daemon.errors import UserError
from daemon.opening import bring_up_to_date
from daemon.review import queries
from daemon.review.site import capture_or_404, in_worker, site, tracker
from daemon.settings.calibrating import save_calibration
from daemon.settings.config import load_config
from tracker import changes, journal
from tracker.cyst_marks import Mark, mark_cysts
from tracker.errors import TrackerError

blueprint = Blueprint("actions", __name__)


def _own_page(field: str) -> str:
    target = request.form.get(field, "")
    return target if re.fullmatch(r"/(?:\w[\w/?=&%.-]*)?\??", target, re.ASCII) else "/"


@blueprint.errorhandler(UserError)
@blueprint.errorhandler(TrackerError)
def refused(error: Exception) -> Response:
    flash(str(error)[:1000], "error")
    return redirect(_own_page("here"), 303)


def _signed() -> journal.Signature:
    return editing.signature(request.form.get("author"), request.form.get("reason", ""))


def _number(field: str) -> float:
    try:
        return float(request.form[field].replace(",", "."))
    except ValueError as error:
        raise UserError(f"{request.form[field]!r} is not a number. Nothing was changed.") from error


def _done(message: str, undoable: int | None = None) -> Response:
    bring_up_to_date(tracker())
    site().after_change()
    flash(message[:1000], f"undo-{undoable}" if undoable else "done")
    return redirect(_own_page("next" if "next" in request.form else "here"), 303)


def _changed(batch: int, remark: str = "") -> Response:
    return _done(f"{journal.summary_of(tracker(), batch)}. {remark}", batch)


@blueprint.post("/finding/<int:finding_id>/accept")
def accept(finding_id: int) -> Response:
    return _changed(
        changes.accept(tracker(), queries.findings_alike(tracker(), finding_id), _signed())
    )


@blueprint.post("/picture/<int:capture_id>/exclude")
def exclude(capture_id: int) -> Response:
    batch = changes.exclude(tracker(), [capture_id], _signed())
    return _changed(batch, editing.still_counting(tracker(), capture_id))


@blueprint.post("/picture/<int:capture_id>/relabel")
def relabel(capture_id: int) -> Response:
    return _changed(editing.relabel_as(tracker(), capture_id, request.form["name"], _signed()))


@blueprint.post("/picture/<int:capture_id>/swap")
def swap(capture_id: int) -> Response:
    other = request.form.get("other", type=int) or abort(400)
    return _changed(changes.swap(tracker(), capture_id, other, _signed()))


@blueprint.post("/picture/<int:capture_id>/approve")
def approve(capture_id: int) -> Response:
    return _changed(changes.approve(tracker(), capture_id, _signed()))


@blueprint.post("/picture/<int:capture_id>/outline")
def correct(capture_id: int) -> Response:
    content = request.files["outline"].read()
    return _changed(editing.correct_outline(tracker(), capture_id, content, _signed(), in_worker))


@blueprint.post("/picture/<int:capture_id>/calibrate")
def calibrate(capture_id: int) -> Response:
    capture = capture_or_404(capture_id)
    scope: dict[str, object] = {
        "lab": request.form["lab"],
        "image_size": [capture["width"], capture["height"]],
        "objective": request.form.get("objective"),
    }
    if request.form.get("since") == "picture":
        scope["from_date"] = date.fromisoformat(capture["captured_at"][:10])
    um = _number("length") * (1000 if request.form.get("unit") == "mm" else 1)
    saved = save_calibration(site().config_path, scope, um, _number("px"))
    tracker().calibrations = load_config(site().config_path).calibrations
    return _done(
        f"{saved}: {saved.scale:.5g} µm per pixel. It is in the config, and stored sizes follow it."
    )


@blueprint.post("/organoid/<int:organoid_id>/end")
def end(organoid_id: int) -> Response:
    return _changed(changes.end(tracker(), organoid_id, request.form["fate"], _signed()))


@blueprint.post("/picture/<int:capture_id>/cystic")
def mark_cystic(capture_id: int) -> Response:
    capture = capture_or_404(capture_id)
    mark = Mark(
        capture["organoid_id"] or abort(404), request.form["cystic"] == "yes", capture["day"]
    )
    return _changed(mark_cysts(tracker(), [mark], _signed()))


@blueprint.post("/undo/<int:batch>")
def undo(batch: int) -> Response:
    return _done(f"Undone: {journal.undo(tracker(), batch, _signed().author)}.")
