"""Shows what a pattern makes of the held files, and applies it."""

import os
from datetime import date
from itertools import islice
from pathlib import Path

from flask import Blueprint, render_template, request
from werkzeug import Response

from daemon.errors import UserError
from daemon.ingest import archives
from daemon.review.calibrating import lab_here
from daemon.review.forms import changed, fill_in, signed
from daemon.review.site import site, tracker
from daemon.settings.editing_config import add_pattern
from tracker.grouping import grouped
from tracker.store import places

blueprint = Blueprint("archives", __name__)

MOST_SHOWN, MOST_FOLDERS = 60, 40


def _folders(paths: list[str]) -> list[Path]:
    """Where a pattern may start: the folder that all share, and those above and just below it."""
    roots, folders = site().config().watch, []
    for own in grouped(
        paths,
        lambda path: next((r for r in roots if Path(path).is_relative_to(r)), Path(path).anchor),
    ).values():
        shared = Path(os.path.commonpath([os.path.dirname(path) for path in own]))
        above = [
            f for f in (shared, *shared.parents) if f == shared or any(map(f.is_relative_to, roots))
        ]
        below = {
            shared / parts[0] for path in own if (parts := Path(path).relative_to(shared).parts)[1:]
        }
        folders += [*reversed(above), *sorted(below)]
    return folders[:MOST_FOLDERS]


@blueprint.get("/archive")
def page() -> str:
    paths = places.unnamed_files(tracker())
    folders = _folders(paths)
    chosen = next(
        (f for f in folders if str(f) == request.args.get("folder")),
        folders[0] if folders else Path(),
    )
    inside = [path for path in paths if Path(path).is_relative_to(chosen)]
    examples = [
        Path(path).relative_to(chosen).as_posix() for path in inside[:: 1 + len(inside) // 5]
    ]
    return render_template(
        "archive.html",
        count=len(inside),
        folders=folders,
        chosen=chosen,
        examples=examples,
        lab=lab_here(),
    )


def _reading() -> tuple[archives.Archive, archives.Reading]:
    form, folder = request.form, Path(request.form["folder"])
    try:
        seeded = date.fromisoformat(form["seeded"]) if form.get("seeded") else None
    except ValueError as error:
        raise UserError("The seeding date is not a date.") from error
    archive = archives.archive_of(folder, form["pattern"], form["lab"].strip(), seeded)
    paths = archives.unnamed_below(tracker(), folder)
    return archive, archives.read_paths(tracker(), site().config(), archive, paths)


@blueprint.post("/archive/preview")
def preview() -> Response:
    archive, reading = _reading()
    step = 1 + len(reading.named) // MOST_SHOWN
    html = render_template(
        "preview.html",
        reading=reading,
        named=list(islice(reading.named.items(), 0, None, step)),
        unmatched=list(islice(reading.unmatched.items(), MOST_SHOWN * 5)),
        start=len(os.path.join(archive.folder, "")),
    )
    return fill_in("#preview", html)


@blueprint.post("/archive")
def apply() -> Response:
    form = request.form
    if any(
        form.get(f"shown_{key}", form[key]) != form[key]
        for key in ("pattern", "lab", "seeded")
        if key in form
    ):
        raise UserError("The pattern has changed. Show what it makes of the files first.")
    archive, reading = _reading()
    if not (number := archives.apply(tracker(), site().config(), archive, reading, signed())):
        raise UserError("The pattern names none of the held files.")
    if "keep" in request.form:
        site().take_up(
            add_pattern(
                site().config(), archive.folder, archive.pattern.text, archive.lab, archive.seeded
            )
        )
    return changed(number, then="/check")
