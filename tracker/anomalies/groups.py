"""Shifts of a whole clone or day. Siblings hide these, so each is told once for the group."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean, median

from tracker.anomalies.expectation import FEWEST_SIBLINGS, fastest_growth
from tracker.anomalies.finding import Finding, Kind, difference
from tracker.anomalies.points import Moment, Point, event_between, moment_name
from tracker.grouping import grouped
from tracker.model import ProtocolEvent

SMALLEST_DIP, SMALLEST_FALL = 0.163, 0.288  # 15% and 25%
LARGEST_FALL_AT_EVENT = 1.15  # more than embedding does, less than a wrong objective
LARGEST_LEAD, LARGEST_LEAD_NEAR_EVENT = 0.35, 0.6


@dataclass(frozen=True)
class Step:
    """One clone in one lab, from a time point to the next."""

    clone: str
    lab: str
    earlier: Moment
    later: Moment
    change: float
    event: str | None
    follows_event: bool


def group_findings(points: list[Point], events: tuple[ProtocolEvent, ...]) -> Iterator[Finding]:
    steps = list(_steps(points, events))
    unsettled: dict[tuple[str, str], Step] = {}
    for moment, today in sorted(grouped(steps, lambda step: step.later).items()):
        shifts: list[tuple[Step, Kind, str]] = []
        for step in today:
            verdict = _verdict(
                step,
                [
                    s
                    for s in today
                    if (s.lab, s.earlier) == (step.lab, step.earlier) and s is not step
                ],
            )
            earlier = unsettled.pop((step.clone, step.lab), None)
            if verdict and not (earlier and _undoes(step, earlier)):
                shifts.append((step, *verdict))
                if verdict[1] == "warning":
                    unsettled[step.clone, step.lab] = step
        for (kind, severity, _), alike in grouped(
            shifts, lambda s: (s[1], s[2], s[0].change > 0)
        ).items():
            yield from _told_once([shift[0] for shift in alike], today, kind, severity, moment)


def _steps(points: list[Point], events: tuple[ProtocolEvent, ...]) -> Iterator[Step]:
    for (clone, lab), series in grouped(points, lambda point: (point.clone, point.lab)).items():
        earlier: Moment | None = None
        then: dict[int, float] = {}
        event = None
        for moment, present in grouped(series, lambda point: point.moment).items():
            if len(present) < FEWEST_SIBLINGS:
                continue
            changes = [p.log_area - then[p.organoid_id] for p in present if p.organoid_id in then]
            if earlier and len(changes) >= FEWEST_SIBLINGS:
                follows_event, event = event is not None, event_between(earlier, moment, events)
                yield Step(clone, lab, earlier, moment, median(changes), event, follows_event)
            earlier, then = moment, {point.organoid_id: point.log_area for point in present}


def _verdict(step: Step, other_clones: list[Step]) -> tuple[Kind, str] | None:
    too_fast = step.change > fastest_growth(step.earlier, step.later)
    lead = step.change - median(s.change for s in other_clones) if len(other_clones) >= 2 else 0
    apart = abs(lead) > (
        LARGEST_LEAD_NEAR_EVENT if step.event or step.follows_event else LARGEST_LEAD
    )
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
    shifted: list[Step], today: list[Step], kind: Kind, severity: str, moment: Moment
) -> Iterator[Finding]:
    by_clone = grouped(shifted, lambda step: step.clone)
    every_clone = len(by_clone) > 1 and by_clone.keys() >= {
        s.clone for s in today if s.lab in {t.lab for t in shifted}
    }
    for clone, steps in [(None, shifted)] if every_clone else by_clone.items():
        labs = sorted({step.lab for step in steps})
        fact = (
            f"{clone or 'Every clone'} is {difference(mean(step.change for step in steps))} on"
            f" {moment_name(moment)}"
            f" than on {moment_name(steps[0].earlier)} in {' and '.join(labs)}"
        )
        if steps[0].event and severity == "note":
            message = f"{fact}, which {steps[0].event} explains."
        else:
            oddly = (
                ""
                if steps[0].change < -SMALLEST_DIP
                else ", which is out of line with the other clones or days"
            )
            message = (
                f"{fact}{oddly}. Check the objective and the outlines."
                " If the vessel or protocol changed, add an [[event]] to experiment.toml."
            )
        yield Finding(
            kind, message, moment, labs[0] if len(labs) == 1 else None, clone, severity=severity
        )
