import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daemon.tables.numbers import to_number
from tests.support import DATA, needs_data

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
