import shutil

import cv2
import numpy as np
import pytest

from tests.support import about, encoded, pdf_text, rendered

SMALL, LARGE = 40_000, 70_000
HOUR = 1 / 24
NAME = "org01_wt_d02_LabA"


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
    lab.photograph("org01_wt_d02_LabA.jpg", SMALL, days_ago=2 * HOUR, blur=14)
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


def test_a_retake_shows_the_same_organoid_wherever_it_lies(lab):
    first = rendered(seed=5)
    turned = cv2.warpAffine(
        first,
        cv2.getRotationMatrix2D((480, 400), 70, 1),
        (1024, 768),
        borderMode=cv2.BORDER_REPLICATE,
    )
    lab.put(f"{NAME}.jpg", encoded(first), days_ago=HOUR)
    lab.ingest()
    lab.put(f"{NAME}.jpg", encoded(turned))
    assert f"in place of {NAME}.jpg" in lab.ingest()
    assert lab.column("SELECT counts FROM measurement_history ORDER BY measured_at, counts") == [
        0,
        1,
    ]
    assert "Set aside for a retake: 1 picture" in pdf_text(lab("report").strip())


def test_a_faulty_retake_does_not_replace_a_good_picture(lab):
    lab.photograph(f"{NAME}.jpg", days_ago=HOUR)
    lab.put(f"{NAME}_2.jpg", encoded(rendered() // 10))
    lab.ingest()
    assert list(lab.counted().values()) == [f"{NAME}.jpg"]


@pytest.mark.parametrize("content", [b"", b"ruined", encoded(rendered())[:9000]], ids=range(3))
def test_a_measurement_outlives_the_ruin_of_its_file(lab, content):
    whole = lab.photograph(f"{NAME}.jpg", SMALL).read_bytes()
    lab.ingest()
    lab.put(f"{NAME}.jpg", content)
    assert "still counts" in lab.ingest(status=1)
    assert (lab.areas(), lab.states()) == (about(SMALL), {f"{NAME}.jpg": "failed"})
    lab.put(f"{NAME}.jpg", whole)
    lab.ingest()
    assert (lab.areas(), lab.states()) == (about(SMALL), {f"{NAME}.jpg": "measured"})


def test_a_copy_that_was_read_before_it_had_finished_gives_way_to_the_whole(lab):
    whole = rendered(LARGE).copy()
    whole[:, :300] = whole[:, -300:] = 0  # a dark surround hides that the end is missing
    content = encoded(whole, ".bmp")
    lab.put(f"{NAME}.bmp", content[: len(content) * 6 // 10].ljust(len(content), b"\0"))
    lab.ingest()
    unfinished = lab.areas()
    lab.put(f"{NAME}.bmp", content, days_ago=30)
    lab.ingest()
    assert lab.states() == {f"{NAME}.bmp": "measured"}
    assert lab.areas() != unfinished != []


DISC = cv2.circle(np.zeros((768, 1024), np.uint8), (512, 384), 170, 255, -1)
DERIVED = {
    "mask": lambda: DISC,
    "inverted mask": lambda: 255 - DISC,
    "labels": lambda: DISC // 255 + 1,
    "red mask": lambda: np.dstack([255 - DISC, 255 - DISC, np.full_like(DISC, 255)]),
    "half size": lambda: cv2.resize(rendered(), (512, 384), interpolation=cv2.INTER_AREA),
    "double size": lambda: cv2.resize(rendered(), (2048, 1536)),
    "converted": lambda: rendered().astype(np.uint16) * 16,
}


@pytest.mark.parametrize("first", ["original", "derived"])
@pytest.mark.parametrize("kind", DERIVED)
def test_the_original_counts_and_not_what_was_made_from_it(lab, kind, first):
    places = ["png", "tif"] if kind in ("labels", "converted") else ["png", "jpg"]
    original = lab.photograph(f"../{NAME}.jpg", days_ago=30)
    for place, extension in enumerate(places):
        lab.put(f"made{place}/{NAME}.{extension}", encoded(DERIVED[kind](), f".{extension}"))
    if first == "derived":
        lab.ingest()
    shutil.copy2(original, lab.inbox)
    lab.ingest()
    assert list(lab.counted().values()) == [f"{NAME}.jpg"]
    assert lab.column("SELECT area_mm2 FROM measurements") == about(0.6)


@pytest.mark.parametrize("kind", ["mask", "half size"])
def test_the_original_counts_even_if_it_is_saved_over(lab, kind):
    lab.photograph(f"{NAME}.jpg", days_ago=HOUR)
    lab.ingest()
    lab.put(f"{NAME}.jpg", encoded(DERIVED[kind]()))
    lab.ingest()
    assert lab.column("SELECT area_mm2 FROM measurements") == about(0.6)


def test_a_mask_never_counts_and_one_answer_dismisses_all(lab):
    for number in (1, 2):
        lab.put(f"org0{number}_wt_d02_LabA.png", encoded(np.roll(DISC, number), ".png"))
    assert "not a photograph" in lab.ingest()
    lab("relabel", "org01_wt_d02_LabA.png", NAME)
    assert lab.areas() == []
    lab.answer("exclude")
    lab("status")


@pytest.mark.parametrize("extension", [".tif", ".jpg"])
def test_an_evenly_dark_organoid_on_a_plain_ground_is_no_mask(lab, extension):
    noise = np.random.default_rng(0).normal(0, 1.5, DISC.shape)
    grey = 200 - cv2.GaussianBlur(DISC, (0, 0), 2) * (190 / 255) + noise
    lab.put(NAME + extension, encoded(grey.astype(np.uint8), extension))
    lab.ingest()
    assert lab.areas() == about(np.count_nonzero(DISC))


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
