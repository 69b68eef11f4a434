"""The pages that show things. None of them changes anything."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, abort, render_template, request

from daemon.ingest.jobs import ShowOriginal
from daemon.review import drawings, queries
from daemon.review.site import capture_or_404, in_worker, row_or_404, site, tracker
from tracker.changes import FATES
from tracker.database import Row
from tracker.experiments import experiments_with_data
from tracker.grouping import grouped
from tracker.thumbnails import mask_png

blueprint = Blueprint("pages", __name__)

LISTED_AT_ONCE = 12


@blueprint.app_context_processor
def lookups() -> dict[str, Any]:
    """Called by the templates that need them, so that an error page reads nothing."""
    return {
        "count_to_check": lambda: queries.count_to_check(tracker()),
        "outline_path": lambda capture: drawings.outline_path(tracker(), capture["capture_id"]),
        "curve_of": lambda organoid_id, lab: drawings.curve_among_siblings(
            tracker(), organoid_id, lab
        ),
        "swap_candidates": lambda capture: queries.swap_candidates(tracker(), capture),
        "drawings": drawings,
        "fates": FATES,
    }


def _open_warnings(capture: Row) -> list[Row]:
    return tracker().rows(
        "SELECT * FROM findings WHERE capture_id = ? AND +severity = 'warning'",
        capture["capture_id"],
    )


@blueprint.get("/")
def live() -> str:
    version, capture = queries.version(tracker()), queries.latest_capture(tracker())
    page = partial(
        render_template,
        "live.html",
        version=version,
        capture=capture,
        failed=queries.failed_since(tracker(), capture),
    )
    if not capture:
        return page(folders=site().config().watch)
    return page(
        retake=[
            message
            for flag, message in queries.flag_messages(capture).items()
            if flag in queries.RETAKE_FLAGS
        ],
        warnings=_open_warnings(capture),
        roll=queries.roll_call(tracker(), capture) if capture["organoid_id"] else [],
    )


@blueprint.get("/version")
def version() -> Response:
    return Response(queries.version(tracker()), mimetype="text/plain")


@blueprint.get("/check")
def check() -> str:
    items = queries.to_check(tracker())
    at = min(max(0, request.args.get("at", 0, int)), len(items) - 1)
    item = items[at] if items else None
    first = max(0, min(at - LISTED_AT_ONCE // 2, len(items) - LISTED_AT_ONCE))
    return render_template(
        "check.html",
        total=len(items),
        at=at,
        listed=list(enumerate(items[first : first + LISTED_AT_ONCE], first)),
        item=item,
        capture=capture_or_404(item.capture_id) if item and item.capture_id else None,
        partner=capture_or_404(item.partner_id) if item and item.partner_id else None,
    )


@blueprint.get("/picture/<int:capture_id>")
def picture(capture_id: int) -> str:
    capture = capture_or_404(capture_id)
    changes = queries.changes_to(tracker(), capture["experiment_id"], [capture_id])
    return render_template(
        "picture.html", capture=capture, warnings=_open_warnings(capture), changes=changes
    )


@blueprint.get("/picture/<int:capture_id>/<any(outline, calibrate):tool>")
def editor(capture_id: int, tool: str) -> str:
    capture = capture_or_404(capture_id)
    if not capture["picture_id"] or capture["modality"] != "photo":
        abort(404, "That measurement has no photograph.")
    return render_template(f"{tool}.html", capture=capture)


@blueprint.get("/picture/<int:capture_id>/<any(preview, full):size>.jpg")
def image(capture_id: int, size: str) -> Response:
    capture = capture_or_404(capture_id)
    preview = row_or_404("SELECT jpeg FROM previews WHERE picture_id = ?", capture["picture_id"])[
        "jpeg"
    ]
    full = (
        size == "full"
        and capture["modality"] == "photo"
        and in_worker(ShowOriginal(capture["path"], capture["sha256"]))
    )
    return Response(full or preview, mimetype="image/jpeg")


@blueprint.get("/picture/<int:capture_id>/mask.png")
def mask(capture_id: int) -> Response:
    if not capture_or_404(capture_id)["picture_id"]:
        abort(404)
    return Response(mask_png(tracker(), capture_id), mimetype="image/png")


@blueprint.get("/organoids")
def organoids() -> str:
    experiments = experiments_with_data(tracker())
    latest = queries.latest_capture(tracker())
    chosen = request.args.get(
        "experiment", latest["experiment_id"] if latest else max(experiments, default=0), int
    )
    rows = tracker().rows(
        "SELECT organoid_id, org_id, clone, max(day) AS day, EXISTS (SELECT 1 FROM findings f"
        " WHERE f.organoid_id = d.organoid_id AND +severity = 'warning') AS warned"
        " FROM capture_details d WHERE experiment_id = ? AND state = 'measured'"
        " AND organoid_id IS NOT NULL GROUP BY organoid_id",
        chosen,
    )
    clones = grouped(queries.by_name(rows), lambda row: row["clone"])
    return render_template(
        "organoids.html",
        experiments=experiments,
        chosen=chosen,
        clones=clones,
        ended=queries.fates(tracker(), chosen),
    )


@blueprint.get("/organoid/<int:organoid_id>")
def organoid(organoid_id: int) -> str:
    about = row_or_404(
        "SELECT g.id, g.name AS org_id, k.name AS clone, e.name AS experiment, experiment_id"
        " FROM organoids g JOIN clones k ON k.id = clone_id"
        " JOIN experiments e ON e.id = experiment_id WHERE g.id = ?",
        organoid_id,
    )
    captures = queries.film_strip(tracker(), organoid_id)
    return render_template(
        "organoid.html",
        organoid=about,
        strips=grouped(captures, lambda capture: capture["lab"]),
        fate=queries.fates(tracker(), about["experiment_id"]).get(organoid_id),
        changes=queries.changes_to(
            tracker(), about["experiment_id"], [c["capture_id"] for c in captures], organoid_id
        ),
    )
