"""What several subcommands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daemon.logs import printable

if TYPE_CHECKING:
    from daemon.settings.config import Config
    from tracker.database import Tracker

ANY_PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])

one_experiment = click.option("--experiment", metavar="NAME", help="Only this experiment.")
into_experiment = click.option(
    "--experiment",
    metavar="NAME",
    help="The experiment to add to, made if it is new. Default: the first watch folder's.",
)


def say(text: object) -> None:
    click.echo(printable(str(text)))


def config_path() -> Path:
    path: Path = click.get_current_context().obj
    return path


def the_config() -> "Config":
    from daemon.settings.config import load_config

    return load_config(config_path())


@contextmanager
def the_tracker() -> Iterator["Tracker"]:
    config = the_config()
    from daemon.opening import current_tracker

    with current_tracker(config) as tracker:
        yield tracker


def chosen_experiments(tracker: "Tracker", name: str | None) -> dict[int, str]:
    from tracker.experiments import experiment_name, experiment_named, experiments_with_data

    if name is None:
        return experiments_with_data(tracker)
    experiment_id = experiment_named(tracker, name)
    return {experiment_id: experiment_name(tracker, experiment_id)}


def folder_for_new_data(tracker: "Tracker", config: "Config", name: str) -> Path:
    from daemon.settings.experiment_files import make_experiment

    if name.casefold() == config.watch[0].name.casefold():
        return config.watch[0]
    known = tracker.value("SELECT folder FROM experiments WHERE name = ? COLLATE NOCASE", name)
    return Path(known) if known else make_experiment(config, name)
