"""Labs read the same organoid differently. This measures the offset and takes it out."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

TIME = ["day", "stage_order", "stage"]
ORGANOID = ["clone", "org_id"]


def lab_pairs(sizes: pd.DataFrame) -> pd.DataFrame:
    """One row for each organoid and time point that two labs share, for a Bland-Altman plot."""
    keys = [*ORGANOID, *TIME]
    logs = sizes[[*keys, "lab", "log_area"]]
    pairs = logs.merge(logs, on=keys, suffixes=("", "_other"))
    pairs = pairs[pairs.lab < pairs.lab_other]
    return pairs.assign(
        log_ratio=pairs.log_area - pairs.log_area_other,
        ratio=np.exp(pairs.log_area - pairs.log_area_other),
        mean_area_mm2=np.exp((pairs.log_area + pairs.log_area_other) / 2) / 1e6,
    )


def agreement(pairs: pd.DataFrame) -> pd.DataFrame:
    """The mean ratio of one lab's area to the other's, and the limits that hold 95% of ratios."""
    table = pairs.groupby(["lab", "lab_other"]).log_ratio.agg(["size", "mean", "std"]).reset_index()
    return table[["lab", "lab_other"]].assign(
        pairs=table["size"],
        ratio=np.exp(table["mean"]),
        limit_low=np.exp(table["mean"] - 1.96 * table["std"]),
        limit_high=np.exp(table["mean"] + 1.96 * table["std"]),
    )


def per_organoid(sizes: pd.DataFrame) -> pd.DataFrame:
    """One log area for each organoid and time point, on the scale of the first lab by name.

    Labs that share no organoid cannot be brought to one scale. Each such set of labs keeps its
    own `reference_lab`, and nothing is ever pooled across those.
    """
    labs = sorted(sizes.lab.unique())
    gaps = lab_pairs(sizes).groupby(["lab", "lab_other"]).log_ratio.agg(["mean", "size"])
    links, totals = np.zeros((len(labs), len(labs))), np.zeros(len(labs))
    for names, gap, count in gaps.itertuples(name=None):
        one, other = map(labs.index, names)
        links[one, other] = links[other, one] = count
        totals[[one, other]] += gap * count, -gap * count
    # Least squares over all pairs of labs.
    offsets = np.linalg.lstsq(np.diag(links.sum(axis=0)) - links, totals)[0] if labs else totals
    sets = list(connected_components(links)[1]) if labs else []
    references = [sets.index(own) for own in sets]
    adjusted = sizes.assign(
        log_area=sizes.log_area
        - sizes.lab.map(dict(zip(labs, offsets - offsets[references], strict=True))).astype(float),
        reference_lab=sizes.lab.map(
            {lab: labs[at] for lab, at in zip(labs, references, strict=True)}
        ),
    )
    return adjusted.groupby([*ORGANOID, "reference_lab", *TIME], as_index=False)[
        ["log_area"]
    ].mean()
