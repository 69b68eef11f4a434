"""The pages that show things. None of them changes anything."""

from typing import Any

from flask import Blueprint, Response, abort, g, render_template, request

from daemon.review import drawings
from daemon.review.live import likely_name
from daemon.review.site import in_worker, measurement_or_404, site, tracker
from daemon.review.to_check import to_check
from daemon.service import liveness
from daemon.worker.jobs import ShowOriginal
from tracker.anomalies.pictures import likely_lab
from tracker.grouping import grouped
from tracker.record.edits import FATES
from tracker.record.marks import CystMarks, fates
from tracker.record.questions import ANSWERS, question_about
from tracker.record.roster import roster
from tracker.store import edits, findings, measurements, pictures
from tracker.store.experiments import all_experiments, design_of
from tracker.store.scales import established_labs

blueprint = Blueprint("pages", __name__)

LISTED_AT_ONCE, EDITS_AT_ONCE = 12, 50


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
        "likely_name": likely_name,
        "backup_fault": lambda: liveness.noted(site().config(), "backup"),
        "meant_lab": lambda one: (
            one.counts and likely_lab(one.lab, established_labs(tracker(), one))
        ),
        "latest_step": lambda: g.latest_step,
        "version": lambda: g.version,
        "drawings": drawings,
        "fates": FATES,
        "answers": ANSWERS,
    }


@blueprint.before_app_request
def note_the_state() -> None:
    """Before anything is read, so that a change made meanwhile is noticed."""
    if request.endpoint not in (None, "static", "pages.image", "live.version"):
        g.version, g.latest_step = findings.revision(tracker()), edits.latest_step(tracker())


@blueprint.get("/check")
def check() -> str:
    items = to_check(tracker())
    at = min(max(0, request.args.get("at", 0, int)), len(items) - 1)
    # New arrivals must not push another item under the user's hands.
    at = next(
        (place for place, item in enumerate(items) if item.key == request.args.get("item")), at
    )
    item = items[at] if items else None
    first = max(0, min(at - LISTED_AT_ONCE // 2, len(items) - LISTED_AT_ONCE))
    one = measurements.find_measurement(tracker(), item.source_id) if item else None
    partner_id = (item and item.partner_id) or (one and one.question and one.rival_id) or None
    return render_template(
        "check.html",
        total=len(items),
        unnamed=sum(item.kind == "held" and not item.question for item in items),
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


@blueprint.get("/picture/<int:source_id>/<any(preview, full):size>.jpg")
def image(source_id: int, size: str) -> Response:
    original = pictures.original_of(tracker(), measurement_or_404(source_id))
    is_wanted = size == "full" and original.path
    jpeg = in_worker(ShowOriginal(original)) if is_wanted else original.preview_jpeg
    return Response(jpeg or abort(404), mimetype="image/jpeg")


@blueprint.get("/organoids")
def organoids() -> str:
    experiments = all_experiments(tracker())
    latest = measurements.latest_photograph(tracker())
    usual = latest.experiment_id if latest else max(experiments, default=0)
    chosen = request.args.get("experiment", usual, int)
    return render_template(
        "organoids.html",
        experiments=experiments,
        chosen=chosen,
        conditions=grouped(roster(tracker(), chosen), lambda member: member.condition),
        last_days=measurements.last_days(tracker(), chosen),
        warned=findings.warned(tracker(), chosen)[1],
        ended=fates(tracker()),
    )


@blueprint.get("/organoid/<int:organoid_id>")
def organoid(organoid_id: int) -> str:
    about = measurements.find_organoid(tracker(), organoid_id) or abort(404)
    takes, cysts = measurements.of_organoid(tracker(), organoid_id), CystMarks(tracker())
    return render_template(
        "organoid.html",
        organoid=about,
        strips=grouped(takes, lambda take: take.lab),
        warned=findings.warned(tracker(), about.experiment_id)[0],
        end=fates(tracker()).get(organoid_id),
        member=next(
            (m for m in roster(tracker(), about.experiment_id) if m.organoid_id == organoid_id),
            None,
        ),
        cystic=[take.day for take in takes if cysts.on(organoid_id, take.day)],
        events=design_of(tracker(), about.experiment_id).events,
        found=sorted(findings.findings_about(tracker(), organoid_id), key=lambda f: f.day or 0),
        history=edits.history_of(tracker(), (take.source_id for take in takes)),
    )


@blueprint.get("/history")
def history() -> str:
    skipped = max(0, request.args.get("skip", 0, int))
    listed = edits.latest_edits(tracker(), skipped, EDITS_AT_ONCE)
    older = skipped + EDITS_AT_ONCE if len(listed) == EDITS_AT_ONCE else None
    return render_template("history.html", history=listed, older=older)


@blueprint.get("/nav")
def nav() -> str:
    """The frame alone, for a page that must keep what was typed into it."""
    return render_template("base.html")
