"""A whole round that moves by one factor, seen against the same step of earlier batches."""

import math
from collections.abc import Iterator, Sequence
from statistics import median, stdev

from tracker.anomalies.finding import Finding, Kind, about_group, difference
from tracker.anomalies.groups import Step
from tracker.anomalies.points import Moment, UsualSteps, moment_name
from tracker.grouping import grouped
from tracker.naming import counted, name_key

SMALLEST_GAP, SMALLEST_GAP_TO_ONE_BATCH = 0.25, 0.35  # 1.25x is 0.45
SPREADS_PER_GAP = 3


def shifted_rounds(steps: Sequence[Step], usual: UsualSteps) -> Iterator[Finding]:
    """A treatment or a protocol event may explain any step, so those are not judged."""
    judged = (step for step in steps if not (step.event or step.points[0].is_treated))
    rounds = grouped(judged, lambda step: (step.lab, step.earlier, step.later))
    told: dict[tuple[str, Moment], float] = {}
    for (lab, earlier, later), own in sorted(rounds.items()):
        if not (before := usual.get((name_key(lab), *earlier[::2], *later[::2]))):
            continue
        gaps = [step.change - median(before) for step in own]
        least = SMALLEST_GAP_TO_ONE_BATCH if len(before) == 1 else SMALLEST_GAP
        least = max(least, SPREADS_PER_GAP * stdev(before) if len(before) > 2 else 0)
        gap = median(gaps)
        is_everyone = min(one * math.copysign(1, gap) for one in gaps) > least / 2
        is_back = abs(gap + told.get((lab, earlier), 0)) < least
        if is_everyone and abs(gap) > least and not is_back:
            told[lab, later] = gap
            message = (
                f"On {moment_name(later)} in {lab}, the whole round is {difference(gap)} than its"
                f" sizes on {moment_name(earlier)} and the growth of"
                f" {counted(len(before), 'earlier batch')} imply. Check whether the objective or a"
                " magnification changer was moved; if so, calibrate from that day on."
            )
            points = [point for step in own for point in step.points]
            yield about_group(points, Kind.group_shift, message, later, lab).about_everyone()
