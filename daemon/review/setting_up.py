"""Set-up: the microscope's folder and name, and experiments with their plates."""

import os
import threading
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil
from flask import Blueprint, render_template, request
from werkzeug import Response

from daemon.errors import UserError
from daemon.ingest.experiment_folders import notice_folders
from daemon.naming.file_names import is_ignored_folder
from daemon.review.calibrating import lab_here
from daemon.review.forms import done, fill_in
from daemon.review.rounds import startable
from daemon.review.site import site, tracker
from daemon.service import installing, liveness
from daemon.settings.editing_config import set_microscope
from tracker.naming import natural_order
from tracker.store import experiments, measurements, scales

blueprint = Blueprint("setting_up", __name__)

MOST_FOLDERS = 300


@blueprint.get("/setup")
def page() -> str:
    config = site().config()
    notice_folders(tracker(), config)
    return render_template(
        "setup.html",
        config=config,
        lab=lab_here(),
        entries=scales.calibrations(tracker()),
        latest=measurements.latest_photograph(tracker()),
        experiments=startable(),
        starts_at_logon=installing.starts_at_logon(),
        program_version=version("organoid-watch"),
    )


@blueprint.post("/setup/browse")
def browse() -> Response:
    """A form, and no link: opening a share's path would send it this account's credentials."""
    folder = Path(request.form.get("open") or request.form["folder"].strip(' "') or Path.home())
    folder = next(
        (f for f in (folder, *folder.parents) if f.is_absolute() and os.path.isdir(f)), Path.home()
    )
    inner: list[Path] = []
    with suppress(OSError), os.scandir(folder) as listing:
        inner = [Path(e.path) for e in listing if e.is_dir() and not is_ignored_folder(e.name)]
    inner.sort(key=lambda path: natural_order(path.name))
    drives = [Path(d.mountpoint) for d in psutil.disk_partitions()] if os.name == "nt" else []
    html = render_template("folders.html", folder=folder, inner=inner[:MOST_FOLDERS], drives=drives)
    return fill_in("#folders", html)


@blueprint.post("/setup")
def save() -> Response:
    config, typed = site().config(), request.form["folder"].strip(' "')
    if not (Path(typed).is_absolute() and os.path.isdir(typed)):
        raise UserError(f"There is no folder {typed}. Choose one with Browse.")
    in_use = [home.folder for home in experiments.homes(tracker())]
    site().take_up(set_microscope(config, Path(typed), request.form["lab"], in_use))
    return done(f"Pictures that are saved in {typed} are now measured.")


@blueprint.post("/setup/logon")
def switch_logon() -> Response:
    installing.start_at_logon(site().config().path, is_on := request.form["start"] == "yes")
    return done(f"It {'now starts' if is_on else 'no longer starts'} when you log on.")


@blueprint.post("/setup/stop")
def stop() -> Response:
    """A moment later, so that this answer gets out."""
    threading.Timer(0.3, liveness.note, [site().config(), "stopped", "stopped"]).start()
    return fill_in("main", render_template("stopped.html"))
