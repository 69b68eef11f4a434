"""An open tracker. It belongs to the thread that opened it."""

import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import fields
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter

from tracker.store import file_format
from tracker.store.backups import back_up, check_not_lost

# sqlite-utils loads these, if it can, to guess column types, which we never ask of it. That
# would add 0.4 s to every command and 60 MB to the idle daemon.
_unwanted = [name for name in ("numpy", "pandas") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_unwanted))  # type: ignore[arg-type]
try:
    from sqlite_utils.db import Database, Table
finally:
    for _name in _unwanted:
        del sys.modules[_name]

LONGEST_LOG_BYTES = 16_000_000
Row = dict[str, Any]
Kind = TypeVar("Kind")


def timestamp(moment: float | None = None) -> str:
    """Local time, as the views show it."""
    when = datetime.now() if moment is None else datetime.fromtimestamp(moment)
    return when.isoformat(" ", "seconds")


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(value: Kind, kind: type[Kind]) -> str:
    return _adapter(kind).dump_json(value).decode()


def from_json(text: str, kind: type[Kind]) -> Kind:
    value: Kind = _adapter(kind).validate_json(text)
    return value


def columns_of(kind: Any) -> str:
    """A dataclass's fields, as a list of columns to select."""
    return ", ".join(field.name for field in fields(kind) if field.init)


def id_list(ids: Iterable[int]) -> str:
    """For `IN (...)`, which unlike parameters takes any number of values."""
    return ",".join(map(str, map(int, ids)))


class Tracker:
    def __init__(
        self,
        path: Path,
        backups: Path | None = None,
        patience: float = 30,
        after_upgrade: Callable[["Tracker"], None] = lambda tracker: None,
    ) -> None:
        """`patience` is how many seconds a write waits for another program's lock.

        An older format is copied into `backups`, and then upgraded in one transaction that
        `after_upgrade` is part of.
        """
        self.path = path
        version = file_format.format_version(path)
        if backups and not version:
            check_not_lost(path, backups)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._log = Path(f"{path}-wal")
        self._connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
        try:
            self.db = Database(self._connection, execute_plugins=False)
            is_behind = version < len(file_format.MIGRATION_FILES)
            if is_behind and version and backups:
                back_up(path, backups / f"{path.stem}-before-upgrade-from-format-{version}.db")
            # With a write-ahead log, readers never block the writer.
            self.execute("PRAGMA journal_mode = WAL").fetchall()
            self.execute("PRAGMA wal_autocheckpoint = 0").fetchall()
            self.execute(f"PRAGMA journal_size_limit = {LONGEST_LOG_BYTES // 2}").fetchall()
            if is_behind:
                from tracker.store.migrations import migrate

                with self.transaction():
                    migrate(self.db)
                    after_upgrade(self)
            self.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self, lock: str = "IMMEDIATE") -> Iterator[None]:
        """Takes the write lock at the start: taken later, SQLite would not wait for it."""
        if self._connection.in_transaction:
            with self.db.atomic():
                yield
            return
        self.execute(f"BEGIN {lock}")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise
        if lock == "IMMEDIATE" and self._log_bytes() > LONGEST_LOG_BYTES:
            self.checkpoint()

    def _log_bytes(self) -> int:
        with suppress(OSError):
            return self._log.stat().st_size
        return 0

    def checkpoint(self) -> None:
        """Moves the log into the main file, as far as readers' old snapshots allow.

        Before 3.51.3, SQLite can lose pages if a write restarts the log just as a checkpoint
        begins. So another connection holds the write lock meanwhile, and none starts by itself.
        If someone is writing, the checkpoint is left to them.
        """
        if self._log_bytes():
            guard = sqlite3.connect(self.path, timeout=0, isolation_level=None)
            with closing(guard), suppress(sqlite3.OperationalError):
                guard.execute("BEGIN IMMEDIATE")
                self.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def table(self, name: str) -> Table:
        return Table(self.db, name)

    def insert(self, table: str, *rows: Mapping[str, Any]) -> int:
        """Returns the last row's id. For the rows that each picture adds.

        sqlite-utils looks at the schema on every call, which would slow `ingest` by a twentieth.
        """
        last = 0
        for row in rows:
            sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            last = self._connection.execute(sql, tuple(row.values())).lastrowid or 0
        return last

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self.db.execute(sql, parameters)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        cursor = self.execute(sql, *parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def fetch(self, kind: Callable[..., Kind], rest: str, *parameters: Any) -> list[Kind]:
        """Selects a dataclass's fields. `rest` is the query from its FROM on."""
        return [
            kind(*row) for row in self.execute(f"SELECT {columns_of(kind)} {rest}", *parameters)
        ]

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def setting(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM settings WHERE key = ?", key)
        return value

    def set_setting(self, key: str, value: str) -> None:
        self.table("settings").insert({"key": key, "value": value}, replace=True)
