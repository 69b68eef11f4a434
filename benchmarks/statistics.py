"""Error rates of the comparisons and of the batch band, on simulations whose truth is known.

python -m benchmarks.statistics [--trials 2000]
"""

import argparse
import math
from itertools import product

import numpy as np
import pandas as pd

from tracker.statistics.band import batch_bands
from tracker.statistics.contrast import contrast
from tracker.statistics.panel import Group

DAYS = np.array([2, 5, 8, 12, 16, 20, 25, 30])


def study(
    rng, clones, batches, ratio=1, missing=0.0, paired=False, clone=0.1, by_batch=0.06, shared=0
):
    """Two conditions on one day, with 3 to 12 organoids of each clone in each batch.

    Spreads are of log area. `shared` is a batch's effect on all clones of one side.
    """
    values, sides = [], ([], [])
    of_batch, of_pair = rng.normal(0, 0.15, batches), rng.normal(0, 0.1, (max(clones), batches))
    for side, groups in enumerate(sides):
        of_side = rng.normal(0, shared, batches)
        for line in range(clones[side]):
            own = rng.normal(0, clone) + math.log(ratio) * (side == 0)
            for batch in np.flatnonzero(rng.random(batches) >= missing):
                n = rng.integers(3, 13)
                mean = own + of_batch[batch] + of_side[batch] + rng.normal(0, by_batch)
                mean += of_pair[line, batch] * paired
                name = f"{line}" if paired else f"{side}-{line}"
                groups.append(Group(str(batch), "", name, slice(len(values), len(values) + n)))
                values += list(rng.normal(mean, 0.12, n))
    return contrast(*sides, np.array(values).reshape(-1, 1))


def share_significant(trials, clones, batches, **design):
    """Among those that claim something about clones, or about batches with one clone a side."""
    rng, wanted = (
        np.random.default_rng([*clones, batches]),
        "clones" if sum(clones) > 2 else "batches",
    )
    if wanted == "batches":  # the claim is about these two clones, so they must not differ
        design |= {"clone": 0}
    found = (study(rng, clones, batches, **design) for _ in range(trials))
    return float(np.mean([one.p < 0.05 for one in found if one and one.level == wanted]))


def culture(rng, name, clones, correlation, size=1, spread=1, lost=0.08):
    """One batch of 12 organoids a clone. Its mean log area has a spread of 0.1 by the last day."""

    def drift():
        lasting, passing = rng.normal(), rng.normal(size=len(DAYS))
        return (correlation**0.5 * lasting + (1 - correlation) ** 0.5 * passing) * (0.5 + DAYS / 60)

    of_batch, parts = 0.08 * drift(), []
    for clone in range(clones):
        factor = (size, spread, lost) if clone == 0 else (1, 1, 0.08)
        own = rng.normal(0, 0.1, (12, 1)) + rng.normal(0, 0.05, (12, len(DAYS)))
        logs = 0.08 * DAYS + of_batch + 0.06 * drift() + math.log(factor[0])
        logs = logs + own * factor[1] * rng.lognormal(0, 0.15)
        is_lost = rng.random(12) < rng.beta(20 * factor[2], 20 * (1 - factor[2]))
        organoid, time = np.nonzero(
            np.where(is_lost, rng.choice(DAYS[:-1], 12), 99)[:, None] >= DAYS
        )
        parts.append(
            (
                organoid + 12 * clone,
                DAYS[time],
                np.exp(logs[organoid, time]),
                [f"c{clone}"] * len(time),
            )
        )
    columns = dict(
        zip(
            ("organoid_id", "day", "area_mm2", "line"),
            map(np.concatenate, zip(*parts, strict=True)),
            strict=True,
        )
    )
    same = {"experiment": name, "lab": "A", "stage": "", "stage_order": 0, "treatment": ""}
    same |= {"analysed": True, "is_pooled": False, "cystic_from_day": math.nan}
    return pd.DataFrame(columns | same | dict.fromkeys(["dose_text", "fate", "left_out"]))


def first_alarms(trials, earlier, clones=1, correlation=0.7, measure=None, **fault):
    """The day of each simulated culture's first alarm; infinite if it has none."""
    rng, days = np.random.default_rng([earlier, clones]), []
    for _ in range(trials):
        past = pd.concat([culture(rng, str(n), clones, correlation) for n in range(earlier)])
        bands = batch_bands(culture(rng, "today", clones, correlation, **fault), past)
        alarms = bands[(bands.outside != 0) & (bands.measure == (measure or bands.measure))]
        days.append(min(alarms.day, default=math.inf))
    return np.array(days)


def comparisons(trials):
    for clones, batches in product([(1, 1), (1, 3), (2, 2), (2, 4), (3, 3), (4, 4)], (2, 3, 5)):
        designs = {"complete": {}, "a fifth missing": {"missing": 0.2}}
        designs["a treatment"] = {"missing": 0.2, "paired": True, "clone": 0.05}
        designs["a side shares a bad batch"] = {"shared": 0.08}
        shares = (
            f"{name} {share_significant(trials, clones, batches, **design):.1%}"
            for name, design in designs.items()
            if clones[0] == clones[1] or "paired" not in design
        )
        print(f"false positives, {clones} clones, {batches} batches: {', '.join(shares)}")
    for ratio in (0.5, 0.7):
        print(
            f"a ratio of {ratio} found, 3 and 3:"
            f" {share_significant(trials, (3, 3), 3, ratio=ratio):.1%}"
        )


def bands(trials):
    faults = [("size", "size", f) for f in (0.8, 0.7, 0.6, 0.5, 0.4)]
    faults += [("spread", "spread", 2), ("spread", "spread", 3), ("spread", "spread", 4)]
    faults += [("yield", "lost", 0.5), ("yield", "lost", 0.75)]
    for earlier in (3, 5, 10):
        shares = (
            f"{np.isfinite(first_alarms(trials, earlier, clones, correlation)).mean():.1%}"
            for clones, correlation in product((1, 4), (0, 0.7, 1))
        )
        print(f"{earlier} earlier batches: false alarms {', '.join(shares)}")
        for measure, name, factor in faults:
            days = first_alarms(trials // 4, earlier, measure=measure, **{name: factor})
            print(
                f"  {name} {factor}: {np.isfinite(days).mean():.0%}, half by day"
                f" {np.quantile(days, 0.5, method='lower'):g}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    comparisons(trials)
    bands(trials // 4)
