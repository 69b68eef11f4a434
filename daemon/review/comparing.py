"""Conditions against their controls, from the same analysis as the PDF."""

import io
from datetime import date
from functools import lru_cache

from flask import Blueprint, Response, abort, render_template, request, send_file

from daemon.errors import UserError
from daemon.opening import bring_up_to_date
from daemon.outputs.comparing import Compare
from daemon.review.site import site, tracker
from daemon.worker.process import in_own_process
from tracker.model import MEASURES, Summary
from tracker.store.experiments import experiments_that_count, revision_of

blueprint = Blueprint("comparing", __name__)


def _chosen() -> tuple[tuple[int, ...], str]:
    """All experiments, unless the request names some."""
    known, asked = experiments_that_count(tracker()), request.values.getlist("experiment", int)
    measure = request.values.get("measure", "area")
    if measure not in MEASURES:
        abort(404)
    return tuple(key for key in known if key in asked or not asked), measure


@lru_cache(maxsize=4)
def _analysed(
    ids: tuple[int, ...], measure: str, *_state: object
) -> tuple[Summary, dict[str, bytes]]:
    return in_own_process(Compare(site().config(), ids, measure).for_page)


def _current() -> tuple[Summary, dict[str, bytes]]:
    problems = bring_up_to_date(tracker(), site().config())
    ids, measure = _chosen()
    return _analysed(ids, measure, tracker().path, revision_of(tracker(), ids), *problems)


@blueprint.get("/compare")
def compare() -> str:
    ids, measure = _chosen()
    summary, figures, problem = None, dict[str, bytes](), ""
    try:
        summary, figures = _current()
    except UserError as error:
        problem = str(error)
    return render_template(
        "compare.html",
        experiments=experiments_that_count(tracker()),
        chosen=ids,
        measure=measure,
        measures=MEASURES,
        summary=summary,
        figures=list(figures),
        problem=problem,
    )


@blueprint.get("/compare/<int:place>.svg")
def figure(place: int) -> Response:
    figures = list(_current()[1].values())
    # Its styles are inline, and as a picture it can run nothing.
    policy = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}
    return Response((figures[place:] or abort(404))[0], mimetype="image/svg+xml", headers=policy)


@blueprint.post("/compare.<any(pdf, zip):kind>")
def download(kind: str) -> Response:
    job = Compare(site().config(), *_chosen())
    content = in_own_process(job.as_pdf if kind == "pdf" else job.as_zip)
    name = f"{date.today()}_comparison.{kind}"
    return send_file(io.BytesIO(content), f"application/{kind}", True, name)
