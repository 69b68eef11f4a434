"""Who is there: absences, returns, and pictures that contradict the sample sheet."""

from collections.abc import Iterator

from tracker.anomalies.finding import Finding, Kind, about
from tracker.anomalies.points import Experiment, Point, moment_name
from tracker.grouping import grouped
from tracker.naming import name_key, organoid_key


def contradictions(experiment: Experiment) -> Iterator[Finding]:
    """Clones may share ids, so one is no contradiction where the listed clone has its picture."""
    present = {(organoid_key(p.org_id), name_key(p.clone), p.moment) for p in experiment.points}
    for point in experiment.points:
        found = experiment.contradictions.get(point.organoid_id)
        if found and not any(
            (organoid_key(point.org_id), name_key(clone), point.moment) in present
            for clone in found.namesakes
        ):
            yield about(point, Kind.sheet_mismatch, found.message)


def returns(experiment: Experiment) -> Iterator[Finding]:
    """Told for the first picture after an organoid was marked lost, fused or harvested."""
    late = (
        point
        for point in experiment.points
        if (end := experiment.ended.get(point.organoid_id))
        and point.day > end.day
        and not point.is_pooled
    )
    for organoid_id, (first, *_) in grouped(late, lambda point: point.organoid_id).items():
        end = experiment.ended[organoid_id]
        message = (
            f"It was marked {end.fate} after day {end.day:g}, but has a picture on"
            f" {moment_name(first.moment)}. Correct the picture's name, or undo the mark."
        )
        yield about(first, Kind.seen_again, message)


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
