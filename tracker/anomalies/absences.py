"""Organoids that were left out of a day's round."""

from collections.abc import Iterator

from tracker.anomalies.finding import Finding, Kind
from tracker.anomalies.points import Experiment, Point, moment_name
from tracker.grouping import grouped

LEAST_ATTENDANCE = 0.6


def absences(experiment: Experiment) -> Iterator[Finding]:
    """Told on the first day that an organoid is missed, and not on the days after."""
    known = (point for point in experiment.points if not point.is_pooled)
    for (_, lab), series in grouped(known, lambda p: (p.siblings, p.lab)).items():
        expected: dict[int, Point] = {}
        for moment, present in grouped(series, lambda point: point.moment).items():
            seen = {point.organoid_id: point for point in present}
            absent = [
                last
                for key, last in expected.items()
                if key not in seen
                and (key not in experiment.ended or moment[0] < experiment.ended[key].day)
                and (key, lab, moment) not in experiment.excluded
            ]
            if len(seen) >= 2 and len(seen) >= LEAST_ATTENDANCE * (len(seen) + len(absent)):
                for last in absent:
                    message = (
                        f"It has no picture on {moment_name(moment)}, when {len(seen)} of its"
                        f" siblings do; the last is from {moment_name(last.moment)}."
                        " Photograph it, or mark it lost, fused or harvested."
                    )
                    yield Finding(Kind.missing, message, moment, lab, last.clone, last.organoid_id)
                    del expected[last.organoid_id]
            expected |= seen
