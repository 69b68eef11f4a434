"""Forward-only migrations: each numbered file in `sql/` runs once, in a transaction."""

import sqlite3
from functools import partial
from pathlib import Path

from sqlite_utils import Database, Migrations

from tracker.file_format import APPLICATION_ID, MIGRATION_FILES, SQL_FOLDER


def migrate(connection: sqlite3.Connection) -> None:
    steps = Migrations("organoid-watch")
    for version, script in enumerate(MIGRATION_FILES, start=1):
        steps(name=script.stem)(partial(_apply, script, version))  # type: ignore[type-var]
    steps.apply(Database(connection, execute_plugins=False))


def _apply(script: Path, version: int, db: Database) -> None:
    views = (SQL_FOLDER / "views.sql").read_text("utf-8")
    for view in db.views:
        if f"CREATE VIEW {view.name} AS" in views:  # views that users added stay
            view.drop()
    db.executescript(script.read_text("utf-8"))
    if version == len(MIGRATION_FILES):
        db.executescript(views)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {version}")
