"""What a worker process is asked to do. Each job imports its libraries only there."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from daemon.explanations import explain
from daemon.naming.scans import is_scan
from daemon.worker.networks import Networks, networks_for
from models.errors import UnsuitableModelError
from tracker.model import Outline, Reading

if TYPE_CHECKING:
    from daemon.settings.config import Config


@dataclass(frozen=True)
class Refusal:
    state: str
    reason: str
    may_be_unfinished: bool = False


@dataclass(frozen=True)
class Measure:
    path: str
    networks: Networks

    def __call__(self) -> Reading | Refusal:
        from daemon.readers.picture import UnreadableError, UnsupportedError

        try:
            if is_scan(self.path):
                from daemon.worker.mri import measure_scan_file

                return measure_scan_file(Path(self.path), self.networks)
            from daemon.worker.photo import measure_photograph

            return measure_photograph(Path(self.path), self.networks)
        except (UnsupportedError, ModuleNotFoundError) as error:
            return Refusal("held", explain(error))
        except UnreadableError as error:
            return Refusal("failed", str(error), may_be_unfinished=True)
        except UnsuitableModelError as error:  # not the picture's fault, so it is tried again
            return Refusal("waiting", str(error))
        except OSError as error:  # on Windows this is how a file that is being written looks
            return Refusal(
                "waiting",
                f"The file cannot be opened ({error.strerror})."
                " Close the program that has it, or check its permissions.",
            )


@dataclass(frozen=True)
class CheckModels:
    """Loads every model. Answers with the default one's name and where it runs."""

    default: Networks
    of_labs: tuple[Path, ...]

    def __call__(self) -> str:
        from daemon.worker.photo import load_models

        for task, path in (
            ("mri-organoid", self.default.mri_organoid),
            ("mri-cysts", self.default.mri_cysts),
        ):
            if path:
                from models.mri.segmentation import VolumeSegmenter

                VolumeSegmenter(path, task)
        return load_models(self.default, self.of_labs)


@dataclass(frozen=True)
class TraceOutline:
    content: bytes
    frame: tuple[int, int]

    def __call__(self) -> Outline:
        from daemon.worker.outline import trace_outline

        return trace_outline(self.content, self.frame)


@dataclass(frozen=True)
class ShowOriginal:
    path: str
    sha256: str | None

    def __call__(self) -> bytes | None:
        from daemon.worker.photo import show_original

        return show_original(Path(self.path), self.sha256)


def model_check(config: "Config") -> CheckModels:
    return CheckModels(networks_for(config, ""), tuple(config.model.labs.values()))
