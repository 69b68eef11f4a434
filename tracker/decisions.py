"""What a person can decide. An edit is one or more steps, each with one of these decisions.

A decision names other things only by keys that mean the same in every tracker. The class names
and fields are stored, so changing one needs a migration.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from tracker.model import Calibration, Label, Sample


@dataclass(frozen=True)
class Exclude:
    reason: str


Naming = Literal["", "round", "pattern"]


@dataclass(frozen=True)
class Relabel:
    label: Label
    ahead_of: tuple[str, ...] = ()
    """Sources that had this name without counting, and that still do not."""
    by: Naming = ""
    """Empty if a person typed this very name."""


@dataclass(frozen=True)
class Replace:
    """The capture is a retake of these sources, or the file is the one of its capture to use."""

    over: tuple[str, ...]


@dataclass(frozen=True)
class Correct:
    """The step's outline takes the place of the model's."""


@dataclass(frozen=True)
class Approve:
    """The step's outline is right, and stays whatever a later model makes of the picture."""


@dataclass(frozen=True)
class Accept:
    """One finding needs no more attention. The step's outline, if any, is fit for training."""

    kind: str
    area_px: float | None = None
    group: str | None = None
    """For a finding about no single picture: whom and when it is about."""
    told_with: str = ""
    """Format 1 showed, and accepted, several findings as this one text."""


@dataclass(frozen=True)
class End:
    """After this day the organoid is lost, fused or harvested."""

    organoid: str
    fate: str
    day: float


@dataclass(frozen=True)
class MarkCystic:
    organoid: str
    cystic: bool
    day: float | None
    """None for all its days."""


@dataclass(frozen=True)
class Move:
    """The capture belongs to the step's experiment, and not to that of its folder."""


@dataclass(frozen=True)
class MoveFolder:
    """So does every picture in a folder of this name, now and later."""

    folder: str


@dataclass(frozen=True)
class Plate:
    """Pictures in a folder of this name are on this plate. Empty: so are those outside any."""

    folder: str
    name: str


@dataclass(frozen=True)
class Numbered:
    """From this day on, the number that ends these organoids' file names tells them apart."""

    organoids: tuple[str, ...]
    first_day: float


Meaning = Literal["stage", "objective", "clone", "organoid", "nothing", "exclude"]


@dataclass(frozen=True)
class Suffix:
    suffix: str
    meaning: Meaning
    objective: str = ""


@dataclass(frozen=True)
class Brightfield:
    """Where a capture of this lab comes as a file for each channel, this one is measured."""

    lab: str
    channel: str


@dataclass(frozen=True)
class Recalibrate:
    removed: tuple[Calibration, ...]
    added: tuple[Calibration, ...]


@dataclass(frozen=True)
class Describe:
    """What an imported table says about its organoids, besides their sizes."""

    samples: tuple[Sample, ...]


@dataclass(frozen=True)
class Note:
    """A line of the history: an import, a merge or a renamed file."""


Rule = MoveFolder | Plate | Numbered | Suffix | Brightfield
"""An answer that also settles files which have not come yet."""
Decision = (
    Exclude | Relabel | Replace | Correct | Approve | Accept | End | MarkCystic | Move
    | Rule | Recalibrate | Describe | Note
)  # fmt: skip
DECISIONS: dict[str, type[Decision]] = {kind.__name__: kind for kind in get_args(Decision)}


@dataclass(frozen=True)
class Signature:
    author: str
    reason: str = ""


@dataclass(frozen=True)
class Step:
    decision: Decision
    summary: str
    experiment_id: int | None
    source_id: int | None = None
    outline_id: int | None = None
    # The tracker fills in the rest.
    id: int = 0
    edit: str = ""
    author: str = ""
    made: float = 0
    knew: tuple[str, ...] = ()
    """The edits that had decided the same matter for this picture, and that this one overrules."""
    picture_id: int | None = None
    home_id: int | None = None
    """The experiment of its source's folder."""


@dataclass(frozen=True)
class Edit:
    """A line of the history."""

    number: int | None
    """None for what cannot be undone."""
    made_at: str
    summary: str
    author: str
    reason: str
    undone_by: str | None
    undone_at: str | None
    experiment: str | None
    source_id: int | None
    """The first that it is about."""
