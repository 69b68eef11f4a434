"""Opens the tracker as the config describes it, and keeps its views current."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from daemon.ingest.experiment_folders import follow_designs
from daemon.settings.calibrating import follow_config
from daemon.settings.config import Config
from tracker.record.rebuild import rebuild
from tracker.store import experiments, places, rounds, scales
from tracker.store.database import Tracker

log = logging.getLogger(__name__)


def open_tracker(config: Config, patience: float = 30) -> Tracker:
    def after_upgrade(tracker: Tracker) -> None:
        scales.set_calibrations(tracker, config.calibrations)
        places.follow_watch_folders(tracker, config.watch)
        rebuild(tracker)

    return Tracker(config.tracker, config.backup.folder, patience, after_upgrade)


def bring_up_to_date(tracker: Tracker, config: Config) -> list[str]:
    """Returns what is wrong with any `experiment.toml`; such a one keeps its last good design."""
    follow_config(tracker, config)
    problems = follow_designs(tracker, config)
    if config.pattern:
        from daemon.ingest.archives import follow_patterns

        follow_patterns(tracker, config)
    if rounds.rounds_to_follow(tracker):
        from tracker.record.rounds import follow_rounds

        follow_rounds(tracker)
    if stale := experiments.stale_experiments(tracker):
        from tracker.record.analysis import analyse  # `status` seldom needs the rules

        for experiment_id in sorted(stale):
            analyse(tracker, experiment_id)
    return problems


@contextmanager
def current_tracker(config: Config) -> Iterator[Tracker]:
    """For a command: the views are current when it starts, and when it ends in any way."""
    with open_tracker(config) as tracker:
        for problem in (earlier := bring_up_to_date(tracker, config)):
            log.warning("%s", problem)
        try:
            yield tracker
        finally:
            for problem in bring_up_to_date(tracker, config):
                if problem not in earlier:
                    log.warning("%s", problem)
            tracker.checkpoint()
