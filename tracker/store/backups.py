"""Consistent copies of the tracker, taken while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tracker.errors import LostTrackerError
from tracker.store.file_format import APPLICATION_ID, format_version


def back_up(tracker_path: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(target.name + ".part")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(tracker_path)) as source:
            source.execute("VACUUM INTO ?", [str(partial)])
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return target


def back_up_daily(tracker_path: Path, folder: Path, today: str, keep: int) -> Path | None:
    """Takes today's copy if there is none, and deletes the oldest daily ones beyond `keep`."""
    prefix = f"{tracker_path.stem}-daily-"
    target = folder / f"{prefix}{today}.db"
    if target.exists():
        return None
    back_up(tracker_path, target)
    # Today's is spared even if a wrong clock has left copies dated later.
    others = sorted(p for p in folder.glob("*.db") if p.name.startswith(prefix) and p != target)
    for old in others[: max(0, len(others) - keep + 1)]:
        old.unlink()
    return target


def copies_of(tracker_path: Path, folder: Path) -> list[Path]:
    """The latest first."""
    own = (path for path in folder.glob("*.db") if path.name.startswith(f"{tracker_path.stem}-"))
    return sorted(own, key=lambda path: path.stat().st_mtime, reverse=True)


def check_not_lost(tracker_path: Path, folder: Path) -> None:
    """Starting afresh would hide the loss, and in time push the good copies out."""
    if not format_version(tracker_path) and copies_of(tracker_path, folder):
        state = "empty" if tracker_path.exists() else "missing"
        raise LostTrackerError(
            f"{tracker_path} is {state}, but {folder} has backups of it."
            " To start afresh, move that folder away."
        )


def is_sound(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(path)) as copy:
            [(application,)] = copy.execute("PRAGMA application_id")
            return application == APPLICATION_ID and [*copy.execute("PRAGMA quick_check")] == [
                ("ok",)
            ]
    except sqlite3.Error:
        return False
