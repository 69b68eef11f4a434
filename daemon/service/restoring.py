"""Puts a backup in the place of a lost or damaged tracker."""

import shutil
from datetime import datetime
from pathlib import Path

from daemon.errors import UserError
from daemon.service import liveness
from daemon.settings.config import Config
from tracker.errors import LostTrackerError
from tracker.store import backups, file_format


def needs_restoring(config: Config) -> str | None:
    """Why, if the tracker is missing, empty or unreadable and there are backups."""
    try:
        backups.check_not_lost(config.tracker, config.backup.folder)
        file_format.format_version(config.tracker)
    except LostTrackerError as error:
        return error.cause if backups.copies_of(config.tracker, config.backup.folder) else None
    return None


def restore(config: Config, chosen: Path | None) -> str:
    """By default the latest sound one. Returns what was done, in words."""
    candidates = [chosen] if chosen else backups.copies_of(config.tracker, config.backup.folder)
    if not (backup := next(filter(backups.is_sound, candidates), None)):
        raise UserError(
            f"{chosen} is not a sound tracker. Nothing was changed."
            if chosen
            else f"{config.backup.folder} has no sound backup. Name one elsewhere."
        )
    if config.tracker.exists() and backup.samefile(config.tracker):
        raise UserError(f"{backup} is the tracker itself. Name a backup.")
    was_running, stamp = liveness.is_running(config), f"{datetime.now():%Y-%m-%d-%H%M%S}"
    aside = config.tracker.with_stem(f"{config.tracker.stem}-replaced-{stamp}")
    fresh = config.tracker.with_name(f"{config.tracker.name}.restoring")
    with liveness.kept_stopped(config):
        shutil.copyfile(backup, fresh)
        # Its write-ahead log goes with it, or SQLite would apply that to the backup.
        for ending in ("", "-wal", "-shm"):
            if (part := Path(f"{config.tracker}{ending}")).exists():
                part.rename(f"{aside}{ending}")
        fresh.rename(config.tracker)
    taken = datetime.fromtimestamp(backup.stat().st_mtime)
    parts = [
        f"Restored {backup.name}, of {taken:%Y-%m-%d %H:%M}.",
        f"The file that it replaces is kept as {aside}." * aside.exists(),
        "Later pictures that are still in the watch folder will be measured again, but later edits"
        " and rounds must be made anew.",
        "Start organoid-watch again, unless the system does." * was_running,
    ]
    return " ".join(filter(None, parts))
