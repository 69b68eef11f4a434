"""Forward-only migrations: each numbered file in `sql/` runs once."""

import sqlite3
from functools import partial
from pathlib import Path

from sqlite_utils import Database, Migrations

from tracker.store import format_1
from tracker.store.file_format import APPLICATION_ID, MIGRATION_FILES, SQL_FOLDER

_CARRY_OVER = {2: format_1.carry_over}
_FORMER_VIEWS = ("capture_details",)


def migrate(db: Database) -> None:
    steps = Migrations("organoid-watch")
    for version, script in enumerate(MIGRATION_FILES, start=1):
        steps(name=script.stem)(partial(_apply, script, version))  # type: ignore[type-var]
    steps.apply(db)


def _run(db: Database, script: str) -> None:
    """Within a transaction, `executescript` parses a statement anew for each of its letters."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            db.execute(statement)
            statement = ""


def _apply(script: Path, version: int, db: Database) -> None:
    views = (SQL_FOLDER / "views.sql").read_text("utf-8")
    for view in db.views:
        if f"CREATE VIEW {view.name} AS" in views or view.name in _FORMER_VIEWS:
            view.drop()  # views that users added stay
    _run(db, script.read_text("utf-8"))
    if version in _CARRY_OVER:
        _CARRY_OVER[version](db)
    if version == len(MIGRATION_FILES):
        _run(db, views)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {version}")
