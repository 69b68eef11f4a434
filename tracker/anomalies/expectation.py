"""How large an organoid should be, from its own past and its siblings' present.

All sizes are natural logarithms of the area.
"""

from dataclasses import dataclass
from statistics import median

from tracker.anomalies.points import Moment, Point, event_between
from tracker.grouping import grouped
from tracker.model import ProtocolEvent

FEWEST_SIBLINGS = 3
"""With the organoid itself."""
USUAL_SPREAD = 0.065
SMALLEST_SURPRISE = 0.24
SPREADS_PER_SURPRISE = 2.6
WIDEST_TOLERANCE, WIDEST_FIRST_TOLERANCE = 0.55, 0.95  # many faults at once inflate the spread
NARROWEST_POOLED_TOLERANCE = 0.9  # with no history, a runt cannot be told from a fault
NEAR_MISS = 0.13
SMALLEST_OBJECTIVE_ERROR = 0.95  # 5x for 10x is 1.39
LARGEST_LONE_FALL, LARGEST_FALL_AT_EVENT = 0.45, 1.05


@dataclass(frozen=True)
class Expectation:
    point: Point
    excess: float
    """Measured minus expected."""
    tolerance: float
    reference: Point | None
    """The organoid's earlier picture that this rests on."""
    siblings: int

    @property
    def expected(self) -> float:
        return self.point.log_area - self.excess

    @property
    def surprise(self) -> float:
        return abs(self.excess) / self.tolerance


def spread_of(residuals: list[float]) -> float:
    """A robust standard deviation, drawn towards the usual one where there are few values."""
    own = 1.4826 * median(map(abs, residuals))
    return (len(residuals) * own + 4 * USUAL_SPREAD) / (len(residuals) + 4)


def fastest_growth(earlier: Moment, later: Moment) -> float:
    """An embryoid body can quadruple in three days; later growth is far slower."""
    early_days = max(0.0, min(later[0], 6) - earlier[0])
    return 0.45 + 0.36 * early_days + 0.115 * (later[0] - earlier[0] - early_days)


class Forecaster:
    """Give it an experiment's time points in order. No forecast rests on a later one."""

    def __init__(self, points: list[Point], events: tuple[ProtocolEvent, ...]) -> None:
        self._events = events
        self._siblings = {
            group: {point.organoid_id: point for point in members}
            for group, members in grouped(points, lambda p: (p.siblings, p.lab, p.moment)).items()
        }
        self._series = grouped(points, lambda point: (point.organoid_id, point.lab))
        self._trends: dict[object, tuple[float, float, float, int] | None] = {}
        self._past: dict[tuple[int, str], list[Expectation]] = {}
        self.suspects: set[Point] = set()

    def siblings(self, point: Point, moment: Moment | None = None) -> dict[int, Point]:
        return self._siblings[point.siblings, point.lab, moment or point.moment]

    def history(self, point: Point) -> list[Expectation]:
        return [] if point.is_pooled else self._past.get((point.organoid_id, point.lab), [])

    def remember(self, expectation: Expectation) -> None:
        point = expectation.point
        self._past.setdefault((point.organoid_id, point.lab), []).append(expectation)

    def next_picture(self, point: Point) -> Point | None:
        own = self._series[point.organoid_id, point.lab]
        return next((p for p in own if p.moment > point.moment and not p.is_pooled), None)

    def among_siblings(self, point: Point) -> Expectation:
        return self._from(point, None)

    def expect(self, point: Point) -> Expectation:
        past = self.history(point)
        if not past:
            return self.among_siblings(point)
        last = past[-1]
        direct = self._from(point, last.point)
        returned = (
            last.siblings and abs(last.excess) > NEAR_MISS and last.excess * direct.excess < 0
        )
        if last.point not in self.suspects and not (returned and direct.surprise > 1):
            return direct
        # After a doubtful picture, both staying there and coming back are old news.
        sound = next((e.point for e in reversed(past[:-1]) if e.point not in self.suspects), None)
        return min(direct, self._from(point, sound), key=lambda expectation: expectation.surprise)

    def _from(self, point: Point, reference: Point | None) -> Expectation:
        key = (point.siblings, point.lab, point.moment, reference and reference.moment)
        if key not in self._trends:
            self._trends[key] = self._trend(point, reference)
        if not (trend := self._trends[key]):
            return self._alone(point, reference)
        level, memory, spread, count = trend
        expected = level + (memory * reference.log_area if reference else 0)
        # A few siblings give a shaky median, and a first picture has only them to go by.
        tolerance = max(SMALLEST_SURPRISE, (SPREADS_PER_SURPRISE if reference else 3.2) * spread)
        tolerance *= 1 + max(0, 7 - count) * (0.05 if reference else 0.12)
        tolerance = min(tolerance, WIDEST_TOLERANCE if reference else WIDEST_FIRST_TOLERANCE)
        tolerance = max(tolerance, NARROWEST_POOLED_TOLERANCE * point.is_pooled)
        return Expectation(point, point.log_area - expected, tolerance, reference, count - 1)

    def _trend(
        self, point: Point, reference: Point | None
    ) -> tuple[float, float, float, int] | None:
        """Fits size now = level + memory x size then, over the siblings."""
        now = self.siblings(point)
        then = self.siblings(point, reference.moment) if reference else now
        pairs = [(then[key].log_area, now[key].log_area) for key in now if key in then]
        if len(pairs) < FEWEST_SIBLINGS:
            return None
        # Across seeding and embedding, earlier size says little about later size.
        memories = (0.0,) if not reference else (1.0, 0.5, 0.0) if len(pairs) >= 8 else (1.0,)
        fits = []
        for memory in memories:
            level = median(after - memory * before for before, after in pairs)
            residuals = [after - memory * before - level for before, after in pairs]
            misfit = sum(min(abs(residual), 0.3) for residual in residuals) * (1.15 - 0.15 * memory)
            fits.append((misfit, (level, memory, spread_of(residuals), len(pairs))))
        return min(fits)[1]

    def _alone(self, point: Point, reference: Point | None) -> Expectation:
        """Without siblings, only a change beyond anything that organoids do is a surprise."""
        if reference is None:
            return Expectation(point, 0, 1, None, 0)
        change = point.log_area - reference.log_area
        at_event = event_between(reference.moment, point.moment, self._events)
        largest_fall = LARGEST_FALL_AT_EVENT if at_event else LARGEST_LONE_FALL
        tolerance = fastest_growth(reference.moment, point.moment) if change > 0 else largest_fall
        return Expectation(point, change, tolerance, reference, 0)
