"""Opens the tracker as the config describes it, and keeps its views current."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from daemon.errors import ConfigError
from daemon.settings.config import Config
from daemon.settings.experiment_files import read_design
from tracker.database import Tracker
from tracker.design import Design
from tracker.experiments import set_design, stale_experiments
from tracker.scales import rescale_if_recalibrated

log = logging.getLogger(__name__)


def open_tracker(config: Config, patience: float = 30) -> Tracker:
    return Tracker(config.tracker, config.calibrations, config.backup.folder, patience)


def read_designs(tracker: Tracker) -> tuple[dict[int, Design], list[str]]:
    """The good `experiment.toml` files by experiment, and what is wrong with the others."""
    designs, problems = {}, []
    for experiment in tracker.rows("SELECT id, folder FROM experiments"):
        try:
            if design := read_design(Path(experiment["folder"])):
                designs[experiment["id"]] = design
        except ConfigError as error:
            problems.append(str(error))
    return designs, problems


def bring_up_to_date(tracker: Tracker) -> list[str]:
    """Returns what is wrong with any `experiment.toml`; such a one keeps its last good design."""
    designs, problems = read_designs(tracker)
    for experiment_id, design in designs.items():
        set_design(tracker, experiment_id, design)
    rescale_if_recalibrated(tracker)
    if stale := stale_experiments(tracker):
        from tracker.analysis import store_analysis  # `status` seldom needs the rules

        for experiment_id in stale:
            store_analysis(tracker, experiment_id)
    return problems


@contextmanager
def current_tracker(config: Config) -> Iterator[Tracker]:
    """For a command: the views are current when it starts, and when it ends in any way."""
    with open_tracker(config) as tracker:
        for problem in (earlier := bring_up_to_date(tracker)):
            log.warning("%s", problem)
        try:
            yield tracker
        finally:
            for problem in bring_up_to_date(tracker):
                if problem not in earlier:
                    log.warning("%s", problem)
            tracker.checkpoint()
