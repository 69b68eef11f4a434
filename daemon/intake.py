"""The one path from a file to the tracker, for the watcher, `ingest` and `reprocess`."""

import os
import re
import sqlite3
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from daemon.config import Config
from daemon.jobs import Measure, Refusal, networks_for
from daemon.mri.names import is_scan
from daemon.names import parse_name
from daemon.scanning import Sighting, is_in_place
from daemon.workers import WorkerLostError, WorkerPool
from tracker.database import Tracker
from tracker.experiments import experiment_at
from tracker.recording import needing_attention, record, record_unread
from tracker.records import Reading, SeenFile

Outcome = Reading | Refusal
SLOWEST_BYTES_PER_SECOND = 1_000_000
SCAN_SECONDS = 600


@dataclass(frozen=True)
class Receipt:
    path: str
    state: str
    summary: str
    flagged: bool = False

    @property
    def needs_a_look(self) -> bool:
        return self.flagged or self.state in ("held", "failed", "waiting")

    def __str__(self) -> str:
        return f"{os.path.basename(self.path)}: {self.summary}"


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
    if not is_news:
        return None
    [row] = tracker.rows(
        "SELECT state, reason, area_px, area_mm2, equivalent_diameter_um, flags"
        " FROM capture_details WHERE capture_id = ?",
        capture_id,
    )
    if row["reason"]:
        return Receipt(file.path, row["state"], f"{row['state']}. {row['reason']}")
    if volume := dict(outcome.tracing.extras).get("volume_mm3"):
        size = f"{volume:.3f} mm³"
    elif row["area_mm2"]:
        size = f"{row['area_mm2']:.3f} mm², {row['equivalent_diameter_um']:.0f} µm across"
    else:
        size = f"{row['area_px']} px" if row["area_px"] else "no size"
    warning = (
        f"  CHECK: {row['flags'].replace('_', ' ').replace(',', ', ')}" if row["flags"] else ""
    )
    return Receipt(file.path, row["state"], size + warning, bool(warning))


def known_signatures(tracker: Tracker, retry_failed: bool = False) -> dict[str, str]:
    """Leaves out files that were held unread, since a new config or version may take them."""
    unfinished = "('waiting', 'held', 'failed')" if retry_failed else "('waiting', 'held')"
    return dict(
        tracker.execute(
            f"SELECT path, signature FROM seen_files WHERE coalesce(state, '') NOT IN {unfinished}"
        )
    )


def missing_from(tracker: Tracker, folders: Iterable[Path]) -> list[str]:
    """The waiting, held and failed files in and below `folders` that are no longer there."""
    prefixes = tuple(os.path.join(folder, "") for folder in folders)
    listed = needing_attention(tracker) if prefixes else []
    return [
        path for path in listed if path.startswith(prefixes) and not os.path.exists(_on_disk(path))
    ]


def _on_disk(path: str) -> str:
    """Undoes the escapes under which a name in an unknown encoding is stored."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda code: chr(int(code[1], 16)), path)
