"""An experiment's conditions, findings and growth steps, for the page, the PDF and the views."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from itertools import pairwise
from statistics import median

from tracker.anomalies.expectation import FEWEST_SIBLINGS
from tracker.anomalies.finding import ABOUT_THE_OUTLINE, NOT_A_SIZE, Finding, Kind, group_key
from tracker.anomalies.matters import with_summaries
from tracker.anomalies.points import Experiment, Point, UsualSteps
from tracker.anomalies.survey import survey
from tracker.decisions import Accept, Step
from tracker.grouping import grouped
from tracker.model import MRI, PHOTO, Contradiction, Design
from tracker.record.identity import decided
from tracker.record.marks import CystMarks, fates
from tracker.record.rebuild import rebuild
from tracker.record.samples import Sheet, describe, imported_samples
from tracker.store import edits, experiments, findings, measurements, verdicts
from tracker.store.database import Tracker
from tracker.store.findings import GrowthStep
from tracker.store.past import facts_known_on
from tracker.treatments import is_vehicle

LARGEST_ACCEPTED_CHANGE = 0.05
MOST_EARLIER_BATCHES = 5
Acceptances = dict[object, list[tuple[Step, Accept]]]
"""By capture, or by experiment and group."""


def analyse(tracker: Tracker, experiment_id: int) -> None:
    with tracker.transaction():
        verdicts.adopt_commonest_spellings(tracker, experiment_id)
    # The thinking is done without the write lock, so that measuring goes on.
    with tracker.transaction("DEFERRED"):
        revision = experiments.stale_experiments(tracker).get(experiment_id, 0)
        design = experiments.design_of(tracker, experiment_id)
        described, contradictions = describe(
            measurements.organoids_in(tracker, experiment_id),
            Sheet(imported_samples(tracker, experiment_id)),
            Sheet(design.samples),
            design.control,
        )
        experiment = _load(tracker, experiment_id, design, contradictions)
        accepted, cysts = _acceptances(tracker), CystMarks(tracker)
    cystic: dict[int, float] = {}
    for point in experiment.points:
        one = described[point.organoid_id]
        point.siblings = one.siblings
        point.is_treated = not is_vehicle(one.treatment, one.dose)
    for point in (*experiment.points, *experiment.scans):
        if cysts.on(point.organoid_id, point.day):
            cystic[point.organoid_id] = min(point.day, cystic.get(point.organoid_id, point.day))
    names = {point.organoid_id: point.org_id for point in experiment.points}
    found = [
        _as_accepted(_as_marked(finding, cysts), experiment_id, names, accepted)
        for finding in survey(experiment)
    ]
    analysis = findings.Analysis(
        with_summaries(found),
        list(_growth_steps(experiment.points)),
        _left_out(found),
        list(described.values()),
        experiment.ended,
        cystic,
    )
    with tracker.transaction():
        findings.store_analysis(tracker, experiment_id, revision, analysis)


@contextmanager
def as_it_was(tracker: Tracker, experiment_id: int, day: date) -> Iterator[Tracker]:
    """The experiment as the facts stood at the end of that day."""
    with facts_known_on(tracker, experiment_id, day) as past:
        rebuild(past)
        analyse(past, experiment_id)
        yield past


def _load(
    tracker: Tracker, experiment_id: int, design: Design, contradictions: dict[int, Contradiction]
) -> Experiment:
    return Experiment(
        id=experiment_id,
        design=design,
        contradictions=contradictions,
        points=findings.load_points(tracker, experiment_id, PHOTO),
        excluded=findings.set_aside(tracker, experiment_id),
        ended=fates(tracker),
        namesakes=findings.namesakes(tracker, experiment_id),
        scans=findings.load_points(tracker, experiment_id, MRI),
        usual_steps=_usual_steps(tracker, experiment_id),
    )


def _usual_steps(tracker: Tracker, experiment_id: int) -> UsualSteps:
    usual = defaultdict(list)
    for key in experiments.earlier_batches(tracker, experiment_id)[-MOST_EARLIER_BATCHES:]:
        for step, own in grouped(findings.fold_changes(tracker, key), lambda row: row[:5]).items():
            if len(own) >= FEWEST_SIBLINGS:
                usual[step].append(math.log(median(row[5] for row in own)))
    return usual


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
    group = group_key(names.get(finding.organoid_id or 0), finding.whom, day, stage, finding.lab)
    for step, acceptance in accepted.get(point.capture_id if point else (experiment_id, group), []):
        is_same_size = not point or math.isclose(
            point.area_px or 0, acceptance.area_px or 0, rel_tol=LARGEST_ACCEPTED_CHANGE
        )
        is_covered = acceptance.kind == finding.kind or finding.message in acceptance.told_with
        if is_covered and (is_same_size or finding.kind not in ABOUT_THE_OUTLINE):
            return replace(finding, severity="note", accepted_by=step.author)
    return finding


def _as_marked(finding: Finding, cysts: CystMarks) -> Finding:
    """A person's mark settles what the classifier only suspects."""
    if finding.kind != Kind.cystic or not (point := finding.point):
        return finding
    if (mark := cysts.on(point.organoid_id, point.day)) is None:
        return finding
    message = (
        f"The classifier takes it for cystic, and it is marked {'' if mark else 'not '}cystic."
    )
    return replace(finding, severity="note", message=message)


def _left_out(found: list[Finding]) -> dict[int, str]:
    """An accepted warning keeps nothing out."""
    warnings = [finding for finding in found if finding.severity == "warning"]
    left_out = {p.source_id: Kind.wrong_objective.value for f in warnings for p in f.not_sizes}
    for kind in reversed(NOT_A_SIZE):
        left_out |= {f.point.source_id: kind.value for f in warnings if f.point and f.kind == kind}
    return left_out


def _growth_steps(points: list[Point]) -> Iterator[GrowthStep]:
    sized = [point for point in points if point.area_um2 and not point.is_pooled]
    for series in grouped(sized, lambda point: (point.organoid_id, point.lab)).values():
        for earlier, later in pairwise(series):
            change, days = later.log_area - earlier.log_area, later.day - earlier.day
            yield (
                later.source_id,
                earlier.source_id,
                math.exp(change),
                change / days if days else None,
            )
