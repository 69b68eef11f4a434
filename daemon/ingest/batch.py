"""Measures a list of files once, for `ingest` and `reprocess`."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path

from daemon.errors import UserError
from daemon.ingest.intake import Outcome, outcome_of, start_measuring, store
from daemon.ingest.receipts import Receipt
from daemon.ingest.scanning import Sighting, is_in_place, look_at, scan
from daemon.naming.file_names import PICTURE_EXTENSIONS, is_picture
from daemon.naming.scans import is_scan
from daemon.paths import absolute
from daemon.service.liveness import note_model
from daemon.settings.config import Config
from daemon.settings.experiment_files import experiment_folder
from daemon.worker.jobs import Refusal, model_check
from daemon.worker.pool import WorkerPool
from tracker.naming import name_key
from tracker.record.edits import Placing
from tracker.store.database import Tracker
from tracker.store.places import listed_files

COMMIT_SECONDS = 0.5
QUEUED_AHEAD = 256
STILL_CHANGING = Refusal(
    "waiting", "The file is still being written. Ingest it again when it is complete."
)


def find_pictures(paths: Sequence[Path], config: Config) -> list[Sighting]:
    """Oldest first, so that of two batches under the same names the first one counts."""
    found: dict[str, Sighting] = {}
    for given in paths:
        if not given.exists():
            raise UserError(
                f"{given} does not exist. Check the spelling, and quote a path with spaces."
            )
        # A link to a picture is known by its own name, not by its target's.
        path = absolute(given) if given.is_dir() else absolute(given.parent) / given.name
        home = experiment_folder(path if path.is_dir() else path.parent, config)
        if path.is_dir():
            found |= {file.path: file for file in scan(path, home, config)}
        if ((is_picture(path.name) and path.is_file()) or is_scan(str(path))) and (
            file := look_at(str(path), home)
        ):
            found[file.path] = file
    if not found and not any(path.is_dir() for path in paths):
        raise UserError(
            f"No picture was given. Their names end in {', '.join(PICTURE_EXTENSIONS)}."
        )
    return sorted(found.values(), key=lambda file: (file.modified, file.path))


def originals(
    tracker: Tracker, config: Config, experiments: Iterable[int], lab: str | None
) -> tuple[list[Sighting], dict[str, str], int]:
    """The known files that are still there, the lab of each, and how many are not."""
    files, labs, gone = [], {}, 0
    home = cache(partial(experiment_folder, config=config))
    for experiment_id in experiments:
        for path, own_lab in listed_files(tracker, experiment_id).items():
            if lab and name_key(lab) != name_key(own_lab):
                continue
            if file := look_at(path, home(Path(path).parent)):
                files.append(file)
                labs[path] = own_lab
            else:
                gone += 1
    return files, labs, gone


def measure_all(
    files: Sequence[Sighting],
    pool: WorkerPool,
    tracker: Tracker,
    config: Config,
    labs: Mapping[str, str],
    remeasured: bool = False,
    placing: Placing | None = None,
) -> Iterator[tuple[int, list[Receipt]]]:
    """Yields, commit by commit, how many more files are done and the news among them.

    `labs` has, by path, the lab of any file whose name does not give it.
    """
    if files:
        note_model(config, pool.submit(model_check(config)).result())
    now = time.time()
    upcoming = deque(file._replace(noticed=now) for file in files)
    running: deque[tuple[Sighting, Future[Outcome]]] = deque()
    while upcoming or running:
        results: list[tuple[Sighting, Outcome]] = []
        deadline = time.monotonic() + COMMIT_SECONDS
        while (upcoming or running) and time.monotonic() < deadline:
            while upcoming and len(running) < QUEUED_AHEAD:
                file = upcoming.popleft()
                running.append((file, start_measuring(pool, config, file, labs.get(file.path))))
            file, future = running.popleft()
            outcome = outcome_of(future)
            results.append(
                (file, outcome if is_in_place(file.path, file.signature) else STILL_CHANGING)
            )
        yield len(results), store(tracker, config, results, remeasured, placing)
