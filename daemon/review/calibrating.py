"""Calibrates from a scale bar, and lists and removes calibrations."""

import re
from dataclasses import replace
from datetime import date

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from daemon.errors import UserError
from daemon.review.forms import changed, done, fill_in, number_in, signed
from daemon.review.site import measurement_or_404, site, tracker
from daemon.settings.calibrating import checked_calibration, recalibrate, remove_calibration
from tracker.errors import ChoiceNeededError
from tracker.model import Calibration, Measurement
from tracker.record import edits
from tracker.record.scales import scale_if_named
from tracker.store import rounds, scales

blueprint = Blueprint("calibrating", __name__)


def lab_here() -> str:
    """The likeliest lab of a picture whose name does not give one."""
    one = rounds.open_round(tracker())
    return (
        one.plan.wells[0].lab if one else site().config().lab or rounds.usual_lab(tracker()) or ""
    )


@blueprint.get("/picture/<int:source_id>/calibrate")
def page(source_id: int) -> str:
    if not (one := measurement_or_404(source_id)).frame:
        abort(404, "That measurement has no photograph.")
    entries = [
        entry for entry in scales.calibrations(tracker()) if entry.image_size in (one.frame, None)
    ]
    is_spare = one.state == "held" and not (one.organoid_id or rounds.open_round(tracker()))
    return render_template(
        "calibrate.html",
        measurement=one,
        lab=one.lab or lab_here(),
        entries=entries,
        is_spare=is_spare,
    )


def _length_um() -> float:
    typed = re.fullmatch(r"(?is)(.*?)\s*([u\u00b5\u03bc]m|mm|microns?)?\s*", request.form["length"])
    text, unit = typed.groups() if typed else abort(400)
    return number_in(text, "length") * (
        1000 if (unit or request.form.get("unit", "")).lower() == "mm" else 1
    )


@blueprint.post("/picture/<int:source_id>/calibrate")
def save(source_id: int) -> Response:
    one, choice = measurement_or_404(source_id), request.form.get("choice")
    scope: dict[str, object] = {
        "lab": request.form["lab"],
        "image_size": "any" if "any_size" in request.form else list(one.frame or abort(404)),
        "objective": request.form.get("objective"),
    }
    if choice == "new":
        try:
            scope["from_date"] = date.fromisoformat(request.form["from_date"])
        except ValueError as error:
            raise UserError("Give the day on which the optics changed.") from error
    entry = checked_calibration(
        scope, _length_um(), number_in(request.form["px"], "number of pixels")
    )
    try:
        number = recalibrate(tracker(), site().config().path, [entry], signed(), bool(choice))
    except ChoiceNeededError as error:
        question = render_template("optics.html", measurement=one, consequence=str(error))
        return fill_in("#optics", question)
    result = _result(measurement_or_404(source_id), entry)
    if "is_spare" in request.form and one.exclusion is None:
        edits.exclude(tracker(), [one], replace(signed(), reason="it served only to calibrate"))
    return (
        changed(number, result) if number else done(f"That calibration was there already. {result}")
    )


def _result(one: Measurement, entry: Calibration) -> str:
    scale = scale_if_named(tracker(), one, entry.lab)
    if not scale:
        return "It does not apply to this picture, which still has no scale."
    size = f"This picture has {scale.um_per_px:.5g} µm per pixel"
    size += f", and {one.area_px * scale.um_per_px**2 / 1e6:.3f} mm²." if one.area_px else "."
    if abs(scale.um_per_px / entry.um_per_px - 1) < 1e-9:
        return size
    return (
        f"It does not apply to this picture, which goes by {scale.calibration}. {size} If that"
        " entry is wrong, remove it under Set-up."
    )


@blueprint.post("/calibration/remove")
def remove() -> Response:
    entries = scales.calibrations(tracker())
    if not (entry := next((one for one in entries if repr(one) == request.form["entry"]), None)):
        raise UserError("That calibration is no longer there.")
    try:
        number = remove_calibration(
            tracker(), site().config().path, entry, signed(), "sure" in request.form
        )
    except ChoiceNeededError as error:
        return fill_in("", render_template("sure.html", consequence=str(error)))
    return changed(number)
