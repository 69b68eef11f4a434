"""What a request can reach of the daemon."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from flask import abort, current_app, g

from daemon.ingest.pool import WorkerPool
from daemon.opening import open_tracker
from daemon.settings.config import Config
from tracker.database import Row, Tracker

Result = TypeVar("Result")


@dataclass(frozen=True)
class Site:
    config_path: Path
    config: Callable[[], Config]
    pool: WorkerPool
    after_change: Callable[[], None]


def site() -> Site:
    current: Site = current_app.extensions["site"]
    return current


def tracker() -> Tracker:
    """This request's own connection."""
    if "tracker" not in g:
        g.tracker = open_tracker(site().config(), patience=10)
    opened: Tracker = g.tracker
    return opened


def row_or_404(sql: str, *parameters: Any) -> Row:
    return tracker().row(sql, *parameters) or abort(404)


def capture_or_404(capture_id: int) -> Row:
    return row_or_404("SELECT * FROM capture_details WHERE capture_id = ?", capture_id)


def in_worker(job: Callable[[], Result]) -> Result:
    """Whatever decodes a file runs there, so that a crash cannot reach the daemon."""
    return site().pool.submit(job, site().config().watcher.timeout_seconds).result()
