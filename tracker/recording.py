"""Records what became of a file. Call each function within a transaction."""

import json
from collections.abc import Callable, Iterable
from pathlib import PurePath

from tracker.connection import Row, timestamp
from tracker.database import Tracker
from tracker.records import FileName, Reading, SeenFile, Tracing
from tracker.settling import encode_label, settle
from tracker.standing import LONGEST_RETAKE_DELAY

IsInPlace = Callable[[str, str | None], bool]
"""Whether a path still holds the file that had this signature."""


def record(
    tracker: Tracker,
    file: SeenFile,
    name: FileName,
    reading: Reading,
    is_in_place: IsInPlace,
    remeasured: bool = False,
) -> tuple[int, bool]:
    """Returns the capture, and whether this was news. Recording a file again adds nothing."""
    known_picture = tracker.value("SELECT id FROM pictures WHERE sha256 = ?", reading.sha256)
    picture_id = known_picture or _add_picture(tracker, reading)
    captured = reading.stated_time or file.modified
    values = {
        "experiment_id": file.experiment_id,
        "path": file.path,
        "file_label": encode_label(name.label),
        "name_problem": name.problem,
        "take": name.take,
        "variant": name.variant,
        "rank": name.rank,
        "retired": 0,
    }
    same = _same_file(tracker, picture_id, file.path, is_in_place) if known_picture else None
    if same and not name.label and same["file_label"] and same["path"] != file.path:
        same = None  # a name that says nothing is no reason to drop a measurement
    if same and same["state"] != "held" and _only_archived(tracker, same, file):
        values["experiment_id"] = same["experiment_id"]
    # What a sidecar said stays true if the picture moves on without it.
    if not same or reading.stated_time:
        values |= {"captured": captured, "captured_at": timestamp(captured)}
        values["time_is_stated"] = reading.stated_time is not None
    if not same or reading.stated_um_per_px:
        values["stated_um_per_px"] = reading.stated_um_per_px
    # A scan's numbers also depend on the masks beside it, which may have changed.
    if reading.modality == "mri":
        remeasured = True
        tracker.execute(
            "UPDATE previews SET jpeg = ? WHERE picture_id = ?", reading.preview_jpeg, picture_id
        )
    if not same or remeasured or same["file_label"] != values["file_label"]:
        values["model_outline_id"] = _outline_for(tracker, picture_id, reading.tracing, remeasured)

    if same:
        capture_id = same["id"]
        is_news = any(same[column] != value for column, value in values.items())
        if same["path"] != file.path:
            _note_move(tracker, same, file, renamed=same["file_label"] != values["file_label"])
            values["reported_on"] = None
        tracker.update("captures", capture_id, values)
    else:
        values |= {"picture_id": picture_id, "modality": reading.modality}
        values |= {"modified": file.modified, "recorded_at": timestamp()}
        capture_id, is_news = tracker.insert("captures", values), True
    replaced = _retire_overwritten(tracker, file, capture_id, was_known=bool(known_picture))
    _note_file(tracker, file, None, None, capture_id)
    if is_news or replaced:
        settle(tracker, [*replaced, capture_id])
    return capture_id, is_news


def record_unread(tracker: Tracker, file: SeenFile, state: str, reason: str) -> None:
    """For a file that is `waiting`, `held` or `failed` without having given a picture."""
    if state != "waiting":
        settle(tracker, _retire_overwritten(tracker, file, None, was_known=False))
    _note_file(tracker, file, state, reason, None)


def forget_missing(tracker: Tracker, paths: Iterable[str]) -> None:
    """A file that is gone needs no more attention. One that was measured keeps counting."""
    for path in paths:
        tracker.execute("DELETE FROM seen_files WHERE path = ? AND state IS NOT NULL", path)
        for held in tracker.rows("SELECT id FROM captures WHERE path = ? AND state = 'held'", path):
            tracker.update("captures", held["id"], {"retired": 1})
            tracker.execute("DELETE FROM seen_files WHERE capture_id = ?", held["id"])
            settle(tracker, [held["id"]])


def add_outline(tracker: Tracker, picture_id: int | None, tracing: Tracing) -> int:
    values = vars(tracing) | {"flags": ",".join(tracing.flags)}
    patch, extras = values.pop("patch_png"), values.pop("extras")
    outline_id = tracker.insert(
        "outlines", values | {"picture_id": picture_id, "made_at": timestamp()}
    )
    if patch:
        tracker.insert("patches", {"outline_id": outline_id, "png": patch})
    tracker.execute_many("INSERT INTO extras VALUES (?, ?, ?)", [(outline_id, *e) for e in extras])
    return outline_id


def _add_picture(tracker: Tracker, reading: Reading) -> int:
    picture = {"sha256": reading.sha256, "width": reading.width, "height": reading.height}
    picture_id = tracker.insert("pictures", picture)
    tracker.insert("previews", {"picture_id": picture_id, "jpeg": reading.preview_jpeg})
    return picture_id


