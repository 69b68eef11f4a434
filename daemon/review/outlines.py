"""The outline editor: its page, the masks that it starts from, and saving."""

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from daemon import editing
from daemon.errors import UserError
from daemon.review.forms import changed, signed, unchanged
from daemon.review.site import in_worker, measurement_or_404, site, tracker
from daemon.worker.jobs import Propose, TraceOutline
from tracker.model import Measurement, Outline
from tracker.store import pictures

blueprint = Blueprint("outlines", __name__, url_prefix="/picture/<int:source_id>")


def _photograph(source_id: int) -> Measurement:
    one = measurement_or_404(source_id)
    return one if one.frame else abort(404, "That measurement has no photograph.")


@blueprint.get("/outline")
def editor(source_id: int) -> str:
    return render_template("outline.html", measurement=_photograph(source_id))


@blueprint.get("/mask.png")
def mask(source_id: int) -> Response:
    from models.objects import apart, as_png
    from tracker.store.thumbnails import labels_of

    labels = labels_of(tracker(), _photograph(source_id))
    return Response(as_png(apart(labels)), mimetype="image/png")


@blueprint.post("/proposal")
def propose(source_id: int) -> Response:
    """Nothing is stored until the editor saves."""
    one, form = _photograph(source_id), request.form
    point = form.get("x", -1, int), form.get("y", -1, int)
    original, model = (
        pictures.original_of(tracker(), one),
        site().config().model.for_lab(one.lab or ""),
    )
    if "file" in request.files:
        job = Propose(original, model, request.files["file"].read())
    elif "network" in form:
        job = Propose(original, model, "fast" if form["network"] == "fast" else "strong")
    else:
        job = Propose(original, model, point)
    return Response(in_worker(job), mimetype="image/png")


@blueprint.post("/outline")
def save(source_id: int) -> Response:
    one, content = unchanged(source_id), request.files["outline"].read()
    stored = pictures.load_outline(tracker(), one.outline_id)

    def if_changed(job: TraceOutline) -> Outline:
        if _pixels_of(traced := in_worker(job)) == _pixels_of(stored):
            raise UserError("Nothing was drawn, so nothing was changed.")
        return traced

    pieces = request.form.get("pieces")
    return changed(
        editing.correct_outline(tracker(), one, content, signed(), pieces, run=if_changed)
    )


def _pixels_of(outline: Outline) -> list[object]:
    return [(one.x, one.y, one.patch_png) for one in (outline, *outline.others)]
