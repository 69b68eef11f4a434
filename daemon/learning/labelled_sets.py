"""Pictures with true outlines: from a folder, or from what people corrected in the tracker."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from daemon.errors import UserError
from daemon.naming.file_names import identify, is_picture
from daemon.readers.files import decode, read_content
from daemon.readers.masks import decode_outline
from daemon.worker import correcting
from models.arrays import Array, Mask
from models.objects import apart
from tracker.model import Label, Measurement
from tracker.naming import name_key
from tracker.record.marks import reviewed
from tracker.store.database import Tracker
from tracker.store.measurements import in_lab
from tracker.store.pictures import original_of
from tracker.store.thumbnails import labels_of

LAYOUTS = (("images", "masks"), ("imgs", "labels"), ("data/imgs", "data/labels"))
_MASK_SUFFIXES = ("", "_mask", "_masks", "_label", "_seg")


@dataclass(frozen=True)
class Example:
    name: str
    label: Label | None
    load: Callable[[], tuple[Array, Mask]]
    sha256: Callable[[], str]
    experiment: str = ""

    @property
    def clone(self) -> str:
        return name_key(self.label.clone) if self.label else ""

    @property
    def organoid(self) -> Hashable:
        """A picture whose name does not say is taken to show an organoid of its own."""
        return (self.experiment, self.label.organoid) if self.label else self.name


class MaskFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._masks = {
            path.stem.casefold(): path
            for path in sorted(folder.iterdir())
            if is_picture(path.name) or path.suffix.lower() in (".npy", ".roi")
        }

    def path_for(self, name: str) -> Path:
        for suffix in _MASK_SUFFIXES:
            if path := self._masks.get(name.casefold() + suffix):
                return path
        raise UserError(
            f"{self._folder} has no mask for {name}. Add {name}.png there, or remove the picture."
        )

    def read(self, name: str, pixels: Array) -> Mask:
        path = self.path_for(name)
        try:
            return decode_outline(read_content(path), (pixels.shape[1], pixels.shape[0]))
        except UserError as error:
            raise UserError(f"{path}: {error}") from error


def pixels_of(path: Path) -> Array:
    try:
        return decode(read_content(path)).pixels
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def sha256_of(path: Path) -> str:
    return hashlib.sha256(read_content(path)).hexdigest()


def examples_in(folder: Path) -> list[Example]:
    layout = next(
        (pair for pair in LAYOUTS if all((folder / name).is_dir() for name in pair)), None
    )
    if not layout:
        raise UserError(f"{folder} needs the folders images/ and masks/, or imgs/ and labels/.")
    masks = MaskFolder(folder / layout[1])

    def load(path: Path) -> tuple[Array, Mask]:
        pixels = pixels_of(path)
        return pixels, masks.read(path.stem, pixels)

    examples = {}
    for path in sorted(path for path in (folder / layout[0]).iterdir() if is_picture(path.name)):
        masks.path_for(path.stem)
        if path.stem in examples:
            raise UserError(
                f"Two pictures in {path.parent} are called {path.stem}. Rename or remove one."
            )
        examples[path.stem] = Example(
            path.stem, identify(path.name).label, partial(load, path), partial(sha256_of, path)
        )
    if not examples:
        raise UserError(f"{folder / layout[0]} holds no pictures.")
    return list(examples.values())


def reviewed_examples(tracker: Tracker, lab: str | None) -> list[Example]:
    """Outlines that someone drew or approved. The preview stands in for an archived original."""

    def load(one: Measurement) -> tuple[Array, Mask]:
        return correcting.pixels_of(original_of(tracker, one)), apart(labels_of(tracker, one))

    return [
        Example(
            name=f"{one.experiment}/{one.name}",
            label=one.label,
            load=partial(load, one),
            sha256=partial(str, one.sha256),
            experiment=one.experiment,
        )
        for one in in_lab(reversed(reviewed(tracker)), lab)
    ]
