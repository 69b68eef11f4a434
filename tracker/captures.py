"""One capture, as a row of `capture_details`."""

from pathlib import PurePath

from tracker.database import Row, Tracker
from tracker.errors import RefusedChangeError
from tracker.naming import Label


def capture_row(tracker: Tracker, capture_id: int) -> Row:
    if not (row := tracker.row("SELECT * FROM capture_details WHERE capture_id = ?", capture_id)):
        raise RefusedChangeError("That picture is not in the tracker.")
    return row


def label_of(capture: Row) -> Label | None:
    if capture["organoid_id"] is None:
        return None
    return Label(
        *(capture[part] for part in ("org_id", "clone", "day", "lab", "stage", "objective"))
    )


def name_of(capture: Row) -> str:
    return str(label_of(capture) or PurePath(capture["path"]).name)
