"""The config and tracker that a command works on, and what it says of them."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from daemon.commands.options import config_path, say, working
from daemon.opening import current_tracker
from daemon.settings.config import Config, load_config
from tracker.record.questions import ANSWERS, Question, open_questions
from tracker.store.database import Tracker
from tracker.store.edits import summary_of
from tracker.store.experiments import experiment_name, experiment_named, experiments_with_data


def the_config() -> Config:
    return load_config(config_path())


@contextmanager
def the_tracker() -> Iterator[Tracker]:
    with ExitStack() as stack:
        with working("Opening the tracker"):  # an upgrade of its format takes a while
            tracker = stack.enter_context(current_tracker(the_config()))
        yield tracker
        with working("Bringing the results up to date"):
            stack.close()


def chosen_experiments(tracker: Tracker, name: str | None) -> dict[int, str]:
    if name is None:
        return experiments_with_data(tracker)
    experiment_id = experiment_named(tracker, name)
    return {experiment_id: experiment_name(tracker, experiment_id)}


def confirm(tracker: Tracker, number: int, remark: str = "") -> None:
    say(f"{summary_of(tracker, number)}. To take it back: organoid-watch undo {number}")
    if remark:
        say(remark)


def say_questions(questions: Iterable[Question]) -> None:
    for question in questions:
        first = question.files[0]
        say(f"{first.experiment}: {question} The first is {first.path}.")
        for choice in question.answers:
            typed = f"{question.number} {choice} {question.value_for(choice) or ''}"
            say(f"    organoid-watch answer {typed:24} {ANSWERS[choice]}")


def say_held(tracker: Tracker) -> None:
    say_questions(question for question in open_questions(tracker) if question.is_held)
