"""This PC's watch folders, and what was last seen at each path."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tracker.model import File
from tracker.store.database import Tracker, timestamp

_TABLES_WITH_PATHS = {"sources": "origin = ''", "seen_files": "TRUE", "experiment_folders": "TRUE"}
_SEEN = "seen_files f JOIN watch_folders w ON w.id = f.watch_folder_id"


@dataclass(frozen=True)
class UnsettledFile:
    """One that is waiting, held or failed."""

    path: str
    state: str
    reason: str
    experiment_id: int | None
    source_id: int | None
    question: str | None
    since: str


def follow_watch_folders(tracker: Tracker, folders: Iterable[Path]) -> None:
    """A watch folder that was moved or copied together with the tracker takes its files along."""
    for folder in folders:
        prefix = os.path.join(folder, "")
        if tracker.value("SELECT 1 FROM watch_folders WHERE prefix = ?", prefix):
            continue
        home = tracker.path.parent
        place = folder.relative_to(home).as_posix() if folder.is_relative_to(home) else None
        with tracker.transaction():
            known = "SELECT max(id) FROM watch_folders WHERE place = ? OR prefix = ?"
            if moved := tracker.value(known, place, prefix):
                tracker.table("watch_folders").update(moved, {"prefix": prefix})
                tracker.execute(
                    "UPDATE experiment_folders SET folder_stamp = NULL, file_stamp = NULL"
                    " WHERE watch_folder_id = ?",
                    moved,
                )
            else:
                added = tracker.insert("watch_folders", {"prefix": prefix, "place": place})
                _gather_paths(tracker, added, prefix)


def _gather_paths(tracker: Tracker, folder_id: int, prefix: str) -> None:
    for outer_id, outer in tracker.execute("SELECT id, prefix FROM watch_folders").fetchall():
        if prefix.startswith(outer) and outer_id != folder_id:
            for table, is_here in _TABLES_WITH_PATHS.items():
                tracker.execute(
                    f"UPDATE {table} SET watch_folder_id = ?1, path = substr(path, length(?2) + 1)"
                    f" WHERE watch_folder_id = ?3 AND substr(path || ?4, 1, length(?2)) = ?2"
                    f" AND {is_here}",
                    folder_id,
                    prefix.removeprefix(outer),
                    outer_id,
                    os.sep,
                )


def place_of(tracker: Tracker, path: str) -> dict[str, int | str]:
    """The columns under which a path is stored."""
    [(folder_id, prefix)] = tracker.execute(
        "SELECT id, prefix FROM watch_folders WHERE substr(?, 1, length(prefix)) = prefix"
        " ORDER BY length(prefix) DESC LIMIT 1",
        path + os.sep,
    )
    return {"watch_folder_id": folder_id, "path": path[len(prefix) :]}


def source_at(tracker: Tracker, path: str) -> int | None:
    """What the path held when it was last read."""
    source_id: int | None = tracker.value(
        "SELECT source_id FROM seen_files WHERE watch_folder_id = ? AND path = ?",
        *place_of(tracker, path).values(),
    )
    return source_id


def note_file(
    tracker: Tracker,
    file: File,
    source_id: int | None = None,
    state: str | None = None,
    reason: str | None = None,
) -> None:
    """Either the source that it gave, or the state in which it was left unread."""
    # A second process may have read the file while this one was still waiting for it.
    tracker.execute(
        "INSERT INTO seen_files"
        " (watch_folder_id, path, experiment_id, signature, seen_at, state, reason, source_id,"
        " read_signature) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, CASE WHEN ?8 THEN ?4 END)"
        " ON CONFLICT (watch_folder_id, path) DO UPDATE"
        " SET experiment_id = ?3, signature = ?4, seen_at = ?5, state = ?6, reason = ?7,"
        " source_id = coalesce(?8, source_id),"
        " read_signature = coalesce(excluded.read_signature, read_signature),"
        " dismissal = CASE WHEN signature = ?4 THEN dismissal END,"
        " reported_on = CASE WHEN reason IS ?7 THEN reported_on END"
        " WHERE ?6 IS NOT 'waiting' OR signature != ?4 OR state IS 'waiting'",
        *place_of(tracker, file.path).values(),
        file.experiment_id,
        file.signature,
        timestamp(),
        state,
        reason,
        source_id,
    )


def note_copied(tracker: Tracker, source_id: int) -> None:
    tracker.execute("UPDATE seen_files SET has_copy = 1 WHERE source_id = ?", source_id)


def note_gone(tracker: Tracker, path: str) -> None:
    """A file that was read stays listed, as its measurement still counts."""
    place = tuple(place_of(tracker, path).values())
    here = "watch_folder_id = ? AND path = ?"
    tracker.execute(f"DELETE FROM seen_files WHERE {here} AND state IS NOT NULL", *place)
    tracker.execute(f"UPDATE seen_files SET has_copy = 0 WHERE {here}", *place)


def unlist(tracker: Tracker, source_id: int) -> None:
    tracker.execute("DELETE FROM seen_files WHERE source_id = ? AND state IS NULL", source_id)
    tracker.execute("UPDATE seen_files SET source_id = NULL WHERE source_id = ?", source_id)


def known_signatures(tracker: Tracker, retry_failed: bool = False) -> dict[str, str]:
    """Leaves out files that were held unread, since a new config or version may take them."""
    finished = "state IS NULL" if retry_failed else "state IS NULL OR state = 'failed'"
    return dict(tracker.execute(f"SELECT prefix || path, signature FROM {_SEEN} WHERE {finished}"))


def paths_to_follow(tracker: Tracker) -> list[str]:
    """The files whose going would change something: unsettled ones, and those with a copy."""
    return tracker.column(
        f"SELECT path FROM unsettled_files WHERE is_here UNION SELECT prefix || path FROM {_SEEN}"
        " WHERE has_copy"
    )


def listed_files(tracker: Tracker, experiment_id: int) -> dict[str, str]:
    """The experiment's paths on this PC, each with its lab if it has one."""
    return dict(
        tracker.execute(
            f"SELECT prefix || path, coalesce(l.name, '') FROM {_SEEN}"
            " LEFT JOIN verdicts v USING (source_id) LEFT JOIN labs l ON l.id = v.lab_id"
            " WHERE coalesce(v.experiment_id, f.experiment_id) = ? ORDER BY f.id",
            experiment_id,
        )
    )


