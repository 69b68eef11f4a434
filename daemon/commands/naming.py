"""round, and ingest --pattern: pictures whose own names say nothing."""

from collections import Counter
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.lab import confirm, say_held, the_config, the_tracker
from daemon.commands.options import say
from daemon.commands.progress import conclude, follow, start_workers
from daemon.editing import moment_typed, signature
from daemon.errors import UserError
from daemon.ingest import archives
from daemon.ingest.batch import find_pictures, measure_all
from daemon.ingest.experiment_folders import existing_experiment
from daemon.ingest.scanning import Sighting
from daemon.paths import absolute
from daemon.settings.config import Config
from tracker.naming import counted
from tracker.record import rounds
from tracker.record.progress import date_taken, in_order_taken
from tracker.record.roster import Order
from tracker.record.rounds import Standing
from tracker.store.database import Tracker
from tracker.store.places import held_captures_at, known_signatures, states_of
from tracker.store.rounds import shots_among

MOST_UNMATCHED = 200


def _measure(
    tracker: Tracker, config: Config, found: list[Sighting], labs: dict[str, str]
) -> Counter[str]:
    """They are held for their names meanwhile, which is not worth a line. Returns the others."""
    known = known_signatures(tracker, retry_failed=True)
    if not (files := [file for file in found if known.get(file.path) != file.signature]):
        return Counter()
    with start_workers(config, for_many=True) as pool:
        progress = measure_all(files, pool, tracker, config, labs)
        return follow(progress, len(files), lambda receipt: receipt.is_unread)


def ingest_archive(
    folder: Path,
    pattern: str,
    lab: str | None,
    seeded: date | None,
    experiment: str | None,
    is_dry_run: bool,
    by: str | None,
) -> None:
    config = the_config()
    archive = archives.archive_of(absolute(folder), pattern, lab or config.lab, seeded, experiment)
    with the_tracker() as tracker:
        found = find_pictures([folder], config)
        reading = archives.read_paths(tracker, config, archive, sorted(file.path for file in found))
        for path, (label, name) in reading.named.items() if is_dry_run else ():
            say(f"{Path(path).relative_to(archive.folder)}: {label}" + f" in {name}" * bool(name))
        for path, reason in list(reading.unmatched.items())[
            : None if is_dry_run else MOST_UNMATCHED
        ]:
            say(f"{Path(path).relative_to(archive.folder)}: not named, as {reason}.")
        say(reading.summary())
        if is_dry_run:
            return
        if not reading.named:
            raise UserError("Nothing was measured. Try other patterns with --dry-run.")
        # A new experiment's folder may lie within the archive, which changes its files' home.
        archives.experiments_for(tracker, config, reading)
        labs = {path: label.lab for path, (label, _) in reading.named.items()}
        _measure(tracker, config, find_pictures([folder], config), labs)
        with options.working("Naming"):
            number = archives.apply(tracker, config, archive, reading, signature(by, ""))
        if number:
            confirm(tracker, number)
        states = states_of(tracker, (file.path for file in found))
        say_held(tracker)
    conclude(states, 0)


@click.command("round")
@click.argument("folder", type=options.FOLDER)
@click.option("--experiment", required=True, metavar="NAME", help="Its sheet gives the wells.")
@click.option("--lab", help="Default: `lab` in the config.")
@click.option("--day", help="Default: by the experiment's seeding date and the pictures' date.")
@click.option("--stage", default="", help="Such as before_embedding.")
@click.option(
    "--order",
    type=click.Choice(["rows", "columns", "snake"], False),
    default="rows",
    show_default=True,
)
@click.option("--plate", help="If the experiment has several.")
@click.option("--skip", multiple=True, metavar="WELL", help="A well without a picture. Repeatable.")
@click.option(
    "--confirm",
    "is_confirmed",
    is_flag=True,
    help="The order is right, whatever the sizes suggest.",
)
@options.by_whom
def name_round(
    folder: Path,
    experiment: str,
    lab: str | None,
    day: str | None,
    stage: str,
    order: Order,
    plate: str | None,
    skip: tuple[str, ...],
    is_confirmed: bool,
    by: str | None,
) -> None:
    """Name a folder's auto-numbered pictures in the order taken, by the sample sheet."""
    config = the_config()
    with the_tracker() as tracker:
        experiment_id, found = (
            existing_experiment(tracker, config, experiment),
            find_pictures([folder], config),
        )
        moment = partial(moment_typed, tracker, experiment_id, day, lab or config.lab, stage)
        when = moment(date.today())
        unread = _measure(tracker, config, found, {file.path: when.lab for file in found})
        shots = shots_among(tracker, held_captures_at(tracker, (file.path for file in found)))
        if not shots:
            raise UserError(f"{folder} has no picture that still needs a name.")
        when = when if day else moment(date_taken(shots))
        plan = rounds.plan_for(tracker, experiment_id, when, plate, order)
        plan = replace(plan, wells=rounds.without(plan, skip))
        author = signature(by, "").author
        standing = rounds.name_afterwards(
            tracker, experiment_id, plan, in_order_taken(shots), author, is_confirmed
        )
        if not standing.round.edit_number:
            raise UserError(_why_not(standing, unread["failed"]))
        if not standing.round.plan.expects_retakes:
            say("Faulty pictures were taken for wells of their own, since the count fits that way.")
        confirm(tracker, standing.round.edit_number)
        say_held(tracker)


def _why_not(standing: Standing, failed: int) -> str:
    progress, suspicions = standing.progress, standing.suspicions
    pictures, wells = len(progress.best), len(progress.plan.wells)
    retakes = len(progress.placed) - pictures
    parts = [
        f"There are {counted(pictures, 'picture')}{f', besides {retakes} retaken,' * bool(retakes)}"
        f" for {counted(wells, 'well')}.",
        f"Files that cannot be read: {failed}." * bool(failed),
        *(suspicion.message for suspicion in suspicions),
        "There are no earlier sizes that show where it slipped." * (not suspicions),
        "Leave out a missed well with --skip WELL, and a picture too many with `organoid-watch"
        " exclude FILE`.",
        "If the order is right as it is, add --confirm." * progress.fits,
        "Nothing was named.",
    ]
    return " ".join(filter(None, parts))
