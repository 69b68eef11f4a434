"""Stores an experiment's anomalies and growth steps."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import pairwise

from tracker.anomalies.finding import Finding
from tracker.anomalies.survey import survey
from tracker.database import Tracker
from tracker.grouping import grouped
from tracker.points import Experiment, Point, load_experiment
from tracker.settling import adopt_commonest_spellings


def store_analysis(tracker: Tracker, experiment_id: int) -> None:
    with tracker.transaction():
        adopt_commonest_spellings(tracker, experiment_id)
    # The thinking is done without the write lock, so that measuring goes on.
    with tracker.transaction("DEFERRED"):
        revision = tracker.value("SELECT revision FROM experiments WHERE id = ?", experiment_id)
        experiment = load_experiment(tracker, experiment_id)
    findings = findings_of(tracker, experiment)
    steps = set(_steps(experiment.points))
    with tracker.transaction():
        if revision > tracker.value(
            "SELECT analysed_revision FROM experiments WHERE id = ?", experiment_id
        ):
            _store_findings(tracker, experiment_id, findings)
            _store_steps(tracker, experiment_id, steps)
            tracker.update("experiments", experiment_id, {"analysed_revision": revision})


def findings_of(
    tracker: Tracker, experiment: Experiment, until: date | None = None
) -> list[Finding]:
    """A warning that someone has accepted becomes a note."""
    accepted = dict(
        tracker.execute(
            "SELECT value, author FROM changes WHERE experiment_id = ? AND action = 'accept'"
            " AND undone_at IS NULL AND date(made_at) <= ?",
            experiment.id,
            (until or date.max).isoformat(),
        )
    )
    return [
        replace(f, severity="note", message=f"{f.message} Accepted by {accepted[f.key]}.")
        if f.key in accepted
        else f
        for f in survey(experiment)
    ]


def _steps(points: list[Point]) -> Iterator[tuple[int, int, float, float | None]]:
    sized = [point for point in points if point.area_um2]
    for series in grouped(sized, lambda point: (point.organoid_id, point.lab)).values():
        for earlier, later in pairwise(series):
            change, days = later.log_area - earlier.log_area, later.day - earlier.day
            yield (
                later.capture_id,
                earlier.capture_id,
                math.exp(change),
                change / days if days else None,
            )


def _store_steps(
    tracker: Tracker, experiment_id: int, steps: set[tuple[int, int, float, float | None]]
) -> None:
    columns = "capture_id, previous_capture_id, fold_change, rate_per_day"
    stored = set(
        tracker.execute(f"SELECT {columns} FROM steps WHERE experiment_id = ?", experiment_id)
    )
    tracker.execute_many(
        "DELETE FROM steps WHERE capture_id = ?", [step[:1] for step in stored - steps]
    )
    tracker.execute_many(
        f"INSERT OR REPLACE INTO steps ({columns}, experiment_id) VALUES (?, ?, ?, ?, ?)",
        [(*step, experiment_id) for step in steps - stored],
    )


def _store_findings(tracker: Tracker, experiment_id: int, findings: list[Finding]) -> None:
    """A finding that stays keeps its row, and with it the day on which it was first reported."""
    stored = {
        row["key"]: row
        for row in tracker.rows("SELECT * FROM findings WHERE experiment_id = ?", experiment_id)
    }
    for finding in findings:
        values = {
            "experiment_id": experiment_id,
            "key": finding.key,
            "cause": finding.cause,
            "capture_id": finding.point and finding.point.capture_id,
            "organoid_id": finding.organoid_id,
            "partner_capture_id": finding.partner and finding.partner.capture_id,
            "clone": finding.clone,
            "day": finding.moment[0] if finding.moment else None,
            "lab": finding.lab,
            "stage": finding.moment[2] if finding.moment else "",
            "kind": finding.kind.value,
            "severity": finding.severity,
            "message": finding.message,
        }
        if not (row := stored.pop(finding.key, None)):
            tracker.insert("findings", values)
        elif not values.items() <= row.items():
            tracker.update("findings", row["id"], values)
    tracker.execute_many(
        "DELETE FROM findings WHERE id = ?", [[row["id"]] for row in stored.values()]
    )
