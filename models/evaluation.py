"""Scores of outlines against true ones, and their summaries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.arrays import Mask
from models.outline import dice


@dataclass(frozen=True)
class Score:
    dice: float
    true_size: int
    """In pixels or voxels."""
    size: int
    size_error: float
    """Signed, as a share of the true size."""


def score(predicted: Mask, truth: Mask) -> Score:
    size, true_size = int(np.count_nonzero(predicted)), int(np.count_nonzero(truth))
    return Score(
        dice(predicted, truth), true_size, size, size / true_size - 1 if true_size else np.nan
    )


def summarise(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`scores` has a `method`, the columns in `by` and the fields of `Score`."""
    errors = scores.size_error.abs()
    table = (
        scores.assign(error=errors, large=(errors > 0.1).where(errors.notna()).astype(float))
        .groupby([*by, "method"], sort=False)
        .agg(
            n=("dice", "size"),
            mean_dice=("dice", "mean"),
            lowest_dice=("dice", "min"),
            mean_error=("size_error", "mean"),
            median_abs_error=("error", "median"),
            over_10_percent=("large", "mean"),
        )
    )
    return table.reset_index().sort_values(by, kind="stable")


def largest_daily_deviation(scores: pd.DataFrame) -> pd.DataFrame:
    """For each method and lab, the day on which the mean size is furthest from the true mean."""
    means = (
        scores.groupby(["method", "lab", "day"], sort=False)[["size", "true_size"]]
        .mean()
        .reset_index()
    )
    means = means[means.true_size > 0]
    means = means.assign(deviation=means["size"] / means.true_size - 1)
    worst = means.deviation.abs().groupby([means.method, means.lab], sort=False).idxmax()
    return means.loc[worst, ["method", "lab", "day", "deviation"]]
