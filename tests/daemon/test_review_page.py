import io
import re
import socket
import zipfile

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from tests.browsing import request, token
from tests.support import about, pdf_text, posix_only, wait_for

NAME = "org01_wt_d02_LabA"


def test_a_picture_appears_and_its_outline_is_redrawn(lab, browser):
    browser.shows("Waiting for the first picture")
    browser.one("#author").send_keys("Kim", Keys.ESCAPE)
    lab.photograph(f"{NAME}.jpg")
    browser.shows("µm across")
    assert browser.one("path.outline[d^=M]")
    browser.press("e")
    browser.shows("Fix outline")
    browser.press("f")
    browser.one("canvas[data-ready]")
    browser.press("c")
    browser.on_picture([(300, 200), (700, 200), (700, 500), (300, 500)], drag=True)
    browser.press("e")
    browser.on_picture([(600, 100), (800, 100), (800, 600), (600, 600)], drag=True)
    browser.press("b")
    browser.on_picture([(400, 250), (400, 450)], drag=True)
    browser.press("z", "s", Keys.ENTER)
    browser.shows("Corrected the outline")
    assert lab.areas() == [pytest.approx(300 * 300, rel=0.015)]
    assert "Kim" in lab("history")


def test_a_held_file_is_named_and_a_row_excluded_and_brought_back(lab, browser):
    lab.photograph("Snap-1858.tif")
    browser.shows("HELD")
    browser.get(f"{lab.url}/check")
    browser.type("[name=name]", NAME, Keys.ENTER)
    browser.shows("Nothing to check")
    assert lab.rows("SELECT org_id, day FROM measurements") == [("org01", 2)]
    browser.get(f"{lab.url}/picture/1")
    browser.press("x", "a bubble", Keys.ENTER)
    browser.shows("Excluded: a bubble")
    assert lab.areas() == []
    browser.confirm("u")
    browser.shows("Undone")
    assert len(lab.areas()) == 1


def test_two_clicks_calibrate(lab, browser):
    lab.photograph("org01_wt_d02_LabC.jpg")
    browser.shows("not calibrated")
    browser.get(f"{lab.url}/picture/1/calibrate")
    browser.on_picture([(300, 700), (700, 700)], drag=False)
    browser.press("1000", Keys.ENTER)
    browser.shows("Calibrated LabC")
    scale = "SELECT um_per_px FROM measurements"
    assert lab.column(scale) == [pytest.approx(2.5, rel=0.01)]
    browser.get(f"{lab.url}/picture/1/calibrate")
    browser.one("#px").send_keys("100")
    browser.one("#length").send_keys("400", Keys.ENTER)
    browser.shows("This would change 1 stored size")
    assert lab.column(scale) == [pytest.approx(2.5, rel=0.01)]
    browser.click("[value=correction]")
    browser.click("button.primary")
    browser.shows("Corrected LabC")
    assert lab.column(scale) == [4]
    browser.confirm("u")
    browser.shows("Undone")
    assert lab.column(scale) == [pytest.approx(2.5, rel=0.01)]


def test_one_answer_settles_a_plate(lab, browser):
    for plate in (1, 2):
        for well in ("A1", "A2"):
            path = lab.photograph(f"plate{plate}/{well}_wt_d02_LabA.jpg", 50_000 + 5000 * plate)
            lab.wait_for_state(path, "measured" if plate == 1 else "held")
    browser.get(f"{lab.url}/check")
    browser.shows("2 pictures in plate2 have names that are in use")
    assert len(browser.find_elements(By.CSS_SELECTOR, "svg.picture")) == 2
    browser.click("button[value=plate]")
    browser.shows("Nothing to check")
    assert len(lab.areas()) == 4


