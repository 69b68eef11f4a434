"""The page loses no input, does nothing twice or by a stray key, and follows the record."""

import re
from datetime import date

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.browsing import request, token
from tests.support import LAB_A_SCALE, about, wait_for

NAME = "org01_wt_d02_LabA"
SQUARE = [(300, 200), (700, 200), (700, 500), (300, 500)]


def measured(lab, name=f"{NAME}.jpg", *arguments, **scene):
    lab.wait_for_state(lab.photograph(name, *arguments, **scene), "measured")


def edits(lab):
    return len(lab("history").splitlines())


def test_a_calibration_shows_its_result_and_what_overrides_it(lab, browser):
    measured(lab, "org01_wt_d02_LabC.jpg")
    lab.configure(
        '[[calibration]]\nlab = "LabC"\nimage_size = [1024, 768]\n'
        "from_date = 2020-01-01\num_per_px = 2"
    )
    browser.get(f"{lab.url}/picture/1/calibrate")
    browser.type("#px", "100")
    browser.type("#length", "1,000", Keys.ENTER)
    browser.shows("could be read in two ways")
    browser.type("#length", "100 µm", Keys.ENTER)
    browser.shows("does not apply to this picture, which goes by LabC, 1024 x 768, from 2020-01-01")
    browser.get(f"{lab.url}/setup")
    browser.click("form:has([name=entry][value*='2020']) button")
    browser.shows("This would change 1 stored size")
    browser.click("[name=sure]")
    browser.shows("Removed the calibration")
    browser.get(f"{lab.url}/picture/1/calibrate")
    browser.type("#px", "100")
    browser.type("#length", "400", Keys.ENTER)
    browser.click("[value=correction]")
    browser.click("button.primary")
    browser.shows("This picture has 4 µm per pixel")
    assert [float(browser.read(".figures dd"))] == about(0.96)


def test_after_a_change_of_optics_earlier_pictures_keep_their_sizes(served):
    measured(served, days_ago=3)
    measured(served, "org01_wt_d05_LabA.jpg")
    form = {"token": token(served), "lab": "LabA", "px": 100, "length": "0.2 mm"}
    request(served, "/picture/2/calibrate", form | {"choice": "new", "from_date": date.today()})
    assert served.column("SELECT um_per_px FROM measurements ORDER BY day") == [LAB_A_SCALE, 2]


def test_strokes_outlive_a_stop_and_a_conflict(lab, browser):
    measured(lab)
    browser.get(f"{lab.url}/picture/1/outline")
    browser.one("canvas[data-ready]")
    browser.press("c")
    browser.on_picture(SQUARE, drag=True)
    lab.close()
    browser.shows("Pictures are not being measured")
    browser.click("#save")
    browser.shows("nothing was saved")
    lab("exclude", NAME, "--reason", "dust", "--by", "Kim")
    lab.photograph("Snap.jpg", 30_000)
    lab.start()
    browser.shows("To check\n1")
    browser.click("#save")
    browser.shows("Kim did this: Excluded")
    browser.click("#save")
    browser.shows("Corrected the outline")
    assert re.search(r"to 1\.[12]\d\d mm²", browser.read(".toast"))


def test_every_page_shows_new_arrivals_but_keeps_what_is_typed(lab, browser):
    browser.get(f"{lab.url}/check")
    lab.photograph("Snap.jpg")
    browser.shows("Snap.jpg")
    browser.type("[name=name]", "half a na")
    lab.photograph("Snap2.jpg", 30_000)
    browser.shows("To check\n2")
    browser.press(Keys.ENTER)
    browser.shows("has no day")
    assert browser.read("[name=name]", "value") == "half a na"
    assert "Snap.jpg" in browser.read("aside h1")


def test_an_action_is_recorded_once(lab, browser):
    measured(lab)
    browser.get(f"{lab.url}/picture/1")
    browser.use("[data-key=o]", lambda button: ActionChains(browser).double_click(button).perform())
    browser.shows("Approved")
    form = {"token": token(lab), "once": "the same", "cystic": "yes"}
    assert [request(lab, "/picture/1/cystic", form)[0] for _ in range(2)] == [303, 303]
    assert edits(lab) == 2


def test_a_held_file_is_offered_the_next_name_and_no_stray_key_changes_data(lab, browser):
    lab.put("samples.csv", b"organoid,clone\nA1-A3,wt")
    measured(lab, "A1_wt_d02_LabA.jpg")
    lab.photograph("Snap.jpg", 50_000)
    browser.shows("Name it")
    browser.click("[data-key=e]")
    browser.shows("Fix outline")
    assert browser.read(":focus", "value") == "A2_wt_d02_LabA"
    browser.press(Keys.ENTER)
    browser.shows("Relabelled")
    for keys in (["o"], ["l"], ["y"], ["toy", Keys.ENTER], ["o", "1", Keys.ENTER]):
        browser.get(f"{lab.url}/{'organoid' if keys == ['l'] else 'picture'}/1")
        browser.press(*keys)
    browser.confirm("o")
    browser.shows("Approved")
    assert edits(lab) == 2


