"""How alike the organoids of one day are: PCA of the nine z-scored shape features."""

import numpy as np
import pandas as pd

from tracker.statistics.labs import ORGANOID, TIME

NINE_FEATURES = [
    "area_um2",
    "mesh_area_um2",
    "perimeter_um",
    "perimeter_area_ratio_per_um",
    "sphericity",
    "max_diameter_um",
    "major_axis_um",
    "minor_axis_um",
    "elongation",
]
FEWEST_ORGANOIDS = 3


def diversity(sizes: pd.DataFrame) -> pd.DataFrame:
    """Each time point is taken from the one lab that has most of its organoids."""
    columns = [*ORGANOID, "condition", "lab", *TIME]
    days = []
    for _, day in sizes.dropna(subset=NINE_FEATURES).groupby(TIME):
        rows = day[day.lab == day.groupby("lab").size().idxmax()]
        features = rows[NINE_FEATURES].to_numpy(float)
        spread = features.std(axis=0)
        if len(rows) < FEWEST_ORGANOIDS or not spread.any():
            continue
        scored = (features - features.mean(axis=0)) / np.where(spread > 0, spread, 1)
        _, lengths, axes = np.linalg.svd(scored, full_matrices=False)
        # A component's sign is arbitrary. Let larger be to the right, and rounder be up.
        signs = np.where([axes[0, 0] < 0, axes[1, NINE_FEATURES.index("sphericity")] < 0], -1, 1)
        scores, shares = scored @ axes[:2].T * signs, lengths**2 / (lengths**2).sum()
        days.append(
            rows[columns].assign(
                pc1=scores[:, 0], pc2=scores[:, 1], pc1_share=shares[0], pc2_share=shares[1]
            )
        )
    return (
        pd.concat(days)
        if days
        else pd.DataFrame(columns=[*columns, "pc1", "pc2", "pc1_share", "pc2_share"])
    )