def unsettled_files(tracker: Tracker) -> list[UnsettledFile]:
    """Leaves out those that are merely on their way in."""
    return tracker.fetch(
        UnsettledFile, "FROM unsettled_files WHERE state != 'waiting' OR reason != '' ORDER BY path"
    )


def latest_unread(tracker: Tracker, since: str) -> UnsettledFile | None:
    unread = tracker.fetch(
        UnsettledFile,
        "FROM unsettled_files WHERE source_id IS NULL AND state != 'waiting' AND since >= ?"
        " ORDER BY since DESC LIMIT 1",
        since,
    )
    return unread[0] if unread else None


def dismiss(tracker: Tracker, path: str, edit_number: int) -> None:
    tracker.execute(
        "UPDATE seen_files SET dismissal = ? WHERE watch_folder_id = ? AND path = ?",
        edit_number,
        *place_of(tracker, path).values(),
    )


def _verdicts_at(
    tracker: Tracker, paths: Iterable[str]
) -> Iterator[tuple[str, int | None, str | None]]:
    """Each one's state, capture and organoid."""
    for path in paths:
        yield from tracker.execute(
            "SELECT coalesce(f.state, v.state), capture_id, family FROM seen_files f"
            " LEFT JOIN verdicts v USING (source_id) WHERE watch_folder_id = ? AND path = ?",
            *place_of(tracker, path).values(),
        )


def states_of(tracker: Tracker, paths: Iterable[str]) -> Counter[str]:
    return Counter(state for state, _, _ in _verdicts_at(tracker, paths))


def held_captures_at(tracker: Tracker, paths: Iterable[str]) -> set[int]:
    """Those without a name."""
    found = _verdicts_at(tracker, paths)
    return {
        capture for state, capture, family in found if state == "held" and capture and not family
    }


def newest_source(tracker: Tracker) -> int:
    return int(tracker.value("SELECT coalesce(max(id), 0) FROM sources"))


def unnamed_files(tracker: Tracker, after_source_id: int = 0) -> list[str]:
    """The pictures on this PC that are held for their names."""
    return tracker.column(
        "SELECT path FROM measurement_details WHERE state = 'held' AND source_id > ?"
        " AND family IS NULL AND origin = '' AND question IS NOT 'mask:' AND picture_id IS NOT NULL"
        " ORDER BY path",
        after_source_id,
    )


def count_waiting(tracker: Tracker) -> int:
    return int(tracker.value("SELECT count(*) FROM seen_files WHERE state = 'waiting'"))
