"""What goes into the tracker."""

import json
import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from typing import Protocol

MANUAL = "manual"
"""The `model` of an outline that a person drew."""


def name_key(name: str) -> str:
    """What is left of a name without letter case and leading zeros."""
    return re.sub(r"(?<![\d.])0+(?=\d)", "", unicodedata.normalize("NFKC", name).casefold())


def organoid_key(org_id: str) -> str:
    """Tables often number the organoids that file names call org01, org02 and so on."""
    return name_key(f"org{org_id}" if org_id.isdecimal() else org_id)


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts org2 before org10."""
    return [
        (int(part), "") if part.isdecimal() else (-1, part)
        for part in re.split(r"(\d+)", name.casefold())
    ]


def file_safe(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', "_", name)[:200] or "_"


def stage_order(stage: str) -> int:
    """Within a day, before_... comes first and after_... last."""
    if re.match(r"before|pre(?![a-z])|pre_?embed", stage):
        return -1
    return 1 if re.match(r"after|post", stage) else 0


@dataclass(frozen=True)
class Label:
    """What a picture shows, spelt as the user typed it."""

    org_id: str
    clone: str
    day: float
    lab: str
    stage: str = ""
    objective: str = ""

    def __str__(self) -> str:
        parts = (self.org_id, self.clone, f"d{self.day:02g}", self.lab, self.stage, self.objective)
        return "_".join(filter(None, parts))


@dataclass(frozen=True)
class FileName:
    label: Label | None
    problem: str = ""
    """Why there is no label."""
    take: str = ""
    """The retake mark, such as the 2 of `_2` or ` (2)`."""
    variant: str = ""
    """The export suffix and extension, which tell apart the files of one capture."""
    rank: int = 0
    """Of one capture's files, the lowest rank is measured."""


@dataclass(frozen=True)
class Tracing:
    """An outline and its measures, in pixels. Without an organoid the measures are None."""

    model: str
    flags: tuple[str, ...] = ()
    confidence: float | None = None
    organoid_count: int | None = None
    blur: float | None = None
    x: int = 0
    y: int = 0
    patch_png: bytes | None = None
    area_px: float | None = None
    mesh_area_px: float | None = None
    perimeter_px: float | None = None
    max_diameter_px: float | None = None
    major_axis_px: float | None = None
    minor_axis_px: float | None = None
    equivalent_diameter_px: float | None = None
    elongation: float | None = None
    sphericity: float | None = None
    solidity: float | None = None
    extras: tuple[tuple[str, float], ...] = ()
    """Optional measures, by name."""


@dataclass(frozen=True)
class Reading:
    """All that was learnt from one file's content."""

    sha256: str
    width: int
    height: int
    preview_jpeg: bytes
    tracing: Tracing
    stated_um_per_px: float | None = None
    stated_time: float | None = None
    modality: str = "photo"


@dataclass(frozen=True)
class SeenFile:
    path: str
    experiment_id: int
    signature: str
    """Changes whenever the file or one of its sidecars does."""
    modified: float


@dataclass(frozen=True)
class Scale:
    um_per_px: float
    source: str


@dataclass(frozen=True)
class ScaleQuestion:
    lab: str
    image_size: tuple[int, int] | None
    """None for a row from a table."""
    objective: str
    day: float
    captured_on: date | None


class Calibrations(Protocol):
    @property
    def fingerprint(self) -> str: ...

    def scale_for(self, question: ScaleQuestion) -> Scale | None: ...

    def spelling_of(self, lab: str) -> str | None: ...


@dataclass(frozen=True)
class ProtocolEvent:
    day: float
    name: str


@dataclass(frozen=True)
class SizeGate:
    first_day: float
    last_day: float
    min_diameter_um: float | None = None
    max_diameter_um: float | None = None


@dataclass(frozen=True)
class Design:
    """What `experiment.toml` says."""

    control: str | None = None
    batch: str | None = None
    events: tuple[ProtocolEvent, ...] = ()
    size_gates: tuple[SizeGate, ...] = ()

    @classmethod
    def from_json(cls, text: str) -> "Design":
        stored = json.loads(text)
        return cls(
            stored.get("control"),
            stored.get("batch"),
            tuple(ProtocolEvent(**event) for event in stored.get("events", ())),
            tuple(SizeGate(**gate) for gate in stored.get("size_gates", ())),
        )
