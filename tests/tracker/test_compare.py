"""`compare` and the first page state nothing that the data do not carry."""

import math
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.support import DATA, first_page, needs_data, pdf_text

DAYS = (10, 16, 22, 30, 45, 60)
CASES = DATA.parent / "cases/tables"
needs_cases = pytest.mark.skipif(not CASES.is_dir(), reason="the case tables are not there")


def grown(clones, days=DAYS, organoids=8, lab="LabA", seed=0):
    """Rows on one flattening curve. `clones` has each one's factor."""
    rng = np.random.default_rng(seed)
    return [
        (n, clone, day, lab, factor * own * (1 - math.exp(-day / 25)) * 4 * rng.lognormal(0, 0.02))
        for clone, factor in clones.items()
        for n, own in enumerate(rng.lognormal(0, 0.05, organoids), start=1)
        for day in days
    ]


def on_day(table, day, measure="area"):
    [row] = table[(table.day == day) & (table.measure == measure)].itertuples()
    return row


def test_two_patients_against_their_own_controls_across_batches(lab):
    rng, rows = np.random.default_rng(1), []
    for line, factor in {"P1mut": 0.7, "P1iso": 1, "P2mut": 1.5, "P2iso": 1.5}.items():
        clones = {f"c{n}": factor * rng.lognormal(0, 0.04) for n in (1, 2, 3)}
        for batch, level in enumerate((0.8, 1, 1.3)):
            own = grown({c: f * level for c, f in clones.items()}, seed=rng.integers(999))
            control = line.replace("mut", "iso")
            rows += [(f"B{batch}", line, line, control, *row) for row in own]
    header = "batch,cell line,condition,control,organoid,clone,day,lab,area_mm2"
    assert "into B0, B1, B2" in lab.import_rows(rows, header=header)
    (lab.inbox / "B0/experiment.toml").write_text("primary_day = 45")
    table = lab.compare()
    assert ",".join(table.columns) == (
        "condition,control,measure,day,ratio,low,high,p,p_holm,batches,clones,organoids,remark"
    )
    first, second = (on_day(table[table.condition == name], 45) for name in ("P1mut", "P2mut"))
    assert (first.control, first.batches, first.clones, first.organoids) == ("P1iso", 3, 6, 144)
    assert first.low < 0.7 < first.high < 1
    assert second.low < 1 < second.high
    assert first.p_holm == pytest.approx(2 * first.p)
    assert "On day 45, P1mut is" in pdf_text(lab.folder / "out/report.pdf")
    assert "the clone was the replicate" in (lab.folder / "out/methods.txt").read_text("utf-8")
    figure = ElementTree.parse(lab.folder / "out/figures/superplot.svg").getroot()
    assert {"P1mut", "B2", "Area (mm²)"} <= set(figure.itertext())
    assert "P2iso" in pdf_text(lab.folder / "out/figures/growth.pdf")
    assert on_day(lab.compare("B0", "b1").query("condition == 'P1mut'"), 45).batches == 2


@needs_cases
def test_the_project_table_holds_its_truths(lab):
    lab("import-table", CASES / "project_all.csv")
    assert lab.compare().empty
    assert "No control is named" in pdf_text(lab.folder / "out/report.pdf")
    for batch in ("B1", "B2", "B3"):
        (lab.inbox / batch / "samples.csv").write_text(
            "condition,control\nP1mut,P1iso\nP2mut,P2iso"
        )
    table = lab.compare()
    for condition, truth in (("P1mut", 0.7), ("P2mut", 1)):
        row = on_day(table[table.condition == condition], 60)
        assert row.low < truth < row.high


def photograph_day_60(lab, cut):
    """The mutant is 0.6 of the control. Of a cut control, about 0.6 is in the frame."""
    for n in range(1, 6):
        area, x = 150_000 + 3000 * n, 0.03 if n <= cut else 0.5
        lab.photograph(f"org{n}_wt_d60_LabA.jpg", organoids=((x, 0.5, area),), seed=n)
        lab.photograph(f"org{n}_mut_d60_LabA.jpg", int(0.6 * area), seed=n)
    lab.ingest()
    assert lab.column("SELECT sum(NOT analysed) FROM measurements") == [cut]
    return on_day(lab.compare(), 60)


@pytest.mark.parametrize("cut", [3, 5])
def test_controls_that_outgrow_the_frame_are_not_compared(lab, cut):
    row = photograph_day_60(lab, cut)
    assert np.isnan([row.ratio, row.low, row.high, row.p, row.p_holm]).all()
    assert f"The frame cuts {cut} of 5 organoids of wt" in row.remark
    page = first_page(lab)
    assert "mut cannot be tested" in page
    assert "only lower bounds" in page


def test_one_cut_organoid_widens_the_interval(lab):
    row = photograph_day_60(lab, cut=1)
    assert row.low < 0.6 < row.high < 1
    assert "The frame cuts 1 organoid" in row.remark
    lab("exclude", "org1_wt_d60_LabA", "--reason", "cut")
    assert row.low < on_day(lab.compare(), 60).low