def _outline_for(tracker: Tracker, picture_id: int, tracing: Tracing, remeasured: bool) -> int:
    known = tracker.row(
        "SELECT id, area_px, flags"
        " FROM outlines WHERE picture_id = ? AND model = ? ORDER BY id DESC",
        picture_id,
        tracing.model,
    )
    if known:
        extras = dict(
            tracker.execute("SELECT name, value FROM extras WHERE outline_id = ?", known["id"])
        )
        earlier, now = (
            (known["area_px"], known["flags"], extras),
            (tracing.area_px, ",".join(tracing.flags), dict(tracing.extras)),
        )
        if not remeasured or earlier == now:
            return int(known["id"])
    return add_outline(tracker, picture_id, tracing)


def _same_file(tracker: Tracker, picture_id: int, path: str, is_in_place: IsInPlace) -> Row | None:
    """The capture of this content at this path, or at one that it has since left."""
    captures = tracker.rows(
        "SELECT c.*, f.signature FROM captures c LEFT JOIN seen_files f ON f.capture_id = c.id"
        " WHERE picture_id = ? ORDER BY c.path != ?, retired, c.id",
        picture_id,
        path,
    )
    name = PurePath(path).name
    for capture in sorted(
        captures, key=lambda c: (c["path"] != path, PurePath(c["path"]).name != name)
    ):
        if capture["path"] == path or capture["retired"]:
            return capture
        if not is_in_place(capture["path"], capture["signature"]):
            return capture
    return None


def _only_archived(tracker: Tracker, capture: Row, file: SeenFile) -> bool:
    """Moved from its experiment's folder to a plain one further out, which names no other."""
    folders = dict(
        tracker.execute(
            "SELECT id, folder FROM experiments WHERE id IN (?, ?)",
            capture["experiment_id"],
            file.experiment_id,
        )
    )
    before, after = (
        PurePath(folders[capture["experiment_id"]]),
        PurePath(folders[file.experiment_id]),
    )
    return after in before.parents and PurePath(file.path).parent != after


def _note_move(tracker: Tracker, capture: Row, file: SeenFile, renamed: bool) -> None:
    tracker.execute("DELETE FROM seen_files WHERE capture_id = ?", capture["id"])
    tracker.mark_stale(capture["experiment_id"])
    if not renamed:
        return
    # The newer word on what the picture shows is its new file name.
    tracker.execute(
        "UPDATE changes SET undone_at = ?, undone_by = 'a new file name'"
        " WHERE capture_id = ? AND action = 'relabel' AND undone_at IS NULL",
        timestamp(),
        capture["id"],
    )
    old, new = PurePath(capture["path"]).name, PurePath(file.path).name
    rename = {"action": "rename", "value": json.dumps(old), "summary": f"Renamed {old} to {new}"}
    where = {"capture_id": capture["id"], "experiment_id": file.experiment_id, "batch": 0}
    tracker.insert("changes", rename | where | {"author": "", "reason": "", "made_at": timestamp()})


def _retire_overwritten(
    tracker: Tracker, file: SeenFile, successor: int | None, was_known: bool
) -> list[int]:
    """Earlier content of the path stops counting.

    It stays if next month's batch was saved over it, or if a person gave it a name of its own.
    """
    retired = []
    for old in tracker.rows(
        "SELECT id, modified, state FROM captures"
        " WHERE path = ? AND id IS NOT ? AND picture_id IS NOT NULL AND NOT retired"
        " AND NOT confirmed",
        file.path,
        successor,
    ):
        soon = abs(file.modified - old["modified"]) <= LONGEST_RETAKE_DELAY
        if soon or old["state"] == "held" or (was_known and _was_moved_here(tracker, successor)):
            tracker.update("captures", old["id"], {"retired": 1})
            retired.append(old["id"])
    return retired


def _was_moved_here(tracker: Tracker, capture_id: int | None) -> bool:
    return bool(
        tracker.value(
            "SELECT 1 FROM changes WHERE capture_id = ? AND action = 'rename'", capture_id
        )
    )


def _note_file(
    tracker: Tracker, file: SeenFile, state: str | None, reason: str | None, capture_id: int | None
) -> None:
    # A second process may have read the file while this one was still waiting for it.
    tracker.execute(
        "INSERT INTO seen_files (path, experiment_id, signature, seen_at, state,"
        " reason, capture_id)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (path) DO UPDATE SET experiment_id = ?2,"
        " signature = ?3, seen_at = ?4, state = ?5, reason = ?6, capture_id = ?7,"
        " reported_on = NULL"
        " WHERE ?5 IS NOT 'waiting' OR signature != ?3 OR state IS 'waiting'",
        file.path,
        file.experiment_id,
        file.signature,
        timestamp(),
        state,
        reason,
        capture_id,
    )


def needing_attention(tracker: Tracker) -> list[str]:
    """The paths of the files that are waiting, held or failed."""
    return [path for [path] in tracker.execute("SELECT DISTINCT path FROM unsettled_files")]
