"""One daemon for each tracker. The system frees the lock however the process ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from daemon.errors import UserError
from daemon.settings.config import Config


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
        with suppress(OSError):
            config.note_file("started").touch()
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
