"""run, ingest, reprocess and import-table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daemon import logs
from daemon.commands import options
from daemon.commands.options import say, the_config

if TYPE_CHECKING:
    from daemon.ingest.pool import WorkerPool
    from daemon.ingest.receipts import Receipt
    from daemon.settings.config import Config

MOST_PLAIN_LINES = 20


@click.command()
def run() -> None:
    """Watch the folders, measure, report, and serve the review page."""
    from daemon.service.running import run_daemon

    logs.log_to_terminal(with_times=True)
    run_daemon(options.config_path())


def _start_workers(config: "Config", for_many: bool) -> "WorkerPool":
    """Call it first, so that they start while this process is still importing."""
    from daemon.ingest.cores import usable_cores, yield_to_the_camera
    from daemon.ingest.jobs import model_check
    from daemon.ingest.pool import WorkerPool

    yield_to_the_camera()
    return WorkerPool(model_check(config), usable_cores() if for_many else 1)


def _follow(progress: Iterator[tuple[int, list["Receipt"]]], total: int) -> Counter[str]:
    """Of a long list, only the pictures that need a look get a line."""
    from tqdm import tqdm

    states: Counter[str] = Counter()
    with tqdm(
        total=total,
        unit=" pictures",
        disable=None if total < 50 else False,
        leave=False,
        mininterval=0.4,
    ) as bar:
        for done, receipts in progress:
            for receipt in receipts:
                states[receipt.state] += 1
                if total <= MOST_PLAIN_LINES or receipt.needs_a_look:
                    bar.write(logs.printable(str(receipt)))
            bar.update(done)
    return states


def _conclude(states: Counter[str], unchanged: int) -> None:
    counts = [f"{count} {state}" for state, count in sorted(states.items())]
    say(
        ", ".join(counts + [f"{unchanged} unchanged"] * bool(unchanged))
        or "No pictures were found."
    )
    if states["failed"] or states["waiting"]:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="PATH...")
@options.into_experiment
def ingest(paths: tuple[Path, ...], experiment: str | None) -> None:
    """Measure files or folders once."""

    config = the_config()
    many = len(paths) > MOST_PLAIN_LINES or any(path.is_dir() for path in paths)
    with (
        _start_workers(config, many) as pool,
        options.the_tracker() as tracker,
    ):
        from daemon.ingest.batch import find_pictures, forget_gone, measure_all
        from daemon.ingest.known_files import known_signatures

        home = options.folder_for_new_data(tracker, config, experiment) if experiment else None
        found = find_pictures(paths, config, home)
        known = known_signatures(tracker, retry_failed=True)
        files = [file for file in found if known.get(file.path) != file.signature]
        states = _follow(measure_all(files, pool, tracker, config), len(files))
        forget_gone(tracker, paths)
    _conclude(states, len(found) - states.total())


@click.command()
@options.one_experiment
@click.option("--lab", help="Only this lab's pictures.")
def reprocess(experiment: str | None, lab: str | None) -> None:
    """Measure again with the current model. Earlier values and corrections are kept."""
    from daemon.ingest.batch import measure_all, originals

    config = the_config()
    with _start_workers(config, for_many=True) as pool, options.the_tracker() as tracker:
        files, labs, gone = originals(tracker, options.chosen_experiments(tracker, experiment), lab)
        states = _follow(measure_all(files, pool, tracker, config, labs), len(files))
    if gone:
        say(f"{gone} originals are no longer in their place, and keep their earlier values.")
    _conclude(states, len(files) - states.total())


@click.command("import-table")
@click.argument("file", type=options.FILE)
@options.into_experiment
@click.option("--lab", help="The lab, for a table that names none.")
@click.option(
    "--replace", is_flag=True, help="Let these values supersede different ones imported earlier."
)
def import_table(file: Path, experiment: str | None, lab: str | None, replace: bool) -> None:
    """Take in earlier measurements from CSV or xlsx."""
    from daemon.paths import absolute
    from daemon.settings.experiment_files import experiment_folder
    from daemon.tables.sizes import read_sizes
    from tracker.experiments import experiment_at
    from tracker.importing import import_rows

    config, source = the_config(), absolute(file)
    rows, skipped = read_sizes(file, lab)
    with options.the_tracker() as tracker:
        folder = (
            options.folder_for_new_data(tracker, config, experiment)
            if experiment
            else experiment_folder(source.parent, config)
        )
        added = import_rows(tracker, experiment_at(tracker, folder), str(source), rows, replace)
    say(
        f"Imported {added} measurements into {folder.name}; {len(rows) - added} were there already."
    )
    if skipped:
        say(
            f"Skipped for having no area: {', '.join(skipped[:10])}"
            + f" and {len(skipped) - 10} more" * (len(skipped) > 10)
        )


COMMANDS = [run, ingest, reprocess, import_table]
