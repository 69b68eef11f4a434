"""The measurements of one experiment, as the analysis sees them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tracker.decisions import End
from tracker.model import Contradiction, Design, ProtocolEvent
from tracker.naming import in_words, marks_event, stage_order

Moment = tuple[float, int, str]
"""Day, the stage's place within the day, and stage."""
UsualSteps = Mapping[tuple[str, float, str, float, str], Sequence[float]]
"""By lab, and the day and stage from and to: each earlier batch's median change of log area."""


def moment_name(moment: Moment) -> str:
    return f"day {moment[0]:g}" + (f" ({in_words(moment[2])})" if moment[2] else "")


@dataclass(eq=False, slots=True)
class Point:
    source_id: int
    organoid_id: int
    picture_id: int | None
    outline_id: int
    org_id: str
    clone: str
    day: float
    lab: str
    stage: str
    objective: str
    area_px: float | None
    area_um2: float | None
    equivalent_diameter_um: float | None
    um_per_px: float | None
    stated_um_per_px: float | None
    elongation: float | None
    solidity: float | None
    flags: str
    organoid_count: int | None
    confidence: float | None
    width: int | None
    height: int | None
    first_source_id: int = 0
    capture_id: int = 0
    question: str | None = None
    doubts: str | None = None
    """Kinds and messages, as JSON."""
    offered_um_per_px: float | None = None
    is_pooled: bool = False
    """Its id is a dish's, and its size the mean of that dish."""
    moment: Moment = field(init=False)
    log_area: float = field(init=False)
    siblings: str = field(init=False)
    """The name of its group: its clone, unless the sample sheet says more."""
    is_treated: bool = field(init=False, default=False)

    def __post_init__(self) -> None:
        self.siblings = self.clone
        self.moment = (self.day, stage_order(self.stage), self.stage)
        self.log_area = math.log(self.area_um2) if self.area_um2 else math.nan

    @property
    def name(self) -> str:
        return f"{self.org_id} ({self.clone})"


@dataclass(frozen=True)
class Experiment:
    id: int
    design: Design
    points: list[Point]
    """Those that count, in order of time."""
    excluded: set[tuple[int, str, Moment]]
    """Organoid, lab and moment of pictures that were taken and then set aside."""
    ended: dict[int, End]
    """The organoids that are lost, fused or harvested."""
    namesakes: dict[int, str]
    """Captures whose very picture also counts under another name, with that name."""
    scans: Sequence[Point] = ()
    contradictions: dict[int, Contradiction] = field(default_factory=dict)
    usual_steps: UsualSteps = field(default_factory=dict)


def event_between(earlier: Moment, later: Moment, events: Iterable[ProtocolEvent]) -> str | None:
    """The protocol step, if any, that separates two time points.

    An event falls on its day after any before_... picture and before every other.
    """
    for event in events:
        if earlier[:2] < (event.day, -0.5) < later[:2]:
            return event.name
    ends, starts = (
        earlier[1] < 0 and marks_event(earlier[2]),
        later[1] > 0 and marks_event(later[2]),
    )
    if earlier[2] != later[2] and (earlier[0] == later[0] or ends or starts):
        return "the change of stage"
    return None
