import shutil

import pytest

from tests.support import encoded, rendered

SMALL, LARGE = 40_000, 70_000
HOUR = 1 / 24


def about(*areas):
    return pytest.approx(list(areas), rel=0.04)


def test_a_copy_counts_once(lab):
    original = lab.photograph("org01_wt_d02_LabA.jpg", days_ago=30)
    shutil.copy(original, lab.inbox / "org01_wt_d02_LabA - Copy.jpg")
    lab.ingest()
    assert "2 unchanged" in lab.ingest()
    assert lab.states() == {original.name: "measured", "org01_wt_d02_LabA - Copy.jpg": "duplicate"}
    assert len(lab.areas()) == 1


def test_one_picture_under_two_names_is_a_warning(lab):
    shutil.copy(lab.photograph("org01_wt_d02_LabA.jpg"), lab.inbox / "org02_wt_d02_LabA.jpg")
    lab.ingest()
    assert lab.warnings() == [("org01", 2, "same_picture"), ("org02", 2, "same_picture")]
    lab("exclude", "org02_wt_d02_LabA", "--reason", "saved twice")
    assert lab.warnings() == []


def test_the_files_of_one_capture_count_once_even_if_exported_weeks_later(lab):
    name = "org01_wt_d02_LabA"
    lab.photograph(f"{name}.tif", days_ago=20)
    lab.photograph(f"{name}-Image Export-01/{name}-Image Export-01_c1.tif")
    lab.photograph(f"{name}-Image Export-01/{name}-Image Export-01_c2.tif", SMALL)
    lab.ingest()
    assert sorted(lab.states().values()) == ["duplicate", "duplicate", "measured"]
    assert lab.states()[f"{name}.tif"] == "measured"


def test_a_retake_supersedes_by_capture_time_not_arrival(lab):
    lab.photograph("org01_wt_d02_LabA_2.jpg", LARGE, days_ago=HOUR)
    lab.ingest()
    lab.photograph("org01_wt_d02_LabA.jpg", SMALL, days_ago=2 * HOUR)
    lab.ingest()
    assert lab.areas() == about(LARGE)
    assert lab.states()["org01_wt_d02_LabA.jpg"] == "superseded"


def test_a_renamed_file_takes_its_measurement_along(lab):
    picture = lab.photograph("org01_wtt_d02_LabA.jpg")
    lab.ingest()
    picture.rename(lab.inbox / "org01_wt_d02_LabA.jpg")
    lab.ingest()
    assert lab.rows("SELECT clone FROM measurements") == [("wt",)]
    assert lab.states() == {"org01_wt_d02_LabA.jpg": "measured"}


def test_two_files_that_swap_names_swap_measurements(lab):
    one = lab.photograph("org01_wt_d02_LabA.bmp", SMALL, days_ago=14)
    other = lab.photograph("org01_wt_d12_LabA.bmp", LARGE, days_ago=24)
    lab.ingest()
    parked = one.rename(lab.inbox / "parked")
    other.rename(one)
    parked.rename(other)
    lab.ingest()
    assert lab.areas() == about(LARGE, SMALL)
    assert set(lab.states().values()) == {"measured"}


def test_an_overwritten_file_is_measured_again(lab):
    lab.photograph("org01_wt_d02_LabA.jpg", SMALL)
    lab.ingest()
    lab.photograph("org01_wt_d02_LabA.jpg", LARGE, days_ago=HOUR)
    lab.ingest()
    assert lab.areas() == about(LARGE)
    assert lab.column("SELECT area_px FROM measurement_history ORDER BY 1") == about(SMALL, LARGE)
    lab.put("org01_wt_d02_LabA.jpg", b"ruined")
    lab.ingest(status=1)
    assert lab.areas() == []


def test_archiving_loses_nothing(lab):
    lab("experiment", "new", "January")
    for name in ("org01", "org02"):
        lab.photograph(f"January/{name}_wt_d02_LabA.jpg")
    lab.ingest()
    (lab.inbox / "old").mkdir()
    shutil.move(lab.inbox / "January/org01_wt_d02_LabA.jpg", lab.inbox / "old")
    shutil.rmtree(lab.inbox / "January")
    lab.ingest()
    assert lab.column("SELECT experiment FROM measurements") == ["January"] * 2
    assert "1 originals are no longer" in lab("reprocess")
    assert "another name" in lab("experiment", "new", "January", status=1)


@pytest.mark.parametrize("folder", ["", "February/"], ids=["saved over", "in a plain subfolder"])
def test_next_months_batch_is_held_until_it_gets_its_own_experiment(lab, folder):
    for day in (2, 5):
        lab.photograph(f"org01_wt_d{day}_LabA.jpg", SMALL, days_ago=35 - day)
    lab.ingest()
    new = [
        lab.photograph(f"{folder}org01_wt_d{day}_LabA.jpg", LARGE, days_ago=6 - day)
        for day in (2, 6)
    ]
    assert "experiment new" in lab.ingest()
    assert lab.areas() == about(SMALL, SMALL)
    assert lab("status", status=1).count("Held:") == 2
    lab("experiment", "new", "next")
    for picture in new:
        shutil.move(picture, lab.inbox / "next")
    lab.ingest()
    assert lab.areas() == about(SMALL, SMALL, LARGE, LARGE)
    assert lab.column("SELECT DISTINCT experiment FROM measurements ORDER BY 1") == [
        "inbox",
        "next",
    ]
    lab("status")


def test_a_late_picture_of_the_same_organoid_can_be_confirmed(lab):
    lab.photograph("org01_wt_d20_LabA.jpg", days_ago=10)
    late = lab.photograph("org01_wt_d05_LabA.jpg")
    lab.ingest()
    assert lab.states()[late.name] == "held"
    lab("relabel", late)
    assert lab.column("SELECT day FROM measurements ORDER BY 1") == [5, 20]


@pytest.mark.parametrize("times", ["kept", "lost"])
def test_a_bulk_import_in_any_order_is_not_held(lab, times):
    for days, copied in (((30, 16), 9), ((2, 8), 0)):
        for day in days:
            lab.photograph(
                f"org01_wt_d{day}_LabA.jpg", days_ago=400 - day if times == "kept" else copied
            )
        lab.ingest()
    assert list(lab.states().values()) == ["measured"] * 4


def test_a_folder_that_becomes_an_experiment_takes_its_pictures_along(lab):
    lab.photograph("pilot/org01_wt_d02_LabA.jpg")
    lab.ingest()
    lab("experiment", "new", "pilot")
    lab.ingest()
    assert lab.column("SELECT experiment FROM measurements") == ["pilot"]


def test_the_commonest_spelling_names_a_clone_and_a_typo_is_a_warning(lab):
    lab.photograph("ORG1_WT2D_D02_laba.jpg")
    lab.ingest()
    for name in ("org02_wt2D", "org03_wt2D", "org04_wtD2"):
        lab.photograph(f"{name}_d02_LabA.jpg")
    lab.ingest()
    assert lab.rows("SELECT org_id, clone, lab FROM measurements ORDER BY 1")[0] == (
        "org01",
        "wt2D",
        "LabA",
    )
    assert lab.warnings() == [("org04", 2, "clone_typo")]


def test_no_organoid_is_null_and_a_warning(lab):
    lab.put("org01_wt_d02_LabA.jpg", encoded(rendered(organoids=())))
    lab.ingest()
    assert lab.rows("SELECT area_px, area_um2, flags FROM measurements") == [
        (None, None, "no_organoid")
    ]
    assert lab.warnings() == [("org01", 2, "no_organoid")]
