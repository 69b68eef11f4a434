"""What the tracker asks of the configured scales."""

from dataclasses import dataclass
from datetime import date
from typing import Protocol

REFERENCE_STUDY = {"LabA": ((1024, 768), 158), "LabB": ((1388, 1040), 167)}
"""Its labs' image sizes, and the pixels that 500 µm take."""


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
