"""A thread for each watch folder, so that a share that hangs holds up nothing else."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from daemon.ingest.scanning import Sighting, scan
from daemon.naming.file_names import is_picture
from daemon.naming.scans import DICOM_EXTENSIONS, NIFTI_EXTENSIONS
from daemon.readers.sidecar_names import SIDECAR_EXTENSIONS
from daemon.settings import experiment_files
from daemon.settings.config import Config

log = logging.getLogger(__name__)

# Not opening or closing, which our own reads would raise.
_CHANGES = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
_FOUND_BY_SCANNING = (
    *SIDECAR_EXTENSIONS,
    *NIFTI_EXTENSIONS,
    *DICOM_EXTENSIONS,
    experiment_files.FILE_NAME,
)
IDLE_TIME_PER_SCAN_TIME = 500
BUSY_TIME_PER_SCAN_TIME = 10


@dataclass(frozen=True)
class Touched:
    path: str
    noticed: float


@dataclass(frozen=True)
class Scanned:
    root: Path
    changed: list[Sighting]
    any_present: bool


class FolderWatch(events.FileSystemEventHandler):
    def __init__(
        self,
        root: Path,
        config: Config,
        is_known: Callable[[Sighting], bool],
        tell: Callable[[Touched | Scanned], None],
    ) -> None:
        self._root, self._config, self._is_known, self._tell = root, config, is_known, tell
        self._observer: BaseObserver | None = None
        self._observed: tuple[int, int] | None = None
        self._problem = ""
        self._scan_soon, self._stopped = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_watching, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._scan_soon.set()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            name = os.path.basename(path).lower()
            if event.is_directory or name.endswith(_FOUND_BY_SCANNING):
                self._scan_soon.set()
            elif is_picture(name):
                self._tell(Touched(path, time.time()))
            elif event.event_type == events.EVENT_TYPE_DELETED and "." not in name:
                self._scan_soon.set()  # Windows cannot tell that it was a folder

    def _keep_watching(self) -> None:
        while not self._stopped.is_set():
            self._scan_soon.clear()
            started = time.thread_time()
            self._tell(self._scan())
            cost = time.thread_time() - started
            pause = max(self._config.watcher.rescan_seconds, cost * IDLE_TIME_PER_SCAN_TIME)
            self._stopped.wait(max(0.2, cost * BUSY_TIME_PER_SCAN_TIME))
            self._scan_soon.wait(min(pause, 2) if self._problem else pause)
        self._stop_observing()

    def _scan(self) -> Scanned:
        changed, any_present = [], False
        try:
            self._observe()
            for file in scan(self._root, self._root, self._config):
                any_present = True
                if not self._is_known(file):
                    changed.append(file)
        except OSError as error:
            self._stop_observing()
            if not self._problem:
                log.warning(
                    "%s cannot be read (%s). Waiting for it to return.", self._root, error.strerror
                )
            self._problem = str(error)
            return Scanned(self._root, changed, any_present=False)
        if self._problem:
            log.info("%s is back.", self._root)
            self._problem = ""
        return Scanned(self._root, changed, any_present)

    def _observe(self) -> None:
        """Observers go deaf when their folder is replaced or remounted, and still claim to live."""
        status = self._root.stat()
        emitting = not self._observer or all(e.is_alive() for e in self._observer.emitters)
        if self._observed == (status.st_dev, status.st_ino) and emitting:
            return
        self._stop_observing()
        self._observed = (status.st_dev, status.st_ino)
        if self._config.watcher.events:
            observer = Observer(timeout=0.1)  # on Windows, events are held back for this long
            observer.schedule(self, str(self._root), recursive=True, event_filter=_CHANGES)
            try:
                observer.start()
                self._observer = observer
            except (OSError, RecursionError) as error:
                log.warning("%s gives no events (%s), so it is only scanned.", self._root, error)

    def _stop_observing(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = self._observed = None
