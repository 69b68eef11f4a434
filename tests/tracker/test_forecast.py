"""The size that an organoid should have, on made-up series."""

import math
from dataclasses import MISSING, fields

import pytest

from tracker.anomalies.expectation import Forecaster
from tracker.anomalies.points import Point
from tracker.model import ProtocolEvent

BLANK = {field.name: None for field in fields(Point) if field.init and field.default is MISSING}
SIBLINGS = [[size, 2 * size, 3 * size] for size in (80, 90, 110, 120, 130)]


def forecasts(own, siblings=(), events=()):
    """For each of `own` areas, two days apart: the expected area, and whether it surprises."""
    points = [
        Point(**BLANK | known | {"clone": "wt", "lab": "A", "stage": ""})
        for number, areas in enumerate([own, *siblings])
        for step, area in enumerate(areas)
        if (known := {"organoid_id": number, "day": 10 + 2 * step, "area_um2": area})
    ]
    forecaster, found = Forecaster(points, events), []
    for point in points[: len(own)]:
        forecaster.remember(expectation := forecaster.expect(point))
        if expectation.surprise > 1:
            forecaster.suspects.add(point)
        found.append((pytest.approx(math.exp(expectation.expected)), expectation.surprise > 1))
    return found


def test_it_starts_from_the_siblings_and_then_grows_from_its_own_size_as_they_do():
    assert forecasts([130, 260, 390], SIBLINGS) == [
        (math.sqrt(110 * 120), False),
        (260, False),
        (390, False),
    ]


@pytest.mark.parametrize("last", [300, 150], ids=["comes back", "stays there"])
def test_a_sudden_halving_surprises_once(last):
    assert forecasts([100, 100, last], SIBLINGS)[1:] == [(200, True), (last, False)]


def test_no_forecast_rests_on_a_later_picture():
    wild = [[*areas[:2], 9 * areas[2]] for areas in SIBLINGS]
    assert [surprises for _, surprises in forecasts([100, 200, 300], wild)] == [False, False, True]


def test_alone_only_an_impossible_step_surprises_and_an_event_allows_a_deeper_fall():
    assert [forecasts([100, area])[1][1] for area in (55, 75, 170, 260)] == [1, 0, 0, 1]
    assert not forecasts([100, 55], events=(ProtocolEvent(11, "embedding"),))[1][1]
