"""Which models a lab's files go through, and how a worker keeps them loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from daemon.settings.config import Config

Model = TypeVar("Model")


@dataclass(frozen=True)
class Networks:
    outline: Path | None
    texture: bool
    cysts: Path | None
    mri_organoid: Path | None
    mri_cysts: Path | None


def networks_for(config: "Config", lab: str) -> Networks:
    model = config.model
    return Networks(
        model.for_lab(lab), model.texture, model.cysts, model.mri_organoid, model.mri_cysts
    )


def loaded(kind: Callable[[Path], Model], path: Path) -> Model:
    """Loaded once, and again if the file is replaced."""
    model: Model = _cached(kind, path, path.stat().st_mtime_ns if path.exists() else 0)
    return model


@lru_cache(maxsize=16)
def _cached(kind: Callable[[Path], Any], path: Path, _modified: int) -> Any:
    return kind(path)
