"""The outline editor, on a picture whose background is burnt white."""

import cv2
import numpy as np
import pytest
from selenium.webdriver import Keys

from tests.support import about, encoded, rendered, wait_for

NAME = "org01_wt_d02_LabA"
TWO = ((0.3, 0.5, 60_000), (0.75, 0.5, 30_000))


def open_editor(lab, browser, **scene):
    bright = cv2.convertScaleAbs(rendered(**scene), alpha=1.8)
    assert np.mean(bright == 255) > 0.5
    path = lab.put(f"{NAME}.png", encoded(bright, ".png"))
    lab.wait_for_state(path, "measured")
    browser.get(f"{lab.url}/picture/1/outline")
    browser.one("canvas[data-ready]")
    return path


def colours(browser):
    shot = np.frombuffer(browser.one("canvas").screenshot_as_png, np.uint8)
    blue, green, red = cv2.imdecode(shot, cv2.IMREAD_COLOR).astype(int).transpose(2, 0, 1)
    return {
        "tint": np.count_nonzero(blue - red > 40),
        "contour": np.count_nonzero((green - blue > 90) & (red > 150)),
        "fault": np.count_nonzero(red - green > 90),
    }


def can_save(browser):
    return browser.one("#save").is_enabled()


def save(browser):
    browser.click("#save")
    browser.shows("Corrected the outline")


def square(x, y, side):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]


def test_the_outline_shows_on_white_with_its_running_area(lab, browser):
    open_editor(lab, browser)
    before = colours(browser)
    assert before["contour"] > 300
    assert not can_save(browser)
    browser.on_picture(square(500, 300, 300), drag=True)
    wait_for(lambda: colours(browser)["tint"] > 1.5 * before["tint"])
    shown = float(browser.read("#area").split()[0])
    browser.press("t")
    wait_for(lambda: colours(browser)["tint"] < 1000 < colours(browser)["contour"])
    save(browser)
    assert lab.column("SELECT area_mm2 FROM measurements") == [pytest.approx(shown, abs=6e-4)]


def test_a_stray_dab_or_a_ring_cannot_be_saved_unseen(lab, browser):
    open_editor(lab, browser)
    [(darkness, diameter)] = lab.rows("SELECT darkness, max_diameter_um FROM measurements")
    browser.press("b")
    browser.on_picture([(900, 100)], drag=True)
    browser.shows("2 pieces")
    assert colours(browser)["fault"] > 30
    assert not can_save(browser)
    browser.press("k")
    browser.shows("Unchanged")
    assert not can_save(browser)
    browser.press("c")
    browser.on_picture([*square(300, 170, 430), (300, 170)], drag=True)
    browser.shows("Holes: 1")
    assert not can_save(browser)
    browser.press("f")
    save(browser)
    [(area, *now)] = lab.rows("SELECT area_px, darkness, max_diameter_um FROM measurements")
    assert area > 430**2
    assert now[0] < 0.5 * darkness
    assert now[1] > 2 * diameter


def test_a_cut_neck_can_be_saved_as_two_organoids(lab, browser):
    open_editor(lab, browser)
    browser.press("e", "b")
    browser.on_picture([(540, 100), (540, 700)], drag=True)
    browser.shows("2 pieces")
    browser.click("#separate")
    save(browser)
    assert lab.rows("SELECT count(*), sum(analysed) FROM objects") == [(2, 0)]


def test_a_gap_among_organoids_that_touch_is_no_hole(lab, browser):
    open_editor(lab, browser)
    labels = np.zeros((768, 1024), np.uint8)
    for top, left in ((100, 400), (200, 300), (200, 500), (300, 400)):  # they meet at corners
        labels[top : top + 100, left : left + 100] = 255
    (lab.folder / "labels.png").write_bytes(encoded(labels, ".png"))
    browser.one("#upload").send_keys(str(lab.folder / "labels.png"))
    browser.shows("4 pieces")
    browser.click("#separate")
    save(browser)
    assert lab.column("SELECT count(*) FROM objects") == [4]


def test_a_click_drops_adds_or_chooses_an_object(lab, browser):
    open_editor(lab, browser, organoids=TWO)
    browser.shows("2 pieces")
    browser.press("d")
    browser.on_picture([(307, 384)], drag=False)
    wait_for(lambda: can_save(browser))
    browser.on_picture([(60, 60)], drag=False)
    browser.shows("sees no organoid there")
    browser.on_picture([(307, 384)], drag=False)
    browser.shows("2 pieces")
    browser.press("w")
    browser.on_picture([(768, 384)], drag=False)
    save(browser)
    assert lab.areas() == about(30_000)
    wait_for(lambda: lab.warnings() == [])


def test_each_networks_outline_is_a_key_away(lab, browser):
    open_editor(lab, browser)
    [before] = lab.areas()
    browser.press("c", "o")
    browser.shows("the strong network's outline")
    browser.press("o")
    browser.shows("the fast network's outline")
    browser.press("z")
    save(browser)
    assert before != lab.areas()[0] == pytest.approx(before, rel=0.04)


def test_an_upload_is_shown_first_and_a_blur_outlives_it(lab, browser):
    open_editor(lab, browser, blur=25)
    before, mask = lab.areas(), np.full((768, 1024, 3), 255, np.uint8)
    for name in ("blank", "red"):
        (lab.folder / f"{name}.png").write_bytes(encoded(mask, ".png"))
        mask[300:500, 400:600, :2] = 0
    browser.one("#upload").send_keys(str(lab.folder / "blank.png"))
    browser.shows("The mask is blank")
    browser.one("#upload").send_keys(str(lab.folder / "red.png"))
    browser.shows("0.401 mm²")
    assert lab.areas() == before
    browser.press("s", Keys.ENTER)
    browser.shows("Corrected the outline")
    assert lab.rows("SELECT area_px, flags FROM measurements") == [(40_000, "out_of_focus")]


def test_it_says_when_only_the_preview_is_left(lab, browser):
    path = open_editor(lab, browser)
    assert not browser.one("#only-preview").is_displayed()
    path.unlink()
    browser.refresh()
    browser.shows("only its small preview")
