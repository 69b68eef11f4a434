import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daemon.numbers import to_number
from tests.support import DATA, LAB_A_SCALE, needs_data, pdf_text

EXPECTED = [("org01", "Müller", 2, "LabA", 342953.5), ("org02", "Müller", 4.5, "LabA", 1218094)]
TABLES = {
    "plain": "organoid,clone,day,lab,area_um2\n"
    "org01,Müller,2,LabA,342953.5\norg02,Müller,4.5,LabA,1218094".encode(),
    "German Excel": "Größen;;;;\r\n\r\nOrganoid;Clone;Day;Lab;Area"
    " (µm²)\r\n1;Müller;2;LabA;342.953,5\r\n;;;;\r\n2;Müller;4,5;laba;1.218.094\r\n".encode(
        "cp1252"
    ),
    "Unicode text": "ORG ID\tCLONE\tDAY\tLAB\tAREA"
    " MM2\n1\tMüller\td02\tLabA\t0,3429535\n2\tMüller\tDay 4.5\tLabA\t1,218094\n".encode("utf-16"),
    "unit column": 'sep=,\nimage,area,unit\nD:\\x\\org1_Müller_d2_LabA.jpg,"342,953.5",µm^2\n'
    "org2_Müller_d4.5_LabA,1.218094,mm²\n".encode("utf-8-sig"),
}


def imported(lab):
    return lab.rows(
        "SELECT org_id, clone, day, lab, round(area_um2, 1) FROM measurements ORDER BY 1"
    )


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_as_people_save_it(lab, kind):
    (lab.folder / "t.csv").write_bytes(TABLES[kind])
    lab("import-table", lab.folder / "t.csv")
    assert imported(lab) == EXPECTED


def test_a_workbook_with_a_title_and_another_sheet(lab):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in [
        ["Sizes"],
        [],
        [None, "Organoid", "Clone", "Day", "Area [µm²]"],
        *([None, *r[:3], r[4]] for r in EXPECTED),
    ]:
        sheet.append(row)
    workbook.save(lab.folder / "t.xlsx")
    assert "give --lab" in lab("import-table", lab.folder / "t.xlsx", status=1)
    lab("import-table", lab.folder / "t.xlsx", "--lab", "LabA")
    assert imported(lab) == EXPECTED


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("org02;wt;2;LabA;big", "row 3: the area 'big' is not a number"),
        ("org02;wt;2;LabA;34.246", "thousands separator"),
        ("org02;wt;2;LabA;-5", "row 3: -5 cannot be"),
        ("org02;wt;soon;LabA;5000", "row 3: the day 'soon'"),
        ("org02;;2;LabA;5000", "row 3: the clone is missing"),
        ("org1;WT;2;LabA;5001", "row 2 and row 3 give different areas"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(lab, row, message):
    lab("report")
    (lab.folder / "t.csv").write_text(
        f"organoid;clone;day;lab;area_px\norg01;wt;2;LabA;5000\n{row}\n"
    )
    assert message in lab("import-table", lab.folder / "t.csv", status=1)
    assert imported(lab) == []


def test_other_values_under_the_same_names_need_a_decision(lab):
    lab.import_rows([("org01", "wt", 2, "LabA", 0.3)])
    with pytest.raises(AssertionError, match="--experiment NAME"):
        lab.import_rows([("org01", "wt", 2, "LabA", 0.4)])
    lab.import_rows([("org01", "wt", 2, "LabA", 0.4)], "--replace")
    assert lab.column("SELECT area_mm2 FROM measurements") == [0.4]


@needs_data
def test_the_studys_table_as_it_is_and_with_pixels_only(lab):
    with (DATA / "study/sizes.csv").open() as file:
        rows = list(csv.DictReader(file))
    (lab.folder / "px.csv").write_text(
        "img_id,org_size_px2\n" + "".join(f"{r['img_id']},{r['org_size_px2']}\n" for r in rows)
    )
    lab("import-table", DATA / "study/sizes.csv")
    assert "Imported 0" in lab("import-table", DATA / "study/sizes.csv")
    lab("import-table", lab.folder / "px.csv", "--experiment", "pixels")
    expected = sorted(float(row["org_size_mikrometer2"]) for row in rows)
    for experiment in ("inbox", "pixels"):
        assert lab.column(
            "SELECT area_um2 FROM measurements WHERE experiment = ? ORDER BY 1", experiment
        ) == pytest.approx(expected)


@given(st.integers(0, 10**11), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]), st.booleans())
def test_numbers_in_any_locale(hundredths, marks, grouped):
    text = format(hundredths / 100, ",.2f" if grouped else ".2f").translate(
        str.maketrans(",.", marks)
    )
    assert to_number(text, None) == hundredths / 100


def test_an_imported_area_has_its_equivalent_diameter(lab):
    lab.import_rows([("org01", "wt", 2, "NewLab", 0.785398)])
    assert lab.column("SELECT equivalent_diameter_um FROM measurements") == [pytest.approx(1000)]


