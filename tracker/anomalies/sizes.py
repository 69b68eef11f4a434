"""Single organoids whose size is not what it should be, and the likeliest reason."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from tracker.anomalies.expectation import (
    SMALLEST_OBJECTIVE_ERROR,
    WIDEST_FIRST_TOLERANCE,
    Expectation,
    Forecaster,
)
from tracker.anomalies.finding import Finding, Kind, about, difference, mm2
from tracker.anomalies.labs import LARGEST_DISAGREEMENT, Pair
from tracker.anomalies.points import Point, moment_name
from tracker.anomalies.trends import SlowTrends
from tracker.grouping import grouped
from tracker.model import ProtocolEvent

CONFIRMED_SURPRISE = 1.25
"""A change that two labs see is no slip, and must be this much larger to be told."""
SMALLEST_SWAP_EXCESS, SMALLEST_SWAP_GAP, LARGEST_SWAP_MISFIT = 0.22, 0.33, 0.25
SMALLEST_FUSION, SOLIDITY_LOSS, ELONGATION_LOSS = 0.4, 0.07, 0.15


def size_findings(
    points: list[Point], pairs: list[Pair], events: tuple[ProtocolEvent, ...]
) -> list[Finding]:
    forecaster = Forecaster(points, events)
    pairs_at = grouped(pairs, lambda pair: pair.one.moment)
    slow = SlowTrends(forecaster)
    findings: list[Finding] = []
    for moment, present in grouped(points, lambda point: point.moment).items():
        expected = {point: forecaster.expect(point) for point in present}
        witnesses, confirmed = _weigh_other_labs(expected, pairs_at.get(moment, []))
        seconded = {
            point
            for pair in pairs_at.get(moment, [])
            if abs(pair.gap) <= LARGEST_DISAGREEMENT
            for point in (pair.one, pair.other)
        } - witnesses.keys()
        own_sizes = seconded | {
            p
            for p, e in expected.items()
            if abs(e.excess) > SMALLEST_SWAP_EXCESS and _stays_apart(e, forecaster)
        }
        found = {finding.point: finding for finding in _swaps(expected, own_sizes)}
        for point, expectation in expected.items():
            if point in found:
                continue
            if expectation.surprise > (CONFIRMED_SURPRISE if point in confirmed else 1):
                found[point] = _explained(
                    expectation, witnesses.get(point), forecaster, point in own_sizes
                )
            elif not point.flags and (finding := slow.check(point)):
                findings.append(finding)
        findings += found.values()
        forecaster.suspects |= {point for point in present if point in found or point.flags}
        for expectation in expected.values():
            forecaster.remember(expectation)
    return findings


def _weigh_other_labs(
    expected: dict[Point, Expectation], pairs: list[Pair]
) -> tuple[dict[Point, Point], set[Point]]:
    """Where labs disagree, the less expected picture is blamed and measured against the other."""
    witnesses, confirmed = {}, set()
    for pair in pairs:
        if abs(pair.gap) <= LARGEST_DISAGREEMENT:
            confirmed |= (
                {pair.one, pair.other} if abs(pair.gap) < LARGEST_DISAGREEMENT / 2 else set()
            )
            continue
        blamed, witness = sorted(
            (pair.one, pair.other),
            key=lambda p: (bool(p.flags), expected[p].surprise),
            reverse=True,
        )
        excess = pair.gap if blamed is pair.one else -pair.gap
        expected[blamed] = replace(expected[blamed], excess=excess, tolerance=LARGEST_DISAGREEMENT)
        witnesses[blamed] = witness
    return witnesses, confirmed - witnesses.keys()


def _swaps(expected: dict[Point, Expectation], own_sizes: set[Point]) -> Iterator[Finding]:
    """A picture that another lab's or its own next one agrees with has the right label."""
    odd = [
        e
        for point, e in expected.items()
        if abs(e.excess) > SMALLEST_SWAP_EXCESS
        and e.siblings
        and not (point in own_sizes or point.is_pooled)
    ]
    matches = []
    for same_lab in grouped(odd, lambda expectation: expectation.point.lab).values():
        for large, small in product(
            [e for e in same_lab if e.excess > 0], [e for e in same_lab if e.excess < 0]
        ):
            gap = large.point.log_area - small.point.log_area
            misfits = (large.excess - gap, small.excess + gap)
            explains = math.hypot(*misfits) < 0.42 * math.hypot(large.excess, small.excess)
            stands_out = max(large.surprise, small.surprise) > 1
            if (
                gap > SMALLEST_SWAP_GAP
                and explains
                and stands_out
                and max(map(abs, misfits)) < LARGEST_SWAP_MISFIT
            ):
                matches.append((math.hypot(*misfits), large, small))
    taken: set[Point] = set()
    swaps = []
    for _, large, small in sorted(matches, key=lambda match: match[0]):
        if taken.isdisjoint({large.point, small.point}):
            taken |= {large.point, small.point}
            swaps.append((large, small))
    # Several among the same siblings are no slips: those organoids have lost their identity.
    within = Counter(a.point.siblings for a, b in swaps if a.point.siblings == b.point.siblings)
    for large, small in swaps:
        if large.point.siblings == small.point.siblings and within[large.point.siblings] > 1:
            continue
        for own, other in ((large, small), (small, large)):
            message = (
                f"It measures {mm2(own.point.log_area)} where {mm2(own.expected)} was expected,"
                f" and {other.point.name} measures {mm2(other.point.log_area)} where"
                f" {mm2(other.expected)} was."
                " Compare the two pictures, and swap their labels if they were mixed up."
            )
            yield about(own.point, Kind.swapped_labels, message, other.point)


