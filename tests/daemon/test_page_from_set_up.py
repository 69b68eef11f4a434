"""From a new lab folder to counted plates, with no shell, no TOML and no typed name."""

import random
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver import ActionChains, Keys

from tests.browsing import request, token
from tests.support import Lab, wait_for
from tracker.wells import Well, as_blocks, ids_in

WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
FRAME = (512, 384)


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path.resolve() / "lab", calibrated=False)
    yield lab
    lab.close()


def paint(browser, first, last):
    corners = [browser.one(f'#map [title="{well}"]') for well in (first, last)]
    browser.execute_script("document.getElementById('map').scrollIntoView({block: 'center'})")
    ActionChains(browser, duration=0).click_and_hold(corners[0]).move_to_element(
        corners[1]
    ).release().perform()


def set_date(browser, selector, day):
    browser.execute_script("arguments[0].value = arguments[1]", browser.one(selector), str(day))


def test_set_up_and_two_rounds_of_96_with_a_retake_and_a_missed_well(lab, browser):
    (microscope := lab.folder.parent / "Leica pictures").mkdir()
    rng, truth = random.Random(0), {}
    sizes = {well: rng.randrange(9000, 22_000, 1000) for well in WELLS}

    def save(well, day, growth=1, blur=0):
        name = f"image{len(truth) + 1:04}.jpg"
        truth[name] = None if blur else (well, day)
        lab.photograph(microscope / name, round(sizes[well] * growth), size=FRAME, blur=blur)

    browser.click("a.primary[href='/setup']")
    browser.type("[name=folder]", str(lab.folder.parent))
    browser.click("#folders button")
    browser.click('button[name=open][value$="Leica pictures"]')
    browser.one('[name=folder][value$="Leica pictures"]')
    browser.type("[name=lab]", "Leica", Keys.ENTER)
    browser.shows("are now measured")
    lab.photograph(microscope / "micrometer.jpg", 5000, size=FRAME)
    browser.click("#calibrate")
    browser.on_picture([(300, 700), (700, 700)], drag=False)
    browser.press("1 mm", Keys.ENTER)
    browser.shows("Calibrated Leica")
    assert lab.column("SELECT reason FROM files") == ["Excluded: it served only to calibrate"]

    browser.click("#new")
    browser.type("[name=name]", "January")
    set_date(browser, "[name=seeded]", date.today() - timedelta(5))
    browser.type("[name=clone]", "wt")
    paint(browser, "A1", "H12")
    browser.click("#add-row")
    browser.press("ko")
    paint(browser, "E1", "H12")
    browser.type("[name=event_day]", "12")
    browser.type("[name=event_name]", "embedding")
    browser.shows("What is where")
    browser.click("#save")
    browser.shows("Saved January")
    assert (microscope / "January/samples.csv").read_text("utf-8-sig").split() == [
        "organoid,clone", "A1-D12,wt", "E1-H12,ko",
    ]  # fmt: skip
    assert browser.read("[name=day]", "value") == "5"
    browser.click("#start")

    browser.shows("Save the first picture")
    for well in WELLS:
        if well == "C3":
            save(well, 5, blur=9)
            browser.shows("RETAKE")
            assert browser.read(".cue strong") == "C3"
        save(well, 5)
    browser.shows("the round counts")
    assert len(lab.areas()) == 96
    browser.click("[value=end]")
    browser.shows("Named 97 pictures")

    browser.get(f"{lab.url}/round/new")
    browser.type("[name=day]", "7", Keys.ENTER)
    browser.shows("A1 on day 5")
    for well in WELLS:
        if well != "D7":
            save(well, 7, 1.3)
    browser.shows("95 of 96 done")
    browser.shows("probably D7 was missed")
    assert len(lab.areas()) == 96
    browser.click(".warning a")
    browser.click("#mend")
    browser.shows("Shifted the pictures")
    browser.confirm("u")
    browser.shows("probably D7 was missed")
    browser.click("#mend")
    wait_for(lambda: not browser.find_elements("id", "mend"))
    browser.get(lab.url)
    browser.shows("D7 on day 5")
    save("D7", 7, 1.3)
    browser.shows("the round counts")

    rows = lab.rows("SELECT path, org_id, day, clone, experiment, um_per_px FROM measurements")
    assert {path[-13:]: (well, day) for path, well, day, *_ in rows} == {
        name: wanted for name, wanted in truth.items() if wanted
    }
    assert {(well >= "E", *rest) for _, well, _, *rest, _ in rows} == {
        (False, "wt", "January"),
        (True, "ko", "January"),
    }
    assert rows[0][-1] == pytest.approx(5, rel=0.01)
    browser.get(f"{lab.url}/compare")
    browser.shows("From day 5 to 7")


def test_a_start_page_that_was_left_open_does_not_give_its_old_day(lab, browser):
    lab.put("samples.csv", b"organoid,clone\nA1-A3,wt")
    lab.put("experiment.toml", f"seeded = {date.today() - timedelta(5)}".encode())
    browser.get(f"{lab.url}/round/new")
    assert browser.read("[name=day]", "value") == "5"
    lab.put("experiment.toml", f"seeded = {date.today() - timedelta(8)}".encode())  # days pass
    browser.type("[name=lab]", "Leica", Keys.ENTER)
    browser.shows("Round of day 8")


