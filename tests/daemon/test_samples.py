"""The sample sheet, and the same columns in an imported table."""

import math

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import first_page, pdf_text, wait_for
from tracker.treatments import split_dose
from tracker.wells import Well, ids_in, plate_and_well

WELLS = [f"{row}{column:02}" for row in "AB" for column in range(1, 5)]


def plate(lab, factor=lambda well, day: 1):
    lab.import_rows(
        [
            (well, "H9", day, "LabA", day / 10 * (1 + n / 100) * factor(well, day))
            for n, well in enumerate(WELLS)
            for day in (10, 14)
        ]
    )


def described(lab, columns="condition, control"):
    lab("history")
    return lab.rows(f"SELECT {columns}, count(*) FROM organoids GROUP BY {columns} ORDER BY 1")


SHEETS = {
    "blocks": b"organoid,treatment,dose,Medium\nA1-A4,DMSO,,E8\nB1:B4,drug,0.5 uM,E8",
    "German Excel": b"Plan;;;\r\n;;;\r\nWell;Treatment;Dose (uM);Medium\r\n"
    b"a1, a2, A03-A04;DMSO;;E8\r\n;;;\r\nB1 - B4;drug;0,5;E8\r\n",
    "pasted from Word": "well,treatment,dose,Medium\nA1-A4,DMSO,,E8\nB1-B2,drug,0.5 uM,E8\n"
    "B3-B4,drug,0.5\u00a0uM,E8".encode(),
    "a clone and its wells": b"clone\torganoid\ttreatment\tMedium\n"
    b"h9\t\tDMSO\tE8\nH9\tB1-B4\tdrug 0.5 uM",
}


@pytest.mark.parametrize("kind", SHEETS)
def test_a_sheet_written_after_the_pictures_gives_each_its_condition(lab, kind):
    plate(lab)
    (lab.inbox / ("samples.CSV" if "Excel" in kind else "samples.csv")).write_bytes(SHEETS[kind])
    assert described(lab, "condition, control, dose, details") == [
        ("H9 DMSO", None, None, '{"Medium": "E8"}', 4),
        ("H9 drug 0.5 uM", "H9 DMSO", "500 nM", '{"Medium": "E8"}', 4),
    ]
    assert lab.column("SELECT DISTINCT condition FROM measurements WHERE org_id = 'B02'") == [
        "H9 drug 0.5 uM"
    ]


def test_a_workbook_serves_too_and_edits_apply_while_the_daemon_runs(lab):
    plate(lab)
    lab.start()
    for name in ("first", "second"):
        workbook = openpyxl.Workbook()
        for row in (["Clone", "Condition"], ["H9", name]):
            workbook.active.append(row)
        workbook.save(lab.inbox / "samples.xlsx")
        wait_for(lambda name=name: set(lab.column("SELECT condition FROM measurements")) == {name})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("organoid,condition\nA1-B2,x\nB2,y", "row 3: the condition of B2 is y, but row 2 says x"),
        ("clone,treatment\nH9,DMSO\nH9,drug", "in an `organoid` column"),
        ("organoid,condition\nA7-B2,x", "A7-B2 is no block"),
        ("organoid,condition\n,x", "names no organoid and no clone"),
        ('organoid,dose\nA1,"1,000"', "thousands separator"),
        ("what,ever\n1,2", "no heading row"),
    ],
)
def test_a_bad_sheet_is_named_and_the_last_good_one_stays(lab, text, message):
    plate(lab)
    (lab.inbox / "samples.csv").write_text("clone,condition\nH9,good")
    before = described(lab)
    (lab.inbox / "samples.csv").write_text(text)
    assert message in lab("status", status=1)
    assert message in lab("compare", status=1)
    assert described(lab) == before
    assert "The experiment's settings cannot be read" in first_page(lab)