def test_one_click_says_which_channel_is_brightfield(lab, browser):
    for channel, area in (("ch00", 30_000), ("ch01", 60_000)):
        path = lab.photograph(f"org01_wt_d02_LabA_{channel}.tif", area)
    lab.wait_for_state(path, "held")
    browser.get(f"{lab.url}/check")
    browser.click("button[value=ch01]")
    browser.shows("Nothing to check")
    assert lab.areas() == about(60_000)


def test_the_page_says_first_that_a_name_is_in_use(lab, browser):
    lab.wait_for_state(lab.photograph(f"{NAME}.jpg"), "measured")
    lab.wait_for_state(lab.photograph("Snap.jpg", 40_000), "held")
    browser.get(f"{lab.url}/check")
    browser.type("[name=name]", NAME, Keys.ENTER)
    browser.shows("That name is in use")
    assert lab.areas() == about(60_000)
    browser.click("button[name=replace]")
    browser.shows("Nothing to check")
    assert lab.areas() == about(40_000)


def test_an_acceptance_covers_one_finding(served):
    blurred = served.photograph("org01_wt_d05_LabA.jpg", 30_000, blur=10)
    assert wait_for(served.warnings) == [("org01", 5, "out_of_focus")]
    accept = re.search(rb"/finding/\d+/accept", request(served, "/check")[1])[0].decode()
    request(served, accept, {"token": token(served)})
    blurred.rename(served.inbox / "Org1_wt_d05_LabA (2).jpg")
    served.photograph(f"{NAME}.jpg", 60_000, days_ago=3)
    told = "SELECT kind, severity FROM anomalies WHERE day = 5 ORDER BY 1"
    wait_for(
        lambda: served.rows(told) == [("out_of_focus", "note"), ("sudden_shrinkage", "warning")]
    )


def test_retake_notice_and_roll_call(lab, browser):
    lab.import_rows([(f"org0{number}", "wt", 1, "LabA", 0.6) for number in (1, 2, 3)])
    lab.photograph(f"{NAME}.jpg", organoids=((0.08, 0.5, 60_000),))
    browser.shows("RETAKE")
    browser.shows("0 of 3 done")
    lab.photograph(f"{NAME}_2.jpg")
    browser.shows("1 of 3 done")
    assert not browser.find_elements(By.CSS_SELECTOR, ".notice")
    assert browser.read(".chips").split() == ["wt", "org02", "org03"]


def test_warnings_are_worked_through_by_keyboard(lab, browser):
    last = {1: 1.8, 2: 1.0, 6: 2.4, 7: None}
    usual = {1: 1.0, 2: 1.8} | dict.fromkeys(range(3, 10), 1.4)
    days = {20: usual, 21: usual, 22: usual | last}
    lab.import_rows(
        [(org, "wt", day, "LabA", area) for day in days for org, area in days[day].items() if area]
    )
    for kind, key, result in [
        ("swapped labels", "s", "Relabelled"),
        ("missing", None, "Marked org07"),
        ("", "a", "Accepted"),
    ]:
        browser.get(f"{lab.url}/check")
        while kind not in browser.read(".entry[aria-current]"):
            position = browser.read(".pager span")
            browser.press("j")
            browser.shows(f"{int(position.split()[0]) + 1} of")
        browser.confirm(key) if key else browser.click("[value=lost]")
        browser.shows(result)
    assert lab.column("SELECT area_mm2 FROM measurements WHERE org_id = 'org01'") == [1, 1, 1]
    assert {kind for _, _, kind in lab.warnings()} <= {"size_outlier"}


@posix_only
def test_names_stay_text(lab, browser):
    clone = "<img src=x onerror=alert(1)>{{7*7}}"
    lab.photograph(f"org01_{clone}_d02_LabC.jpg")
    browser.shows(clone)
    wait_for(lab.warnings)
    for page in ("check", "organoids", "organoid/1", "picture/1"):
        browser.get(f"{lab.url}/{page}")
        browser.shows(clone)
        assert not browser.find_elements(By.CSS_SELECTOR, "main img")


