"""MRI scans: cystic against non-cystic, and volume against brightfield area."""

import pandas as pd

from tracker.statistics.comparison import holm

DIFFUSION_MEANS = ["mean_trace", "mean_fa", "mean_l1", "mean_l2", "mean_l3"]
NEAREST_PHOTO_DAYS = 2
REPEAT_CAVEAT = (
    "Scans are the unit here."
    " Repeat scans of one organoid are not independent, so the p values are too small."
)


def cystic_against_compact(scans: pd.DataFrame) -> pd.DataFrame:
    """Student's t-test, Holm-Šídák adjusted over the maps. AUC over 0.5: cystic is higher."""
    rows = []
    for measure in (measure for measure in DIFFUSION_MEANS if measure in scans):
        cystic, compact = (
            scans[measure][scans.cystic.eq(mark)].dropna().astype(float) for mark in (True, False)
        )
        if min(len(cystic), len(compact)) >= 2 and cystic.var() + compact.var() > 0:
            from scipy import stats  # slow to import, and most labs have no scans

            auc = stats.mannwhitneyu(cystic, compact).statistic / (len(cystic) * len(compact))
            rows.append(
                (
                    measure,
                    len(cystic),
                    len(compact),
                    cystic.mean(),
                    compact.mean(),
                    auc,
                    stats.ttest_ind(cystic, compact).pvalue,
                )
            )
    table = pd.DataFrame(
        rows,
        columns=["measure", "n_cystic", "n_compact", "mean_cystic", "mean_compact", "auc", "p"],
    )
    return table.assign(p_holm_sidak=holm(table.p.astype(float), sidak=True))


def with_nearest_photo(scans: pd.DataFrame, sizes: pd.DataFrame) -> pd.DataFrame:
    """Each scan with its organoid's area in the nearest photograph, from the lab that took most."""
    photos = sizes[sizes.lab == sizes.lab.mode().min()][["organoid_id", "day", "area_mm2"]].astype(
        float
    )
    pairs = scans.dropna(subset="volume_mm3").merge(
        photos, on="organoid_id", suffixes=("", "_photo")
    )
    pairs = pairs.assign(apart=(pairs.day - pairs.day_photo).abs()).sort_values(
        "apart", kind="stable"
    )
    return pairs[pairs.apart <= NEAREST_PHOTO_DAYS].drop_duplicates("source_id")