def test_any_shape_feature_can_be_compared(lab):
    photograph_day_60(lab, cut=0)
    table = lab.compare("--measure", "perimeter")
    assert on_day(table, 60, "perimeter").ratio == pytest.approx(0.6**0.5, rel=0.03)
    assert on_day(table, 60, "elongation").ratio == pytest.approx(1, abs=0.02)
    assert "in perimeter, mut is 2" in pdf_text(lab.folder / "out/report.pdf")


def scaled(rows, factor, which):
    return [(*row[:4], row[4] * (factor if which(*row[:3]) else 1)) for row in rows]


def analysed(lab):
    return lab.rows("SELECT org_id, clone, day FROM measurements WHERE NOT analysed ORDER BY 1")


def test_a_wrong_objective_stays_out_until_it_is_accepted_and_an_outlier_stays_in(lab):
    rows = scaled(grown({"wt": 1, "ko": 1.3}), 0.25, lambda *key: key == (2, "ko", 60))
    lab.import_rows(scaled(rows, 0.3, lambda n, clone, _: (n, clone) == (3, "wt")))
    assert analysed(lab) == [("org02", "ko", 60)]
    assert ("org03", 10, "size_outlier") in lab.warnings()
    assert on_day(lab.compare(), 60).organoids == 15
    lab.accept("wrong_objective")
    assert analysed(lab) == []
    assert on_day(lab.compare(), 60).organoids == 16


def test_the_report_says_if_a_conclusion_depends_on_what_is_left_out(lab):
    lab.import_rows(scaled(grown({"wt": 1, "ko": 1.3}), 0.25, lambda *key: key == (2, "ko", 60)))
    assert "Counting the 1 measurement left out would change" in on_day(lab.compare(), 60).remark
    assert "leave out 1 measurement that may be no true size; the conclusion on ko" in first_page(
        lab
    )


@pytest.mark.parametrize(("days", "is_out"), [([30], True), ([60], True), ([30, 45, 60], False)])
def test_a_whole_clone_at_the_wrong_objective_stays_out_unless_it_lasts(lab, days, is_out):
    rows = grown({"wt": 1, "ko": 1})
    lab.import_rows(scaled(rows, 0.25, lambda _, clone, day: clone == "ko" and day in days))
    assert len(analysed(lab)) == 8 * is_out
    assert math.isnan(on_day(lab.compare(), days[0]).ratio) == is_out


def test_growth_is_compared_over_shared_days(lab):
    lab.import_rows(grown({"wt": 1}) + grown({"ko": 1}, DAYS[:-1], seed=1))
    row = on_day(lab.compare(), 45, "growth_rate")
    assert row.low < 1 < row.high


def test_near_days_are_compared_with_the_gap_allowed_for(lab):
    lab.import_rows(grown({"wt": 1}, (10, 16, 22, 30)) + grown({"ko": 1}, (11, 16, 24, 40)))
    table = lab.compare()
    for day in (10, 22):
        assert on_day(table, day).ratio == pytest.approx(1, abs=0.02)
        assert "near day" in on_day(table, day).remark
    assert "wt has no picture on this day" in on_day(table, 40).remark


def test_near_days_without_a_known_growth_give_the_reason(lab):
    lab.import_rows(grown({"wt": 1}, [60]) + grown({"ko": 1}, [61]))
    [row] = lab.compare().itertuples()
    assert math.isnan(row.ratio)
    assert "near enough to allow for" in row.remark


def test_clones_from_labs_that_share_nothing_are_not_compared(lab):
    lab.import_rows(grown({"wt": 1}, [20]) + grown({"ko": 1}, [20], lab="LabB"))
    [row] = lab.compare().itertuples()
    assert math.isnan(row.ratio)
    assert "labs that share an organoid" in row.remark


@needs_cases
def test_one_shared_organoid_leaves_the_offset_uncertain(lab):
    lab("import-table", CASES / "one_pair.csv")
    row = on_day(lab.compare(), 60)
    assert row.low < 1 < row.high


@pytest.mark.parametrize(
    ("clones", "control"),
    [
        (["A1A", "B2A"], None),
        (["wt1", "wt2", "ko"], None),
        (["WTC11", "H9"], None),
        (["P1_ctrl", "P1_mut", "P2_mut"], None),
        (["H9_WT", "H9_KO"], "H9_WT"),
        (["ko", "wt2D"], "wt2D"),
        (["H9_0.1uM", "H9_1uM", "H9_DMSO"], "H9_DMSO"),
    ],
)
def test_nothing_is_tested_against_a_guess(lab, clones, control):
    lab.import_rows(grown(dict.fromkeys(clones, 1), [20], 3))
    assert set(lab.compare().control) == {control} - {None}
    assert (f"{control} is the control by its name" if control else "name a control") in first_page(
        lab
    )


