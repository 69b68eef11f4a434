"""Past PDFs, a new one, and the exports."""

import hashlib
import io
from datetime import date
from pathlib import Path

from flask import Blueprint, Response, abort, render_template, send_file, url_for
from werkzeug import Response as Redirect

from daemon.opening import bring_up_to_date
from daemon.outputs.exporting import ZipExport
from daemon.outputs.reporting import WriteReport, report_path
from daemon.review.forms import done
from daemon.review.site import site, tracker
from daemon.worker.process import in_own_process
from tracker.naming import file_safe
from tracker.store.database import timestamp
from tracker.store.experiments import all_experiments, experiments_with_data

blueprint = Blueprint("reports", __name__)

MOST_LISTED = 400


def _pdfs() -> dict[str, Path]:
    """By an id, so that no request ever names a path."""
    paths = sorted(site().config().report.folder.glob("*.pdf"), reverse=True)
    return {hashlib.sha256(bytes(path)).hexdigest()[:16]: path for path in paths}


def _experiment_name(experiment_id: int) -> str:
    return all_experiments(tracker()).get(experiment_id) or abort(404)


@blueprint.get("/reports")
def listing() -> str:
    pdfs = list(_pdfs().items())
    listed = [
        (key, path.name, timestamp(path.stat().st_mtime)[:16]) for key, path in pdfs[:MOST_LISTED]
    ]
    experiments = sorted(experiments_with_data(tracker()).items(), reverse=True)
    return render_template(
        "reports.html",
        pdfs=listed,
        older=len(pdfs) - len(listed),
        experiments=experiments,
        report=site().config().report,
    )


@blueprint.get("/reports/<key>.pdf")
def pdf(key: str) -> Response:
    path = _pdfs().get(key) or abort(404)
    # From memory: on Windows an open file could not be replaced.
    return send_file(io.BytesIO(path.read_bytes()), "application/pdf", download_name=path.name)


@blueprint.post("/experiment/<int:experiment_id>/report")
def make(experiment_id: int) -> Redirect:
    config = site().config()
    target = report_path(config, _experiment_name(experiment_id), date.today())
    bring_up_to_date(tracker(), config)
    written = in_own_process(WriteReport(config, experiment_id, target))
    return done(f"Wrote {written.name}.", then=url_for(".listing"))


@blueprint.post("/experiment/<int:experiment_id>/export")
def export(experiment_id: int) -> Response:
    name = _experiment_name(experiment_id)
    archive = in_own_process(ZipExport(site().config(), experiment_id, name))
    return send_file(
        io.BytesIO(archive), "application/zip", True, f"{date.today()}_{file_safe(name)}.zip"
    )
