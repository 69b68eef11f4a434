"""report, compare and export."""

from datetime import date, datetime
from pathlib import Path

import click

from daemon.commands import options
from daemon.commands.lab import chosen_experiments, the_config, the_tracker
from daemon.commands.options import say
from daemon.errors import UserError
from daemon.outputs.comparing import Compare
from daemon.outputs.exporting import export_to
from daemon.outputs.mail import send_report
from daemon.outputs.reporting import reports_now
from tracker.model import MEASURES
from tracker.store.experiments import experiments_that_count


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

    with the_tracker() as tracker:
        chosen = chosen_experiments(tracker, experiment) if experiment else None
        jobs = reports_now(tracker, config, chosen, day.date() if day else None, out)
    for job in jobs:
        with options.working("Writing the report"):
            path = job()
        say(path)
        if mail and config.mail:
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
    config = the_config()
    with the_tracker() as tracker:
        chosen = [chosen_experiments(tracker, name) for name in experiments]
        chosen = chosen or [experiments_that_count(tracker)]
    ids = tuple(dict.fromkeys(key for some in chosen for key in some))
    folder = out or config.tracker.parent / "comparison"
    with options.working("Comparing"):
        summary, pdf = Compare(config, ids, measure).into(folder)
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
    with the_tracker() as tracker:
        if not (chosen := chosen_experiments(tracker, experiment)):
            raise UserError(
                "There is nothing to export yet. Measure pictures or import a table first."
            )
        folder = out or tracker.path.parent / "export"
        for experiment_id, name in chosen.items():
            with options.working("Exporting"):
                written = export_to(folder, tracker, experiment_id, name, masks)
            say(written)
