import math
import random

import cv2
import numpy as np
import pytest

from benchmarks.anomalies import figures
from tests.support import DATA, encoded, needs_data

DAYS = (14, 17, 20, 23, 26)


def grow(lab, factor, organoids=8, clones=("wt",), labs=("LabA",), design=""):
    """Steady growth, times `factor(organoid, clone, day, lab)`; None leaves the picture out."""
    (lab.inbox / "experiment.toml").write_text(design)
    rng = random.Random(0)
    rows = [
        (organoid, clone, day, where, math.exp(0.08 * (day - 14) + rng.gauss(0, 0.02)) * times)
        for clone in clones
        for organoid in range(1, organoids + 1)
        for day in DAYS
        for where in labs
        if (times := factor(organoid, clone, day, where))
    ]
    lab.import_rows(rows)
    return lab.warnings()


def only(organoid, days, times):
    return lambda o, clone, day, lab: (
        times if o == organoid and day in days and lab == "LabA" else 1
    )


@pytest.mark.parametrize(
    ("days", "times", "kind"),
    [
        ([20], 0.6, "sudden_shrinkage"),
        ([26], 1.5, "sudden_jump"),
        ([20, 23, 26], 1.9, "sudden_jump"),
        ([14], 1.6, "size_outlier"),
        ([17], 4, "wrong_objective"),
        ([20, 23, 26], None, "missing"),
    ],
)
@pytest.mark.parametrize("organoids", [3, 8])
def test_one_fault_gives_one_warning_on_its_own_day(lab, organoids, days, times, kind):
    assert grow(lab, only(2, days, times), organoids) == [("org02", days[0], kind)]


@pytest.mark.parametrize(
    ("times", "found"),
    [
        (1.2, []),
        (4, [("org01", 20, "wrong_objective")]),
        (0.25, [("org01", 20, "wrong_objective")]),
    ],
)
def test_a_single_organoid(lab, times, found):
    assert grow(lab, only(1, [20], times), organoids=1) == found


def test_stalled_growth_is_told_once(lab):
    assert grow(lab, lambda o, c, day, _: math.exp(-0.065 * (day - 14)) if o == 2 else 1) == [
        ("org02", 23, "stalled_growth")
    ]


def test_fusion_names_the_organoid_that_vanished(lab):
    found = grow(lab, lambda o, c, day, _: {2: 2, 3: None}.get(o, 1) if day >= 23 else 1)
    assert found == [("org02", 23, "likely_fusion"), ("org03", 23, "missing")]
    assert (
        "org03 is missing" in lab.column("SELECT message FROM anomalies WHERE org_id = 'org02'")[0]
    )


def test_swapped_labels_name_the_partner_and_are_fixed_only_on_request(lab):
    def factor(organoid, clone, day, _):
        return 1.7 if (clone == "big") != (organoid == 2 and day == 20) else 1

    assert grow(lab, factor, clones=("wt", "big")) == [("org02", 20, "swapped_labels")] * 2
    assert "org02 (big)" in lab.column("SELECT message FROM anomalies WHERE clone = 'wt'")[0]
    lab("relabel", "org02_wt_d20_LabA", "--swap", "org02_big_d20_LabA")
    assert lab.warnings() == []


def test_a_second_lab_shows_a_smaller_fault_and_takes_no_blame(lab):
    assert grow(lab, only(2, [20], 1.3), labs=("LabA", "LabB")) == [("org02", 20, "labs_disagree")]
    assert lab.column("SELECT lab FROM anomalies") == ["LabA"]


def test_labs_disagreeing_on_a_whole_clone_is_told_once(lab):
    found = grow(
        lab,
        lambda o, c, day, where: 1.2 if (day, where) == (20, "LabB") else 1,
        labs=("LabA", "LabB"),
    )
    assert found == [(None, 20, "labs_disagree")]


@pytest.mark.parametrize(
    ("design", "severity"), [("", "warning"), ('[[event]]\nday = 19\nname = "new plates"', "note")]
)
def test_a_shift_of_everything_is_told_once_and_an_event_explains_it(lab, design, severity):
    grow(
        lab,
        lambda o, c, day, _: 0.5 if day >= 20 else 1,
        clones=("a", "bb", "ccc"),
        labs=("LabA", "LabB"),
        design=design,
    )
    assert lab.rows("SELECT org_id, clone, day, kind, severity FROM anomalies") == [
        (None, None, 20, "group_shift", severity)
    ]


