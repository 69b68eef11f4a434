"""Where a round probably missed a well or photographed one twice, judged by the last sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from statistics import median

from tracker.grouping import grouped

COST_OF_A_SLIP, COST_IF_THE_COUNT_FITS = 2.5, 4.5
"""As a log-likelihood: how much better the sizes must fit before a slip is suggested."""
SPREADS, MEMORIES = (0.02, 0.05, 0.12), (1.0, 0.75, 0.5)
SPREAD_OF_A_RETAKE = 0.015
FEWEST_KNOWN, FEWEST_SIBLINGS, MOST_SLIPS = 6, 4, 6
Sizes = tuple[float | None, ...]
"""Logarithms of areas, each list in any one unit."""


Forecast = tuple[float, float]
"""A size to expect, and its spread."""
UNKNOWN = -1.5
"""The usual cost of a picture, for one whose size or history is missing."""


@dataclass(frozen=True, order=True)
class Slip:
    picture: int
    """The first one that is under the wrong well."""
    well: int
    """The one that was missed, or photographed twice."""
    is_missed: bool


def _cost(residual: float, spread: float) -> float:
    """Student's t with three degrees of freedom, so that one odd organoid proves nothing."""
    return 2 * math.log1p((residual / spread) ** 2 / 3) + math.log(spread)


def forecast_from(histories: Sequence[Sequence[float | None]]) -> Sizes:
    """From each well's last one or two sizes, all of the same days. Two are steadier than one."""
    is_paired = 10 * sum(len(own) == 2 and None not in own for own in histories) > 9 * len(
        histories
    )
    weights = (0.25, 0.75) if is_paired else (1,)
    return tuple(
        sum(w * size for w, size in zip(weights, used, strict=True) if size)
        if (used := own[-len(weights) :]) and None not in used
        else None
        for own in histories
    )


@lru_cache(maxsize=16)
def slips(new: Sizes, last: Sizes, groups: tuple[str, ...], is_finished: bool) -> list[Slip]:
    """`new` has the pictures in order, and `last` and `groups` the wells.

    The likeliest way through the wells is found by Viterbi's method. If the round `is_finished`,
    that way must end on the last well.
    """
    shortfall = len(last) - len(new)
    has_history = sum(size is not None for size in last) >= min(FEWEST_KNOWN, len(last))
    if len(new) < 3 or (is_finished and abs(shortfall) > MOST_SLIPS):
        return []
    if not has_history and not (is_finished and shortfall < 0):
        return []
    reach = max(2, abs(shortfall) + 1) if is_finished else 2
    straight = list(range(len(new)))
    tries = []
    for memory, spread in product(MEMORIES, SPREADS):
        expected = _expected(new, last, groups, straight, memory)
        tries.append(
            (
                _best_way(
                    new, [(e[0], spread) if e else None for e in expected], reach, is_finished
                ),
                memory,
            )
        )
    # Each way that came up is judged again, by the growth and scatter that it implies.
    candidates = {(way[1], memory) for way, memory in tries} | {((), m) for m in MEMORIES}
    refined = []
    for found, memory in sorted(candidates):
        expected = _expected(new, last, groups, _wells_of(len(new), found), memory)
        refined.append((_best_way(new, expected, reach, is_finished), expected))
    (_, found), expected = min(refined, key=lambda one: one[0][0])
    return [_centred(new, expected, found[0])] if len(found) == 1 else list(found)


def _wells_of(count: int, found: tuple[Slip, ...]) -> list[int]:
    return [
        picture + sum(1 if s.is_missed else -1 for s in found if s.picture <= picture)
        for picture in range(count)
    ]


def _expected(
    new: Sizes, last: Sizes, groups: tuple[str, ...], wells: list[int], memory: float
) -> list[Forecast | None]:
    """For each well, if the pictures are of these wells."""
    steps = [
        (groups[well], now - memory * then)
        for now, well in zip(new, wells, strict=True)
        if now and well < len(last) and (then := last[well])
    ]
    if not steps:
        return [None] * len(last)
    by_group = {
        name: [step for _, step in own] for name, own in grouped(steps, lambda s: s[0]).items()
    }
    usual = median(step for _, step in steps)
    levels = {
        name: median(own) if len(own) >= FEWEST_SIBLINGS else usual
        for name, own in by_group.items()
    }
    misses = {
        name: [min(0.3, abs(step - levels[name])) for step in own] for name, own in by_group.items()
    }
    overall = max(SPREADS[0], sum(map(sum, misses.values())) / len(steps))
    spreads = {name: (sum(own) + 4 * overall) / (len(own) + 4) for name, own in misses.items()}
    return [
        (levels.get(name, usual) + memory * then, spreads.get(name, overall)) if then else None
        for name, then in zip(groups, last, strict=True)
    ]


def _fit(size: float | None, forecast: Forecast | None) -> float:
    return _cost(size - forecast[0], forecast[1]) if size and forecast else UNKNOWN


def _centred(new: Sizes, expected: list[Forecast | None], slip: Slip) -> Slip:
    """Neighbours of one size blur the place, so it is put amid the likeliest five."""
    if not slip.is_missed or len(new) >= len(expected):
        return slip
    costs = [0.0]
    for picture, size in enumerate(new):
        costs.append(costs[-1] + _fit(size, expected[picture]) - _fit(size, expected[picture + 1]))
    odds = [math.exp(min(costs) - cost) for cost in costs]
    place = max(range(len(odds)), key=lambda at: sum(odds[max(0, at - 2) : at + 3]) + odds[at] / 5)
    return Slip(place, place, True)


def _best_way(
    new: Sizes, expected: list[Forecast | None], reach: int, is_finished: bool
) -> tuple[float, tuple[Slip, ...]]:
    ways: dict[int, tuple[float, tuple[Slip, ...]]] = {-1: (0, ())}
    price = COST_IF_THE_COUNT_FITS if is_finished and len(new) == len(expected) else COST_OF_A_SLIP
    for picture, size in enumerate(new):
        before = new[picture - 1] if picture else None
        again = _cost(size - before, SPREAD_OF_A_RETAKE) if size and before else UNKNOWN
        onward = {}
        for well in range(max(0, picture - reach), min(len(expected), picture + reach + 1)):
            fit = _fit(size, expected[well])
            choices = [
                (ways[came][0] + cost, ways[came][1] + slip)
                for came, cost, slip in (
                    (well - 1, fit, ()),
                    (well - 2, fit + price, (Slip(picture, well - 1, True),)),
                    (well, again + price + 1, (Slip(picture, well, False),)),
                )
                if came in ways
            ]
            if choices:
                onward[well] = min(choices, key=lambda choice: choice[0])
        ways = onward
    final = len(expected) - 1
    if is_finished:
        at_the_end = (Slip(len(new), final, True),)
        ways = {
            well: (cost + price * (final - well), found + at_the_end * (final - well))
            for well, (cost, found) in ways.items()
            if well >= final - 1
        }
    return min(ways.values(), key=lambda way: way[0], default=(math.inf, ()))
