"""Coordinates for the SVG that the templates draw."""

import math
from dataclasses import dataclass

from tracker.grouping import grouped
from tracker.store.database import Tracker
from tracker.store.experiments import design_of
from tracker.store.measurements import Size, find_organoid, sibling_areas
from tracker.store.thumbnails import thumbnail_of

WIDTH, HEIGHT, LEFT, BOTTOM = 440, 220, 56, 34
MOST_SIBLINGS = 60


@dataclass(frozen=True)
class Curve:
    siblings: list[str]
    own: list[tuple[float, float, int]]
    """x, y and source."""
    days: list[tuple[float, str]]
    areas: list[tuple[float, str]]
    events: list[tuple[float, str]]


def outline_path(tracker: Tracker, source_id: int) -> str:
    thumbnail = thumbnail_of(tracker, source_id)
    contours = thumbnail.contours if thumbnail else []
    return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in contour) + "Z" for contour in contours)


def curve_among_siblings(tracker: Tracker, organoid_id: int, lab: str) -> Curve | None:
    points = sibling_areas(tracker, organoid_id, lab, MOST_SIBLINGS)
    series = grouped(points, lambda point: point.organoid_id)
    if organoid_id not in series:
        return None
    days, areas = sorted({p.day for p in points}), [p.area_mm2 for p in points]
    low, high = min(areas) / 1.2, max(areas) * 1.2

    def x_of(day: float) -> float:
        share = (day - days[0]) / (days[-1] - days[0]) if len(days) > 1 else 0.5
        return round(LEFT + 12 + share * (WIDTH - LEFT - 28), 1)

    def y_of(area: float) -> float:
        return round(
            (HEIGHT - BOTTOM) - math.log(area / low, high / low) * (HEIGHT - BOTTOM - 8), 1
        )

    def line(points: list[Size]) -> str:
        # A lone point is doubled, so that the round cap draws it as a dot.
        return " ".join(f"{x_of(p.day)},{y_of(p.area_mm2)}" for p in [points[0], *points])

    own = [(x_of(p.day), y_of(p.area_mm2), p.source_id) for p in series.pop(organoid_id)]
    ticks = sorted({float(f"{low * (high / low) ** share:.2g}") for share in (0.1, 0.5, 0.9)})
    labelled = [days[0]]
    for day in days:
        labelled += [day] if x_of(day) - x_of(labelled[-1]) > 22 else []
    about = find_organoid(tracker, organoid_id)
    events = design_of(tracker, about.experiment_id).events if about else ()
    return Curve(
        events=[(x_of(e.day), e.name) for e in events if days[0] <= e.day <= days[-1]],
        siblings=[line(points) for points in series.values()],
        own=own,
        days=[(x_of(d), f"{d:g}") for d in labelled],
        areas=[(y_of(a), f"{a:g}") for a in ticks],
    )
