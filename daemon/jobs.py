"""What a worker process is asked to do. Each job imports its libraries only there."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.records import Reading, Tracing

if TYPE_CHECKING:
    from daemon.config import Config


@dataclass(frozen=True)
class Refusal:
    state: str
    reason: str
    may_be_unfinished: bool = False


@dataclass(frozen=True)
class Measure:
    path: str
    model: Path | None
    texture: bool = False

    def __call__(self) -> Reading | Refusal:
        from daemon.measuring import measure_file
        from models.errors import UnsuitableModelError

        try:
            return measure_file(self)
        except UnsuitableModelError as error:  # not the picture's fault, so it is tried again
            return Refusal("waiting", str(error))


@dataclass(frozen=True)
class CheckModels:
    """Answers with the default model's name and where it runs."""

    default: Path | None
    others: tuple[Path, ...]
    texture: bool

    def __call__(self) -> str:
        from daemon.measuring import segmenter_for

        if self.texture:
            import models.texture  # noqa: F401
        for model in self.others:
            segmenter_for(model)
        network = segmenter_for(self.default).network
        return f"{network.name} on {network.device}"


@dataclass(frozen=True)
class TraceOutline:
    content: bytes
    frame: tuple[int, int]

    def __call__(self) -> Tracing:
        from daemon.measuring import trace_outline

        return trace_outline(self.content, self.frame)


@dataclass(frozen=True)
class ShowOriginal:
    path: str
    sha256: str

    def __call__(self) -> bytes | None:
        from daemon.measuring import show_original

        return show_original(Path(self.path), self.sha256)


def model_check(config: "Config") -> CheckModels:
    return CheckModels(
        config.model.default, tuple(config.model.labs.values()), config.model.texture
    )
