"""Each clone against the control."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from tracker.naming import name_key, natural_order

_CONTROL_NAMES = ("wt", "wild", "ctrl", "ctl", "control")


def choose_control(clones: list[str], named: str | None) -> tuple[str | None, str]:
    """The control, and a remark if it had to be assumed."""
    if len(clones) < 2:
        return None, ""
    if named:
        found = next((clone for clone in clones if name_key(clone) == name_key(named)), None)
        absent = f"The control {named} in experiment.toml has no measurements"
        return found, "" if found else f"{absent}, so nothing is compared."
    assumed = min(
        clones,
        key=lambda clone: (not clone.casefold().startswith(_CONTROL_NAMES), natural_order(clone)),
    )
    return assumed, f"No control is set in experiment.toml, so {assumed} serves as one."


def against_control(
    frame: pd.DataFrame, by: list[str], column: str, control: str | None
) -> pd.DataFrame:
    """Welch's test of `column`, a logarithm, with one row of `frame` for each organoid.

    Clones are compared within each `reference_lab`, and those differences are then averaged.
    The ratio is of geometric means. Holm's adjustment covers all rows of the result.
    """
    strata = [*by, "reference_lab"]
    groups = (
        frame.groupby(["clone", *strata])[column]
        .agg(n="size", mean="mean", variance="var")
        .reset_index()
    )
    controls = groups[groups.clone == control].drop(columns="clone")
    both = groups[groups.clone != control].merge(controls, on=strata, suffixes=("", "_control"))
    keys = [*by, "clone"]
    # A lab with a single organoid has no variance, and serves only where there is no other.
    testable = (both.n > 1) & (both.n_control > 1)
    both = both[testable | ~both.assign(ok=testable).groupby(keys).ok.transform("any")]
    both = both.assign(weight=1 / (1 / both.n + 1 / both.n_control))
    weight = both.weight / both.groupby(keys).weight.transform("sum")
    own = weight**2 * both.variance / both.n
    theirs = weight**2 * both.variance_control / both.n_control
    sums = both[[*keys, "n", "n_control"]].assign(
        gap=weight * (both["mean"] - both.mean_control),
        error=own + theirs,
        satterthwaite=own**2 / (both.n - 1) + theirs**2 / (both.n_control - 1),
    )
    table = sums.groupby(keys).sum(min_count=1).reset_index()
    places = {
        clone: place for place, clone in enumerate(sorted(set(table.clone), key=natural_order))
    }
    table = table.assign(place=table.clone.map(places)).sort_values(
        [*by, "place"], ignore_index=True
    )
    error = np.sqrt(table.error.where(table.error > 0).astype(float))
    freedom = (table.error**2 / table.satterthwaite).astype(float)
    gap = table.gap.astype(float)
    margin = stdtrit(freedom, 0.975) * error
    p = 2 * stdtr(freedom, -np.abs(gap / error))
    return table[[*keys, "n", "n_control"]].assign(
        control=control,
        ratio=np.exp(gap),
        low=np.exp(gap - margin),
        high=np.exp(gap + margin),
        p=p,
        p_holm=holm(pd.Series(p)),
    )


def holm(p: "pd.Series[float]", sidak: bool = False) -> "pd.Series[float]":
    ordered = p.dropna().sort_values()
    remaining = np.arange(len(ordered), 0, -1)
    scaled = 1 - (1 - ordered) ** remaining if sidak else ordered * remaining
    return scaled.cummax().clip(upper=1).reindex(p.index)
