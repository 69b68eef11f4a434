"""Labs read the same organoid differently. This measures the offset and takes it out."""

import numpy as np
import pandas as pd

TIME = ["day", "stage_order", "stage"]
ORGANOID = ["clone", "org_id"]
FEWEST_LINKS = 5
"""With fewer organoids in two labs, their own scatter says too little about the offset's."""
USUAL_SPREAD = 0.15


def lab_pairs(sizes: pd.DataFrame) -> pd.DataFrame:
    """One row for each organoid and time point that two labs share. `value` is a logarithm."""
    keys = ["organoid_id", *TIME]
    logs = sizes[[*keys, "lab", "value"]]
    pairs = logs.merge(logs, on=keys, suffixes=("", "_other"))
    pairs = pairs[pairs.lab < pairs.lab_other]
    return pairs.assign(
        log_ratio=pairs.value - pairs.value_other,
        ratio=np.exp(pairs.value - pairs.value_other),
        mean=np.exp((pairs.value + pairs.value_other) / 2),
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


def on_one_scale(rows: pd.DataFrame) -> pd.DataFrame:
    """Puts `value` on the scale of the first lab by name, going by the rows that are `analysed`.

    Labs that share no organoid cannot be brought to one scale. Each such set of labs keeps its
    own `reference_lab`, and nothing is ever pooled across those.

    The offsets are estimates. Each column `doubt_...` stands for one independent error in them, and
    holds what one standard deviation of that error would add to the row's value.
    """
    labs, sizes = sorted(rows.lab.unique()), rows[rows.analysed]
    if len(labs) < 2:
        return rows.assign(reference_lab=rows.lab)
    # An organoid that one lab reads larger is read larger on every day, so it counts once.
    gaps = lab_pairs(sizes).groupby(["lab", "lab_other", "organoid_id"]).log_ratio.mean()
    links, totals = np.zeros((len(labs), len(labs))), np.zeros(len(labs))
    for names, own in gaps.groupby(["lab", "lab_other"]):
        one, other = map(labs.index, names)
        links[one, other] = links[other, one] = weight = len(own) / _gap_variance(own, sizes)
        totals[[one, other]] += own.mean() * weight, -own.mean() * weight
    covariance = np.linalg.pinv(np.diag(links.sum(axis=0)) - links, rcond=1e-11, hermitian=True)
    variances, directions = np.linalg.eigh(covariance)
    errors = np.column_stack([covariance @ totals, directions * np.sqrt(variances.clip(0))])
    is_linked = np.linalg.matrix_power((links > 0) | np.eye(len(labs), dtype=bool), len(labs))
    references = is_linked.argmax(axis=1)
    at = rows.lab.map({lab: place for place, lab in enumerate(labs)}).to_numpy(int)
    offsets, *doubts = (errors - errors[references])[at].T
    return rows.assign(
        value=rows.value - offsets,
        reference_lab=np.array(labs, object)[references[at]],
        **{f"doubt_{place}": doubt for place, doubt in enumerate(doubts) if doubt.any()},
    )


def _gap_variance(gaps: "pd.Series[float]", sizes: pd.DataFrame) -> float:
    """Of one organoid's difference between two labs.

    Siblings differ by at least the error of measuring them, which bounds it where links are few.
    """
    if len(gaps) >= FEWEST_LINKS:  # widened as Student's t is, since it is itself an estimate
        return float(max(gaps.var() * (len(gaps) - 1) / (len(gaps) - 3), 1e-6))
    among_siblings = (
        sizes.groupby(["experiment", "condition", "line", "lab", *TIME]).value.var().mean()
    )
    bound = 2 * among_siblings if among_siblings > 0 else 2 * USUAL_SPREAD**2
    return float(max(bound, gaps.var() if len(gaps) > 1 else 0))
