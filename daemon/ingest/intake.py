"""The one path from a file to the tracker, for the watcher, `ingest` and `reprocess`."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache
from pathlib import Path

from daemon.ingest.experiment_folders import experiment_in, known_experiment
from daemon.ingest.receipts import Receipt, receipts_for
from daemon.ingest.scanning import Sighting, is_in_place, on_disk
from daemon.naming.file_names import identify
from daemon.naming.scans import is_scan
from daemon.settings.calibrating import follow_config
from daemon.settings.config import Config
from daemon.worker.jobs import Measure, Refusal
from daemon.worker.networks import networks_for
from daemon.worker.pool import WorkerPool
from daemon.worker.process import WorkerLostError
from tracker.model import File, Reading
from tracker.record.edits import Placing
from tracker.record.files import Recorded, record, record_gone, record_unread
from tracker.record.rebuild import settle
from tracker.store.database import Tracker
from tracker.store.places import paths_to_follow

Outcome = Reading | Refusal
SLOWEST_BYTES_PER_SECOND = 1_000_000
SCAN_SECONDS = 600


def start_measuring(
    pool: WorkerPool, config: Config, file: Sighting, lab: str | None = None
) -> Future[Outcome]:
    label = identify(os.path.basename(file.path)).label
    job = Measure(
        file.path, networks_for(config, lab or (label.lab if label else config.lab or ""))
    )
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
    tracker: Tracker,
    config: Config,
    results: Sequence[tuple[Sighting, Outcome]],
    remeasured: bool = False,
    placing: Placing | None = None,
) -> list[Receipt]:
    """Records all or nothing. Returns a receipt for each file that was news.

    With `placing`, files from outside any experiment's folder go where it says.
    """

    @cache
    def experiment(folder: Path, is_waiting: bool) -> int | None:
        """A folder is judged by its pictures, so not while its first is still being copied."""
        return (
            known_experiment(tracker, folder)
            if is_waiting
            else experiment_in(tracker, folder, config)
        )

    touched: list[int] = []
    receipts, news, loose = [], [], []
    with tracker.transaction():
        follow_config(tracker, config)
        for sighting, outcome in results:
            is_waiting = isinstance(outcome, Refusal) and outcome.state == "waiting"
            file = _file(sighting, experiment(sighting.experiment, is_waiting))
            if file.path != sighting.path:
                outcome = Refusal("held", "The path has letters in an unknown encoding. Rename it.")
            is_loose = placing and sighting.experiment in config.watch
            if isinstance(outcome, Reading):
                recorded = _record(tracker, config, file, outcome, remeasured)
                if isinstance(recorded, Recorded):
                    touched += recorded.touched
                    news += [recorded.source_id] if recorded.touched else []
                    loose += [recorded.source_id] if is_loose else []
                    continue
                outcome = recorded
            if placing and is_loose:
                file = replace(file, experiment_id=placing.experiment_id)
            receipts.append(_refuse(tracker, file, outcome))
        if placing:
            news += placing.place(loose)
        settle(tracker, touched)
        return receipts + receipts_for(tracker, news)


def _file(sighting: Sighting, experiment_id: int | None) -> File:
    # SQLite takes only valid Unicode, and Linux allows any bytes in a name.
    path = sighting.path.encode(errors="backslashreplace").decode()
    folder = os.path.join(os.path.dirname(path), "").removeprefix(
        os.path.join(sighting.experiment, "")
    )
    return File(
        path,
        experiment_id,
        folder.replace(os.sep, "/").rstrip("/"),
        sighting.signature,
        sighting.modified,
        sighting.noticed,
    )


def _record(
    tracker: Tracker, config: Config, file: File, reading: Reading, remeasured: bool
) -> Recorded | Refusal:
    name, watched = os.path.basename(file.path), tuple(os.path.join(f, "") for f in config.watch)

    def is_still_there(path: str, signature: str) -> bool:
        """A file that is no longer watched gives way to its copy that is."""
        gives_way = file.path.startswith(watched) and not path.startswith(watched)
        return not (gives_way and os.path.basename(path) == name) and is_in_place(path, signature)

    try:
        with tracker.transaction():
            return record(tracker, file, identify(name), reading, is_still_there, remeasured)
    except sqlite3.Error:
        raise
    except Exception as error:  # such as a date that this system cannot express
        return _failure(error)


def _refuse(tracker: Tracker, file: File, refusal: Refusal) -> Receipt:
    state, reason = refusal.state, refusal.reason
    is_file = not os.path.isdir(file.path) or is_scan(file.path)
    if (
        state != "waiting"
        and is_file
        and (problem := identify(os.path.basename(file.path)).problem)
    ):
        state, reason = "held", f"{problem} {reason}"
    return Receipt(
        file.path, state, f"{state}. {record_unread(tracker, file, state, reason)}", is_unread=True
    )


def missing_from(tracker: Tracker, folders: Iterable[Path]) -> list[str]:
    """Of the files whose going matters, those in and below `folders` that are gone."""
    prefixes = tuple(os.path.join(folder, "") for folder in folders)
    listed = paths_to_follow(tracker) if prefixes else []
    return [
        path for path in listed if path.startswith(prefixes) and not os.path.exists(on_disk(path))
    ]


def store_gone(tracker: Tracker, paths: Sequence[str]) -> None:
    with tracker.transaction():
        settle(tracker, record_gone(tracker, paths, is_in_place))
