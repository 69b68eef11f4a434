"""Every released format has a tracker in `released/`, as that release wrote it."""

import json
import re
import shutil

import pytest

from tests.browsing import request
from tests.support import ROOT, Lab, about, pdf_text, wait_for, with_comment
from tests.tracker.released.keep import contents

RELEASED = ROOT / "tests/tracker/released"


@pytest.fixture(params=sorted(RELEASED.glob("format-?.zip")), ids=lambda path: path.stem)
def old(lab, request):
    shutil.unpack_archive(request.param, lab.folder)
    return lab


def test_it_opens_whole(old):
    def anywhere(view):
        """Paths follow the lab folder to its new place."""
        rows = ([str(cell).replace("\\", "/") for cell in row] for row in view["rows"])
        return sorted([cell.rpartition("/inbox/")[2] for cell in row] for row in rows)

    assert old("history") == (old.folder / "history.txt").read_text("utf-8")
    for view, kept in json.loads((old.folder / "views.json").read_text()).items():
        assert anywhere(contents(old, view, kept["columns"])) == anywhere(kept), view


def test_it_ends_up_like_a_new_one(old):
    """Fails when a released migration or a view is edited without a new migration."""
    new = Lab(old.folder / "new")
    for lab in (old, new):
        lab("history")
    schema = "SELECT name, sql FROM sqlite_master WHERE tbl_name != '_sqlite_migrations' ORDER BY 1"
    assert old.rows(schema) == new.rows(schema)


def test_work_goes_on_in_it(old):
    old("undo", re.search(r"(\d+)  [-\d: ]+  batch: Excluded org03", old("history"))[1])
    assert old.column("SELECT day FROM measurements WHERE org_id = 'org03' ORDER BY 1") == [2, 5]
    # The findings have been worked out afresh, and org04 is still accepted and known to be lost.
    assert old.rows("SELECT kind, severity FROM anomalies WHERE org_id = 'org04'") == [
        ("cut_by_frame", "note")
    ]
    old("calibrate", "--lab", "NewLab", "--um", 200, "--px", 100)
    assert old.column("SELECT area_um2 / area_px FROM measurements WHERE lab = 'NewLab'") == [4]
    assert "embedding" in pdf_text(old("report", "--experiment", "batch").strip())
    old("export")
    assert len(list(old.folder.glob("export/batch/masks/*.png"))) == 7


@pytest.fixture
def mistaken(lab):
    """Release 0.1.0 let one plate, a dish, a stale day and a half-size export replace others."""
    shutil.unpack_archive(RELEASED / "format-1-mistakes.zip", lab.folder)
    return lab


def test_what_counted_still_counts_and_doubtful_replacements_become_warnings(mistaken):
    mistaken("history")
    assert [path.name for path in mistaken.folder.glob("backups/*")] == [
        "tracker-before-upgrade-from-format-1.db"
    ]
    views = json.loads((mistaken.folder / "views.json").read_text())
    earlier = [row[:8] for row in views.pop("anomalies")["rows"]]
    for view, kept in views.items():
        assert contents(mistaken, view, kept["columns"]) == kept, view
    now = [row[:8] for row in contents(mistaken, "anomalies")["rows"]]  # all but their wording
    assert all(row in now for row in earlier)
    assert [(row[0], row[1], row[6]) for row in now if row not in earlier] == [
        ("dish", "dish", "replaced_unasked"),
        ("inbox", "org01", "replaced_unasked"),
        ("inbox", "org03", "replaced_unasked"),
        ("names", "org01", "unclear_suffix"),
        ("plates", "A1", "replaced_unasked"),
        ("plates", "A2", "replaced_unasked"),
    ]


def test_answers_bring_back_what_an_earlier_release_had_replaced(mistaken):
    for file, *answer in (
        ("drug/A1_wt_d02_LabA.jpg", "plate"),
        ("dish_wt_d40_LabA_3.jpg", "organoids"),
        ("inbox/org01_wt_d02_LabA.jpg", "day", 5),
        ("org01_wt_d02_LabA_DMSO.jpg", "clone"),
    ):
        mistaken("answer", file, *answer)
    mistaken("relabel", "org03_wt_d02_LabA.jpg", "--replace")
    mistaken("undo", 2)
    counted = mistaken.counted()
    assert [key[1:] for key in sorted(counted) if key[0] != "names"] == [
        *((f"dish-{number}", 40) for number in (1, 2, 3)),
        *(("org01", 2), ("org01", 5), ("org02", 5), ("org03", 5)),
        *((f"{plate}-{well}", 2) for plate in ("drug", "vehicle") for well in ("A1", "A2")),
    ]
    assert counted["inbox", "org02", 5].endswith("_2.jpg")
    assert counted["inbox", "org03", 5].endswith(".jpg")
    kinds = {kind for _, _, kind in mistaken.warnings()}
    assert kinds.isdisjoint({"replaced_unasked", "unclear_suffix"})


def test_a_channel_that_counted_only_for_coming_first_is_asked_about(lab):
    shutil.unpack_archive(RELEASED / "format-1-channels.zip", lab.folder)
    before = lab.counted()  # two more were each saved in two formats, with one channel
    lab("history")
    assert (lab.counted(), lab.warnings()) == (before, [("org01", 2, "unclear_channel")])
    lab.start()
    wait_for(lambda: "Review page:" in lab.printed())
    assert b'value="ch01"' in request(lab, "/check")[1]
    lab.answer("channel", "ch01")
    assert (lab.areas(), lab.warnings()) == (about(60_000, 40_000, 45_000), [])


def test_a_moved_lab_folder_goes_on_and_knows_its_pictures_under_other_tags(mistaken):
    excluded = mistaken.inbox / "org04_wt_d02_LabA.jpg"
    excluded.write_bytes(with_comment(excluded.read_bytes()))
    mistaken.photograph("org05_wt_d02_LabA.jpg")
    mistaken.ingest()
    assert [key[1] for key in sorted(mistaken.counted()) if key[0] == "inbox"] == [
        "org01",
        "org02",
        "org03",
        "org05",
    ]
    assert mistaken.column("SELECT reason FROM files WHERE path LIKE '%org04%'") == [
        "Excluded: bubble"
    ]