def test_the_history_finds_an_excluded_held_file_again(lab, browser):
    lab.wait_for_state(lab.photograph("Snap.jpg"), "held")
    lab("exclude", "Snap.jpg", "--reason", "by mistake")
    browser.get(f"{lab.url}/check")
    browser.press("u")
    browser.shows("Excluded Snap.jpg")
    browser.click(".change button")
    browser.shows("Undone")
    assert re.search(r"undone by \S+ at \d{4}-", browser.read(".change"))
    assert lab.states() == {"Snap.jpg": "held"}


def test_the_roll_call_follows_the_record(lab, browser):
    measured(lab)
    measured(lab, "org02_wt_d02_LabA.jpg", blur=14)
    browser.shows("1 of 2 done")
    wait_for(lab.warnings)
    lab.accept("out_of_focus")
    browser.shows("2 of 2 done")
    assert "RETAKE" not in browser.read("main")
    lab("exclude", NAME, "--reason", "dust")
    browser.shows("1 of 2 done")


def test_a_failed_file_is_dismissed_and_a_mistyped_lab_mended(lab, browser):
    lab.configure("[watcher]\ngive_up_seconds = 0.5")
    measured(lab)
    lab.wait_for_state(lab.put("org02_wt_d02_LabA.jpg", b"no picture"), "failed")
    browser.shows("NOT MEASURED")
    browser.click(".notice button")
    browser.shows("Dismissed")
    lab("status")
    measured(lab, "org03_wt_d02_LbaA.jpg")
    browser.shows("1 of 2 done")
    browser.click("button[name=lab]")
    browser.shows("2 of 2 done")
    assert lab.column("SELECT DISTINCT lab FROM measurements") == ["LabA"]


def test_messages_point_to_the_pages_own_buttons(lab, browser):
    lab.import_rows(
        [(n, "a", d, "LabA", 4 / d) for n in range(4) for d in (2, 4)] + [(1, "b", 2, "LabA", 1)]
    )
    for number, name in enumerate(
        ["o1_wt_d02_LabC", "Snap", "o2_wt_d02_LabA_DMSO", "x/o1_wt_d02_LabC"]
    ):
        lab.photograph(f"{name}.jpg", 30_000 + 9000 * number)
    browser.shows("To check\n5")
    for page in (
        "",
        "compare",
        *(f"check?at={at}" for at in range(5)),
        *(f"picture/{n}" for n in range(10, 14)),
    ):
        browser.get(f"{lab.url}/{page}")
        assert not re.search(
            r"`|organoid-watch \w|\[\[|\[org|\.toml|\.csv| --|\d px", browser.read("main")
        )


@pytest.mark.parametrize(
    ("page", "needed"),
    [
        ("", ["#author", "aside .chips a", "[data-key=e]"]),
        ("picture/1/outline", ["#author", "#undo", "#save", "[value=erase]"]),
        ("picture/1/calibrate", ["#length", "button.primary"]),
        ("experiment/new", ["#save"]),
    ],
)
def test_half_a_small_screen_shows_what_is_needed_even_under_an_error(lab, browser, page, needed):
    lab.put("samples.csv", b"organoid,clone\norg01-org04,wt")
    measured(lab)
    browser.set_window_size(683, 728)
    browser.get(f"{lab.url}/{page}")
    browser.execute_script(
        "import('/static/review.js').then(page => page.complain('It went wrong.'))"
    )
    browser.shows("It went wrong")
    assert [part for part in needed if not browser.is_on_screen(part)] == []
    assert browser.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_an_organoids_page_has_its_warnings_marks_events_and_axes(lab, browser):
    lab.put("experiment.toml", b'[[event]]\nday = 12\nname = "embedding"')
    lab.import_rows(
        [
            (n, "wt", d, "LabA", 0.6 if (n, d) == (1, 14) else 1)
            for n in range(1, 6)
            for d in (10, 14)
        ]
    )
    lab.end("org01", "harvested")
    [key] = lab.column("SELECT id FROM known_organoids WHERE name = 'org01'")
    browser.get(f"{lab.url}/organoid/{key}")
    for text in (
        "Day 14: sudden shrinkage",
        "harvested after day 14",
        "Day 12: embedding",
        "Area (mm²)",
    ):
        browser.shows(text)
