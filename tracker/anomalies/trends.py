"""Organoids that drift away from their siblings. Each is told once, when it first shows."""

from statistics import median

from tracker.anomalies.expectation import FEWEST_SIBLINGS, Forecaster, spread_of
from tracker.anomalies.finding import Finding, Kind, about, difference, mm2
from tracker.anomalies.points import Moment, Point, moment_name

STALL_STEPS, STALL_SHARE, LEAST_SIBLING_GROWTH = 3, 0.2, 0.45
OUTLIER_SPREADS = 4.5
SMALLEST_OUTLIER = {"log_area": 0.55, "elongation": 0.33, "solidity": 0.1}


class SlowTrends:
    def __init__(self, forecaster: Forecaster) -> None:
        self._forecaster = forecaster
        self._told: set[tuple[int, Kind]] = set()
        self._norms: dict[object, tuple[float, float] | None] = {}

    def check(self, point: Point) -> Finding | None:
        past = [expectation.point for expectation in self._forecaster.history(point)]
        # A sudden change that was warned about explains the drift that follows from it.
        recently_warned = not self._forecaster.suspects.isdisjoint(past[-STALL_STEPS:])
        candidates = [self._odd_shape(point)]
        if not (recently_warned or point.is_pooled):
            candidates += [self._stalled(point, past), self._odd_size(point)]
        elif self._odd_size(point):
            self._told.add((point.organoid_id, Kind.size_outlier))
        for finding in filter(None, candidates):
            if (point.organoid_id, finding.kind) not in self._told:
                self._told.add((point.organoid_id, finding.kind))
                if finding.kind == Kind.stalled_growth:
                    self._told.add((point.organoid_id, Kind.size_outlier))
                return finding
        return None

    def _norm(
        self, point: Point, measure: str, since: Moment | None = None
    ) -> tuple[float, float] | None:
        """The siblings' median and spread of a measure, or of its change since a moment."""
        key = (point.siblings, point.lab, point.moment, measure, since)
        if key not in self._norms:
            now = self._forecaster.siblings(point)
            if since:
                then = self._forecaster.siblings(point, since)
                values = [now[key].log_area - then[key].log_area for key in now if key in then]
            else:
                values = [value for p in now.values() if (value := getattr(p, measure)) is not None]
            self._norms[key] = None
            if len(values) >= FEWEST_SIBLINGS:
                middle = median(values)
                self._norms[key] = middle, spread_of([value - middle for value in values])
        return self._norms[key]

    def _stalled(self, point: Point, past: list[Point]) -> Finding | None:
        if len(past) < STALL_STEPS:
            return None
        start = past[-STALL_STEPS]
        norm, own = self._norm(point, "log_area", start.moment), point.log_area - start.log_area
        if (
            not norm
            or norm[0] < LEAST_SIBLING_GROWTH
            or own > min(STALL_SHARE * norm[0], norm[0] - 3 * norm[1])
        ):
            return None
        message = (
            f"Since {moment_name(start.moment)} it has gone from {mm2(start.log_area)} to"
            f" {mm2(point.log_area)},"
            f" while its siblings became {difference(norm[0])}. Look at the well: it may have died."
        )
        return about(point, Kind.stalled_growth, message)

    def _odd_size(self, point: Point) -> Finding | None:
        norm = self._norm(point, "log_area")
        if not norm or abs(point.log_area - norm[0]) < max(
            SMALLEST_OUTLIER["log_area"], OUTLIER_SPREADS * norm[1]
        ):
            return None
        cause = "a cyst or a fusion" if point.log_area > norm[0] else "dying tissue or a lost piece"
        message = (
            f"At {mm2(point.log_area)} it has become {difference(point.log_area - norm[0])} than"
            f" its siblings' median ({mm2(norm[0])})."
            f" Check its outline, and look for {cause}."
        )
        return about(point, Kind.size_outlier, message)

    def _odd_shape(self, point: Point) -> Finding | None:
        for measure, look in (("solidity", "more ragged or lobed"), ("elongation", "longer")):
            own, norm = getattr(point, measure), self._norm(point, measure)
            if (
                own is not None
                and norm
                and norm[0] - own > max(SMALLEST_OUTLIER[measure], 3 * norm[1])
            ):
                message = (
                    f"It is much {look} than its siblings ({measure} {own:.2f} against"
                    f" {norm[0]:.2f})."
                    " Check its outline; if that is right, look for fusion or disintegration."
                )
                return about(point, Kind.shape_outlier, message)
        return None
