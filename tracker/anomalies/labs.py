"""Two labs that photograph one organoid on one day check each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from tracker.anomalies.finding import Finding, Kind, about_group, difference
from tracker.anomalies.points import Point, moment_name
from tracker.grouping import grouped

LARGEST_DISAGREEMENT = 0.18
LARGEST_GROUP_DISAGREEMENT = 0.12
LARGEST_USUAL_OFFSET = 0.25
FEWEST_PAIRS = 3


@dataclass(frozen=True)
class Pair:
    one: Point
    other: Point
    gap: float
    """The log of one's area over the other's, beyond what is usual or already told."""


def compare_labs(points: list[Point]) -> tuple[list[Pair], list[Finding]]:
    """Every pair of pictures, and the findings about whole clones and labs."""
    twins = [
        pair
        for same in grouped(points, lambda point: (point.organoid_id, point.moment)).values()
        for pair in combinations(same, 2)
    ]
    pairs: list[Pair] = []
    findings = []
    for (lab, other_lab), shared in grouped(twins, lambda two: (two[0].lab, two[1].lab)).items():
        usual = _median_gap(shared) if len(shared) >= FEWEST_PAIRS else 0.0
        if abs(usual) > LARGEST_USUAL_OFFSET:
            message = (
                f"Over {len(shared)} pairs of pictures, {lab} measures the same organoids"
                f" {difference(usual)} than {other_lab} does. Check both labs' calibrations."
            )
            findings.append(Finding(Kind.labs_disagree, message, lab=lab))
        for (siblings, moment), group in grouped(
            shared, lambda two: (two[0].siblings, two[0].moment)
        ).items():
            shift = _median_gap(group) - usual
            if len(group) >= FEWEST_PAIRS and abs(shift) > LARGEST_GROUP_DISAGREEMENT * max(
                1, (8 / len(group)) ** 0.5
            ):
                message = (
                    f"On {moment_name(moment)}, {lab} measures {siblings} {difference(shift)} than"
                    f" {other_lab} does, beyond their usual difference (n = {len(group)})."
                    " Look at that day's outlines in both labs, and at the objective."
                )
                members = [one for one, _ in group]
                findings.append(about_group(members, Kind.labs_disagree, message, moment))
                pairs += _pairs(group, usual + shift)
            else:
                pairs += _pairs(group, usual)
    return pairs, findings


def _median_gap(twins: list[tuple[Point, Point]]) -> float:
    return median(one.log_area - other.log_area for one, other in twins)


def _pairs(twins: list[tuple[Point, Point]], offset: float) -> Iterator[Pair]:
    return (Pair(one, other, one.log_area - other.log_area - offset) for one, other in twins)
