import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from tests.support import DATA, needs_data
from tracker.statistics.comparison import against_control, holm
from tracker.statistics.diversity import NINE_FEATURES, diversity
from tracker.statistics.labs import TIME, per_organoid


def exported(lab, table):
    lab("export", "--out", lab.folder / "out")
    return pd.read_csv(lab.folder / f"out/inbox/{table}.csv")


@needs_data
def test_the_studys_day_30_ratios_and_lab_offset(lab):
    lab("import-table", DATA / "study/sizes.csv")
    ratios = (
        exported(lab, "area_comparison_by_lab")
        .query("day == 30 and lab == 'LabA'")
        .set_index("clone")
        .ratio
    )
    assert ratios.to_dict() == pytest.approx(
        {"TH2-7": 2.397, "A1A-1": 1.881, "B2A-2": 1.284}, abs=5e-4
    )
    assert set(pd.read_csv(lab.folder / "out/inbox/area_comparison.csv").n) == {16}
    assert pd.read_csv(lab.folder / "out/inbox/lab_agreement.csv").ratio.tolist() == [
        pytest.approx(1.06, abs=0.01)
    ]


def test_growth_is_fitted_within_each_phase(lab):
    (lab.inbox / "experiment.toml").write_text('[[event]]\nday = 12\nname = "embedding"')
    lab.import_rows(
        [(1, "wt", day, "LabA", area) for day, area in {2: 1, 4: 2, 6: 4, 12: 1, 22: 2}.items()]
    )
    growth = exported(lab, "organoid_growth")[
        ["day_from", "day_to", "fold_change", "doubling_days"]
    ]
    assert growth.to_numpy().ravel() == pytest.approx([2, 6, 4, 2, 12, 22, 2, 10])


def test_the_comparison_is_welchs_test(lab):
    areas = {"wt": [1, 1.2, 0.9, 1.1], "ko": [1.4, 2.2, 1.7]}
    lab.import_rows(
        [(n, clone, 20, "LabA", area) for clone in areas for n, area in enumerate(areas[clone])]
    )
    [row] = exported(lab, "area_comparison").to_dict("records")
    welch = stats.ttest_ind(np.log(areas["ko"]), np.log(areas["wt"]), equal_var=False)
    assert [row["p"], math.log(row["low"]), math.log(row["high"])] == pytest.approx(
        [welch.pvalue, *welch.confidence_interval()]
    )


def test_clones_from_labs_that_share_nothing_are_not_compared(lab):
    lab.import_rows(
        [
            (n, clone, 20, where, 1 + n / 10)
            for clone, where in (("wt", "LabA"), ("ko", "LabB"))
            for n in range(4)
        ]
    )
    assert exported(lab, "area_comparison").empty


def test_holm():
    assert holm(pd.Series([0.04, np.nan, 0.01, 0.03])).tolist() == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


@pytest.mark.parametrize("design", ["both labs", "uneven labs", "separate labs"])
def test_false_positives_stay_at_5_percent_and_intervals_cover(design):
    """Each "day" is an experiment of its own. The clones differ in spread, not in size."""
    rng, trials, rows = np.random.default_rng(0), 3000, []
    for clone, count, spread in (("wt", 10, 0.1), ("ko", 7, 0.25)):
        for organoid in range(count):
            true = rng.normal(0, spread, trials)
            mostly = "A" if (organoid < 3) == (clone == "ko") else "B"
            for where in (
                "AB"
                if design == "both labs" or (design == "uneven labs" and organoid == 0)
                else mostly
            ):
                measured = true + 0.4 * (where == "B") + rng.normal(0, 0.04, trials)
                rows.append(
                    pd.DataFrame(
                        {
                            "clone": clone,
                            "org_id": organoid,
                            "lab": where,
                            "day": range(trials),
                            "log_area": measured,
                        }
                    )
                )
    sizes = pd.concat(rows, ignore_index=True).assign(stage="", stage_order=0)
    result = against_control(per_organoid(sizes), TIME, "log_area", "wt")
    assert set(result.n) == {7}
    assert 0.035 < (result.p < 0.05).mean() < 0.065
    assert 0.935 < ((result.low < 1) & (result.high > 1)).mean() < 0.965


def test_diversity_is_a_pca_of_the_z_scores():
    features = np.random.default_rng(0).lognormal(size=(20, 9)) * np.arange(1, 10)
    sizes = pd.DataFrame(features, columns=NINE_FEATURES).assign(
        clone="wt", org_id=range(20), lab="A", day=2, stage="", stage_order=0
    )
    pca, ours = PCA(2), diversity(sizes)
    assert np.abs(ours[["pc1", "pc2"]].to_numpy()) == pytest.approx(
        np.abs(pca.fit_transform(scale(features)))
    )
    assert ours.pc1_share.iloc[0] == pytest.approx(pca.explained_variance_ratio_[0])
