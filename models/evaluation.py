"""Scores of outlines against true ones, and their summaries."""

import random
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models.arrays import Mask
from models.errors import ModelError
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


def folds_by_organoid(
    organoids: Sequence[Hashable], strata: Sequence[Hashable], folds: int
) -> list[int]:
    """Each example's fold. The organoids of each stratum, such as a clone, are dealt out evenly."""
    stratum_of = dict(zip(organoids, map(repr, strata), strict=True))
    if len(stratum_of) < max(2, folds):
        raise ModelError(
            f"Scoring on organoids that were not trained on needs {max(2, folds)} of them or more,"
            f" and there are {len(stratum_of)}. Add some, or ask for fewer folds."
        )
    dealt = sorted(stratum_of, key=repr)
    random.Random(0).shuffle(dealt)
    dealt.sort(key=stratum_of.__getitem__)
    fold_of = {organoid: place % folds for place, organoid in enumerate(dealt)}
    return [fold_of[organoid] for organoid in organoids]