def test_an_experiments_files_keep_their_comments_and_a_batch_starts_from_the_last(lab, browser):
    design = '# our first\nprimary_day = 30  # agreed\nbatch = "one"\n\n'
    design += '[[event]]  # big\nday = 12\nname = "embedding"\n'
    toml = lab.put("B1/experiment.toml", design.encode())
    sheet = lab.put(
        "B1/samples.csv", b"Plate plan\nwell;clone;note\n# thawed twice\nA1-A3;wt;=old\n"
    )
    browser.get(f"{lab.url}/setup")
    browser.click("a[href='/experiment/1']")
    browser.type("[name=primary_day]", "60")
    browser.type("[name=event_day]", "eleven")
    paint(browser, "B1", "B3")
    browser.click("#save")
    browser.shows("'eleven' is not a day")
    browser.type("[name=event_day]", "11")
    toml.write_text(design + "# meanwhile\n")
    browser.click("#save")
    browser.shows("files have changed since")
    browser.click("#save")
    browser.shows("Saved B1")
    for kept in (
        "# our first",
        "primary_day = 60  # agreed",
        'batch = "one"',
        "# big",
        "# meanwhile",
        "day = 11",
    ):
        assert kept in toml.read_text()
    assert sheet.read_text("utf-8-sig").splitlines() == [
        "Plate plan", "# thawed twice", "organoid,clone,note", "A1-B3,wt,'=old",
    ]  # fmt: skip
    browser.get(f"{lab.url}/experiment/new?like=1")
    browser.type("[name=name]", "B2")
    browser.click("#save")
    browser.shows("Saved B2")
    assert "A1-B3,wt" in (lab.inbox / "B2/samples.csv").read_text("utf-8")
    assert "embedding" in (lab.inbox / "B2/experiment.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("cells", "rows"),
    [
        ("\t1\t2\t3\nA\twt\twt\tko\nB\twt\twt\t\n", ["A1-B2,wt", "A3,ko"]),
        ("wt\tko\nwt\tko", ["A1-B1,wt", "A2-B2,ko"]),
        ("Organoid\tClone\norg1-org3\twt", ['"org1, org2, org3",wt']),
    ],
)
def test_a_layout_is_pasted_from_excel(lab, browser, cells, rows):
    browser.get(f"{lab.url}/experiment/new")
    browser.type("[name=name]", "B1")
    browser.click("summary")
    browser.execute_script("arguments[0].value = arguments[1]", browser.one("textarea"), cells)
    browser.click("#paste")
    browser.one("[name=clone][value=wt]")
    browser.click("#save")
    browser.shows("Saved B1")
    assert (lab.inbox / "B1/samples.csv").read_text("utf-8-sig").splitlines()[1:] == rows


def test_a_pattern_is_previewed_before_it_applies(lab, browser):
    for name in ("old/Day 2/wt_A1.jpg", "old/Day 5/wt_A1.jpg", "old/notes.jpg"):
        lab.wait_for_state(lab.photograph(name), "held")
    browser.get(f"{lab.url}/check")
    browser.click("a[href='/archive']")
    browser.type("[name=lab]", "Leica")
    browser.type("[name=pattern]", "old/Day {day}/{clone}_{organoid}", Keys.ENTER)
    browser.shows("A1_wt_d05_Leica")
    browser.shows("it does not fit the pattern")
    assert lab.areas() == []
    browser.click("[name=keep]")
    browser.click("#apply")
    browser.shows("Named 2 files")
    lab.wait_for_state(lab.photograph("old/Day 8/wt_A1.jpg"), "measured")
    browser.click("[data-key=u]")
    browser.shows("Undone")
    assert lab.column("SELECT day FROM measurements") == [8]


def test_forms_that_write_files_are_guarded_too(served):
    before, good = served.config.read_text("utf-8"), {"token": token(served)}
    blank = dict.fromkeys(
        ["seeded", "main_control", "primary_day", "pooled_from_day", "stages"], ""
    )
    for path in (
        "/setup",
        "/setup/browse",
        "/experiment/new",
        "/archive",
        "/round/new",
        "/calibration/remove",
    ):
        assert request(served, path, {"token": "x"})[0] == 403
        assert request(served, path, good, Origin="http://example.org")[0] == 403
    for path, form, message in (
        ("/experiment/new", blank | {"name": "../up"}, "cannot be a folder's name"),
        ("/setup", {"folder": served.folder / "none", "lab": "A"}, "There is no folder"),
        ("/setup", {"folder": served.folder.anchor, "lab": "A"}, "Choose a folder within it"),
        ("/setup", {"folder": served.inbox, "lab": 'a"\nb'}, "cannot hold"),
    ):
        assert message in request(served, path, good | form, Accept="application/json")[1].decode()
    assert served.config.read_text("utf-8") == before
    assert list(served.folder.rglob("experiment.toml")) == []


def test_run_sets_up_an_empty_folder(lab):
    lab.config = lab.folder / "empty" / "config.toml"
    lab.config.parent.mkdir()
    lab.start()
    assert (lab.config.parent / "inbox").is_dir()


@given(st.sets(st.builds(Well, st.integers(0, 4), st.integers(0, 5))))
def test_painted_wells_are_written_as_blocks_that_read_back(wells):
    assert sorted(ids_in(as_blocks(list(map(str, wells))))) == sorted(map(str, wells))
