"""run, ingest, reprocess, import-table and merge."""

import sys
from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from daemon import logs
from daemon.commands import options
from daemon.commands.options import say, the_config
from daemon.commands.progress import MOST_PLAIN_LINES, conclude, follow, start_workers
from daemon.errors import UserError

MOST_BATCHES = 500


@click.command()
@click.option("--quiet", is_flag=True, hidden=True, help="Whoever started it shows any fault.")
def run(quiet: bool) -> None:
    """Watch the folders, measure, report, and serve the review page."""
    from daemon.service.starting import start

    logs.log_to_terminal(with_times=True)
    is_windowless = Path(sys.executable).stem.lower() == "pythonw"
    start(
        options.config_path(), is_automatic=is_windowless, shows_faults=is_windowless and not quiet
    )


@click.command("open")
def open_page() -> None:
    """Start `run` in the background, unless it is running, and open its page."""
    from daemon.service import launching

    say(launching.open_page(the_config()))


@click.command()
def stop() -> None:
    """Stop the daemon. It stays stopped until a person starts it."""
    from daemon.service import liveness

    liveness.stop(the_config())
    say("It is stopped.")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="PATH...")
@options.into_experiment
@click.option(
    "--pattern", help="Read names from paths, as in '{experiment}/Day {day}/{clone}/{organoid}'."
)
@click.option("--lab", help="With --pattern: the lab, if the paths do not give it.")
@click.option(
    "--seeded",
    type=options.DATE,
    metavar="YYYY-MM-DD",
    help="With --pattern: day 0, for paths that give dates.",
)
@click.option("--dry-run", is_flag=True, help="With --pattern: show the names, and change nothing.")
@options.by_whom
def ingest(
    paths: tuple[Path, ...],
    experiment: str | None,
    pattern: str | None,
    lab: str | None,
    seeded: datetime | None,
    dry_run: bool,
    by: str | None,
) -> None:
    """Measure files or folders once."""
    config = the_config()
    if pattern:
        from daemon.commands.naming import ingest_archive

        if len(paths) > 1 or paths[0].is_file():
            raise click.UsageError("--pattern takes one folder, below which its paths start.")
        ingest_archive(paths[0], pattern, lab, seeded and seeded.date(), experiment, dry_run, by)
        return
    if lab or seeded or dry_run:
        raise click.UsageError("--lab, --seeded and --dry-run go with --pattern.")
    many = len(paths) > MOST_PLAIN_LINES or any(path.is_dir() for path in paths)
    with (
        start_workers(config, many) as pool,
        options.the_tracker() as tracker,
    ):
        from daemon.editing import signature
        from daemon.ingest.batch import find_pictures, measure_all
        from daemon.ingest.experiment_folders import experiment_called
        from daemon.ingest.intake import missing_from, store_gone
        from daemon.paths import absolute
        from tracker.record.edits import Placing
        from tracker.store.places import known_signatures, source_at

        found, known = find_pictures(paths, config), known_signatures(tracker, retry_failed=True)
        files = [file for file in found if known.get(file.path) != file.signature]
        placing, states = None, Counter[str]()
        if experiment:
            placing = Placing(
                tracker, experiment_called(tracker, config, experiment), signature(by, "")
            )
            loose = [file for file in found if file.experiment in config.watch]
            measured = (
                source_at(tracker, f.path) for f in loose if known.get(f.path) == f.signature
            )
            states[f"moved to {experiment}"] = len(placing.place(filter(None, measured)))
            homes = (file.experiment for file in found if file.experiment not in config.watch)
            if stayed := sum(home.name != experiment for home in homes):
                say(f"In another experiment's folder, and so not put into {experiment}: {stayed}.")
        states += follow(measure_all(files, pool, tracker, config, {}, placing=placing), len(files))
        store_gone(
            tracker, missing_from(tracker, (absolute(path) for path in paths if path.is_dir()))
        )
        if states["held"]:
            options.say_held(tracker)
    conclude(states, len(found) - states.total())


@click.command()
@options.one_experiment
@click.option("--lab", help="Only this lab's pictures.")
def reprocess(experiment: str | None, lab: str | None) -> None:
    """Measure again with the current model. Earlier values and corrections are kept."""
    from daemon.ingest.batch import measure_all, originals

    config = the_config()
    with start_workers(config, for_many=True) as pool, options.the_tracker() as tracker:
        files, labs, gone = originals(
            tracker, config, options.chosen_experiments(tracker, experiment), lab
        )
        states = follow(
            measure_all(files, pool, tracker, config, labs, remeasured=True), len(files)
        )
    if gone:
        say(f"{gone} originals are no longer in their place, and keep their earlier values.")
    conclude(states, len(files) - states.total())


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
    from daemon.editing import signature
    from daemon.ingest.experiment_folders import experiment_called, experiment_in
    from daemon.settings.experiment_files import experiment_folder
    from daemon.tables.sizes import read_sizes
    from tracker.naming import file_safe
    from tracker.record import tables
    from tracker.store.experiments import experiment_name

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
    with options.the_tracker() as tracker:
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
            options.say_held(tracker)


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
    from daemon.editing import signature
    from tracker.naming import counted
    from tracker.record import merge as merging
    from tracker.store.backups import back_up

    config = the_config()
    if other.exists() and config.tracker.exists() and other.samefile(config.tracker):
        raise UserError(f"{other} is this lab's own tracker. Give the other PC's.")
    with merging.copy_of(other) as theirs, options.the_tracker() as tracker:
        backup = (
            config.backup.folder
            / f"{config.tracker.stem}-before-merge-{datetime.now():%Y-%m-%d-%H%M%S-%f}.db"
        )
        back_up(config.tracker, backup)
        merged = None
        try:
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
        options.say_held(tracker)


COMMANDS = [run, open_page, stop, ingest, reprocess, import_table, merge]
