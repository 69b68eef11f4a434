"""import-table, import-cysts and merge."""

from datetime import datetime
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.lab import confirm, say_held, the_config, the_tracker
from daemon.commands.options import say
from daemon.editing import signature
from daemon.errors import UserError
from daemon.ingest.experiment_folders import experiment_called, experiment_in
from daemon.settings.experiment_files import experiment_folder
from daemon.tables.cysts import marks_from
from daemon.tables.sizes import read_sizes
from tracker.naming import counted, file_safe
from tracker.record import merge as merging
from tracker.record import tables
from tracker.record.edits import mark_cysts
from tracker.store.backups import back_up
from tracker.store.experiments import experiment_name, experiment_named

MOST_BATCHES = 500


@click.command("import-table")
@click.argument("file", type=options.FILE)
@options.into_experiment
@click.option("--lab", help="The lab, for a table that names none.")
@click.option("--unit", metavar="px|um|mm", help="The unit of length, for a table that names none.")
@click.option(
    "--replace", is_flag=True, help="Let these values supersede different ones imported earlier."
)
@options.by_whom
def import_table(
    file: Path,
    experiment: str | None,
    lab: str | None,
    unit: str | None,
    replace: bool,
    by: str | None,
) -> None:
    """Take in earlier measurements from CSV or xlsx.

    A `batch` or `experiment` column puts each row into the experiment of that name.
    """
    config, table = the_config(), read_sizes(file, lab, unit)
    folder = experiment_folder(Path(table.path).parent, config)
    batches = list(dict.fromkeys(row.experiment for row in table.rows))
    if len(batches) > MOST_BATCHES:
        raise UserError(f"{file} names {len(batches):,} batches, and the limit is {MOST_BATCHES}.")
    if len(batches) > 1:
        names = {batch: file_safe(f"{experiment or ''} {batch}".strip()) for batch in batches}
    else:
        batch = batches[0] if batches[0] and folder in config.watch else None
        names = {batches[0]: experiment or (file_safe(batch) if batch else "")}
    with the_tracker() as tracker:
        ids = {
            batch: experiment_called(tracker, config, name)
            if name
            else experiment_in(tracker, folder, config)
            for batch, name in names.items()
        }
        is_placed = any(names.values()) or folder not in config.watch
        imported = tables.import_table(tracker, table, ids, signature(by, ""), is_placed, replace)
        into = dict.fromkeys(experiment_name(tracker, key) for key in ids.values())
        say(
            f"Imported {len(imported.added)} measurements into {', '.join(into)};"
            f" {len(table.rows) - len(imported.added)} were there already."
            + f" To take it back: organoid-watch undo {imported.number}"
            * bool(imported.number)
        )
        for remark in imported.remarks:
            say(f"{remark}.")
        if aside := sum(one.state == "superseded" for one in imported.added):
            say(f"Rows that do not count, as their picture or a retake does: {aside}.")
        if any(one.state == "held" for one in imported.added):
            say_held(tracker)


@click.command("import-cysts")
@click.argument("file", type=options.FILE)
@options.by_whom
@options.one_experiment
def import_cysts(file: Path, by: str | None, experiment: str | None) -> None:
    """Mark organoids cystic or not from a table with organoid, clone, cystic and perhaps day."""
    with the_tracker() as tracker:
        within = experiment_named(tracker, experiment) if experiment else None
        if not (marks := marks_from(file, tracker, within)):
            raise UserError(f"{file} has no row with yes or no under `cystic`.")
        confirm(tracker, mark_cysts(tracker, marks, signature(by, f"from {file.name}")))


@click.command()
@click.argument("other", type=options.FILE, metavar="OTHER.db")
@click.option(
    "--experiment",
    "joins",
    nargs=2,
    multiple=True,
    metavar="THEIRS OURS",
    help="Join their experiment to ours or, with a new name, keep it apart. Repeatable.",
)
@options.by_whom
def merge(other: Path, joins: tuple[tuple[str, str], ...], by: str | None) -> None:
    """Take in another PC's tracker, whole. Repeating it adds only what is new."""
    config = the_config()
    if other.exists() and config.tracker.exists() and other.samefile(config.tracker):
        raise UserError(f"{other} is this lab's own tracker. Give the other PC's.")
    with merging.copy_of(other) as theirs, the_tracker() as tracker:
        backup = (
            config.backup.folder
            / f"{config.tracker.stem}-before-merge-{datetime.now():%Y-%m-%d-%H%M%S-%f}.db"
        )
        back_up(config.tracker, backup)
        merged = None
        try:
            with options.working("Merging"):
                merged = merging.merge(tracker, theirs, other.name, dict(joins), signature(by, ""))
        finally:
            if not (merged and merged.added):
                backup.unlink()
        for remark in merged.remarks:
            say(remark)
        added = ", ".join(counted(count, kind) for kind, count in merged.added.items())
        say(
            f"Merged {added}. The tracker as it was before is {backup}."
            if added
            else "Nothing was new."
        )
        say_held(tracker)
