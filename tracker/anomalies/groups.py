"""Shifts of a whole group or day. Siblings hide these, so each is told once for the group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import mean, median

from tracker.anomalies.expectation import FEWEST_SIBLINGS, SMALLEST_OBJECTIVE_ERROR, fastest_growth
from tracker.anomalies.finding import Finding, Kind, about_group, differences
from tracker.anomalies.points import Moment, Point, event_between, moment_name
from tracker.grouping import grouped
from tracker.model import ProtocolEvent

SMALLEST_DIP, SMALLEST_FALL = 0.163, 0.288  # 15% and 25%
LARGEST_FALL_AT_EVENT = 1.15  # more than embedding does, less than a wrong objective
LARGEST_LEAD, LARGEST_LEAD_NEAR_EVENT = 0.35, 0.6


@dataclass(frozen=True)
class Step:
    """One group of siblings in one lab, from a time point to the next."""

    siblings: str
    lab: str
    earlier: Moment
    later: Moment
    change: float
    """The median, which a few odd organoids do not move."""
    mean_change: float
    event: str | None
    follows_event: bool
    points: tuple[Point, ...]
    """At the later one."""


def group_findings(steps: list[Step]) -> Iterator[Finding]:
    following = {(step.siblings, step.lab, step.earlier): step for step in steps}
    unsettled: dict[tuple[str, str], Step] = {}
    for moment, today in sorted(grouped(steps, lambda step: step.later).items()):
        shifts: list[tuple[Step, Kind, str]] = []
        not_sizes: set[Point] = set()
        for step in today:
            others = [
                s for s in today if (s.lab, s.earlier) == (step.lab, step.earlier) and s is not step
            ]
            verdict = _verdict(step, others)
            earlier = unsettled.pop((step.siblings, step.lab), None)
            if verdict and not (earlier and _undoes(step, earlier)):
                shifts.append((step, *verdict))
                if verdict[1] == "warning":
                    unsettled[step.siblings, step.lab] = step
                    if _is_by_objective(
                        step, others, following.get((step.siblings, step.lab, moment))
                    ):
                        not_sizes.update(step.points)
        for (kind, severity, _), alike in grouped(
            shifts, lambda s: (s[1], s[2], s[0].change > 0)
        ).items():
            yield from _told_once([s[0] for s in alike], today, kind, severity, not_sizes)


def steps_of(points: list[Point], events: tuple[ProtocolEvent, ...]) -> Iterator[Step]:
    for (siblings, lab), series in grouped(points, lambda p: (p.siblings, p.lab)).items():
        earlier: Moment | None = None
        then: dict[int, float] = {}
        event = None
        for moment, present in grouped(series, lambda point: point.moment).items():
            if len(present) < FEWEST_SIBLINGS:
                continue
            if present[0].is_pooled and then:
                changes = [point.log_area - median(then.values()) for point in present]
            else:
                changes = [
                    p.log_area - then[p.organoid_id] for p in present if p.organoid_id in then
                ]
            if earlier and len(changes) >= FEWEST_SIBLINGS:
                follows_event, event = event is not None, event_between(earlier, moment, events)
                change, average = median(changes), mean(changes)
                average = average if average * change > 0 else change
                yield Step(
                    siblings,
                    lab,
                    earlier,
                    moment,
                    change,
                    average,
                    event,
                    follows_event,
                    (*present,),
                )
            earlier, then = moment, {point.organoid_id: point.log_area for point in present}


def _is_by_objective(step: Step, others: list[Step], following: Step | None) -> bool:
    """A step as large as a wrong objective makes, unless it lasts or a treatment may explain it."""
    highest = max(LARGEST_FALL_AT_EVENT, fastest_growth(step.earlier, step.later))
    lead = min((abs(step.change - other.change) for other in others), default=0)
    if -SMALLEST_OBJECTIVE_ERROR < step.change < highest and lead < SMALLEST_OBJECTIVE_ERROR:
        return False
    if following:
        return _undoes(following, step) and following.change * step.change < -0.4 * step.change**2
    return not step.points[0].is_treated


def _verdict(step: Step, other_clones: list[Step]) -> tuple[Kind, str] | None:
    too_fast = step.change > fastest_growth(step.earlier, step.later)
    lead = step.change - median(s.change for s in other_clones) if len(other_clones) >= 2 else 0
    apart = abs(lead) > (
        LARGEST_LEAD_NEAR_EVENT if step.event or step.follows_event else LARGEST_LEAD
    )
    apart = apart and not any(s.points[0].is_treated for s in (step, *other_clones))
    # With two other clones, one odd clone would pull their median away from both.
    apart = apart and min(abs(step.change - s.change) for s in other_clones) > abs(lead) / 2
    if step.event and abs(step.change) < LARGEST_FALL_AT_EVENT:
        return (
            (Kind.group_shift, "note") if too_fast or apart or step.change < -SMALLEST_DIP else None
        )
    if too_fast or apart or step.change < -SMALLEST_FALL:
        return Kind.group_shift, "warning"
    return (Kind.group_dip, "note") if step.change < -SMALLEST_DIP else None


def _undoes(step: Step, earlier: Step) -> bool:
    """Whether the clone is back where it would be had the earlier shift never happened."""
    largest_fall = LARGEST_FALL_AT_EVENT if step.event or earlier.event else SMALLEST_FALL
    return (
        -largest_fall < step.change + earlier.change < fastest_growth(earlier.earlier, step.later)
    )


def _told_once(
    shifted: list[Step], today: list[Step], kind: Kind, severity: str, not_sizes: set[Point]
) -> Iterator[Finding]:
    groups = grouped(shifted, lambda step: step.siblings)
    is_everyone = len(groups) > 1 and groups.keys() >= {
        s.siblings for s in today if s.lab in {t.lab for t in shifted}
    }
    for steps in [shifted] if is_everyone else groups.values():
        first, points = steps[0], [point for step in steps for point in step.points]
        labs = sorted({step.lab for step in steps})
        since = " or ".join(map(moment_name, sorted({step.earlier for step in steps})))
        everyone = "Every clone" if all(p.siblings == p.clone for p in points) else "Every group"
        told = groups.values() if is_everyone else [steps]
        averages = [mean(step.mean_change for step in own) for own in told]
        fact = (
            f"{everyone if is_everyone else first.siblings} is on average"
            f" {differences(averages)} on {moment_name(first.later)}"
            f" than on {since} in {' and '.join(labs)}"
        )
        if first.event and severity == "note":
            message = f"{fact}, which {first.event} explains."
        else:
            is_fall = first.change < -SMALLEST_DIP
            oddly = "" if is_fall else ", which is out of line with the other clones or days"
            message = (
                f"{fact}{oddly}. Check the objective and the outlines."
                " If the vessel or protocol changed, add an [[event]] to experiment.toml."
            )
        finding = about_group(
            points, kind, message, first.later, labs[0] if len(labs) == 1 else None
        )
        yield replace(
            finding.about_everyone() if is_everyone else finding,
            severity=severity,
            not_sizes=tuple(point for point in points if point in not_sizes),
        )
