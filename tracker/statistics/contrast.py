"""The difference between two conditions, judged by the highest level that is replicated.

Organoids of one clone in one batch are no replicates of the clone. So the test is among clones
where a side has several, among batches where it has not, and among organoids only within one batch
of one clone a side. For a balanced design the first is the textbook nested analysis of variance,
the second a paired t-test, and the third Welch's test.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from tracker.grouping import grouped
from tracker.statistics.panel import Group, Values

POOLING_P = 0.1
"""Below this, a difference that changes from batch to batch widens the interval."""
Level = Literal["clones", "batches", "organoids"]
Variance = tuple[float, float]
"""With its degrees of freedom."""


class Cell(NamedTuple):
    """The organoids of one side, batch and clone."""

    is_control: bool
    group: Group
    n: int
    mean: Values
    variance: float


@dataclass(frozen=True)
class Estimate:
    effect: float
    error: float
    """NaN where nothing is replicated."""
    freedom: float

    @property
    def interval(self) -> tuple[float, float]:
        margin = float(stdtrit(self.freedom, 0.975)) * self.error
        return self.effect - margin, self.effect + margin

    @property
    def p(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.effect) / self.error))


@dataclass(frozen=True)
class Contrast(Estimate):
    level: Level
    cells: Sequence[Cell]
    """Those that it rests on."""
    has_doubts: bool
    """Whether a lab offset or a gap of days makes up a tenth or more of its variance."""


def estimate_from(effect: float, parts: Sequence[Variance]) -> Estimate:
    """Satterthwaite's degrees of freedom for a sum of variances."""
    total = sum(variance for variance, _ in parts)
    if not total > 1e-20:
        return Estimate(effect, math.nan, math.nan)
    slack = sum(variance**2 / freedom for variance, freedom in parts if variance)
    return Estimate(effect, math.sqrt(total), total**2 / slack if slack else math.inf)


def mean_of(values: Sequence[float]) -> Estimate:
    """Student's t, for two or more independent values."""
    spread = float(np.var(values, ddof=1)) / len(values)
    return estimate_from(float(np.mean(values)), [(spread, len(values) - 1)])


def cells_of(groups: Sequence[Group], values: Values, is_control: bool = False) -> list[Cell]:
    """`values` has a row for each organoid."""
    cells = []
    for group in groups:
        own = values[group.rows]
        if n := len(own := own[~np.isnan(own[:, 0])]):
            mean = own.sum(axis=0) / n
            scatter = own[:, 0] - mean[0]
            variance = float(scatter @ scatter) / (n - 1) if n > 1 else math.nan
            cells.append(Cell(is_control, group, n, mean, variance))
    return cells


def contrast(own: Sequence[Group], control: Sequence[Group], values: Values) -> Contrast | None:
    """None unless the two sides share a batch and a scale."""
    cells = cells_of(own, values) + cells_of(control, values, is_control=True)
    # A clone that is on both sides, as under a treatment, is compared with itself.
    blocks = _with_both_sides(cells, by_clone=True)
    if sum(map(len, blocks)) * 2 < len(cells):
        blocks = _with_both_sides(cells, by_clone=False)
    if not (cells := [cell for block in blocks for cell in block]):
        return None
    level: Level
    if len({(cell.is_control, cell.group.line) for cell in cells}) > 2:
        level, (weights, variance) = "clones", _among_clones(blocks)
    elif len({cell.group.batch for cell in cells}) > 1:
        level, (weights, variance) = "batches", _among_batches(blocks)
    else:
        level, (weights, variance) = "organoids", _among_organoids(blocks)
    effect, *doubts = weights @ np.array([cell.mean for cell in cells])
    doubt = float(np.square(doubts).sum())
    estimate = estimate_from(float(effect), [variance, (doubt, math.inf)])
    return Contrast(**vars(estimate), level=level, cells=cells, has_doubts=doubt > variance[0] / 9)


def _with_both_sides(cells: list[Cell], by_clone: bool) -> list[list[Cell]]:
    blocks = grouped(cells, lambda c: (c.group[:2], c.group.line if by_clone else "")).values()
    return [block for block in blocks if len({cell.is_control for cell in block}) == 2]


def _pair_weights(blocks: list[list[Cell]]) -> Values:
    """For blocks of one cell a side. One with a lone organoid serves only if there is no other."""
    usable = np.array([min(cell.n for cell in block) > 1 for block in blocks])
    sizes = np.array([1 / sum(1 / cell.n for cell in block) for block in blocks])
    sizes *= usable | ~usable.any()
    return np.outer(sizes / sizes.sum(), [1, -1]).ravel()