def test_one_clone_at_the_wrong_objective_for_a_day(lab):
    found = grow(
        lab,
        lambda o, clone, day, _: 4 if (clone, day) == ("bb", 20) else 1,
        clones=("a", "bb", "ccc"),
    )
    assert found == [(None, 20, "group_shift")]
    assert lab.column("SELECT clone FROM anomalies") == ["bb"]


def test_size_gates(lab):
    gate = "[[size_gate]]\ndays = [14, 14]\nmin_diameter_um = 1060"
    assert grow(lab, only(2, DAYS, 0.84), design=gate) == [("org02", 14, "outside_size_gate")]


def test_a_mistake_in_experiment_toml_is_named(lab):
    grow(lab, lambda *_: 1)
    (lab.inbox / "experiment.toml").write_text('contrl = "wt"')
    assert "Did you mean `control`" in lab("status", status=1)


def test_shape_outliers_and_disintegration(lab):
    photos = [
        lab.photograph(f"org{organoid}_wt_d{day}_LabA.jpg")
        for day in (20, 22)
        for organoid in range(1, 6)
    ]
    lab.ingest()
    long = cv2.ellipse(np.zeros((768, 1024), np.uint8), (512, 384), (260, 73), 0, 0, 360, 1, -1)
    ragged = cv2.circle(np.zeros((768, 1024), np.uint8), (512, 384), 135, 1, -1)
    ragged[:, ::24] = ragged[:, 1::24] = 0
    ragged[:384, 430:560], ragged[390:400, 380:644] = 0, 1
    for photo, mask in ((photos[-1], long), (photos[-2], ragged)):
        (lab.folder / "mask.png").write_bytes(encoded(mask, ".png"))
        lab("correct", photo, lab.folder / "mask.png")
    assert lab.warnings() == [
        ("org04", 22, "likely_disintegration"),
        ("org05", 22, "shape_outlier"),
    ]


@needs_data
def test_the_study_as_it_is_gives_no_flood(lab):
    lab("import-table", DATA / "study/sizes.csv")
    days = [day for _, day, _ in lab.warnings()]
    assert 0 < len(days) <= 0.02 * 1407
    assert days.count(8) == 0
    assert days.count(12) <= 0.05 * 255
    assert lab.rows("SELECT clone, day, severity FROM anomalies WHERE kind = 'group_shift'") == [
        (None, 12, "note")
    ]


@needs_data
def test_faults_put_into_the_study_are_found():
    found = figures(rounds=10)
    assert found["1.5-fold: warned"] >= 0.95
    assert found["1.5-fold, one lab: warned"] >= 0.90
    assert found["4-fold: warned"] == 1
    assert found["4-fold: as a wrong objective"] >= 0.95
    assert found["swapped: warned"] >= 0.90
    assert found["SegFormer: errors over 25% warned"] >= 0.60
    assert found["SegFormer: rows warned"] < 0.15


@pytest.mark.parametrize("factor", [1, 1.25**2, 1.25**-2])
@pytest.mark.parametrize("witness", ["earlier batches", "another lab"])
def test_a_whole_round_that_moves_by_one_factor_is_found(lab, witness, factor):
    rng = np.random.default_rng(0)
    is_by_batches = witness == "earlier batches"
    others = [("B1", "A"), ("B2", "A"), ("B3", "A")] if is_by_batches else [("B4", "B")]
    rows = [
        (batch, n, clone, day, scope, np.exp(0.09 * day + rng.normal(0, 0.04)) * moved)
        for batch, scope in [*others, ("B4", "A")]
        for clone in ("wt", "mut")
        for n in range(8)
        for day in (10, 15, 20, 25)
        for moved in [factor if (batch, scope, day) == ("B4", "A", 20) else 1]
    ]
    lab.import_rows(rows, header="batch,organoid,clone,day,lab,area_mm2")
    found = lab.rows("SELECT DISTINCT experiment, day FROM anomalies WHERE severity = 'warning'")
    assert found == [("B4", 20)] * (factor != 1)


def test_a_warning_about_a_whole_group_or_lab_is_accepted_once(lab):
    def factor(organoid, clone, day, where):
        return 1.5 if where == "LabB" else 1

    assert grow(lab, factor, labs=("LabA", "LabB")) == [(None, None, "labs_disagree")]
    lab.accept("labs_disagree")
    assert lab.warnings() == []
    lab.import_rows([(n, "wt", 29, "LabA", 1.3) for n in range(1, 9)], "--experiment", "inbox")
    assert lab.warnings() == [(None, 29, "group_shift")]
    lab.accept("group_shift")
    assert lab.warnings() == []
