"""Measures a list of files once, for `ingest` and `reprocess`."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

from daemon.errors import UserError
from daemon.ingest.intake import Outcome, outcome_of, start_measuring, store
from daemon.ingest.jobs import Refusal, model_check
from daemon.ingest.known_files import missing_from
from daemon.ingest.model_note import note_model
from daemon.ingest.pool import WorkerPool
from daemon.ingest.receipts import Receipt
from daemon.ingest.scanning import Sighting, is_in_place, look_at, scan
from daemon.mri.names import is_scan
from daemon.names import PICTURE_EXTENSIONS, is_picture
from daemon.paths import absolute
from daemon.settings.config import Config
from daemon.settings.experiment_files import experiment_folder
from tracker.database import Tracker
from tracker.naming import name_key
from tracker.recording import forget_missing

COMMIT_SECONDS = 0.5
QUEUED_AHEAD = 256
STILL_CHANGING = Refusal(
    "waiting", "The file is still being written. Ingest it again when it is complete."
)


def find_pictures(
    paths: Sequence[Path], config: Config, experiment: Path | None = None
) -> list[Sighting]:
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
        if experiment and home in config.watch:
            home = experiment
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


def forget_gone(tracker: Tracker, paths: Sequence[Path]) -> None:
    """Held and failed files that have left these folders need no more attention."""
    with tracker.transaction():
        forget_missing(
            tracker, missing_from(tracker, [absolute(path) for path in paths if path.is_dir()])
        )


def originals(
    tracker: Tracker, experiments: Iterable[int], lab: str | None
) -> tuple[list[Sighting], dict[str, str], int]:
    """The known files that are still there, the lab of each, and how many are not."""
    files, labs, gone = [], {}, 0
    for experiment_id in experiments:
        for path, folder, own_lab in tracker.execute(
            "SELECT f.path, e.folder, coalesce(l.name, '') FROM seen_files f"
            " JOIN experiments e ON e.id = f.experiment_id"
            " LEFT JOIN captures c ON c.id = f.capture_id LEFT JOIN labs l ON l.id = c.lab_id"
            " WHERE e.id = ? ORDER BY f.id",
            experiment_id,
        ):
            if lab and name_key(lab) != name_key(own_lab):
                continue
            if file := look_at(path, Path(folder)):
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
    remeasured_labs: Mapping[str, str] | None = None,
) -> Iterator[tuple[int, list[Receipt]]]:
    """Yields, commit by commit, how many more files are done and the news among them."""
    if files:
        note_model(config, pool.submit(model_check(config)).result())
    labs = remeasured_labs or {}
    upcoming = deque(files)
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
        yield len(results), store(tracker, results, remeasured=remeasured_labs is not None)
