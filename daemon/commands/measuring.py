"""ingest and reprocess."""

from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.lab import chosen_experiments, say_held, the_config, the_tracker
from daemon.commands.naming import ingest_archive
from daemon.commands.options import say
from daemon.commands.progress import MOST_PLAIN_LINES, conclude, follow, start_workers
from daemon.editing import signature
from daemon.ingest.batch import find_pictures, measure_all, originals
from daemon.ingest.experiment_folders import experiment_called
from daemon.ingest.intake import missing_from, store_gone
from daemon.paths import absolute
from tracker.record.edits import Placing
from tracker.store.places import known_signatures, source_at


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
        if len(paths) > 1 or paths[0].is_file():
            raise click.UsageError("--pattern takes one folder, below which its paths start.")
        ingest_archive(paths[0], pattern, lab, seeded and seeded.date(), experiment, dry_run, by)
        return
    if lab or seeded or dry_run:
        raise click.UsageError("--lab, --seeded and --dry-run go with --pattern.")
    many = len(paths) > MOST_PLAIN_LINES or any(path.is_dir() for path in paths)
    with (
        start_workers(config, many) as pool,
        the_tracker() as tracker,
    ):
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
            say_held(tracker)
    conclude(states, len(found) - states.total())


@click.command()
@options.one_experiment
@click.option("--lab", help="Only this lab's pictures.")
def reprocess(experiment: str | None, lab: str | None) -> None:
    """Measure again with the current model. Earlier values and corrections are kept."""
    config = the_config()
    with start_workers(config, for_many=True) as pool, the_tracker() as tracker:
        files, labs, gone = originals(tracker, config, chosen_experiments(tracker, experiment), lab)
        states = follow(
            measure_all(files, pool, tracker, config, labs, remeasured=True), len(files)
        )
    if gone:
        say(f"{gone} originals are no longer in their place, and keep their earlier values.")
    conclude(states, len(files) - states.total())