def _among_organoids(blocks: list[list[Cell]]) -> tuple[Values, Variance]:
    weights, cells = _pair_weights(blocks), [cell for block in blocks for cell in block]
    parts = [(w**2 * c.variance / c.n, c.n - 1) for w, c in zip(weights, cells, strict=True) if w]
    if any(not freedom for _, freedom in parts):
        return weights, (math.nan, 1)
    total = estimate_from(0, parts)
    return weights, (total.error**2, total.freedom)


def _among_batches(blocks: list[list[Cell]]) -> tuple[Values, Variance]:
    weights, gaps = [], []
    for own in grouped(blocks, lambda block: block[0].group.batch).values():
        weights.append(_pair_weights(own))
        gaps.append(weights[-1] @ [cell.mean[0] for block in own for cell in block])
    return np.concatenate(weights) / len(gaps), (
        float(np.var(gaps, ddof=1)) / len(gaps),
        len(gaps) - 1,
    )


def _indicators(keys: Sequence[object]) -> Values:
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return np.eye(len(places))[[places[key] for key in keys]]


def _scatter(design: Values, means: Values) -> Variance:
    """The sum of squares that a least-squares fit leaves."""
    fit, _, rank, _ = np.linalg.lstsq(design, means, rcond=1e-9)
    return float(np.square(means - design @ fit).sum()), len(means) - int(rank)


def _among_clones(blocks: list[list[Cell]]) -> tuple[Values, Variance]:
    """Each clone's size is first freed of its batches. The clones' sizes are then weighted by how
    well they are known, and their own scatter sets the interval (Hartung and Knapp, 2001).
    """
    cells = [cell for block in blocks for cell in block]
    means, n = np.array([c.mean[0] for c in cells]), np.array([c.n for c in cells])
    clones = _indicators([(cell.is_control, cell.group.line) for cell in cells])
    batches = _indicators([place for place, block in enumerate(blocks) for _ in block])
    is_own = np.array([not cell.is_control for cell in cells], float)
    sampling = np.nansum([c.variance * (c.n - 1) for c in cells]) / max(1, (n - 1).sum()) / n
    left, freedom = _scatter(np.hstack([clones, batches]), means)
    by_batch = max(0.0, left / freedom - sampling.mean()) if freedom else 0.0
    root = (by_batch + sampling + 1e-8) ** -0.5

    # Independent contrasts among the clones, each with a known error.
    scaled = root[:, None] * batches
    scaled /= np.linalg.norm(scaled, axis=0)
    freed = root[:, None] * clones - scaled @ (scaled.T @ (root[:, None] * clones))
    onto, lengths, among = np.linalg.svd(freed, full_matrices=False)
    kept = lengths > 1e-7 * lengths[0]
    reading = (onto[:, kept] / lengths[kept]).T * root
    sizes, errors = reading @ means, lengths[kept] ** -2
    side = among[kept] @ (clones.T @ is_own > 0)

    def fit(precision: Values) -> tuple[Values, float]:
        shares = precision * side / (precision @ side**2)
        return shares, float(precision @ (sizes - side * (shares @ sizes)) ** 2)

    precision, clone_freedom = 1 / errors, len(sizes) - 1
    reach = precision.sum() - precision**2 @ side**2 / (precision @ side**2)
    precision = 1 / (errors + max(0.0, (fit(precision)[1] - clone_freedom) / reach))
    shares, scatter = fit(precision)
    weights, variance = shares @ reading, scatter / clone_freedom / float(precision @ side**2)

    # All clones of a side may share a bad batch, as when they share a plate.
    shifts = _indicators([cell.group.batch for cell in cells]) * is_own[:, None]
    plain = root[:, None] * np.hstack([clones, batches])
    left, freedom = _scatter(plain, root * means)
    rest, rest_freedom = _scatter(np.hstack([plain, root[:, None] * shifts]), root * means)
    if rest_freedom and freedom > rest_freedom and rest > 0:
        excess, usual = (left - rest) / (freedom - rest_freedom), rest / rest_freedom
        if fdtrc(freedom - rest_freedom, rest_freedom, excess / usual) < POOLING_P:
            extra = (excess - usual) * float(np.square(weights / root).sum())
            total = estimate_from(0, [(variance, clone_freedom), (extra, freedom - rest_freedom)])
            return weights, (total.error**2, min(total.freedom, clone_freedom))
    return weights, (variance, clone_freedom)
