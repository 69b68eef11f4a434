"""One daemon for each tracker, and the notes that it leaves for other processes.

The system frees its lock however it ends.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from daemon.errors import UserError
from daemon.settings.config import Config
from models.weights import SHIPPED_MODEL

LONGEST_STOP_SECONDS = 60


@contextmanager
def only_daemon(config: Config) -> Iterator[None]:
    config.log_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(config.lock_file)
    try:
        lock.acquire(timeout=1)  # `status` holds it for a moment
    except Timeout as error:
        raise UserError(
            f"organoid-watch is already running on {config.tracker}. Stop that one first;"
            " `organoid-watch status` shows what it is doing."
        ) from error
    try:
        note(config, "started", sys.prefix)
        for earlier in ("stopped", "fault", "serving"):
            note(config, earlier, None)
        yield
        config.note_file("started").unlink(missing_ok=True)
    finally:
        lock.release()


def was_cut_short(config: Config) -> bool:
    return config.note_file("started").exists()


def is_running(config: Config) -> bool:
    if not config.lock_file.exists():
        return False
    try:
        with FileLock(config.lock_file, timeout=0):
            return False
    except Timeout:
        return True


def note(config: Config, what: str, text: str | None) -> None:
    """For other processes, and for later. None takes it back."""
    with suppress(OSError):
        if text is None:
            config.note_file(what).unlink(missing_ok=True)
        else:
            config.log_file.parent.mkdir(parents=True, exist_ok=True)
            config.note_file(what).write_text(text, "utf-8")


def noted(config: Config, what: str) -> str | None:
    with suppress(OSError):
        return config.note_file(what).read_text("utf-8")
    return None


def is_of_this_program(config: Config) -> bool:
    return noted(config, "started") == sys.prefix


def stop(config: Config) -> None:
    """It then stays stopped until a person starts it."""
    note(config, "stopped", "stopped")
    deadline = time.monotonic() + LONGEST_STOP_SECONDS
    while is_running(config):
        if time.monotonic() > deadline:
            note(config, "stopped", None)
            raise UserError("The daemon does not stop. End it, or its service, and try again.")
        time.sleep(0.1)


@contextmanager
def kept_stopped(config: Config) -> Iterator[None]:
    """Afterwards it may start again, unless a person had stopped it."""
    earlier = noted(config, "stopped")
    stop(config)
    try:
        with FileLock(config.lock_file, timeout=LONGEST_STOP_SECONDS):
            yield
    finally:
        note(config, "stopped", earlier)
        for ended in ("fault", "started"):
            note(config, ended, None)


def _model_stamp(config: Config) -> str:
    model = config.model.default or SHIPPED_MODEL
    return f"{model}:{model.exists() and model.stat().st_mtime_ns}\n"


def note_model(config: Config, description: str) -> None:
    """Spares `status` the loading of the model just to say where it runs."""
    note(config, "model", _model_stamp(config) + description)


def noted_model(config: Config) -> str | None:
    before, found, description = (noted(config, "model") or "").partition(_model_stamp(config))
    return description if found and not before else None
