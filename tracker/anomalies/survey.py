"""All the rules together."""

from dataclasses import replace

from tracker.anomalies.earlier_batches import shifted_rounds
from tracker.anomalies.finding import Finding
from tracker.anomalies.groups import group_findings, steps_of
from tracker.anomalies.labs import compare_labs
from tracker.anomalies.pictures import picture_findings
from tracker.anomalies.points import Experiment
from tracker.anomalies.samples import absences, contradictions, returns
from tracker.anomalies.sizes import size_findings
from tracker.grouping import grouped


def survey(experiment: Experiment) -> list[Finding]:
    """One finding for each kind of thing that is wrong with a picture, a clone or a day."""
    sized = [point for point in experiment.points if point.area_um2]
    events = experiment.design.events
    pairs, between_labs = compare_labs(sized)
    shifts = list(group_findings(steps := list(steps_of(sized, events))))
    warned = {shift.moment for shift in shifts if shift.severity == "warning"}
    shifts += (f for f in shifted_rounds(steps, experiment.usual_steps) if f.moment not in warned)
    # A lab that shifted alone also disagrees with the other, which is the same matter.
    told = {(shift.whom, shift.moment) for shift in shifts if shift.severity == "warning"}
    between_labs = [
        f for f in between_labs if told.isdisjoint({(f.whom, f.moment), (None, f.moment)})
    ]
    findings = [
        *picture_findings(experiment),
        *size_findings(sized, pairs, events),
        *between_labs,
        *shifts,
        *absences(experiment),
        *contradictions(experiment),
        *returns(experiment),
    ]
    # Two size gates, say, can find the same thing.
    return [
        replace(same[0], message=" ".join(finding.message for finding in same))
        for same in grouped(findings, lambda finding: finding.key).values()
    ]
