import csv
import random
import re
from datetime import date, timedelta
from xml.etree import ElementTree

import openpyxl
import pypdf
import pytest

from tests.support import needs, pdf_text, rendered


def report(lab, *options):
    lab("report", "--out", lab.folder / "r.pdf", *options)
    return pdf_text(lab.folder / "r.pdf")


def test_without_data(lab):
    assert "No measurements yet" in report(lab)


def test_with_only_a_held_file_or_no_calibration(lab):
    lab.photograph("Snap.jpg")
    lab.ingest()
    assert "Snap.jpg: held" in report(lab)
    lab.photograph("org01_wt_d02_LabC.jpg")
    lab.ingest()
    assert "No calibration fits LabC" in report(lab)
    lab("export")


def test_the_first_page_tells_the_news_and_the_methods_tell_the_means(lab):
    lab.edit('"A4"', '"Letter"')
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.photograph("org02_wt_d02_LabA.jpg", organoids=((0.08, 0.5, 60_000),))
    lab.ingest()
    text = report(lab)
    first = pypdf.PdfReader(lab.folder / "r.pdf").pages[0]
    assert (first.mediabox.width, first.mediabox.height) == (612, 792)
    for part in ("2 new measurements", "org02 (wt), day 2, LabA: cut by frame", "Page 1 of"):
        assert part in " ".join(first.extract_text().split())
    [model] = lab.column("SELECT DISTINCT model FROM measurements")
    for part in (
        model,
        "3.1646 µm per pixel (LabA",
        "No measurement was excluded",
        "no true size of their organoid: 1 (cut by frame: 1)",
    ):
        assert part in text


def test_many_clones_and_odd_names(lab):
    clones = ["$x^{2$", "_Müller-β", "long" * 30, *(f"clone{n}" for n in range(21))]
    lab.import_rows(
        [
            (n, clone, day, "LabA", day * (1 + n / 20))
            for clone in clones
            for n in range(3)
            for day in (2, 4)
        ]
    )
    text = report(lab)
    assert all(name in text for name in ("$x^{2$", "_Müller-β", "clone20", "No control is named"))


def test_a_warning_that_repeats_is_one_row(lab):
    for number in range(1, 7):
        lab.photograph(f"org0{number}_wt_d02_LabA.jpg", organoids=((0.08, 0.5, 60_000),))
    lab.ingest()
    text = report(lab)
    assert text.count("The frame cuts the organoid") == 2  # on the first page, and with its picture
    assert "Today, retake 6 pictures." in text
    assert "org06 (wt) day 2 LabA" in text


@pytest.mark.parametrize("seed", range(4))
def test_any_scrap_of_an_experiment_has_its_report_comparison_and_export(lab, seed):
    rng = random.Random(seed)

    def some(*choices):
        return rng.sample(choices, rng.randint(1, min(3, len(choices))))

    rows = [
        (batch, f"{row}{n}", clone, dose, day, stage, where, rng.choice([1, 1, 1.1, 1.3, 0.2]))
        for batch in some("a", "b", "c")
        for clone in some("wt", "ko", "$_x")
        for dose, row in some(("DMSO", "A"), ("1 uM", "B"), ("3 uM", "C"))
        for day, stage in some((0, ""), (10, ""), (11, ""), (11, "after x"), (30, ""))
        for where in some("LabA", "LabB")
        for n in some(1, 2, 3, 4)
    ]
    lab.import_rows(rows, header="batch,organoid,clone,treatment,day,stage,lab,area_mm2")
    batch = rows[0][0]
    design = rng.choice(["", "primary_day = 11", "pooled_from_day = 11", 'control = "nobody"'])
    (lab.inbox / batch / "experiment.toml").write_text(design)
    table = lab.compare()
    assert (table.remark[table.p.isna()] != "").all()
    for text in (pdf_text(lab.folder / "out/report.pdf"), report(lab, "--experiment", batch)):
        assert not re.search(r"\b(nan|None|inf)\b", text)
    lab("export", "--experiment", batch)


