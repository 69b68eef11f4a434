"""Opens the tracker as the config describes it, and keeps its views current."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from daemon.config import Config
from daemon.errors import ConfigError
from daemon.experiment_files import read_design
from tracker.analysis import analyse_stale
from tracker.database import Tracker
from tracker.experiments import set_design
from tracker.scales import rescale_if_recalibrated

log = logging.getLogger(__name__)


def open_tracker(config: Config, patience: float = 30) -> Tracker:
    return Tracker(config.tracker, config.calibrations, config.backup.folder, patience)


def bring_up_to_date(tracker: Tracker) -> list[str]:
    """Returns what is wrong with any `experiment.toml`; such a one keeps its last good design."""
    problems = []
    for experiment in tracker.rows("SELECT id, folder FROM experiments"):
        try:
            if design := read_design(Path(experiment["folder"])):
                set_design(tracker, experiment["id"], design)
        except ConfigError as error:
            problems.append(str(error))
    rescale_if_recalibrated(tracker)
    analyse_stale(tracker)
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
