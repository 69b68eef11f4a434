"""Files that were renamed, moved or saved over, and what that means for their captures."""

import json
from collections.abc import Callable
from pathlib import PurePath

from tracker.database import Row, Tracker, timestamp
from tracker.records import SeenFile
from tracker.standing import LONGEST_RETAKE_DELAY

IsInPlace = Callable[[str, str], bool]
"""Whether a path still holds the file that had this signature."""


def same_file(tracker: Tracker, picture_id: int, path: str, is_in_place: IsInPlace) -> Row | None:
    """The capture of this content at this path, or at one that it has since left."""
    captures = tracker.rows(
        "SELECT * FROM captures WHERE picture_id = ? ORDER BY retired, id", picture_id
    )
    name = PurePath(path).name
    captures.sort(key=lambda c: (c["path"] != path, PurePath(c["path"]).name != name))
    for capture in captures:
        if capture["path"] == path or not is_in_place(capture["path"], capture["signature"]):
            return capture
    return None


def is_only_archived(tracker: Tracker, capture: Row, file: SeenFile) -> bool:
    """Moved from its experiment's folder to a plain one further out, which names no other."""
    before, after = (
        PurePath(tracker.value("SELECT folder FROM experiments WHERE id = ?", experiment_id))
        for experiment_id in (capture["experiment_id"], file.experiment_id)
    )
    return after in before.parents and PurePath(file.path).parent != after


def note_move(tracker: Tracker, capture: Row, file: SeenFile, renamed: bool) -> None:
    tracker.execute("DELETE FROM seen_files WHERE capture_id = ?", capture["id"])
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


def retire_overwritten(
    tracker: Tracker,
    file: SeenFile,
    is_in_place: IsInPlace,
    successor: int | None = None,
    by_renaming: bool = False,
) -> list[int]:
    """Earlier content of the path stops counting. `successor` is None if the new is unreadable.

    It stays if next month's batch was saved over it, or if a person gave it a name of its own.
    """
    retired = []
    for old in tracker.rows(
        "SELECT * FROM captures WHERE path = ? AND id IS NOT ?"
        " AND picture_id IS NOT NULL AND NOT retired AND NOT confirmed",
        file.path,
        successor,
    ):
        # A file that has not changed, or a scan that is being archived piece by piece.
        if not successor and (old["modality"] == "mri" or is_in_place(file.path, old["signature"])):
            continue
        soon = abs(file.modified - old["modified"]) <= LONGEST_RETAKE_DELAY
        if soon or by_renaming or old["state"] == "held":
            tracker.update("captures", old["id"], {"retired": 1})
            retired.append(old["id"])
    return retired
