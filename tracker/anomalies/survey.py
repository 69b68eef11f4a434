"""All the rules together."""

from dataclasses import replace

from tracker.anomalies.absences import absences
from tracker.anomalies.finding import ABOUT_SET_UP, Finding, Kind
from tracker.anomalies.groups import group_findings
from tracker.anomalies.labs import compare_labs
from tracker.anomalies.pictures import picture_findings
from tracker.anomalies.sizes import size_findings
from tracker.grouping import grouped
from tracker.points import Experiment

_PRECEDENCE = {kind: place for place, kind in enumerate(Kind)}


def survey(experiment: Experiment) -> list[Finding]:
    sized = [point for point in experiment.points if point.area_um2]
    events = experiment.design.events
    pairs, between_labs = compare_labs(sized)
    shifts = list(group_findings(sized, events))
    # A lab that shifted alone also disagrees with the other, which is the same matter.
    told = {(shift.clone, shift.moment) for shift in shifts if shift.severity == "warning"}
    between_labs = [
        f for f in between_labs if told.isdisjoint({(f.clone, f.moment), (None, f.moment)})
    ]
    findings = [
        *picture_findings(experiment),
        *size_findings(sized, pairs, events),
        *between_labs,
        *shifts,
        *absences(experiment),
    ]
    matters = grouped(
        findings, lambda f: f.point if f.point and f.kind not in ABOUT_SET_UP else f.key
    )
    return [_as_one(same) for same in matters.values()]


def _as_one(findings: list[Finding]) -> Finding:
    """One bad picture gives one warning, which says all that is wrong with it."""
    findings.sort(key=lambda finding: (finding.severity, -_PRECEDENCE[finding.kind]), reverse=True)
    partner = next((finding.partner for finding in findings if finding.partner), None)
    return replace(findings[0], message=" ".join(f.message for f in findings), partner=partner)
