"""status, report, compare, export and backup."""

from datetime import date, datetime
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.options import say, the_config, the_tracker
from daemon.errors import UserError
from tracker.model import MEASURES


@click.command()
@click.option("--json", "as_json", is_flag=True, help="For scripts.")
def status(as_json: bool) -> None:
    """Show the daemon's health and the held files. Exits with 1 if a person is needed."""
    from daemon.service.health import check_health

    health = check_health(the_config())
    if as_json:
        click.echo(health.as_json())
    else:
        for line in health.lines():
            say(line)
    raise click.exceptions.Exit(int(health.needs_attention))


@click.command()
@click.option(
    "--out", type=options.FILE, help="Default: DATE_EXPERIMENT.pdf in the reports folder."
)
@options.one_experiment
@click.option(
    "--date",
    "day",
    type=options.DATE,
    metavar="YYYY-MM-DD",
    help="Rebuild an earlier day's report.",
)
@click.option("--mail", is_flag=True, help="Also mail it, as set under [mail].")
def report(out: Path | None, experiment: str | None, day: datetime | None, mail: bool) -> None:
    """Write the PDF now, one for each active experiment."""
    config = the_config()
    if day and day.date() > date.today():
        raise click.BadParameter("That day has not come yet.", param_hint="--date")
    if mail and not config.mail:
        raise UserError("The config has no [mail] section. Add one; config.toml shows how.")
    from daemon.outputs.reporting import reports_now

    with the_tracker() as tracker:
        chosen = options.chosen_experiments(tracker, experiment) if experiment else None
        jobs = reports_now(tracker, config, chosen, day.date() if day else None, out)
    for job in jobs:
        path = job()
        say(path)
        if mail and config.mail:
            from daemon.outputs.mail import send_report

            send_report(config.mail, path, f"Organoids: {path.stem}")


@click.command()
@click.argument("experiments", nargs=-1, metavar="[EXPERIMENT]...")
@click.option("--out", type=options.FOLDER, help="Default: comparison/ beside the tracker.")
@click.option(
    "--measure",
    type=click.Choice(list(MEASURES), case_sensitive=False),
    default="area",
    show_default=True,
    help="What the PDF and the figures show. comparisons.csv has all.",
)
def compare(experiments: tuple[str, ...], out: Path | None, measure: str) -> None:
    """Compare each condition with its control across batches; by default, all of them."""
    from daemon.outputs.comparing import Compare
    from tracker.store.experiments import experiments_that_count

    config = the_config()
    with the_tracker() as tracker:
        chosen = [options.chosen_experiments(tracker, name) for name in experiments]
        chosen = chosen or [experiments_that_count(tracker)]
    ids = tuple(dict.fromkeys(key for some in chosen for key in some))
    summary, pdf = Compare(config, ids, measure).into(out or config.tracker.parent / "comparison")
    for line in (*summary.sentences, *summary.requests, pdf):
        say(line)


@click.command()
@click.option("--out", type=options.FOLDER, help="Default: export/ beside the tracker.")
@options.one_experiment
@click.option(
    "--masks/--no-masks", default=True, show_default=True, help="Also write each outline as a PNG."
)
def export(out: Path | None, experiment: str | None, masks: bool) -> None:
    """Write CSV, xlsx, SVG figures and masks, in a folder for each experiment."""
    from daemon.outputs.exporting import export_to

    with the_tracker() as tracker:
        if not (chosen := options.chosen_experiments(tracker, experiment)):
            raise UserError(
                "There is nothing to export yet. Measure pictures or import a table first."
            )
        for experiment_id, name in chosen.items():
            say(
                export_to(
                    out or tracker.path.parent / "export", tracker, experiment_id, name, masks
                )
            )


@click.command()
@click.option("--out", type=options.FILE, help="Default: a dated file in the backups folder.")
def backup(out: Path | None) -> None:
    """Take a consistent copy of the tracker, also while the daemon runs."""
    from tracker.store.backups import back_up, check_not_lost

    config = the_config()
    check_not_lost(config.tracker, config.backup.folder)
    if not config.tracker.exists():
        raise UserError(
            f"There is no tracker at {config.tracker} yet, so there is nothing to back up."
        )
    if out and out.exists():
        raise UserError(f"{out} exists, and a backup never overwrites. Give another name.")
    name = f"{config.tracker.stem}-{datetime.now():%Y-%m-%d-%H%M%S-%f}"[:-3] + ".db"
    with the_tracker():
        say(back_up(config.tracker, out or config.backup.folder / name))


@click.command()
@click.argument("backup", type=options.FILE, required=False)
def restore(backup: Path | None) -> None:
    """Put a backup in the tracker's place; by default the latest sound one. Nothing is deleted."""
    from daemon.service import restoring

    say(restoring.restore(the_config(), backup))


COMMANDS = [restore, status, report, compare, export, backup]