def dosed(lab, responses, batches=1):
    rng, rows = np.random.default_rng(0), []
    for batch in range(batches):
        for dose, response in responses.items():
            for n, own in enumerate(rng.lognormal(0, 0.15, 6)):
                who = f"B{batch}", n, "H9", "rapamycin" if dose else "DMSO", dose or ""
                sizes = {5: 0.7, 10: 1, 20: 2 * response}.items()
                rows += [(*who, day, "A", own * a * rng.lognormal(0, 0.03)) for day, a in sizes]
    lab.import_rows(rows, header="batch,organoid,clone,treatment,dose (nM),day,lab,area_mm2")
    (lab.inbox / "B0/experiment.toml").write_text('[[event]]\nday = 10\nname = "Rapamycin added"')
    table = lab.compare()
    [series] = pd.read_csv(lab.folder / "out/doses.csv").itertuples()
    return table, series


@pytest.mark.parametrize("batches", [1, 3])
def test_doses_give_the_change_over_vehicle_a_trend_and_an_ec50(lab, batches):
    truths = {dose: 0.4 + 0.6 / (1 + dose / 30) for dose in (0, 1, 10, 30, 100, 1000, 10_000)}
    table, series = dosed(lab, truths, batches)
    row = on_day(table[table.condition == "H9 rapamycin 30 nM"], 20, "change_from_baseline")
    assert (row.control, row.ratio) == ("H9 DMSO", pytest.approx(0.7, rel=0.05))
    assert "From day 10" in row.remark
    assert series.p_trend < 0.001
    assert 15e-9 < series.ec50_low < 30e-9 < series.ec50_high < 60e-9
    assert "The EC50 is" in pdf_text(lab.folder / "out/report.pdf")


@pytest.mark.parametrize(
    ("responses", "remark"),
    [((1, 1, 1, 1, 1), "Without a clear trend"), ((1, 0.97, 0.8, 0.55, 0.3), "do not pin down")],
)
def test_no_ec50_where_the_doses_do_not_pin_it_down(lab, responses, remark):
    _, series = dosed(lab, dict(zip((0, 1, 10, 100, 1000), responses, strict=True)))
    assert math.isnan(series.ec50)
    assert remark in series.remark


@needs_data
def test_every_sentence_on_the_study_is_true_of_its_numbers(lab):
    lab("import-table", DATA / "study/sizes.csv")
    messages = lab.column("SELECT message FROM anomalies")
    assert any("37% to 56% smaller" in message for message in messages)
    assert not any("swap" in m or ("smaller" in m and "cyst" in m) for m in messages)
    assert "an interval can exclude 1 while that p is over 0.05" in first_page(lab)
    lab("export")
    rows = pd.read_csv(lab.folder / "export/inbox/condition_growth.csv")
    doublings = (rows.day_to - rows.day_from) / rows.doubling_days
    assert rows.fold_change.tolist() == pytest.approx((2**doublings).tolist())


def test_a_comparison_replaces_only_an_earlier_one(lab):
    assert "no area to compare yet" in lab("compare", status=1)
    lab.import_rows(grown({"wt": 1, "ko": 1}, [20]))
    (lab.folder / "report.pdf").write_text("a thesis")
    assert "not from an earlier comparison" in lab("compare", "--out", lab.folder, status=1)
    assert "no experiment called B9" in lab("compare", "B9", status=1)


def batches(lab, earlier, rows):
    for number in range(earlier):
        level = (0.95, 1.05, 1, 0.97, 1.03)[number]
        lab.import_rows(
            grown({"wt": level}, organoids=12, seed=number), "--experiment", f"B{number}"
        )
    lab.import_rows(rows, "--experiment", "B9")
    return first_page(lab, "--experiment", "B9")


NORMAL = grown({"wt": 1}, (10, 17), 12, seed=9)


@pytest.mark.parametrize(
    ("earlier", "rows", "said"),
    [
        (2, NORMAL, "too few earlier batches to judge this one by (2 of the 3 needed)"),
        (
            5,
            NORMAL,
            "In size, spread and yield, this batch is within the band of 5 earlier batches",
        ),
        (5, scaled(NORMAL, 0.6, lambda *_: True), "band of 5 earlier batches: wt is too small"),
        (5, scaled(scaled(NORMAL, 0.75, lambda *_: True), 1.8, lambda n, *_: n % 2), "too uneven"),
        (5, [row for row in NORMAL if row[2] == 10 or row[0] < 5], "wt is low in yield"),
        (5, grown({"wt": 0.6}, [10], lab="LabB"), "(0 of the 3 needed)"),
    ],
)
def test_keep_or_discard(lab, earlier, rows, said):
    page = batches(lab, earlier, rows)
    assert said in page
    assert ("decide whether to keep" in page) == (
        ":" in said or "wt is" in said or "uneven" in said
    )
