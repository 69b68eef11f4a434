import shutil

import numpy as np
import pytest

from tests.support import LAB_A_SCALE, ROOT, Lab, about, encoded, pdf_text
from tests.tracker.released.keep import contents

NAME = "org01_wt_d02_LabA"
VIEWS = ("measurements", "measurement_history", "growth", "anomalies", "files")


@pytest.fixture
def other(tmp_path):
    return Lab(tmp_path.resolve() / "other PC", calibrated=False)


def everything(lab):
    return [contents(lab, view) for view in VIEWS], lab("history")


def on_disk(lab):
    return {path: path.read_bytes() for path in lab.folder.rglob("*") if path.is_file()}


def correct(lab, name, side):
    square = np.zeros((768, 1024), np.uint8)
    square[200 : 200 + side, 300 : 300 + side] = 255
    (lab.folder / "mask.png").write_bytes(encoded(square, ".png"))
    return lab("correct", name, lab.folder / "mask.png")


@pytest.fixture
def two_labs(lab, other):
    """One batch on two microscopes. The second has its own scale and edits."""
    other("calibrate", "--lab", "Zeiss", "--image-size", "1024x768", "--um", 300, "--px", 100)
    for pc, microscope in ((lab, "LabA"), (other, "Zeiss")):
        pc("experiment", "new", "study")
        for organoid in (1, 2, 3):
            for day in (2, 5):
                name = f"study/org{organoid}_wt_d{day}_{microscope}.jpg"
                pc.photograph(name, 15_000 * day, days_ago=5 - day)
        pc.ingest()
    other("exclude", "org2_wt_d2_Zeiss", "--reason", "bubble", "--by", "Kim")
    other("relabel", "org3_wt_d5_Zeiss", "org3_wt_d6_Zeiss")
    correct(other, "org1_wt_d2_Zeiss", 170)
    other.import_rows([(9, "wt", 2, "Zeiss", 0.3)], "--experiment", "study")


def test_both_sides_keep_their_scales_edits_and_previews(lab, other, two_labs):
    sizes = "SELECT * FROM measurements"
    expected, untouched = {*lab.rows(sizes), *other.rows(sizes)}, on_disk(other)
    assert "now one experiment" in lab("merge", other.tracker)
    assert on_disk(other) == untouched
    shutil.rmtree(other.inbox)
    lab("calibrate", "--lab", "Zeiss", "--um", 900, "--px", 100)
    lab.ingest()
    assert set(lab.rows(sizes)) == expected
    assert "Kim; bubble" in lab("history")
    report = pdf_text(lab("report").strip())
    assert all(part in report for part in ("LabA over Zeiss", "bubble: 1", "d6 Zeiss"))
    lab("export")
    assert len(list(lab.folder.glob("export/study/masks/*.png"))) == 11


def test_repeating_it_adds_only_what_is_new(lab, other, two_labs):
    lab("merge", other.tracker)
    before = everything(lab)
    assert "Nothing was new" in lab("merge", other.tracker)
    assert everything(lab) == before
    assert len(list(lab.folder.glob("backups/*before-merge*"))) == 1
    other("undo", 1)
    other("calibrate", "--lab", "Zeiss", "--um", 310, "--px", 100, "--correct")
    (other.inbox / "study/org1_wt_d5_Zeiss.jpg").rename(other.inbox / "study/org4_wt_d5_Zeiss.jpg")
    other.photograph("study/org1_wt_d7_Zeiss.jpg")
    other.ingest()
    lab("merge", other.tracker)
    theirs = "SELECT * FROM measurements WHERE lab = 'Zeiss' ORDER BY org_id, day"
    assert lab.rows(theirs) == other.rows(theirs)


def test_merging_both_ways_gives_both_the_same_and_comes_to_rest(lab, other, two_labs):
    lab("merge", other.tracker)
    lab("exclude", "org1_wt_d5_Zeiss", "--reason", "seen from here")
    other("merge", lab.tracker)
    for view in ("measurements", "growth", "anomalies"):
        assert contents(lab, view) == contents(other, view)
    lab("merge", other.tracker)
    for one, two in ((other, lab), (lab, other)):
        assert "Nothing was new" in one("merge", two.tracker)


def test_another_picture_under_the_same_name_is_held(lab, other):
    other.photograph(f"{NAME}.jpg", 40_000, days_ago=0.01)
    other("calibrate", "--reference-study")
    lab.photograph(f"{NAME}.jpg", 40_500)
    for pc in (other, lab):
        pc.ingest()
    assert "another PC" in lab("merge", other.tracker)
    lab.ingest()
    assert lab.rows("SELECT path, state FROM files ORDER BY state") == [
        (str(other.inbox / f"{NAME}.jpg"), "held"),
        (str(lab.inbox / f"{NAME}.jpg"), "measured"),
    ]
    lab.answer("organoids")
    assert lab.areas() == about(40_500, 40_000)


