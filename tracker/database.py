"""An open tracker. It belongs to the thread that opened it."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from tracker import file_format
from tracker.backups import back_up
from tracker.calibrations import Calibrations

Row = dict[str, Any]


def timestamp(moment: float | None = None) -> str:
    """Local time, as the views show it."""
    when = datetime.now() if moment is None else datetime.fromtimestamp(moment)
    return when.isoformat(" ", "seconds")


class Tracker:
    def __init__(
        self, path: Path, calibrations: Calibrations, backups: Path, patience: float = 30
    ) -> None:
        """`patience` is how many seconds a write waits for another program's lock."""
        self.path = path
        self.calibrations = calibrations
        version = file_format.format_version(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
        try:
            self._prepare(version, backups)
        except BaseException:
            self.close()
            raise

    def _prepare(self, version: int, backups: Path) -> None:
        is_behind = version < len(file_format.MIGRATION_FILES)
        if is_behind and version:
            back_up(
                self.path, backups / f"{self.path.stem}-before-upgrade-from-format-{version}.db"
            )
        # With a write-ahead log, readers never block the writer.
        self.execute("PRAGMA journal_mode = WAL").fetchall()
        self.execute("PRAGMA foreign_keys = ON")
        if is_behind:
            # sqlite-utils imports pandas, which would double the start of every command.
            from tracker.migrating import migrate

            with self.transaction():
                migrate(self._connection)

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self, lock: str = "IMMEDIATE") -> Iterator[None]:
        """Takes the write lock at the start: taken later, SQLite would not wait for it."""
        is_nested = self._connection.in_transaction
        self.execute("SAVEPOINT part" if is_nested else f"BEGIN {lock}")
        try:
            yield
            self.execute("RELEASE part" if is_nested else "COMMIT")
        except BaseException:
            if not is_nested:
                self._connection.rollback()
            elif self._connection.in_transaction:  # a full disk ends the whole transaction
                self.execute("ROLLBACK TO part")
                self.execute("RELEASE part")
            raise

    def checkpoint(self) -> None:
        """Moves the log into the main file, as far as readers' old snapshots allow."""
        self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, parameters: Any) -> None:
        self._connection.executemany(sql, parameters)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        cursor = self.execute(sql, *parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def row(self, sql: str, *parameters: Any) -> Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: Any) -> Any:
        found = self.execute(sql, *parameters).fetchall()
        return found[0][0] if found else None

    # sqlite-utils' insert and update inspect the table on every call, which costs milliseconds.
    def insert(self, table: str, values: Mapping[str, Any]) -> int:
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.execute(sql, *values.values()).lastrowid or 0

    def update(self, table: str, row_id: int, values: Mapping[str, Any]) -> None:
        assignments = ", ".join(f"{column} = ?" for column in values)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", *values.values(), row_id)

    def setting(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE key = ?", key)
        return value

    def set_setting(self, key: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

    def mark_stale(self, experiment_id: int) -> None:
        self.execute("UPDATE experiments SET revision = revision + 1 WHERE id = ?", experiment_id)
