"""The findings as a report tells them: joined by cause, and new or not."""

from dataclasses import dataclass
from datetime import date

from tracker.analysis import findings_of
from tracker.anomalies.finding import Finding, Kind
from tracker.database import Tracker
from tracker.grouping import grouped
from tracker.naming import natural_order
from tracker.points import load_experiment, moment_name


@dataclass(frozen=True)
class Matter:
    """A finding, or several with the same cause."""

    finding: Finding
    subject: str
    is_new: bool
    captures: frozenset[int]


def matters_of(
    tracker: Tracker, experiment_id: int, day: date | None, today: str, new_captures: set[int]
) -> list[Matter]:
    experiment = load_experiment(tracker, experiment_id, day)
    told = {
        key
        for [key] in tracker.execute(
            "SELECT key FROM findings WHERE experiment_id = ? AND reported_on < ?",
            experiment_id,
            today,
        )
    }
    names = {
        point.organoid_id: point.name for point in (*experiment.points, *experiment.flagged_scans)
    }
    new_moments = {point.moment for point in experiment.points if point.capture_id in new_captures}
    is_past = day is not None and day < date.today()
    matters = []
    findings = findings_of(tracker, experiment, day)
    for alike in grouped(findings, lambda f: (f.severity, f.cause)).values():
        last = alike[-1]
        parts = [
            names[last.organoid_id] if last.organoid_id else last.clone or "All clones",
            last.moment and moment_name(last.moment),
            last.lab,
        ]
        subject = ", ".join(filter(None, parts)) + (
            f" and {len(alike) - 1} more" if len(alike) > 1 else ""
        )
        is_new = any(f.key not in told and (not is_past or f.moment in new_moments) for f in alike)
        matters.append(
            Matter(last, subject, is_new, frozenset(f.point.capture_id for f in alike if f.point))
        )
    kinds = list(Kind)
    matters.sort(key=lambda m: (kinds.index(m.finding.kind), natural_order(m.subject)))
    return sorted(
        matters, key=lambda m: (m.is_new, m.finding.moment or (float("inf"),)), reverse=True
    )
