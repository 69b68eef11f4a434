"""init, experiment, calibrate, service and demo."""

import re
import sys
from datetime import datetime
from pathlib import Path

import click

from daemon.commands.options import DATE, FILE, FOLDER, config_path, say, the_config, the_tracker
from daemon.errors import UserError


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
def init(folder: Path | None) -> None:
    """Write config.toml and make inbox/ and reports/. Nothing is overwritten."""
    from daemon.settings.lab_folder import set_up_folder

    path = folder / "config.toml" if folder else config_path()
    if set_up_folder(path):
        say(
            f"Wrote {path}."
            " Start `organoid-watch run` in its folder, and calibrate with your first picture."
        )
    else:
        say(f"{path} exists already and was left as it is.")


@click.group()
def experiment() -> None:
    """Keep batches apart."""


@experiment.command()
@click.argument("name")
def new(name: str) -> None:
    """Make a folder for a new batch inside the first watch folder."""
    from daemon.settings.experiment_files import FILE_NAME, make_experiment
    from tracker.experiments import experiments_with_data

    with the_tracker() as tracker:
        used = {known.casefold() for known in experiments_with_data(tracker).values()}
    if name.casefold() in used:
        raise UserError(
            f"The tracker already has an experiment called {name}. Choose another name."
        )
    folder = make_experiment(the_config(), name)
    say(
        f"Save this batch's pictures in {folder}."
        f" Its control clone and protocol go in {FILE_NAME} there."
    )


def _pair(text: str | None, example: str) -> tuple[float, float] | None:
    if text is None:
        return None
    if not (
        found := re.fullmatch(
            r"\s*(\d+(?:\.\d+)?)\s*[-x\u00d7, ]\s*(\d+(?:\.\d+)?)\s*", text.lower()
        )
    ):
        raise click.UsageError(f"{text!r} should look like {example}.")
    return float(found[1]), float(found[2])


@click.command()
@click.option("--lab", help="As in the file names.")
@click.option("--um", type=float, help="The scale bar's length in µm.")
@click.option("--px", type=float, help="Its length in pixels.")
@click.option(
    "--image-size",
    metavar="WxH",
    help="Default: that of --picture, or of the lab's pictures so far.",
)
@click.option("--picture", type=FILE, help="A picture to take the size from.")
@click.option("--objective", help="Only for names with this suffix, such as 10x.")
@click.option("--days", metavar="FIRST-LAST", help="Only for these culture days.")
@click.option(
    "--from-date", type=DATE, metavar="YYYY-MM-DD", help="Only for pictures taken from this day."
)
@click.option(
    "--until-date", type=DATE, metavar="YYYY-MM-DD", help="Only for pictures taken until this day."
)
@click.option(
    "--reference-study", is_flag=True, help="Add LabA and LabB, for that study's own pictures."
)
def calibrate(
    reference_study: bool,
    lab: str | None,
    um: float | None,
    px: float | None,
    image_size: str | None,
    picture: Path | None,
    objective: str | None,
    days: str | None,
    from_date: datetime | None,
    until_date: datetime | None,
) -> None:
    """Add or correct a calibration from a scale bar. Stored sizes follow."""
    from daemon.settings.calibrating import only_image_size, save_calibration
    from tracker.calibrations import REFERENCE_STUDY

    if reference_study:
        for name, (pixels, bar) in REFERENCE_STUDY.items():
            scope = {"lab": name, "image_size": list(pixels), "usual_objective": "5x"}
            saved = save_calibration(config_path(), scope, 500, bar)
            say(f"{saved}: {saved.scale:.5g} µm per pixel.")
        if the_config().tracker.exists():
            with the_tracker():
                pass  # opening it applies them
        return
    if lab is None or um is None or px is None:
        raise click.UsageError("Give --lab, --um and --px, or --reference-study.")
    size, day_range = _pair(image_size, "1024x768"), _pair(days, "0-10")
    if not size and picture:
        from daemon.readers.files import read_picture

        height, width = read_picture(picture).pixels.shape[:2]
        size = width, height
    if not size:
        with the_tracker() as tracker:
            size = only_image_size(tracker, lab)
    entry = {
        "lab": lab,
        "image_size": [int(side) for side in size],
        "objective": objective,
        "days": day_range and list(day_range),
        "from_date": from_date and from_date.date(),
        "until_date": until_date and until_date.date(),
    }
    saved = save_calibration(config_path(), entry, um, px)
    with the_tracker() as tracker:
        served = tracker.value(
            "SELECT count(*) FROM measurements WHERE calibration = ?", str(saved)
        )
    say(f"{saved}: {saved.scale:.5g} µm per pixel. Measurements that use it so far: {served}.")


@click.group()
def service() -> None:
    """Start `run` with the computer."""


@service.command()
@click.option(
    "--user",
    help="Linux: the account to run as. Default: whoever called sudo, or the config's owner.",
)
@click.option(
    "--print", "only_print", is_flag=True, help="Show the unit or task, and install nothing."
)
def install(user: str | None, only_print: bool) -> None:
    """A systemd unit on Linux (use sudo), a scheduled task on Windows."""
    from daemon.paths import absolute
    from daemon.service.installing import definition, install_service

    text = definition(absolute(config_path()), the_config(), user)
    if only_print:
        click.echo(text)
    else:
        install_service(text)
        say("Installed and started. `organoid-watch status` shows how it is doing.")


@service.command()
def uninstall() -> None:
    """Stop and remove the service. All data stay."""
    from daemon.service.installing import uninstall_service

    uninstall_service()
    say("Removed the service.")


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
def demo(folder: Path | None) -> None:
    """Drop a synthetic experiment through the watcher, and write its PDF."""
    from daemon.demo import QUERY, run_demo

    pdf, tracker = run_demo(folder)
    say(f"The report on this synthetic experiment: {pdf}")
    say(f"Its tracker: {tracker}")
    say(f'A query to try: "{Path(sys.executable)}" -m sqlite_utils "{tracker}" "{QUERY}" --table')


COMMANDS = [init, experiment, calibrate, service, demo]