def test_other_sites_can_neither_read_nor_change_anything(served):
    served.wait_for_state(served.photograph(f"{NAME}.jpg"), "measured")
    form = {"reason": "x", "token": token(served), "here": "//example.org"}
    refused = [
        request(served, "/", Host="example.org"),
        request(
            served, "/picture/1/preview.jpg", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="image"
        ),
        request(served, "/picture/1/exclude", form, Origin="http://example.org"),
        request(served, "/picture/1/exclude", form | {"token": "é"}),
    ]
    assert [status for status, _, _ in refused] == [403] * 4
    assert not any(form["token"].encode() in body for _, body, _ in refused)
    assert request(served, "/picture/1/exclude")[0] == 405
    assert len(served.areas()) == 1
    status, _, headers = request(served, "/picture/1/exclude", form)
    assert (status, headers["Location"], served.areas()) == (303, "/", [])
    with pytest.raises((ConnectionRefusedError, TimeoutError)):  # it is not on all addresses
        socket.create_connection(("127.0.0.2", served.port), timeout=5)


def test_reports_and_exports(served):
    assert [
        request(served, f"/{page}")[0]
        for page in ("", "check", "organoids", "reports", "picture/9", "picture/" + "9" * 30)
    ] == [200] * 4 + [404] * 2
    served.wait_for_state(served.photograph(f"{NAME}.jpg"), "measured")
    form = {"token": token(served)}
    request(served, "/experiment/1/report", form)
    link = re.search(rb'href="(/reports/\w+\.pdf)"', request(served, "/reports")[1])[1].decode()
    assert "org01 wt" in pdf_text(io.BytesIO(request(served, link)[1]))
    archive = zipfile.ZipFile(io.BytesIO(request(served, "/experiment/1/export", form)[1]))
    assert {"inbox/results.xlsx", f"inbox/masks/{NAME}.png"} <= set(archive.namelist())


def test_results_show_the_comparison_and_follow_the_sample_sheet(lab, browser):
    for batch, level in (("B1", 1), ("B2", 1.2)):
        rows = [
            (n, clone, day, "LabA", level * rate**day * (1 + n / 50))
            for clone, rate in (("a", 1.1), ("b", 1.05))
            for n in range(4)
            for day in (10, 20)
        ]
        lab.import_rows(rows, "--experiment", batch)
    browser.get(f"{lab.url}/compare")
    browser.shows("No control is named")
    (lab.inbox / "B1/samples.csv").write_text("clone,control\nb,a")
    browser.refresh()
    browser.shows("b fell behind a by 4.55% a day")
    assert wait_for(lambda: browser.one(".plots img").get_property("naturalWidth"))
    archive = request(lab, "/compare.zip?experiment=1", {"token": token(lab)})[1]
    pdf = zipfile.ZipFile(io.BytesIO(archive)).read("report.pdf")
    assert "1 batch: B1" in pdf_text(io.BytesIO(pdf))


def test_a_busy_port_does_not_stop_the_measuring(lab):
    with socket.create_server(("127.0.0.1", lab.port)):
        lab.start()
        lab.wait_for_state(lab.photograph(f"{NAME}.jpg"), "measured")
        wait_for(lambda: "cannot use port" in lab.printed())
    wait_for(lambda: "Review page:" in lab.printed())


def test_accepting_a_warning_covers_its_cause_in_that_experiment_alone(served):
    for batch in ("first", "second"):
        served("experiment", "new", batch)
        for organoid in ("org01", "org02"):
            served.photograph(f"{batch}/{organoid}_wt_d02_NewLab.jpg", 60_000 + len(batch))
    open_warnings = "SELECT experiment FROM anomalies WHERE severity = 'warning'"
    wait_for(lambda: len(served.rows(open_warnings)) == 4)
    page = request(served, "/check")[1].decode()
    assert "1 of 2" in page
    request(served, re.search(r"/finding/\d+/accept", page)[0], {"token": token(served)})
    assert served.column(open_warnings) == ["first", "first"]
