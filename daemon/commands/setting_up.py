"""init, experiment and calibrate."""

import re
from datetime import datetime
from pathlib import Path

import click

from daemon.commands.lab import confirm, the_config, the_tracker
from daemon.commands.options import DATE, FILE, FOLDER, by_whom, config_path, say, working
from daemon.editing import signature
from daemon.errors import UserError
from daemon.ingest.experiment_folders import experiment_in, settle_in
from daemon.settings import calibrating
from daemon.settings.config import set_up_folder
from daemon.settings.experiment_files import FILE_NAME, make_experiment
from tracker.errors import ChoiceNeededError
from tracker.model import REFERENCE_STUDY
from tracker.store import experiments
from tracker.store.scales import count_served, image_sizes


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
def init(folder: Path | None) -> None:
    """Write config.toml and make inbox/ and reports/. Nothing is overwritten."""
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
    config = the_config()
    with the_tracker() as tracker:
        known = experiments.find_experiment(tracker, name)
        if known and experiments.is_only_merged(tracker, known):
            settle_in(tracker, known, folder := make_experiment(config, name))
            say(f"This continues the experiment {name} that was merged in.")
        elif known in experiments.experiments_with_data(tracker):
            raise UserError(
                f"The tracker already has an experiment called {name}. Choose another name."
            )
        else:
            experiment_in(tracker, folder := make_experiment(config, name), config)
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
    help="Or `any`, for stitched pictures. Default: that of --picture, or of the lab's so far.",
)
@click.option("--picture", type=FILE, help="A picture to take the size from.")
@click.option("--objective", help="Only for names with this suffix, such as 10x.")
@click.option("--days", metavar="FIRST-LAST", help="Only for these culture days.")
@click.option(
    "--from-date",
    type=DATE,
    metavar="YYYY-MM-DD",
    help="The optics changed on this day: earlier pictures keep their scale.",
)
@click.option(
    "--until-date", type=DATE, metavar="YYYY-MM-DD", help="Only for pictures taken until this day."
)
@click.option(
    "--reference-study", is_flag=True, help="Add LabA and LabB, for that study's own pictures."
)
@click.option(
    "--correct", is_flag=True, help="The earlier scale was wrong: change the stored sizes too."
)
@by_whom
def calibrate(
    correct: bool,
    by: str | None,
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
    """Add or correct a calibration from a scale bar."""
    config, wanted = the_config(), list(REFERENCE_STUDY)
    limits = (image_size, picture, objective, days, from_date, until_date)
    if reference_study and any(value is not None for value in (lab, um, px, *limits)):
        raise click.UsageError("--reference-study takes no other scale or limit.")
    if not reference_study:
        if lab is None or um is None or px is None:
            raise click.UsageError("Give --lab, --um and --px, or --reference-study.")
        is_any, day_range = str(image_size).lower() == "any", _pair(days, "0-10")
        size = () if is_any else _pair(image_size, "1024x768") or _size_for(lab, picture)
        scope = {
            "lab": lab,
            "image_size": [int(side) for side in size] or "any",
            "objective": objective,
            "days": day_range and list(day_range),
            "from_date": from_date and from_date.date(),
            "until_date": until_date and until_date.date(),
        }
        wanted = [calibrating.checked_calibration(scope, um, px)]
    if not config.tracker.exists():
        change = calibrating.change_for(config, wanted)
        calibrating.write_config(config, calibrating.with_change(config, change)[0])
        for entry in wanted:
            say(f"{entry}: {entry.um_per_px:.5g} µm per pixel.")
        return
    with the_tracker() as tracker:
        try:
            with working("Calibrating"):
                number = calibrating.recalibrate(
                    tracker, config.path, wanted, signature(by, ""), correct
                )
        except ChoiceNeededError as error:
            raise UserError(
                f"{error} If the earlier scale was wrong, add --correct. If the optics changed,"
                " add --from-date YYYY-MM-DD, and earlier pictures keep theirs. Nothing was"
                " changed."
            ) from error
        if number:
            confirm(tracker, number)
        for entry in calibrating.as_configured(the_config(), wanted):
            served, merged = count_served(tracker, entry)
            say(
                f"{entry}: {entry.um_per_px:.5g} µm per pixel. Measurements that use it so far:"
                f" {served}."
                + f" {merged} from another PC keep its scale; correct it there, and merge again."
                * bool(merged)
            )


def _size_for(lab: str, picture: Path | None) -> tuple[int, int]:
    if picture:
        from daemon.readers.files import read_picture

        height, width = read_picture(picture).pixels.shape[:2]
        return width, height
    with the_tracker() as tracker:
        sizes = image_sizes(tracker, lab)
    if len(sizes) != 1:
        raise UserError(
            f"The tracker has {len(sizes)} image sizes for {lab}."
            " Give one with --image-size, as in 1024x768."
        )
    return sizes[0]
