"""An experiment's findings and growth steps, which the page, the PDF and the views all read."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from itertools import pairwise

from tracker.anomalies.finding import ABOUT_THE_OUTLINE, Finding, group_key
from tracker.anomalies.matters import with_summaries
from tracker.anomalies.points import Experiment, Point
from tracker.anomalies.survey import survey
from tracker.decisions import Accept, Step
from tracker.grouping import grouped
from tracker.model import MRI, PHOTO
from tracker.record.identity import decided
from tracker.record.marks import fates
from tracker.record.rebuild import rebuild
from tracker.store import edits, experiments, findings, measurements, verdicts
from tracker.store.database import Tracker
from tracker.store.findings import GrowthStep
from tracker.store.past import facts_known_on

LARGEST_ACCEPTED_CHANGE = 0.05
Acceptances = dict[object, list[tuple[Step, Accept]]]
"""By capture, or by experiment and group."""


def analyse(tracker: Tracker, experiment_id: int) -> None:
    with tracker.transaction():
        verdicts.adopt_commonest_spellings(tracker, experiment_id)
    # The thinking is done without the write lock, so that measuring goes on.
    with tracker.transaction("DEFERRED"):
        revision = experiments.stale_experiments(tracker).get(experiment_id, 0)
        experiment, accepted = _load(tracker, experiment_id), _acceptances(tracker)
    names = {point.organoid_id: point.org_id for point in experiment.points}
    found = [_as_accepted(f, experiment_id, names, accepted) for f in survey(experiment)]
    with tracker.transaction():
        steps = _growth_steps(experiment.points)
        findings.store_analysis(tracker, experiment_id, revision, with_summaries(found), steps)


@contextmanager
def as_it_was(tracker: Tracker, experiment_id: int, day: date) -> Iterator[Tracker]:
    """The experiment as the facts stood at the end of that day."""
    with facts_known_on(tracker, experiment_id, day) as past:
        rebuild(past)
        analyse(past, experiment_id)
        yield past


def _load(tracker: Tracker, experiment_id: int) -> Experiment:
    return Experiment(
        id=experiment_id,
        design=experiments.design_of(tracker, experiment_id),
        points=findings.load_points(tracker, experiment_id, PHOTO),
        excluded=findings.set_aside(tracker, experiment_id),
        ended={organoid_id: end.day for organoid_id, end in fates(tracker).items()},
        namesakes=findings.namesakes(tracker, experiment_id),
        scans=findings.load_points(tracker, experiment_id, MRI),
    )


def _acceptances(tracker: Tracker) -> Acceptances:
    accepted = decided(edits.steps_of_kind(tracker, Accept), Accept)
    captures = measurements.captures_of(tracker, (s.source_id for s, _ in accepted if s.source_id))
    return grouped(
        accepted,
        lambda pair: (
            (pair[0].experiment_id, pair[1].group)
            if pair[1].group
            else captures.get(pair[0].source_id or 0)
        ),
    )


def _as_accepted(
    finding: Finding, experiment_id: int, names: dict[int, str], accepted: Acceptances
) -> Finding:
    """A warning that someone has accepted becomes a note. Another outline is another matter."""
    point, (day, _, stage) = finding.point, finding.moment or (None, 0, "")
    group = group_key(names.get(finding.organoid_id or 0), finding.clone, day, stage, finding.lab)
    for step, acceptance in accepted.get(point.capture_id if point else (experiment_id, group), []):
        is_same_size = not point or math.isclose(
            point.area_px or 0, acceptance.area_px or 0, rel_tol=LARGEST_ACCEPTED_CHANGE
        )
        is_covered = acceptance.kind == finding.kind or finding.message in acceptance.told_with
        if is_covered and (is_same_size or finding.kind not in ABOUT_THE_OUTLINE):
            return replace(finding, severity="note", accepted_by=step.author)
    return finding


def _growth_steps(points: list[Point]) -> Iterator[GrowthStep]:
    sized = [point for point in points if point.area_um2]
    for series in grouped(sized, lambda point: (point.organoid_id, point.lab)).values():
        for earlier, later in pairwise(series):
            change, days = later.log_area - earlier.log_area, later.day - earlier.day
            yield (
                later.source_id,
                earlier.source_id,
                math.exp(change),
                change / days if days else None,
            )
