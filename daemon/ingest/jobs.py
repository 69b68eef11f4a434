"""What a worker process is asked to do. Each job imports its libraries only there."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.records import Reading, Tracing

if TYPE_CHECKING:
    from daemon.settings.config import Config


@dataclass(frozen=True)
class Refusal:
    state: str
    reason: str
    may_be_unfinished: bool = False


@dataclass(frozen=True)
class Networks:
    """The models that one lab's files go through."""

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


@dataclass(frozen=True)
class Measure:
    path: str
    networks: Networks

    def __call__(self) -> Reading | Refusal:
        from daemon.ingest.measuring import measure_file

        return measure_file(self.path, self.networks)


@dataclass(frozen=True)
class CheckModels:
    """Loads every model. Answers with the default one's name and where it runs."""

    default: Networks
    of_labs: tuple[Path, ...]

    def __call__(self) -> str:
        from daemon.ingest.measuring import load_models

        return load_models(self.default, self.of_labs)


@dataclass(frozen=True)
class TraceOutline:
    content: bytes
    frame: tuple[int, int]

    def __call__(self) -> Tracing:
        from daemon.ingest.measuring import trace_outline

        return trace_outline(self.content, self.frame)


@dataclass(frozen=True)
class ShowOriginal:
    path: str
    sha256: str

    def __call__(self) -> bytes | None:
        from daemon.ingest.measuring import show_original

        return show_original(Path(self.path), self.sha256)


def model_check(config: "Config") -> CheckModels:
    return CheckModels(networks_for(config, ""), tuple(config.model.labs.values()))