@pytest.mark.parametrize("edit", ["relabel", "correct"])
def test_a_picture_that_two_people_edited_differently_is_held(lab, other, edit):
    def make(pc, number):
        if edit == "correct":
            return correct(pc, f"{NAME}.jpg", 100 * number)
        return pc("relabel", f"{NAME}.jpg", f"org1{number}_wt_d02_LabA")

    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    make(lab, 1)
    shutil.copytree(lab.folder, other.folder, dirs_exist_ok=True)
    make(other, 2)
    lab("merge", other.tracker)
    assert lab.rows("SELECT org_id, area_px FROM measurements") == other.rows(
        "SELECT org_id, area_px FROM measurements"
    )
    make(other, 3)
    make(lab, 4)
    lab("merge", other.tracker)
    assert (lab.areas(), list(lab.states().values())) == ([], ["held"])
    assert "on two PCs" in lab("status", status=1)
    make(lab, 3)
    assert len(lab.areas()) == 1


def test_a_file_that_both_have_counts_once(lab, other):
    shutil.copy(lab.photograph(f"{NAME}.jpg"), other.inbox)
    for pc in (lab, other):
        pc.ingest()
    lab("merge", other.tracker)
    assert lab.column("SELECT um_per_px FROM measurements") == [LAB_A_SCALE]
    assert sorted(lab.column("SELECT state FROM files")) == ["duplicate", "measured"]


@pytest.mark.parametrize(
    ("options", "names"),
    [([], ["batch1", "batch1 (2)"]), (["--experiment", "batch1", "batch1"], ["batch1"])],
)
def test_namesakes_from_different_times_are_joined_only_on_request(lab, other, options, names):
    for pc, microscope, days_ago in ((lab, "LabA", 0), (other, "Zeiss", 300)):
        pc("experiment", "new", "batch1")
        pc.photograph(f"batch1/org1_wt_d2_{microscope}.jpg", days_ago=days_ago)
        pc.ingest()
    lab("merge", other.tracker, *options)
    lab("merge", other.tracker)
    assert lab.column("SELECT DISTINCT experiment FROM measurements ORDER BY 1") == names


def test_namesakes_are_told_apart_by_their_dates_also_without_typed_names(lab, other):
    for one, days_ago, area in ((lab, 0, 50_000), (other, 200, 70_000)):
        one.put("batch/experiment.toml", b"")
        one.photograph("batch/d2/wt/A1.jpg", area, days_ago)
        one("ingest", one.inbox / "batch", "--pattern", "d{day}/{clone}/{well}", "--lab", "LabA")
    lab("merge", other.tracker)
    assert len(set(lab.column("SELECT experiment FROM measurements"))) == 2


def test_a_merged_experiment_can_be_continued_here(lab, other, two_labs):
    third = Lab(lab.folder.parent / "third")
    third("merge", other.tracker)
    third("experiment", "new", "study")
    third.photograph("study/org1_wt_d8_LabA.jpg")
    third.ingest()
    assert third.column("SELECT DISTINCT experiment FROM measurements") == ["study"]


def test_a_tracker_of_format_1_is_taken_whole_and_stays_as_it_is(lab, other):
    shutil.unpack_archive(ROOT / "tests/tracker/released/format-1.zip", other.folder)
    untouched = on_disk(other)
    lab.edit("px = 158", "px = 100")
    assert "could not read them: 1 file" in lab("merge", other.tracker)
    assert "Nothing was new" in lab("merge", other.tracker)
    assert on_disk(other) == untouched
    shutil.copy(Lab(lab.folder.parent / "third").config, other.config)
    other("history")
    for view in ("measurements", "mri_measurements", "measurement_history", "growth", "anomalies"):
        assert contents(lab, view) == contents(other, view)
    assert "Nothing was new" in lab("merge", other.tracker)


def test_what_is_not_another_tracker_is_refused(lab, other):
    lab("history")
    assert "own tracker" in lab("merge", lab.tracker, status=1)
    assert "no file" in lab("merge", other.tracker, status=1)
    for content in (b"", b"not a database, " * 100):
        other.tracker.write_bytes(content)
        assert f"{other.tracker} is not a tracker" in lab("merge", other.tracker, status=1)
    other.tracker.unlink()
    other("history")
    other.rows("PRAGMA user_version = 999")
    assert f"{other.tracker} was written by a newer" in lab("merge", other.tracker, status=1)


def test_where_the_designs_differ_this_pcs_stays_and_that_is_said(lab, other, two_labs):
    for pc, design in ((lab, b"primary_day = 5"), (other, b'primary_day = 2\ncontrol = "wt"')):
        pc.put("study/experiment.toml", design)
    other("history")
    assert "study keeps this PC's primary_day" in lab("merge", other.tracker)
