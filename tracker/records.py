"""What goes into the tracker."""

from dataclasses import dataclass

from tracker.naming import Label

MANUAL = "manual"
"""The `model` of an outline that a person drew."""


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