@pytest.mark.parametrize(
    ("design", "sheet", "controls"),
    [
        ("", "", ["wt DMSO", "ko DMSO", None, "wt DMSO"]),
        ('control = "ko"', "", [None, "ko DMSO", "ko DMSO", "wt DMSO"]),
        ('control = "wt drug"', "", ["wt drug", "wt drug", "wt drug", None]),
        ("", "clone,control\nko,wt", ["wt DMSO", "wt drug", None, None]),
    ],
)
def test_a_treatment_has_its_own_vehicle_unless_told_otherwise(lab, design, sheet, controls):
    rows = [(1, clone, drug, 9, "A", 1) for clone in ("ko", "wt") for drug in ("DMSO", "drug")]
    lab.import_rows(rows, header="organoid,clone,treatment,day,lab,area_mm2")
    (lab.inbox / "experiment.toml").write_text(design)
    if sheet:
        (lab.inbox / "samples.csv").write_text(sheet)
    assert [row[1] for row in described(lab)] == controls


def test_siblings_follow_the_condition(lab):
    plate(lab, lambda well, day: 0.5 if well >= "A04" and day == 14 else 1)
    assert {kind for *_, kind in lab.warnings()} >= {"sudden_jump"}
    (lab.inbox / "samples.csv").write_text('organoid,treatment\nA1-A3,DMSO\n"A4,B1-B4",drug')
    lab("history")
    assert lab.rows("SELECT org_id, clone, kind FROM anomalies") == [(None, "H9", "group_shift")]
    assert "H9 drug, day 14" in first_page(lab)


def test_a_sheet_that_contradicts_a_name_is_a_finding_and_keeps_it_out(lab):
    plate(lab)
    (lab.inbox / "samples.csv").write_text("organoid,clone\nA1-A4,H9\nB1-B3,H9\nB4,H1")
    lab("history")
    assert lab.warnings() == [("B04", 10, "sheet_mismatch"), ("B04", 14, "sheet_mismatch")]
    assert lab.column("SELECT DISTINCT org_id FROM measurements WHERE NOT analysed") == ["B04"]
    lab.accept("sheet_mismatch")
    assert lab.column("SELECT min(analysed) FROM measurements") == [1]


def test_the_sheets_plates_tell_folders_apart_and_get_a_heat_map(lab):
    (lab.inbox / "samples.csv").write_text("plate,organoid,treatment\n1,A1-B12,DMSO\n2,A1-B12,drug")
    for folder in ("Plate 1", "plate2"):
        for well in WELLS[:4]:
            lab.photograph(f"{folder}/{well}_H9_d05_LabA.jpg")
    lab.ingest()
    assert described(lab, "plate, condition") == [("1", "H9 DMSO", 4), ("2", "H9 drug", 4)]
    assert "Plates Area in mm²" in pdf_text(lab("report").strip())


def test_an_import_describes_its_organoids_until_it_is_undone_or_the_sheet_says_otherwise(lab):
    rows = [(n, "H9", 9, "A", 1) for n in (1, 2)]
    lab.import_rows(rows)
    said = lab.import_rows(
        [(*row, "x") for row in rows], header="organoid,clone,day,lab,area_mm2,condition"
    )
    assert described(lab, "condition") == [("x", 2)]
    (lab.inbox / "samples.csv").write_text("organoid,condition\n2,y")
    assert described(lab, "condition") == [("x", 1), ("y", 1)]
    lab.undo(said)
    assert described(lab, "condition") == [("H9", 1), ("y", 1)]


def test_wells_of_two_plates_stay_apart_in_later_tables_too(lab):
    header = "plate,well,clone,day,lab,area_mm2"
    lab.import_rows([(1, "A1", "H9", 9, "A", 1), (2, "A1", "H9", 9, "A", 2)], header=header)
    lab.import_rows([(2, "A1", "H9", 12, "A", 3)], "--experiment", "inbox", header=header)
    assert lab.rows("SELECT org_id, last_day FROM organoids ORDER BY 1") == [
        ("plate1-A1", 9),
        ("plate2-A1", 12),
    ]


def test_fijis_table_needs_its_unit(lab):
    table = lab.folder / "Results.csv"
    table.write_text(" ,Label,Area,Mean\n1,org01_wt_d02_LabA.jpg:0384-0512,34246,80.5\n")
    assert "give --unit" in lab("import-table", table, status=1)
    lab("import-table", table, "--unit", "px")
    assert lab.rows("SELECT org_id, day, round(area_um2) FROM measurements") == [
        ("org01", 2, 342954)
    ]


