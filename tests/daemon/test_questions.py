"""A file that could mean two things is held, and one answer settles all like it."""

import pytest

from tests.support import about, pdf_text, wait_for

HOUR = 1 / 24
WELLS = ("A1", "A2")


def plate(lab, folder, day, area, days_ago=None, wells=WELLS):
    for well in wells:
        lab.photograph(f"{folder}/{well}_wt_d{day:02}_LabA.jpg".lstrip("/"), area, days_ago)


def held(lab):
    return len(lab.rows("SELECT 1 FROM files WHERE state = 'held'"))


@pytest.mark.parametrize(
    "layout", ["plate{plate}", "day {day}/Plate{plate}", "plate{plate}/d{day}"]
)
def test_two_plates_with_the_same_wells(lab, layout):
    plate(lab, layout.format(plate=1, day=2), 2, 40_000, 3)
    lab.ingest()
    plate(lab, layout.format(plate=2, day=2), 2, 40_500, 3 + HOUR)
    plate(lab, layout.format(plate=2, day=4), 4, 50_000, 1)
    assert "plate" in lab.ingest()
    assert (lab.areas(), held(lab)) == (about(40_000, 40_000), 4)
    first_page = pdf_text(lab("report").strip()).partition("Page 1")[0]
    assert "and 3 more: held" in first_page
    assert "Nothing new needs a look" not in first_page
    said = lab.answer("plate")
    for number in (1, 2, 3):
        plate(lab, layout.format(plate=number, day=5), 5, 60_000)
    lab.ingest()
    assert held(lab) == 0
    assert lab.rows(
        "SELECT lower(org_id), count(*) FROM measurements WHERE org_id LIKE '%A1' GROUP BY 1"
    ) == [("plate1-a1", 2), ("plate2-a1", 3), ("plate3-a1", 1)]
    lab.undo(said)
    assert {organoid for _, organoid, _ in lab.counted()} == set(WELLS)


def test_once_there_are_plates_a_picture_must_be_on_one(lab):
    plate(lab, "vehicle", 2, 40_000, HOUR)
    plate(lab, "drug", 2, 50_000)
    lab.ingest()
    lab.answer("plate")
    plate(lab, "again", 3, 45_000)
    assert "on several plates" in lab.ingest()
    lab.answer("plate", "drug")
    assert lab.counted()["inbox", "drug-A1", 3] == "again/A1_wt_d03_LabA.jpg"


def test_six_organoids_of_one_dish(lab):
    for number in range(1, 7):
        name = f"dish_wt_d40_LabA_{number}.jpg"
        lab.photograph(name, days_ago=(7 - number) / 1000, seed=number, blur=14 * (number == 1))
    lab.ingest()
    assert (len(lab.areas()), held(lab)) == (1, 4)
    lab.answer("organoids")
    assert lab.counted() == {
        ("inbox", f"dish-{number}", 40): f"dish_wt_d40_LabA_{number}.jpg" for number in range(1, 7)
    }


def test_organoids_that_were_saved_over_each_other(lab):
    for seed in (1, 2, 4):
        lab.photograph("dish_wt_d40_LabA.jpg", seed=seed)
        lab.ingest()
    lab.answer("organoids")
    assert [organoid for _, organoid, _ in sorted(lab.counted())] == ["dish", "dish-2", "dish-3"]


@pytest.mark.parametrize("folder", ["", "Thursday"], ids=["saved over", "in another folder"])
def test_thursdays_pictures_that_still_say_mondays_day(lab, folder):
    plate(lab, "", 2, 30_000, days_ago=3)
    lab.ingest()
    plate(lab, folder, 2, 80_000, wells=(*WELLS, "A3"))
    lab.ingest()
    assert (lab.areas(), held(lab)) == (about(30_000, 30_000, 80_000), 2)
    assert "Give the day" in lab.answer("day", status=1)
    assert "not a day" in lab.answer("day", "Thursday", status=1)
    lab.answer("day", "d05")
    assert lab.column("SELECT day FROM measurements ORDER BY org_id, day") == [2, 5, 2, 5, 5]


def test_a_day_that_is_taken_is_refused(lab):
    plate(lab, "", 2, 30_000, days_ago=3)
    plate(lab, "", 5, 80_000)
    plate(lab, "more", 2, 80_500)
    lab.ingest()
    assert "already counts as A1_wt_d05_LabA" in lab.answer("day", 5, status=1)


