"""Consistent copies of the tracker, taken while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path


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