def test_every_column_and_sheet_is_used_or_named(lab):
    lab.configure(
        '[[calibration]]\nlab = "LabA"\nimage_size = [1024, 768]\nobjective = "10x"\num_per_px = 2'
    )
    workbook = openpyxl.Workbook()
    for row in [
        ["organoid", "clone", "day", "lab", "area_px", "Objective", "Medium", "Focus", "empty"],
        [1, "wt", 2, "LabA", 10_000, "5X", "E8", "good"],
        [1, "wt", 5, "LabA", 10_000, "5X", "E8", "fair"],
        [2, "wt", 2, "LabA", 10_000, 10],
        [3, "wt", 2, "LabA", 10_000, "20x"],
    ]:
        workbook.active.append(row)
    workbook.create_sheet("Batch 2").append(["Well", "Size"])
    workbook.create_sheet("Blank")
    workbook.save(lab.folder / "t.xlsx")
    said = lab("import-table", lab.folder / "t.xlsx")
    assert lab.column("SELECT um_per_px FROM measurements WHERE day = 2 ORDER BY org_id") == [
        LAB_A_SCALE,
        2,
        None,
    ]
    for told in (said.replace("\n", " "), lab("history"), pdf_text(lab("report").strip())):
        assert "Columns kept with each organoid: Medium. Columns not used: Focus" in told
        assert "headings: Batch 2." in told
        assert "empty" not in told


def test_an_import_can_be_undone_and_made_again(lab):
    first = lab.import_rows([("org01", "wt", 2, "LabA", 0.3)])
    second = lab.import_rows([("org01", "wt", 2, "LabA", 0.4)], "--replace")
    for said, left in ((second, [0.3]), (first, [])):
        lab.undo(said)
        assert lab.column("SELECT area_mm2 FROM measurements") == left
    lab.import_rows([("org01", "wt", 2, "LabA", 0.4)])
    assert lab.column("SELECT area_mm2 FROM measurements") == [0.4]


OLD_BATCH = [(number, "wt", day, "LabA", day / 10) for number in (1, 2) for day in (10, 30)]


def test_a_table_joins_organoids_of_the_same_ids_only_when_told_to(lab):
    lab.photograph("org01_wt_d32_LabA.jpg")
    lab.ingest()
    with pytest.raises(AssertionError, match="very same organoids, give --experiment inbox"):
        lab.import_rows(OLD_BATCH)
    lab.import_rows(OLD_BATCH, "--experiment", "inbox")
    assert lab.column("SELECT day FROM measurements WHERE org_id = 'org01' ORDER BY 1") == [
        10,
        30,
        32,
    ]


@pytest.mark.parametrize("table_first", [True, False])
def test_an_old_table_and_a_young_culture_are_never_one_batch(lab, table_first):
    lab.photograph("org01_wt_d02_LabA.jpg")
    steps = [lab.ingest, lambda: lab.import_rows(OLD_BATCH, "--experiment", "inbox")]
    for step in steps[:: -1 if table_first else 1]:
        step()
    days = "SELECT min(day), max(day) FROM measurements GROUP BY experiment ORDER BY 1"
    assert "another batch" in lab("status", status=1)
    lab.answer("experiment", "other")
    assert lab.rows(days) == [(2, 2), (10, 30)]


def test_a_picture_replaces_the_row_that_was_measured_on_it_and_no_other(lab):
    lab.import_rows([(1, "wt", 2, "LabA", 0.6), (2, "wt", 2, "LabA", 0.4)])
    for number in (1, 2):
        lab.photograph(f"org0{number}_wt_d02_LabA.jpg")
    lab.ingest()
    assert list(lab.states().values()) == ["measured", "held"]
    assert lab.column("SELECT model = 'imported' FROM measurements ORDER BY org_id") == [0, 1]


def test_a_suffix_in_a_table_is_asked_about_too(lab):
    (lab.folder / "t.csv").write_text("img_id,area_mm2\no1_wt_d2_LabA_DMSO,1\no1_wt_d2_LabA_drug,2")
    assert "What does _dmso mean" in lab("import-table", lab.folder / "t.csv")
    assert imported(lab) == []


@pytest.mark.parametrize(
    ("clone", "encoding"),
    [("TUBA1AΔ", "utf-8"), ("Δ", "utf-8-sig"), ("TUBA1AΔ", "utf-16"), ("Müller-µ", "cp1252")],
)
def test_a_clones_letters_survive_each_way_of_saving(lab, clone, encoding):
    text = f"organoid;clone;day;lab;area_mm2\n1;{clone};2;A;0,5\n"
    (lab.folder / "t.csv").write_bytes(text.encode(encoding))
    lab("import-table", lab.folder / "t.csv")
    assert lab.rows("SELECT clone, area_mm2 FROM measurements") == [(clone, 0.5)]