def _stays_apart(expectation: Expectation, forecaster: Forecaster) -> bool:
    """Whether a first picture's odd size is the organoid's own: its siblings vary as widely, or
    its next picture is as far from theirs.
    """
    if expectation.reference or expectation.tolerance == LARGEST_DISAGREEMENT:
        return False
    if expectation.tolerance >= WIDEST_FIRST_TOLERANCE and expectation.siblings >= 6:
        return True
    later = forecaster.next_picture(expectation.point)
    return bool(later and forecaster.among_siblings(later).excess / expectation.excess > 0.5)


def _explained(
    expectation: Expectation, witness: Point | None, forecaster: Forecaster, is_own_size: bool
) -> Finding:
    point, reference, excess = expectation.point, expectation.reference, expectation.excess
    if witness:
        basis = f"{witness.lab}'s picture of it on the same day implies"
    elif not reference:
        basis = f"the median of its {expectation.siblings} siblings"
    elif expectation.siblings:
        basis = (
            f"expected from its size on {moment_name(reference.moment)} and its siblings' growth"
        )
    else:
        basis = f"on {moment_name(reference.moment)}"
    fact = (
        f"At {mm2(point.log_area)} it is {difference(excess)} than {basis}"
        f" ({mm2(expectation.expected)})."
    )
    if abs(excess) > SMALLEST_OBJECTIVE_ERROR and not (
        is_own_size or _lost(point, reference, "solidity", SOLIDITY_LOSS)
    ):
        advice = (
            "A wrong objective (5x for 10x) changes the area fourfold."
            " Retake it, or add the objective to its name, as in _10x."
        )
        return about(point, Kind.wrong_objective, f"{fact} {advice}")
    if witness:
        return about(
            point,
            Kind.labs_disagree,
            f"{fact} Check the outline and the label of both pictures.",
            witness,
        )
    if not reference:
        return about(point, Kind.size_outlier, f"{fact} Check its outline and its label.")
    if excess > SMALLEST_FUSION:
        vanished = (
            forecaster.siblings(point, reference.moment).keys() - forecaster.siblings(point).keys()
        )
        if 0 < len(vanished) <= expectation.siblings / 3 or _lost(
            point, reference, "elongation", ELONGATION_LOSS
        ):
            names = [
                forecaster.siblings(point, reference.moment)[key].org_id for key in sorted(vanished)
            ]
            sign = f"{', '.join(names[:3])} is missing" if names else "It has also become longer"
            return about(
                point,
                Kind.likely_fusion,
                f"{fact} {sign}, so two organoids may have fused. Look at the well.",
            )
    if _lost(point, reference, "solidity", SOLIDITY_LOSS) and excess < 0:
        advice = "Its edge has also become ragged, so it may be falling apart. Look at the well."
        return about(point, Kind.likely_disintegration, f"{fact} {advice}")
    kind = Kind.sudden_jump if excess > 0 else Kind.sudden_shrinkage
    return about(point, kind, f"{fact} Check its outline; if that is right, look at the well.")


def _lost(point: Point, reference: Point | None, measure: str, amount: float) -> bool:
    now, then = getattr(point, measure), getattr(reference, measure, None)
    return now is not None and then is not None and then - now > amount
