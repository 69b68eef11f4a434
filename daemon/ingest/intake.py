"""The one path from a file to the tracker, for the watcher, `ingest` and `reprocess`."""

import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache, partial

from daemon.ingest.jobs import Measure, Refusal, networks_for
from daemon.ingest.pool import WorkerPool
from daemon.ingest.receipts import Receipt, receipt_for
from daemon.ingest.scanning import Sighting, is_in_place
from daemon.ingest.workers import WorkerLostError
from daemon.mri.names import is_scan
from daemon.names import parse_name
from daemon.settings.config import Config
from tracker.database import Tracker
from tracker.experiments import experiment_at
from tracker.recording import record, record_unread
from tracker.records import Reading, SeenFile

Outcome = Reading | Refusal
SLOWEST_BYTES_PER_SECOND = 1_000_000
SCAN_SECONDS = 600


def start_measuring(
    pool: WorkerPool, config: Config, file: Sighting, lab: str | None = None
) -> Future[Outcome]:
    label = parse_name(os.path.basename(file.path)).label
    job = Measure(file.path, networks_for(config, lab or (label.lab if label else "")))
    return pool.submit(
        job,
        config.watcher.timeout_seconds
        + file.size / SLOWEST_BYTES_PER_SECOND
        + SCAN_SECONDS * is_scan(file.path),
    )


def outcome_of(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except Exception as error:  # one bad file never stops the others
        return _failure(error)


def _failure(error: Exception) -> Refusal:
    cause = error.args[0] if isinstance(error, WorkerLostError) else f"failed with {error!r}"
    remedy = "Save the picture again, or retry with `organoid-watch ingest FILE`."
    return Refusal("failed", f"Measuring the file {cause}. {remedy}")


def store(
    tracker: Tracker, results: Sequence[tuple[Sighting, Outcome]], remeasured: bool = False
) -> list[Receipt]:
    """Records all or nothing. Returns a receipt for each file that was news."""
    with tracker.transaction():
        experiment = cache(partial(experiment_at, tracker))
        receipts = []
        for sighting, outcome in results:
            # SQLite takes only valid Unicode, and Linux allows any bytes in a name.
            path = sighting.path.encode(errors="backslashreplace").decode()
            if path != sighting.path:
                outcome = Refusal("held", "The path has letters in an unknown encoding. Rename it.")
            file = SeenFile(
                path, experiment(sighting.experiment), sighting.signature, sighting.modified
            )
            try:
                with tracker.transaction():
                    receipts.append(_store_one(tracker, file, outcome, remeasured))
            except sqlite3.Error:
                raise
            except Exception as error:  # such as a date that this system cannot express
                receipts.append(_store_one(tracker, file, _failure(error), remeasured))
    return [receipt for receipt in receipts if receipt]


def _store_one(
    tracker: Tracker, file: SeenFile, outcome: Outcome, remeasured: bool
) -> Receipt | None:
    name = parse_name(os.path.basename(file.path))
    if isinstance(outcome, Refusal):
        state, reason = outcome.state, outcome.reason
        if state != "waiting" and name.problem:
            state, reason = "held", f"{name.problem} {reason}"
        record_unread(tracker, file, state, reason, is_in_place)
        return Receipt(file.path, state, f"{state}. {reason}")
    capture_id, is_news = record(tracker, file, name, outcome, is_in_place, remeasured)
    return receipt_for(tracker, file.path, capture_id, outcome) if is_news else None