def test_retakes_on_the_next_morning(lab):
    plate(lab, "", 2, 30_000, days_ago=0.7)
    lab.ingest()
    plate(lab, "", 2, 36_000)
    assert "was taken 17 hours later" in lab.ingest()
    said = lab("answer", "A2_wt_d02_LabA.jpg", "retakes")
    assert (lab.areas(), held(lab)) == (about(36_000, 36_000), 0)
    assert "No question is open" in lab("answer")
    lab.undo(said)
    assert (lab.areas(), held(lab)) == (about(30_000, 30_000), 2)


def test_two_old_batches_that_were_copied_in_without_their_times(lab):
    for day in (2, 5):
        plate(lab, "spring", day, 10_000 * day)
    for day in (2, 7):
        plate(lab, "autumn", day, 12_000 * day, wells=(*WELLS, "B1"))
    lab.ingest()
    assert lab.column("SELECT day FROM measurements WHERE org_id = 'A1' ORDER BY 1") == [2, 5]
    lab.answer("experiment", "second")
    plate(lab, "autumn", 9, 100_000, wells=["B2"])
    lab.ingest()
    assert {(key[0], path[:6]) for key, path in lab.counted().items()} == {
        ("inbox", "spring"),
        ("second", "autumn"),
    }
    assert len(lab.counted()) == 11


def test_the_answer_about_a_batch_also_moves_its_clones_that_the_last_one_lacked(lab):
    plate(lab, "", 2, 30_000, days_ago=40)
    plate(lab, "", 12, 50_000, days_ago=30)
    lab.ingest()
    plate(lab, "", 3, 31_000)
    lab.photograph("A1_mutant_d03_LabA.jpg")
    lab.ingest()
    lab.answer("experiment", "next")
    assert lab.rows(
        "SELECT DISTINCT experiment, clone, day FROM measurements ORDER BY 1, 2, 3"
    ) == [
        ("inbox", "wt", 2),
        ("inbox", "wt", 12),
        ("next", "mutant", 3),
        ("next", "wt", 3),
    ]


def test_the_first_to_arrive_keeps_counting_in_the_daemon_too(lab):
    plate(lab, "one", 2, 40_000, wells=[f"A{number}" for number in range(12)])
    plate(lab, "two", 2, 60_000, wells=[f"A{number}" for number in range(12)])
    lab.start()
    wait_for(lambda: held(lab) == 12 and len(lab.areas()) == 12)
    assert lab.areas() == about(*[40_000] * 12)


@pytest.mark.parametrize(
    ("suffix", "answer", "meaning"),
    [
        ("DMSO", ["clone"], ("org01", "wt_DMSO", "", "")),
        ("obj4x", ["objective", "4X"], ("org01", "wt", "", "4x")),
        ("2p5x", ["objective", "2.5x"], ("org01", "wt", "", "2.5x")),
        ("afternoon", ["stage"], ("org01", "wt", "afternoon", "")),
        ("left", ["organoid"], ("org01-left", "wt", "", "")),
        ("after_wash_final2", ["nothing"], ("org01", "wt", "after_wash", "")),
        ("mask", ["exclude"], None),
    ],
)
def test_a_suffix_is_asked_about_once(lab, suffix, answer, meaning):
    lab("experiment", "new", "later")
    for day in (2, 3):
        lab.photograph(f"org01_wt_d{day}_LabA_{suffix}.jpg")
    lab.ingest()
    assert (lab.areas(), held(lab)) == ([], 2)
    said = lab.answer(*answer)
    lab.photograph(f"later/org01_wt_d4_LabA_{suffix.upper()}.jpg")
    lab.ingest()
    rows = lab.rows("SELECT org_id, clone, stage, objective FROM measurements WHERE day < 4")
    assert (rows, len(lab.areas()), held(lab)) == (
        [meaning] * 2 if meaning else [],
        3 * bool(meaning),
        0,
    )
    scales = lab.column("SELECT um_per_px FROM measurements WHERE objective != ''")
    assert set(scales) <= {None}
    lab.undo(said)
    assert (lab.areas(), held(lab)) == ([], 3)


def test_a_declared_stage_needs_no_answer_and_ends_no_growth_phase(lab):
    for day, suffix in ((2, ""), (4, "_Afternoon"), (6, "")):
        lab.photograph(f"org01_wt_d{day}_LabA{suffix}.jpg", 10_000 * day)
    lab.ingest()
    lab.put("experiment.toml", b'stages = ["afternoon"]')
    lab("export")
    assert lab.column("SELECT stage FROM measurements ORDER BY day") == ["", "afternoon", ""]
    growth = (lab.folder / "export/inbox/organoid_growth.csv").read_text("utf-8-sig")
    assert len(growth.splitlines()) == 2
