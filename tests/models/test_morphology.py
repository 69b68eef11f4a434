import cv2
import numpy as np
import pytest

from models.features.morphology import measure_morphology
from models.features.shape import measure_shape
from models.outline import Outline
from tests.support import DATA, needs_data


def drawn(buds=0, pale_degrees=0, stretch=1.0, turn=0):
    """A disc that lets through a quarter of the light, and a pale sector four fifths."""
    mask, grey = np.zeros((600, 600), np.uint8), np.full((600, 600), 200, np.uint8)
    cv2.ellipse(mask, (300, 300), (round(120 * stretch), 120), turn, 0, 360, 1, -1)
    for angle in np.radians(turn + np.arange(buds) * 360 / max(1, buds)):
        cv2.circle(
            mask, (round(300 + 125 * np.cos(angle)), round(300 + 125 * np.sin(angle))), 38, 1, -1
        )
    grey[mask > 0] = 50
    if pale_degrees:
        cv2.ellipse(grey, (300, 300), (120, 120), turn, 0, pale_degrees, 160, -1)
    return grey, mask > 0


def halved(image):
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def measured(grey, mask):
    return measure_morphology(grey, Outline.from_patch(mask, 0, 0, mask.shape[::-1]))


@pytest.mark.parametrize("buds", range(7))
@pytest.mark.parametrize("turn", [0, 17, 45])
def test_buds_are_counted(buds, turn):
    assert measured(*drawn(buds, turn=turn)).buds == buds


@pytest.mark.parametrize("turn", [0, 30, 77])
def test_a_long_body_has_no_buds_and_is_as_narrow_as_it_was_drawn(turn):
    grey, mask = drawn(stretch=2.2, turn=turn)
    assert measured(grey, mask).buds == 0
    assert measure_shape(mask).min_diameter == pytest.approx(241, abs=1.5)


@pytest.mark.parametrize("degrees", [0, 45, 120, 240])
def test_darkness_and_the_pale_share_are_those_drawn(degrees):
    found, share = measured(*drawn(pale_degrees=degrees)), degrees / 360
    assert found.pale_share == pytest.approx(share, abs=0.015)
    assert found.darkness == pytest.approx(0.75 * (1 - share) + 0.2 * share, abs=0.015)
    assert found.burnt_background == 0


def test_a_frame_without_background_has_no_darkness():
    assert np.isnan(measured(drawn()[0], np.ones((600, 600), bool)).darkness)


@needs_data
def test_real_organoids_keep_their_values_when_turned_resized_or_dimmed():
    gaps = []
    for path in sorted(DATA.glob("*/*/images/*")):
        grey = cv2.imread(str(path), 0)
        mask = cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}.png"), 0)
        mask = (mask > 0) * np.uint8(255)
        first = measured(grey, mask > 0)
        for change in (np.rot90, halved, cv2.pyrUp):
            other = measured(change(grey).copy(), change(mask) > 127)
            gaps.append(np.subtract(*(list(vars(one).values())[:3] for one in (first, other))))
        for exposed in (grey // 2, grey.astype(np.uint16) * 16):
            other = measured(exposed, mask > 0)
            gaps.append(np.subtract(*(list(vars(one).values())[:3] for one in (first, other))))
    darkness, pale_share, buds = np.abs(gaps).T
    assert darkness.max() < 0.03
    assert np.quantile(pale_share, 0.9) < 0.03
    assert pale_share.max() < 0.08
    assert np.mean(buds == 0) > 0.95
