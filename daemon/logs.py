"""Lines for the terminal and for the rotating log."""

import logging
import re
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from daemon.errors import UserError


def printable(text: str) -> str:
    """A file's name must not be able to steer the terminal or forge a line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)


class _OneLine(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        return printable(super().formatMessage(record))


class _NoTraceback(_OneLine):
    def format(self, record: logging.LogRecord) -> str:
        record.message = record.getMessage()
        record.asctime = self.formatTime(record, self.datefmt)
        return self.formatMessage(record)


def log_to_terminal(with_times: bool = False) -> None:
    logging.raiseExceptions = False  # a full disk or a closed terminal must not stop the work
    handler = logging.StreamHandler(sys.stdout if with_times else sys.stderr)
    handler.setFormatter(
        _NoTraceback("%(asctime)s  %(message)s" if with_times else "%(message)s", "%H:%M:%S")
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("daemon").setLevel(logging.INFO)
    logging.getLogger("apscheduler").setLevel(logging.ERROR)


def log_to_file(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        path, maxBytes=2_000_000, backupCount=5, encoding="utf-8", errors="replace"
    )
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger().addHandler(handler)


def log_fault(message: str, error: Exception) -> None:
    """To the file alone, as the command prints it anyway."""
    trace = None if isinstance(error, UserError) else (type(error), error, error.__traceback__)
    record = logging.LogRecord("daemon", logging.ERROR, "", 0, "Stopped: %s", (message,), trace)
    for handler in logging.getLogger().handlers:
        if isinstance(handler, RotatingFileHandler):
            handler.handle(record)
