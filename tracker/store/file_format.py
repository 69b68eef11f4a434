"""Which format a file is in."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tracker.errors import LostTrackerError, NewerTrackerError, NotATrackerError

APPLICATION_ID = 0x4F726757  # "OrgW"
SQL_FOLDER = Path(__file__).parent / "sql"
MIGRATION_FILES = sorted(SQL_FOLDER.glob("[0-9]*.sql"))


def format_version(path: Path) -> int:
    """How many migrations the file has had. Refuses, without writing, what it cannot use."""
    if not path.exists():
        return 0
    with closing(sqlite3.connect(path)) as connection:
        try:
            [(version, application, tables)] = connection.execute(
                "SELECT user_version, application_id,"
                " (SELECT count(*) FROM sqlite_master WHERE tbl_name != '_sqlite_migrations')"
                " FROM pragma_user_version, pragma_application_id"
            )
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError as error:
            raise LostTrackerError(f"{path} is damaged or not a tracker ({error}).") from error
    if version > len(MIGRATION_FILES):
        raise NewerTrackerError(
            f"{path} was written by a newer version of organoid-watch and has not been touched."
            " Upgrade organoid-watch to open it."
        )
    if tables and application != APPLICATION_ID:
        raise NotATrackerError(
            f"{path} is another program's database. Set another `tracker` in the config."
        )
    return int(version)
