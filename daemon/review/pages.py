"""The pages that show things. None of them changes anything."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request

from daemon.review import drawings
from daemon.review.site import in_worker, measurement_or_404, site, tracker
from daemon.review.to_check import to_check
from daemon.worker.jobs import ShowOriginal
from tracker.anomalies.pictures import FLAG_MESSAGES
from tracker.grouping import grouped
from tracker.model import RETAKE_FLAGS
from tracker.record.edits import FATES
from tracker.record.marks import fates
from tracker.record.questions import ANSWERS, question_about
from tracker.store import edits, findings, measurements, pictures, places
from tracker.store.experiments import experiments_with_data
from tracker.store.thumbnails import mask_png

blueprint = Blueprint("pages", __name__)

LISTED_AT_ONCE = 12


@blueprint.app_context_processor
def lookups() -> dict[str, Any]:
    """Called by the templates that need them, so that an error page reads nothing."""
    return {
        "count_to_check": lambda: findings.count_to_check(tracker()),
        "outline_path": lambda one: drawings.outline_path(tracker(), one.source_id),
        "curve_of": lambda organoid_id, lab: drawings.curve_among_siblings(
            tracker(), organoid_id, lab
        ),
        "swap_candidates": lambda one: measurements.at_same_time(tracker(), one),
        "question_about": lambda one: one.question and question_about(tracker(), one.source_id),
        "drawings": drawings,
        "fates": FATES,
        "answers": ANSWERS,
    }


@blueprint.get("/")
def live() -> str:
    version, one = findings.revision(tracker()), measurements.latest_photograph(tracker())
    failed = places.latest_unread(tracker(), one.recorded_at if one else "")
    page = partial(render_template, "live.html", version=version, measurement=one, failed=failed)
    if not one:
        return page(folders=site().config().watch)
    ended = fates(tracker())
    roll = measurements.attendance(tracker(), one.experiment_id, one) if one.label else []
    faults = [flag for flag in one.flags.split(",") if flag in RETAKE_FLAGS and one.model != "none"]
    return page(
        retake=[FLAG_MESSAGES[flag] for flag in faults],
        warnings=[
            w for w in findings.warnings_on(tracker(), one.source_id) if w.kind not in faults
        ],
        replaced=measurements.replaced_by(tracker(), one),
        roll=[member for member in roll if member.is_taken or member.organoid_id not in ended],
    )


@blueprint.get("/version")
def version() -> Response:
    return Response(findings.revision(tracker()), mimetype="text/plain")


@blueprint.get("/check")
def check() -> str:
    items = to_check(tracker())
    at = min(max(0, request.args.get("at", 0, int)), len(items) - 1)
    item = items[at] if items else None
    first = max(0, min(at - LISTED_AT_ONCE // 2, len(items) - LISTED_AT_ONCE))
    one = measurements.find_measurement(tracker(), item.source_id) if item else None
    partner_id = (item and item.partner_id) or (one and one.question and one.rival_id) or None
    return render_template(
        "check.html",
        total=len(items),
        at=at,
        listed=list(enumerate(items[first : first + LISTED_AT_ONCE], first)),
        item=item,
        measurement=one,
        partner=measurements.find_measurement(tracker(), partner_id),
    )


@blueprint.get("/picture/<int:source_id>")
def picture(source_id: int) -> str:
    one = measurement_or_404(source_id)
    return render_template(
        "picture.html",
        measurement=one,
        warnings=findings.warnings_on(tracker(), one.source_id),
        history=edits.history_of(tracker(), [one.source_id]),
    )


@blueprint.get("/picture/<int:source_id>/<any(outline, calibrate):tool>")
def editor(source_id: int, tool: str) -> str:
    if not (one := measurement_or_404(source_id)).frame:
        abort(404, "That measurement has no photograph.")
    return render_template(f"{tool}.html", measurement=one)


@blueprint.get("/picture/<int:source_id>/<any(preview, full):size>.jpg")
def image(source_id: int, size: str) -> Response:
    one = measurement_or_404(source_id)
    preview = pictures.preview_of(tracker(), one.picture_id) or abort(404)
    # Another PC's path may name a share here, and is not ours to open.
    is_at_hand = size == "full" and one.frame and not one.origin
    full = is_at_hand and in_worker(ShowOriginal(one.path, one.sha256))
    return Response(full or preview, mimetype="image/jpeg")


@blueprint.get("/picture/<int:source_id>/mask.png")
def mask(source_id: int) -> Response:
    if not (one := measurement_or_404(source_id)).picture_id:
        abort(404)
    return Response(mask_png(tracker(), one.source_id), mimetype="image/png")


@blueprint.get("/organoids")
def organoids() -> str:
    experiments = experiments_with_data(tracker())
    latest = measurements.latest_photograph(tracker())
    usual = latest.experiment_id if latest else max(experiments, default=0)
    chosen = request.args.get("experiment", usual, int)
    return render_template(
        "organoids.html",
        experiments=experiments,
        chosen=chosen,
        conditions=grouped(measurements.attendance(tracker(), chosen), lambda one: one.condition),
        warned=findings.warned(tracker(), chosen)[1],
        ended=fates(tracker()),
    )


@blueprint.get("/organoid/<int:organoid_id>")
def organoid(organoid_id: int) -> str:
    about = measurements.find_organoid(tracker(), organoid_id) or abort(404)
    takes = measurements.of_organoid(tracker(), organoid_id)
    return render_template(
        "organoid.html",
        organoid=about,
        strips=grouped(takes, lambda take: take.lab),
        warned=findings.warned(tracker(), about.experiment_id)[0],
        end=fates(tracker()).get(organoid_id),
        history=edits.history_of(tracker(), (take.source_id for take in takes)),
    )