def test_an_earlier_days_report_knows_nothing_later(lab):
    lab.photograph("org01_wt_d02_LabA.jpg", days_ago=5)
    lab.photograph("org02_wt_d05_LabA.jpg", days_ago=2)
    lab.ingest()
    text = report(lab, "--date", date.today() - timedelta(5))
    assert "1 new measurement" in text
    assert "org01" in text
    assert "org02" not in text


def test_an_earlier_days_report_is_as_it_was_then(lab):
    then = date.today() - timedelta(5)
    for number in (1, 2):
        lab.photograph(f"org0{number}_wt_d02_LabA.jpg", 40_000, days_ago=5)
    lab.ingest()
    before = report(lab, "--date", then)
    lab.photograph("org01_wt_d02_LabA_2.jpg", 70_000, days_ago=3)
    lab.ingest()
    lab.answer("retakes")
    lab("exclude", "org02_wt_d02_LabA", "--reason", "mould")
    lab("calibrate", "--lab", "LabA", "--um", 100, "--px", 100, "--correct")
    assert report(lab, "--date", then) == before
    assert "org01 wt d2 LabA · 0.40 mm²" in before
    now = report(lab)
    assert "org01_wt_d02_LabA_2.jpg counts in place of org01_wt_d02_LabA.jpg" in now
    assert "Measurements set aside for a retake: 1" in now


def test_each_active_experiment_has_its_own_report(lab):
    for name in ("one", "two"):
        lab.import_rows([(1, f"clone-{name}", 2, "LabA", 1)], "--experiment", name)
    texts = [pdf_text(path) for path in lab("report").splitlines()]
    assert sorted(("clone-one" in text, "clone-two" in text) for text in texts) == [
        (False, True),
        (True, False),
    ]


def test_exports_paste_into_prism_and_names_stay_text(lab):
    lab.import_rows(
        [
            (1, "wt", 2, "LabA", 1),
            (2, "wt", 2, "LabA", 2),
            (1, "wt", 5, "LabA", 3),
            (1, "=1+1", 2, "LabA", 4),
        ]
    )
    lab("export", "--out", lab.folder / "out")
    folder = lab.folder / "out/inbox"
    workbook = openpyxl.load_workbook(folder / "results.xlsx")
    assert list(workbook["area_mm2"].values) == [
        (None, None, None, "wt", "wt", "=1+1", "=1+1"),
        ("lab", "stage", "day", "org01", "org02", "org01", None),
        ("LabA", None, 2, 1, 2, 4, None),
        ("LabA", None, 5, 3, None, None, None),
    ]
    assert not any(cell.data_type == "f" for sheet in workbook for row in sheet for cell in row)
    with (folder / "measurements.csv").open(encoding="utf-8-sig") as file:
        assert {row["clone"] for row in csv.DictReader(file)} == {"wt", "'=1+1"}
    assert "=1+1" in "".join(ElementTree.parse(folder / "figures/growth.svg").getroot().itertext())


def test_an_export_never_replaces_other_files_and_is_not_taken_for_pictures(lab):
    lab.photograph("org01_wt_d02_LabA.jpg")
    lab.ingest()
    assert "not an earlier export" in lab("export", "--out", lab.folder, status=1)
    lab("export", "--out", lab.inbox / "results")
    assert lab.ingest().strip() == "1 unchanged"


@needs("radiomics")
def test_texture_features_are_added_by_the_config(lab):
    lab.photograph("org01_wt_d02_LabA.png")
    lab.ingest()
    lab.configure("[model]\ntexture = true")
    lab("reprocess")
    features = dict(lab.rows("SELECT feature, value FROM features"))
    assert features["firstorder_Mean"] == pytest.approx(rendered()[300:460, 430:590].mean(), abs=25)
    assert features["glcm_Contrast"] > 0
