"""One daemon for each tracker. The system frees the lock however the process ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from daemon.config import Config
from daemon.errors import UserError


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
            _note(config, "started").touch()
        yield
        _note(config, "started").unlink(missing_ok=True)
    finally:
        lock.release()


def _note(config: Config, what: str) -> Path:
    """Outside the tracker, so that it can be written while that is locked."""
    return config.log_file.with_name(f".{config.tracker.name}.{what}")


def was_cut_short(config: Config) -> bool:
    return _note(config, "started").exists()


def _model_stamp(config: Config) -> str:
    model = (
        config.model.default or Path(__file__).parents[1] / "models" / "weights" / "organoid.onnx"
    )
    return f"{model}:{model.exists() and model.stat().st_mtime_ns}\n"


def note_model(config: Config, description: str) -> None:
    """Spares `status` the loading of the model just to say where it runs."""
    with suppress(OSError):
        config.log_file.parent.mkdir(parents=True, exist_ok=True)
        _note(config, "model").write_text(_model_stamp(config) + description, "utf-8")


def noted_model(config: Config) -> str | None:
    with suppress(OSError):
        if (text := _note(config, "model").read_text("utf-8")).startswith(
            stamp := _model_stamp(config)
        ):
            return text.removeprefix(stamp)
    return None


def is_running(config: Config) -> bool:
    if not config.lock_file.exists():
        return False
    try:
        with FileLock(config.lock_file, timeout=0):
            return False
    except Timeout:
        return True
