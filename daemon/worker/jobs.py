"""What a worker process is asked to do. Each job imports its libraries only there."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from daemon.explanations import explain
from daemon.naming.scans import is_scan
from daemon.paths import DEEPEST_FOLDER
from daemon.worker.networks import Networks, networks_for
from models.errors import UnsuitableModelError
from tracker.model import Original, Outline, Reading

if TYPE_CHECKING:
    from daemon.settings.config import Config
    from models.segmenter import Opinion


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

        if self.path.count(os.sep) >= DEEPEST_FOLDER and os.path.isdir(self.path):
            reason = f"It lies over {DEEPEST_FOLDER} folders deep, so nothing in it is read."
            return Refusal("held", f"{reason} Move its pictures further up.")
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
    is_thorough: bool
    """Whether to load the strong network too, which an easy picture does not need."""

    def __call__(self) -> str:
        from daemon.worker.photo import load_models

        for task, path in (
            ("mri-organoid", self.default.mri_organoid),
            ("mri-cysts", self.default.mri_cysts),
        ):
            if path:
                from models.mri.segmentation import VolumeSegmenter

                VolumeSegmenter(path, task)
        return load_models(self.default, self.of_labs, self.is_thorough)


@dataclass(frozen=True)
class TraceOutline:
    content: bytes
    original: Original
    pieces: str | None = None
    holes: str | None = None

    def __call__(self) -> Outline:
        from daemon.readers.masks import decode_outline
        from daemon.worker.correcting import pixels_of
        from daemon.worker.outline import trace_outline
        from models.framing import to_grey

        mask = decode_outline(self.content, self.original.frame)
        return trace_outline(mask, to_grey(pixels_of(self.original)), self.pieces, self.holes)


@dataclass(frozen=True)
class Propose:
    """A mask for the editor: from a file's content, of the object at a point, or one network's."""

    original: Original
    model: Path | None
    wanted: "bytes | tuple[int, int] | Opinion"

    def __call__(self) -> bytes:
        from daemon.readers.masks import decode_outline
        from daemon.worker import correcting
        from models.objects import as_png

        if isinstance(self.wanted, bytes):
            mask = decode_outline(self.wanted, self.original.frame)
        elif isinstance(self.wanted, tuple):
            mask = correcting.object_at(self.original, self.model, self.wanted)
        else:
            mask = correcting.opinion_on(self.original, self.model, self.wanted)
        return as_png(mask)


@dataclass(frozen=True)
class ShowOriginal:
    original: Original

    def __call__(self) -> bytes:
        from daemon.worker.correcting import shown

        return shown(self.original)


def model_check(config: "Config", is_thorough: bool = False) -> CheckModels:
    return CheckModels(networks_for(config, ""), tuple(config.model.labs.values()), is_thorough)