@pytest.mark.parametrize(("heading", "value"), [("Diameter (µm)", 1000), ("diameter_mm", 1)])
def test_a_diameter_gives_the_area_of_its_circle(lab, heading, value):
    lab.import_rows([(1, "wt", 2, "A", value)], header=f"organoid,cell line,day,lab,{heading}")
    assert lab.column("SELECT area_mm2 FROM measurements") == [pytest.approx(math.pi / 4)]


def test_marks_reach_the_view_the_report_and_the_export(lab):
    lab.import_rows([(n, "wt", 10, "LabA", 1) for n in range(1, 12)])
    lab.end("org02", "lost")
    lab.end("org10", "harvested")
    (lab.folder / "cysts.csv").write_text("organoid,clone,cystic\n3,wt,yes")
    lab("import-cysts", lab.folder / "cysts.csv")
    assert "wt 11 1 0 1 1 82%" in pdf_text(lab("report").strip())
    lab("export")
    read = {path.stem: pd.read_csv(path) for path in lab.folder.glob("export/inbox/*.csv")}
    organoids = read["organoids"]
    assert organoids.org_id.tolist() == [f"org{n:02}" for n in range(1, 12)]
    assert (organoids.fate[1], organoids.fate_day[1], organoids.cystic[2]) == ("lost", 10, 1)
    assert "Marked org02 (wt) lost" in read["history"].summary[1]
    assert set(read["provenance"]["item"]) == {"version", "model"}
    meanings = read.pop("dictionary")
    assert set(zip(meanings.table, meanings.column, strict=True)) == {
        (title, column) for title, table in read.items() for column in table
    }
    assert not meanings.meaning.str.contains("further column").any()
    lab.import_rows([(2, "wt", 14, "LabA", 1.2)], "--experiment", "inbox")
    assert lab.warnings() == [("org02", 14, "seen_again")]


def test_no_rule_follows_an_id_once_organoids_are_pooled(lab):
    sizes = [0.6, 0.8, 1, 1.1, 1.3, 1.6]
    rows = [(n, "wt", 10, "A", size) for n, size in enumerate(sizes)]
    lab.import_rows(rows + [(n, "wt", 14, "A", 1.2 * size) for n, size in enumerate(sizes[:0:-1])])
    assert lab.warnings() != []
    (lab.inbox / "experiment.toml").write_text("pooled_from_day = 14")
    lab("history")
    assert lab.warnings() == lab.rows("SELECT * FROM growth") == []


wells = st.builds(Well, st.integers(0, 15), st.integers(0, 23))


@given(wells, wells, st.sampled_from(["-", ":", " - ", "\u2013", " to "]))
def test_a_block_is_the_rectangle_between_its_corners(one, other, dash):
    first, last = Well(*map(min, one, other)), Well(*map(max, one, other))
    found = {plate_and_well(name)[1] for name in ids_in(f"{first}{dash}{last}".lower())}
    assert len(found) == (last.row - first.row + 1) * (last.column - first.column + 1)
    assert {one, other} <= found


@given(
    st.integers(1, 999), st.sampled_from([("nM", 1e-9), ("µM", 1e-6), ("uM", 1e-6), ("mM", 1e-3)])
)
def test_a_dose_is_read_as_it_is_written(amount, unit):
    treatment, dose = split_dose(f"CHIR 99021_{amount}{unit[0]}")
    assert (treatment, dose.amount) == ("CHIR 99021", pytest.approx(amount * unit[1]))
    assert split_dose(str(dose)) == ("", dose)


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("x", ""), ("1", "0"), ("WAHR", "FALSCH")])
def test_a_control_column_may_just_mark_the_control(lab, yes, no):
    plate(lab)
    sheet = f"organoid,condition,control\nA1-A4,healthy,{yes}\nB1-B4,patient,{no}"
    (lab.inbox / "samples.csv").write_text(sheet)
    assert described(lab) == [("healthy", None, 4), ("patient", "healthy", 4)]
