import cv2
import numpy as np
import pytest
from scipy.stats import gmean, ttest_ind

from models.rendering.canvas import Canvas
from models.rendering.dishes import dish
from tests.support import DATA, LAB_A_SCALE, Lab, about, encoded, needs_data, pdf_text

FOUR = ((0.2, 0.3, 30_000), (0.5, 0.3, 20_000), (0.8, 0.35, 15_000), (0.35, 0.75, 10_000))
CUT = (0.97, 0.8, 70_000)
OBJECTS = "SELECT object, flags, analysed FROM objects ORDER BY org_id, object"


def pool(lab, day=15):
    (lab.inbox / "experiment.toml").write_text(f'pooled_from_day = {day}\ncontrol = "wt"')


def test_a_dish_is_the_mean_of_its_whole_objects_and_no_fault(lab):
    pool(lab)
    lab.photograph("dish1_wt_d20_LabA.jpg", organoids=(*FOUR, CUT))
    assert "the mean of 4" in lab("ingest", lab.inbox / "dish1_wt_d20_LabA.jpg") + lab.ingest()
    assert lab.rows(OBJECTS) == [(1, "cut_by_frame", 0), *((n, "", 1) for n in (2, 3, 4, 5))]
    areas = lab.column("SELECT area_px FROM objects WHERE analysed ORDER BY object")
    assert areas == about(30_000, 20_000, 15_000, 10_000)
    assert lab.rows("SELECT area_um2, organoid_count, flags, analysed FROM measurements") == [
        (pytest.approx(gmean(areas) * LAB_A_SCALE**2), 5, "", 1)
    ]
    assert lab.warnings() == []
    lab("export", "--out", lab.folder / "out")
    assert cv2.imread(str(lab.folder / "out/inbox/masks/dish1_wt_d20_LabA.png"), -1).max() == 5
    text = pdf_text(lab("report").strip())
    assert "area of the organoids in 1 dish of 1 clone" in text
    assert "each dish entered as one unit" in text


def test_before_pooling_several_are_a_fault_and_the_setting_applies_at_once(lab):
    lab.photograph("dish1_wt_d20_LabA.jpg", organoids=FOUR)
    lab.ingest()
    assert lab.warnings() == [("dish1", 20, "several_organoids")]
    assert lab.areas() == about(30_000)
    assert lab.column("SELECT analysed FROM objects") == [0] * 4
    pool(lab)
    lab("status")
    assert lab.warnings() == []
    assert lab.column("SELECT analysed FROM objects") == [1] * 4


def test_another_field_of_a_dish_is_not_taken_for_a_retake(lab):
    pool(lab)
    lab.photograph("dish1_wt_d20_LabA.jpg", organoids=(*FOUR, CUT))
    lab.photograph("dish1_wt_d20_LabA_2.jpg")
    lab.ingest()
    assert lab.states()["dish1_wt_d20_LabA_2.jpg"] == "held"


def test_objects_outlive_a_merge_and_a_past_report(lab, tmp_path):
    pool(lab)
    lab.photograph("dish1_wt_d20_LabA.jpg", organoids=FOUR, days_ago=3)
    lab.ingest()
    other = Lab(tmp_path / "other")
    other("merge", lab.tracker)
    query = "SELECT object, area_um2, darkness, analysed FROM objects ORDER BY 1"
    assert other.rows(query) == lab.rows(query)
    [day] = lab.column("SELECT date(captured_at) FROM measurements")
    assert "each dish entered" in pdf_text(lab("report", "--date", day).strip())


def test_organoids_beside_a_clump_are_found_too(lab):
    """At first sight, the clump is one lobed organoid and the others are debris."""
    pool(lab)
    for seed in (19, 58, 66):
        made = dish(Canvas(np.random.default_rng(seed), 384, 512), 12, 22, (), 0.85, plain=True)
        lab.put(f"dish{seed}_wt_d20_LabA.png", encoded(made.picture, ".png"))
    lab.ingest()
    assert lab.column("SELECT count(*) FROM objects GROUP BY org_id") == [12] * 3


def test_organoids_that_touch_are_parted_and_a_lobed_one_is_not(lab):
    pool(lab)
    lab.photograph("pair_wt_d20_LabA.jpg", organoids=((0.38, 0.5, 50_000), (0.6, 0.5, 40_000)))
    lobed = np.full((768, 1024), 210, np.uint8)
    for centre, radius in (((500, 380), 150), ((640, 320), 85), ((400, 490), 75)):
        cv2.circle(lobed, centre, radius, 70, -1)
    noise = np.random.default_rng(0).normal(0, 3, lobed.shape)
    lab.put(
        "lobed_wt_d20_LabA.png", encoded((cv2.blur(lobed, (7, 7)) + noise).astype("u1"), ".png")
    )
    lab.ingest()
    assert lab.rows("SELECT org_id, count(*) FROM objects GROUP BY 1") == [
        ("lobed", 1),
        ("pair", 2),
    ]
    assert lab.rows("SELECT buds, flags FROM objects WHERE org_id = 'lobed'") == [(2, "")]


def dishes(seed=0):
    """Log areas by clone, dish and organoid. Dishes differ, and the clones do not."""
    rng = np.random.default_rng(seed)
    return rng.normal(0, 0.2, (2, 3, 1)) + rng.normal(0, 0.05, (2, 3, 12))


@pytest.mark.parametrize("header", ["organoid,other", "other,dish", "organoid,dish"])
def test_imported_organoids_of_one_dish_count_as_one_replicate(lab, header):
    is_pooled_first, logs = header != "organoid,dish", dishes()
    rows = [
        (f"D{d}" if header == "organoid,other" else f"{d}-{n}x", f"D{d}", clone, 30, "A", np.exp(v))
        for (side, d, n), v in np.ndenumerate(logs)
        for clone in [("mut", "wt")[side]]
    ]
    header = f"{header.replace('other,dish', 'organoid,dish')},clone,day,lab,area_mm2"
    if is_pooled_first:
        pool(lab)
    lab.import_rows(rows, header=header)
    pool(lab)
    [row] = lab.compare().itertuples()
    assert row.p == pytest.approx(ttest_ind(*logs.mean(axis=2), equal_var=False).pvalue, rel=1e-4)
    assert row.organoids == 72
    assert "Each dish counts once (3 and 3)" in row.remark
    stored = lab.column("SELECT area_mm2 FROM objects WHERE analysed ORDER BY 1")
    assert stored == pytest.approx(sorted(np.exp(logs).ravel()))
    lab.import_rows(rows, "--experiment", "inbox", header=header) if is_pooled_first else None
    assert lab.column("SELECT count(*) FROM objects") == [72]


def test_a_changed_row_of_an_imported_dish_is_not_passed_over(lab):
    rows = [("D1", "wt", 30, "A", area) for area in (3, 2, 1)]
    (lab.folder / "t.csv").write_text("organoid,clone,day,lab,area_mm2\nD1,wt,30,A,3\nD1,wt,30,A,2")
    assert "pooled_from_day" in lab("import-table", lab.folder / "t.csv", status=1)
    pool(lab)
    lab.import_rows(rows)
    assert "--replace" in lab("import-table", lab.folder / "t.csv", status=1)


@needs_data
def test_no_swap_is_advised_among_pooled_organoids(lab):
    pool(lab, 22)
    lab("import-table", DATA.parent / "cases/tables/pooled.csv")
    assert {kind for *_, kind in lab.warnings()} == {"size_outlier"}
    assert [org_id for org_id, day, _ in lab.warnings() if day >= 22] == []
