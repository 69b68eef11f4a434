"""The measurements of one experiment, as the analysis sees them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import date

from tracker.database import Tracker
from tracker.design import Design, ProtocolEvent
from tracker.experiments import design_of
from tracker.naming import in_words, stage_order

Moment = tuple[float, int, str]
"""Day, the stage's place within the day, and stage."""


def moment_name(moment: Moment) -> str:
    return f"day {moment[0]:g}" + (f" ({in_words(moment[2])})" if moment[2] else "")


@dataclass(eq=False, slots=True)
class Point:
    capture_id: int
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
    moment: Moment = field(init=False)
    log_area: float = field(init=False)

    def __post_init__(self) -> None:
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
    ended: dict[int, float]
    """The day from which an organoid is lost, fused or harvested."""
    namesakes: dict[int, str]
    """Captures whose very picture also counts under another name, with that name."""
    flagged_scans: Sequence[Point] = ()


def known_by(day: date | None) -> str:
    """SQL for the captures that a report of `day` could know of."""
    if day is None:
        return "TRUE"
    return (
        "coalesce(min(coalesce(date(captured_at), '9'), date(recorded_at),"
        f" coalesce(reported_on, '9')) <= '{day}', 0)"
    )


def load_experiment(tracker: Tracker, experiment_id: int, until: date | None = None) -> Experiment:
    columns = ", ".join(column.name for column in fields(Point) if column.init)
    photos = (
        f"FROM capture_details WHERE experiment_id = ? AND modality = 'photo' AND {known_by(until)}"
    )
    scans = photos.replace("'photo'", "'mri'")
    points = [
        Point(*row)
        for row in tracker.execute(f"SELECT {columns} {photos} AND counts", experiment_id)
    ]
    points.sort(key=lambda point: (point.moment, point.lab, point.clone, point.org_id))
    excluded = tracker.execute(
        f"SELECT organoid_id, lab, day, stage {photos} AND counts = 0 AND exclusion IS NOT NULL",
        experiment_id,
    )
    ended = tracker.execute(
        "SELECT organoid_id, json_extract(value, '$.day') FROM changes"
        " WHERE experiment_id = ? AND action = 'end' AND undone_at IS NULL ORDER BY id",
        experiment_id,
    )
    namesakes = tracker.execute(
        "SELECT mine.id, other.path FROM captures mine JOIN captures other"
        " ON other.picture_id = mine.picture_id AND other.id != mine.id"
        " WHERE mine.experiment_id = ? AND mine.counts = 1 AND +other.counts",
        experiment_id,
    )
    return Experiment(
        id=experiment_id,
        design=design_of(tracker, experiment_id),
        points=points,
        excluded={
            (organoid, lab, (day, stage_order(stage), stage))
            for organoid, lab, day, stage in excluded
        },
        ended=dict(ended),
        namesakes=dict(namesakes),
        flagged_scans=[
            Point(*row)
            for row in tracker.execute(
                f"SELECT {columns} {scans} AND counts AND flags != ''", experiment_id
            )
        ],
    )


def event_between(earlier: Moment, later: Moment, events: Iterable[ProtocolEvent]) -> str | None:
    """The protocol step, if any, that separates two time points.

    An event falls on its day after any before_... picture and before every other.
    """
    for event in events:
        if earlier[:2] < (event.day, -0.5) < later[:2]:
            return event.name
    if earlier[2] != later[2] and (earlier[0] == later[0] or earlier[1] < 0 or later[1] > 0):
        return "the change of stage"
    return None
