"""What a request can reach of the daemon."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from flask import abort, current_app, g

from daemon.opening import open_tracker
from daemon.settings.config import Config
from daemon.worker.pool import WorkerPool
from tracker.model import Measurement
from tracker.store.database import Tracker
from tracker.store.measurements import find_measurement

Result = TypeVar("Result")
LONGEST_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Site:
    config: Callable[[], Config]
    pool: WorkerPool
    after_change: Callable[[], None]

    def take_up(self, written: Config) -> None:
        """Waits until the daemon has noticed that the config was changed."""
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while self.config() != written and time.monotonic() < deadline:
            time.sleep(0.05)


def site() -> Site:
    current: Site = current_app.extensions["site"]
    return current


def tracker() -> Tracker:
    """This request's own connection."""
    if "tracker" not in g:
        g.tracker = open_tracker(site().config(), patience=10)
    opened: Tracker = g.tracker
    return opened


def measurement_or_404(source_id: int) -> Measurement:
    return find_measurement(tracker(), source_id) or abort(404)


def in_worker(job: Callable[[], Result]) -> Result:
    """Whatever decodes a file runs there, so that a crash cannot reach the daemon."""
    return site().pool.submit(job, site().config().watcher.timeout_seconds).result()
