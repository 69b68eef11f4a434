"""What several subcommands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from daemon.logs import printable

if TYPE_CHECKING:
    from daemon.settings.config import Config
    from tracker.record.questions import Question
    from tracker.store.database import Tracker

ANY_PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DATE = click.DateTime(["%Y-%m-%d"])

by_whom = click.option("--by", metavar="NAME", help="Who does this. Default: your account.")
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
    from tracker.store.experiments import experiment_name, experiment_named, experiments_with_data

    if name is None:
        return experiments_with_data(tracker)
    experiment_id = experiment_named(tracker, name)
    return {experiment_id: experiment_name(tracker, experiment_id)}


def confirm(tracker: "Tracker", number: int, remark: str = "") -> None:
    from tracker.store.edits import summary_of

    say(f"{summary_of(tracker, number)}. To take it back: organoid-watch undo {number}")
    if remark:
        say(remark)


def say_questions(questions: Iterable["Question"]) -> None:
    from tracker.record.questions import ANSWERS

    for question in questions:
        first = question.files[0]
        say(f"{first.experiment}: {question} The first is {first.path}.")
        for choice in question.answers:
            typed = f"{question.number} {choice} {question.value_for(choice) or ''}"
            say(f"    organoid-watch answer {typed:24} {ANSWERS[choice]}")


def say_held(tracker: "Tracker") -> None:
    from tracker.record.questions import open_questions

    say_questions(question for question in open_questions(tracker) if question.is_held)
