"""Remembers where the model runs, so that `status` need not load it."""

from contextlib import suppress

from daemon.settings.config import Config
from models.weights import SHIPPED_MODEL


def _model_stamp(config: Config) -> str:
    model = config.model.default or SHIPPED_MODEL
    return f"{model}:{model.exists() and model.stat().st_mtime_ns}\n"


def note_model(config: Config, description: str) -> None:
    """Spares `status` the loading of the model just to say where it runs."""
    with suppress(OSError):
        config.log_file.parent.mkdir(parents=True, exist_ok=True)
        config.note_file("model").write_text(_model_stamp(config) + description, "utf-8")


def noted_model(config: Config) -> str | None:
    with suppress(OSError):
        if (text := config.note_file("model").read_text("utf-8")).startswith(
            stamp := _model_stamp(config)
        ):
            return text.removeprefix(stamp)
    return None
