"""The form for an experiment, which writes its `experiment.toml` and `samples.csv`."""

from datetime import date
from pathlib import Path

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from daemon.errors import UserError
from daemon.ingest.experiment_folders import experiment_in, settle_in
from daemon.naming.file_names import day_from
from daemon.review.forms import ConflictError, done, fill_in
from daemon.review.site import site, tracker
from daemon.settings import experiment_editing as files
from daemon.settings.experiment_files import check_name, make_experiment, sheet_in
from daemon.tables.layouts import COLUMNS, Layout, layout_of, pasted
from tracker.model import Design
from tracker.store import experiments
from tracker.wells import PLATE_SHAPES, plate_and_well, smallest_plate

blueprint = Blueprint("experiments", __name__)


def _folder_of(experiment_id: int) -> Path | None:
    homes = [h.folder for h in experiments.homes(tracker()) if h.experiment_id == experiment_id]
    return next((folder for folder in reversed(homes) if folder.is_dir()), None)


def _format_of(design: Design) -> int:
    """0 for a plain list."""
    wells = [plate_and_well(row.organoid)[1] for row in design.samples if row.organoid]
    if not all(wells):
        return 0
    rows, columns = smallest_plate(list(filter(None, wells)), design.wells) if wells else (0, 0)
    return rows * columns or design.wells or 96


def _form(design: Design, **more: object) -> str:
    return render_template(
        "experiment.html",
        design=design,
        layout=layout_of(design.samples),
        wells=_format_of(design),
        shapes=PLATE_SHAPES,
        **more,
    )


@blueprint.get("/experiment/new")
def new() -> str:
    known, like = experiments.all_experiments(tracker()), request.args.get("like", 0, int)
    design = experiments.design_of(tracker(), like) if like in known else Design()
    others = dict(sorted(known.items(), reverse=True))
    return _form(design, name="", seeded=date.today(), others=others, like=like, stamp="")


@blueprint.get("/experiment/<int:experiment_id>")
def edit(experiment_id: int) -> str:
    name = experiments.all_experiments(tracker()).get(experiment_id) or abort(404)
    folder = _folder_of(experiment_id)
    design, problem = files.as_written(folder, experiments.design_of(tracker(), experiment_id))
    sheet = sheet_in(folder) if folder and not problem else None
    return _form(
        design,
        name=name,
        seeded=design.seeded,
        problem=problem,
        workbook=sheet if sheet and sheet.suffix.lower() == ".xlsx" else None,
        stamp=files.stamp_of(folder),
    )


@blueprint.post("/experiment/paste")
def paste() -> Response:
    layout = pasted(request.form["pasted"], request.form.get("painted_plate", ""))
    return fill_in("#rows", render_template("rows.html", layout=layout))


def _day(field: str) -> float | None:
    try:
        day = day_from(text) if (text := field.strip()) else None
    except ValueError as error:
        raise UserError(f"{str(error).capitalize()}.") from error
    return int(day) if day is not None and day.is_integer() else day


def _settings() -> dict[str, object]:
    form = request.form
    try:
        seeded = date.fromisoformat(form["seeded"]) if form["seeded"] else None
    except ValueError as error:
        raise UserError("The seeding date is not a date.") from error
    events = [
        (_day(day), name.strip())
        for day, name in zip(form.getlist("event_day"), form.getlist("event_name"), strict=True)
    ]
    if any((day is None) == bool(name) for day, name in events):
        raise UserError("Each event needs both its day and its name.")
    return {
        "seeded": seeded,
        "control": form["main_control"].strip() or None,
        "wells": form.get("wells", 0, int) or None,
        "primary_day": _day(form["primary_day"]),
        "pooled_from_day": _day(form["pooled_from_day"]),
        "stages": [stage.strip() for stage in form["stages"].split(",") if stage.strip()] or None,
        "event": [{"day": day, "name": name} for day, name in events if name] or None,
    }


def _layout() -> Layout | None:
    if "organoid" not in request.form:
        return None
    further = request.form.getlist("further")
    names = [*COLUMNS, *(f"further-{place}" for place in range(len(further)))]
    rows = zip(*(request.form.getlist(name) for name in names), strict=True)
    return Layout(further, [[cell.strip() for cell in row] for row in rows])


@blueprint.post("/experiment/new")
@blueprint.post("/experiment/<int:experiment_id>")
def save(experiment_id: int | None = None) -> Response:
    config, folder = site().config(), _folder_of(experiment_id) if experiment_id else None
    name = request.form.get("name", "").strip()
    if experiment_id:
        name = experiments.all_experiments(tracker()).get(experiment_id) or abort(404)
        if request.form.get("seen", stamp := files.stamp_of(folder)) != stamp:
            raise ConflictError(
                "The experiment's files have changed since this page was opened.", stamp
            )
    elif experiments.find_experiment(tracker(), name) or files.stamp_of(
        config.watch[0] / check_name(name)
    ):
        raise UserError(f"There is already an experiment called {name}. Choose another name.")
    texts = files.texts_for(folder, _settings(), _layout())
    place = folder or make_experiment(config, name)
    files.write(place, texts)
    if not experiment_id:
        experiment_id = experiment_in(tracker(), place, config)
    elif not folder:
        settle_in(tracker(), experiment_id, place)
    return done(f"Saved {name}.", then=url_for("rounds.new", experiment=experiment_id))
