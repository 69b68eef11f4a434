"""Takes files from the watch folders through the workers into the tracker."""

import logging
import queue
import sqlite3
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from daemon.ingest.intake import (
    Outcome,
    missing_from,
    outcome_of,
    start_measuring,
    store,
    store_gone,
)
from daemon.ingest.scanning import Sighting, is_watched, look_at
from daemon.service.arrivals import Arrival, Arrivals
from daemon.service.folder_watch import FolderWatch, Scanned, Touched
from daemon.settings.calibrating import follow_config
from daemon.settings.config import Config
from daemon.settings.experiment_files import experiment_folder
from daemon.worker.jobs import Refusal
from daemon.worker.pool import WorkerPool
from tracker.store.database import Tracker
from tracker.store.places import known_signatures

log = logging.getLogger(__name__)

UNFINISHED = Refusal("waiting", "")
NOTICED_AT_ONCE, ANNOUNCED_AT_ONCE = 50, 200
LONGEST_RETRY_SECONDS = 30
STORING_RETRY_SECONDS = 1


class Measured(NamedTuple):
    arrival: Arrival
    future: Future[Outcome]


class Watcher:
    def __init__(self, config: Config, tracker: Tracker, pool: WorkerPool) -> None:
        self._config, self._tracker, self._pool = config, tracker, pool
        self._inbox: queue.SimpleQueue[Touched | Scanned | Measured] = queue.SimpleQueue()
        self._arrivals = Arrivals(time.time)
        self._touched: dict[str, float] = {}
        self._running = 0
        self._unannounced: list[Arrival] = []
        self._unstored: list[tuple[Sighting, Outcome]] = []
        self._check_missing_in: set[Path] = set()
        self._storing_fault = ""
        self._store_after = 0.0
        self._folders: list[FolderWatch] = []
        self.reconfigure(config)

    def reconfigure(self, config: Config) -> None:
        self.stop()
        self._config = config
        with suppress(sqlite3.OperationalError):  # storing the first picture tries again
            follow_config(self._tracker, config)
        self._known = known_signatures(self._tracker)
        self._unscanned = set(config.watch)
        self._folders = [
            FolderWatch(root, config, self._is_known, self._inbox.put) for root in config.watch
        ]

    def stop(self) -> None:
        for folder in self._folders:
            folder.stop()

    @property
    def is_busy(self) -> bool:
        return any((self._unscanned, self._touched, self._unstored, self._arrivals.has_backlog))

    def step(self, longest_wait: float) -> bool:
        """Waits for something to happen and deals with it. True if the tracker was written."""
        wait = longest_wait
        if self._has_room:
            wait = min(wait, self._arrivals.seconds_until_due(time.monotonic()))
        if self._touched or (self._unannounced and not self._storing_fault):
            wait = 0
        for message in self._messages(wait):
            if isinstance(message, Touched):
                self._touched.setdefault(message.path, message.noticed)
            elif isinstance(message, Scanned):
                self._take_scan(message)
            else:
                self._running -= 1
                self._take_outcome(message.arrival, outcome_of(message.future))
        self._notice_touched()
        self._start_ready()
        return self._store()

    @property
    def _has_room(self) -> bool:
        return self._running < 2 * self._pool.size and not self._storing_fault

    def _messages(self, wait: float) -> list[Touched | Scanned | Measured]:
        with suppress(queue.Empty):
            return [
                self._inbox.get(timeout=wait),
                *(self._inbox.get() for _ in range(self._inbox.qsize())),
            ]
        return []

    def _is_known(self, file: Sighting) -> bool:
        arrival = self._arrivals.pending.get(file.path)
        return file.signature == (arrival.file.signature if arrival else self._known.get(file.path))

    def _look_at(self, path: str) -> Sighting | None:
        return look_at(path, experiment_folder(Path(path).parent, self._config))

    def _notice_touched(self) -> None:
        """The latest few, so that a burst of events does not hold up the picture after it."""
        for _ in range(min(len(self._touched), NOTICED_AT_ONCE)):
            path, noticed = self._touched.popitem()
            if is_watched(Path(path).parent, self._config):
                self._notice(path, self._look_at(path), noticed)

    def _take_scan(self, scanned: Scanned) -> None:
        self._unscanned.discard(scanned.root)
        now, noticed = time.monotonic(), time.time()
        for file in scanned.changed:
            if not self._is_known(file):
                self._notice(file.path, file, self._touched.get(file.path, noticed), now)
        if scanned.any_present:  # an empty mount point is not a deletion
            self._check_missing_in.add(scanned.root)

    def _notice(
        self, path: str, file: Sighting | None, noticed: float, now: float | None = None
    ) -> None:
        if file is None:
            self._arrivals.pending.pop(path, None)
            self._known.pop(path, None)
            self._check_missing_in.add(Path(path).parent)
            return
        if earlier := self._arrivals.pending.get(path):
            noticed = earlier.file.noticed
        arrival = self._arrivals.notice(
            file._replace(noticed=noticed),
            now or time.monotonic(),
            self._config.watcher.settle_seconds,
        )
        if not arrival.announced and self._known.get(path) != file.signature:
            self._unannounced.append(arrival)

    def _is_unchanged(self, arrival: Arrival) -> bool:
        file = self._look_at(arrival.file.path)
        was_touched = self._touched.pop(arrival.file.path, False)
        if was_touched or not file or file.signature != arrival.file.signature:
            self._notice(arrival.file.path, file, arrival.file.noticed)
            return False
        return True

    def _start_ready(self) -> None:
        while self._has_room and (arrival := self._arrivals.next_ready(time.monotonic())):
            if self._is_unchanged(arrival):
                self._running += 1
                self._start(arrival)

    def _start(self, arrival: Arrival) -> None:
        future = start_measuring(self._pool, self._config, arrival.file)
        future.add_done_callback(lambda done: self._inbox.put(Measured(arrival, done)))

    def _take_outcome(self, arrival: Arrival, outcome: Outcome) -> None:
        if not self._arrivals.is_current(arrival) or not self._is_unchanged(arrival):
            return
        arrival.tries += 1
        now = time.monotonic()
        give_up = arrival.steady_since + self._config.watcher.give_up_seconds
        if isinstance(outcome, Refusal) and (
            outcome.state == "waiting" or (outcome.may_be_unfinished and now < give_up)
        ):
            retry = now + min(0.1 * 2 ** min(arrival.tries, 10), LONGEST_RETRY_SECONDS)
            self._arrivals.look_again(arrival, min(retry, give_up) if now < give_up else retry)
            if now >= give_up and arrival.fault != outcome.reason:
                arrival.fault = outcome.reason
                self._unstored.append((arrival.file, outcome))
            return
        self._arrivals.finish(arrival)
        self._known[arrival.file.path] = arrival.file.signature
        self._unstored.append((arrival.file, outcome))

    def _store(self) -> bool:
        """Keeps what it cannot write, and tries again until the tracker takes it."""
        if time.monotonic() < self._store_after:
            return False
        announcing = [
            a for a in self._unannounced[-ANNOUNCED_AT_ONCE:] if self._arrivals.is_current(a)
        ]
        try:
            missing = missing_from(self._tracker, self._check_missing_in)
            wrote = bool(announcing or self._unstored or missing)
            if wrote:
                with self._tracker.transaction():
                    receipts = store(self._tracker, self._config, self._unstored)
                    store(
                        self._tracker,
                        self._config,
                        [(arrival.file, UNFINISHED) for arrival in announcing],
                    )
                    store_gone(self._tracker, missing)
                for receipt in receipts:
                    log.info("%s", receipt)
        except sqlite3.OperationalError as error:
            if self._storing_fault != str(error):
                log.warning(
                    "The tracker cannot be written (%s). Free some disk space,"
                    " or close the program that is editing it. Measuring resumes by itself.",
                    error,
                )
            self._storing_fault = str(error)
            self._store_after = time.monotonic() + STORING_RETRY_SECONDS
            return False
        for arrival in announcing:
            arrival.announced = True
        for path in missing:
            self._known.pop(path, None)
        del self._unannounced[-ANNOUNCED_AT_ONCE:]
        self._unstored, self._check_missing_in, self._storing_fault = [], set(), ""
        return wrote
