"""The tests and intervals, against textbooks and on simulations whose truth is known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.statistics import first_alarms, share_significant
from tests.support import DATA, needs_data
from tracker.statistics.comparison import by_day, holm
from tracker.statistics.diversity import NINE_FEATURES, diversity
from tracker.statistics.growth import slopes_over_shared_days
from tracker.statistics.panel import panel_of


def exported(lab, table):
    lab("export", "--out", lab.folder / "out")
    return pd.read_csv(lab.folder / f"out/inbox/{table}.csv")


@needs_data
def test_the_studys_day_30_ratios_and_lab_offset(lab):
    lab("import-table", DATA / "study/sizes.csv")
    means = exported(lab, "area_by_lab").query("day == 30 and lab == 'LabA'")
    means = means.set_index("condition").area_mm2
    assert (means / means["wt2D"]).to_dict() == pytest.approx(
        {"wt2D": 1, "TH2-7": 2.397, "A1A-1": 1.881, "B2A-2": 1.284}, abs=5e-4
    )
    assert set(pd.read_csv(lab.folder / "out/inbox/comparisons.csv").organoids) == {32}
    assert pd.read_csv(lab.folder / "out/inbox/lab_agreement.csv").ratio.tolist() == [
        pytest.approx(1.06, abs=0.01)
    ]


def test_growth_is_fitted_within_each_phase(lab):
    (lab.inbox / "experiment.toml").write_text('[[event]]\nday = 12\nname = "embedding"')
    lab.import_rows(
        [(1, "wt", day, "LabA", area) for day, area in {2: 1, 4: 2, 6: 4, 12: 2, 22: 4}.items()]
    )
    growth = exported(lab, "organoid_growth")[
        ["day_from", "day_to", "fold_change", "doubling_days"]
    ]
    assert growth.to_numpy().ravel() == pytest.approx([2, 6, 4, 2, 12, 22, 2, 10])


def test_a_missing_day_does_not_change_a_conditions_rate(lab):
    curve = {2: 1, 5: 4, 9: 5}
    lab.import_rows(
        [
            (n, "wt", d, "LabA", a * (1 + n / 20))
            for n in range(4)
            for d, a in curve.items()
            if n or d > 2
        ]
    )
    slope = np.polyfit(list(curve), np.log(list(curve.values())), 1)[0]
    assert exported(lab, "condition_growth").rate_per_day[0] == pytest.approx(slope, rel=0.02)


def as_test(row):
    return [row.p, math.log(row.low), math.log(row.high)]


def test_one_batch_of_two_clones_is_welchs_test(lab):
    areas = {"wt": [1, 1.2, 0.9, 1.1], "ko": [1.4, 2.2, 1.7]}
    lab.import_rows([(n, c, 20, "LabA", area) for c in areas for n, area in enumerate(areas[c])])
    [row] = lab.compare().itertuples()
    welch = stats.ttest_ind(np.log(areas["ko"]), np.log(areas["wt"]), equal_var=False)
    assert as_test(row) == pytest.approx([welch.pvalue, *welch.confidence_interval()])
    assert "descriptive" in row.remark


def balanced(lab, clones, shared_clones=False):
    """Log areas by condition, clone, batch and organoid."""
    rng = np.random.default_rng(2)
    logs = rng.normal(0, 0.1, (2, clones, 3, 4)) + rng.normal(0, 0.06, (2, clones, 3, 1))
    logs += rng.normal(0, 0.1, (2, clones, 1, 1)) + rng.normal(0, 0.2, (3, 1))
    rows = [
        (f"B{b}", f"{k}-{n}x", f"c{c}" if shared_clones else f"{k}c{c}", k, 20, "A", np.exp(value))
        for (side, c, b, n), value in np.ndenumerate(logs)
        for k in [("ko", "wt")[side]]
    ]
    lab.import_rows(rows, header="batch,organoid,clone,condition,day,lab,area_mm2")
    [row] = lab.compare().itertuples()
    return logs, row


def test_a_balanced_design_is_the_textbooks_nested_analysis_of_variance(lab):
    logs, row = balanced(lab, clones=3)
    conditions, clones = logs.mean(axis=(1, 2, 3)), logs.mean(axis=(2, 3))
    between = 36 * np.square(conditions - logs.mean()).sum() / 1
    among_clones = 12 * np.square(clones - conditions[:, None]).sum() / 4
    gap, margin = conditions[0] - conditions[1], stats.t.ppf(0.975, 4) * (among_clones / 18) ** 0.5
    p = stats.f.sf(between / among_clones, 1, 4)
    assert as_test(row) == pytest.approx([p, gap - margin, gap + margin], rel=1e-4)
    assert (row.batches, row.clones, row.organoids) == (3, 6, 72)


@pytest.mark.parametrize("clones", [1, 3])
def test_one_clone_a_side_is_paired_by_batch_and_a_treatment_by_clone(lab, clones):
    logs, row = balanced(lab, clones, shared_clones=clones > 1)
    paired = stats.ttest_rel(*logs.mean(axis=(1, 3) if clones == 1 else (2, 3)))
    assert as_test(row) == pytest.approx([paired.pvalue, *paired.confidence_interval()], rel=1e-4)
    assert ("about these two clones" in row.remark) == (clones == 1)


@pytest.mark.parametrize(
    ("clones", "batches", "design"),
    [
        ((1, 1), 3, {"missing": 0.2}),
        ((1, 3), 2, {}),
        ((2, 2), 3, {"missing": 0.2}),
        ((2, 4), 5, {"missing": 0.2}),
        ((3, 3), 3, {"missing": 0.2, "paired": True}),
        ((4, 4), 3, {"shared": 0.08}),
    ],
)
def test_false_positives_stay_near_5_percent_and_so_intervals_cover(clones, batches, design):
    assert 0.03 < share_significant(1500, clones, batches, **design) < 0.07


def test_a_halving_is_found_with_three_clones_a_side():
    assert share_significant(200, (3, 3), 3, ratio=0.5) >= 0.9


def one_batch(measured):
    rows = pd.concat(measured, ignore_index=True).assign(
        experiment="",
        stage="",
        stage_order=0,
        plate="",
        analysed=True,
        left_out=None,
        is_warned=False,
        is_pooled=False,
        members=1,
    )
    rows = rows.assign(line=rows.condition, clone=rows.condition)
    rows = rows.assign(org_id=rows.organoid_id, unit=rows.organoid_id)
    return panel_of(rows, (), None)


def coverage(measured):
    """Each "day" is a trial of its own, in which the two clones are equal."""
    return [c.low < 1 < c.high for c in by_day(one_batch(measured), ("ko", "wt"), "area")]


@pytest.mark.parametrize("design", ["both labs", "uneven labs", "separate labs"])
def test_intervals_cover_whatever_the_labs_read(design):
    """The clones differ in spread, not in size."""
    rng, trials, rows = np.random.default_rng(0), 2000, []
    for clone, numbers, spread in (("wt", range(10), 0.1), ("ko", range(10, 17), 0.25)):
        for number in numbers:
            true = rng.normal(0, spread, trials)
            mostly = "A" if (number % 10 < 3) == (clone == "ko") else "B"
            is_twice = design == "both labs" or (
                design == "uneven labs" and number % 10 in (0, 4, 5)
            )
            for where in "AB" if is_twice else mostly:
                value = true + 0.4 * (where == "B") + rng.normal(0, 0.04, trials)
                columns = {"condition": clone, "organoid_id": number, "lab": where, "value": value}
                rows.append(pd.DataFrame(columns | {"day": range(trials)}))
    assert 0.935 < np.mean(coverage(rows)) < 0.965


@pytest.mark.parametrize("links", [1, 6])
def test_intervals_cover_where_few_organoids_link_two_labs(links):
    rng, covered = np.random.default_rng(0), []
    for _ in range(150):
        true = rng.normal(0, 0.05, 24)
        pictures = [(n, "AB"[n >= 12]) for n in range(24)] + [(n, "B") for n in range(links)]
        rows = [
            (
                n,
                ("wt", "ko")[n >= 12],
                where,
                20,
                true[n] + 0.3 * (where == "B") + rng.normal(0, 0.1),
            )
            for n, where in pictures
        ]
        covered += coverage(
            [pd.DataFrame(rows, columns=["organoid_id", "condition", "lab", "day", "value"])]
        )
    assert np.mean(covered) > 0.91


@pytest.mark.parametrize("earlier", [3, 5])
def test_the_band_seldom_alarms_over_a_normal_culture_and_finds_a_small_one(earlier):
    assert np.isfinite(first_alarms(200, earlier)).mean() <= 0.05
    assert np.isfinite(first_alarms(30, earlier, size=0.3)).mean() >= 0.85


def test_holm():
    assert holm(pd.Series([0.04, np.nan, 0.01, 0.03])).tolist() == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_diversity_is_a_pca_of_the_z_scores():
    features = np.random.default_rng(0).lognormal(size=(20, 9)) * np.arange(1, 10)
    sizes = pd.DataFrame(features, columns=NINE_FEATURES).assign(
        clone="wt", condition="wt", org_id=range(20), lab="A", day=2, stage="", stage_order=0
    )
    variances, axes = np.linalg.eigh(np.corrcoef(features.T))
    ours, scores = diversity(sizes), stats.zscore(features) @ axes[:, [-1, -2]]
    assert np.abs(ours[["pc1", "pc2"]].to_numpy()) == pytest.approx(np.abs(scores))
    assert ours.pc1_share.iloc[0] == pytest.approx(variances[-1] / 9)


def test_growth_rates_are_compared_over_the_days_that_both_sides_have():
    """Both follow one flattening curve, and `ko` has `extra` more growth each day."""

    def gap(extra, last_day):
        rows = pd.DataFrame(
            (clone, f"{clone}{number}", "A", day, math.log(area) + number / 9 + extra * day * is_ko)
            for is_ko, clone in enumerate(("wt", "ko"))
            for number in range(4)
            for day, area in {2: 1, 5: 4, 9: 6, 20: 7}.items()
            if day <= last_day or not is_ko
        ).set_axis(["condition", "organoid_id", "lab", "day", "value"], axis=1)
        panel = one_batch([rows])
        [(times, slopes)] = slopes_over_shared_days(panel, ("ko", "wt"))
        own, control = (slopes[panel.rows_of(side), 0].mean() for side in ("ko", "wt"))
        return panel.times.day[times].tolist(), own - control

    assert gap(0, last_day=9) == ([2, 5, 9], pytest.approx(0, abs=1e-9))
    assert gap(0.03, last_day=9) == ([2, 5, 9], pytest.approx(0.03))
    assert gap(-0.02, last_day=20) == ([2, 5, 9, 20], pytest.approx(-0.02))
