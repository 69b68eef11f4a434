"""One measure of all organoids at all time points, on one scale and on shared days."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tracker.model import MEASURES, ProtocolEvent
from tracker.statistics.days import on_shared_days, with_phases
from tracker.statistics.labs import TIME, on_one_scale

Values = NDArray[np.float64]
"""The last axis holds a logarithm and then its doubts. It is NaN where there is none."""
LARGEST_CUT_SHARE = 0.25
"""If the frame cuts more of a condition, those that are left are its small ones."""
_GROUP = ["condition", "experiment", "reference_lab", "line"]


class Group(NamedTuple):
    """The organoids of one condition, batch and clone, on one lab's scale."""

    batch: str
    scale: str
    line: str
    rows: slice


@dataclass(frozen=True)
class Panel:
    organoids: pd.DataFrame
    times: pd.DataFrame
    groups: dict[str, list[Group]]
    """By condition."""
    sizes: Values
    """Organoids by time points, as are those that follow."""
    cut: Values
    """Lower bounds, where there is no size."""
    doubtful: Values
    """What was left out as no size, where there is neither."""
    is_outlier: NDArray[np.bool_]
    is_moved: NDArray[np.bool_]
    """From a near day."""
    members: Values
    """How many organoids a size is the mean of: more than one for a dish."""
    is_pooled: NDArray[np.bool_]

    def rows_of(self, condition: str) -> slice:
        groups = self.groups.get(condition)
        return slice(groups[0].rows.start, groups[-1].rows.stop) if groups else slice(0, 0)

    def count(self, values: Values, condition: str) -> NDArray[np.int_]:
        """At each time point."""
        counts: NDArray[np.int_] = (~np.isnan(values[self.rows_of(condition), :, 0])).sum(axis=0)
        return counts

    def is_too_cut(self, condition: str) -> NDArray[np.bool_]:
        """At each time point."""
        cut = self.count(self.cut, condition)
        return cut > LARGEST_CUT_SHARE * (cut + self.count(self.sizes, condition))

    def long(self, values: Values) -> pd.DataFrame:
        """A row for each organoid and time point that has a `value`."""
        rows, columns = np.nonzero(~np.isnan(values[..., 0]))
        parts = self.organoids.iloc[rows], self.times.iloc[columns]
        table = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return table.assign(value=values[rows, columns, 0], time=columns)


def logarithms(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The rows that have this measure, with its logarithm as `value`."""
    rows = rows[rows[MEASURES[measure][0]] > 0]
    return rows.assign(value=np.log(rows[MEASURES[measure][0]]))


def panel_of(
    rows: pd.DataFrame, events: Sequence[ProtocolEvent], primary_day: float | None
) -> Panel:
    """An organoid that two labs photographed gets the mean of their values."""
    rows = on_shared_days(with_phases(on_one_scale(rows), events), primary_day)
    by_organoid, by_time = rows.groupby([*_GROUP, "unit"]), rows.groupby([*TIME, "phase"])
    organoids = (
        by_organoid[["organoid_id", "org_id", "clone", "plate"]]
        .first()
        .reset_index()
        .drop(columns="unit")
    )
    times = by_time.size().reset_index()[[*TIME, "phase"]]
    at = by_organoid.ngroup().to_numpy(int) * len(times) + by_time.ngroup().to_numpy(int)
    values = rows[["value", *rows.filter(like="doubt_")]].to_numpy(float)
    shape = len(organoids), len(times)

    def count(chosen: "pd.Series[bool]") -> Values:
        counts = np.bincount(at, chosen.to_numpy(float), shape[0] * shape[1])
        return counts.reshape(shape).astype(float)

    def mean(chosen: "pd.Series[bool]", unless: "pd.Series[bool] | None" = None) -> Values:
        sums = np.stack([count(chosen * column) for column in values.T], axis=2)
        counts = count(chosen) * (1 if unless is None else count(unless) == 0)
        return sums / np.where(counts, counts, np.nan)[..., None]

    groups: dict[str, list[Group]] = {}
    for (condition, *rest), members in organoids.groupby(_GROUP).indices.items():
        group = Group(*rest, slice(members[0], members[-1] + 1))  # type: ignore[call-arg]
        groups.setdefault(condition, []).append(group)
    labs = rows.analysed.groupby([at, rows.organoid_id]).transform("sum").clip(lower=1)
    is_cut = rows.left_out == "cut_by_frame"
    return Panel(
        organoids,
        times,
        {name: sorted(own, key=lambda group: group.rows.start) for name, own in groups.items()},
        sizes=mean(rows.analysed),
        cut=mean(is_cut, unless=rows.analysed),
        doubtful=mean(~rows.analysed & ~is_cut, unless=rows.analysed | is_cut),
        is_outlier=count(rows.analysed & rows.is_warned) > 0,
        is_moved=count(rows.day != rows.taken_on) > 0,
        members=count(rows.analysed * rows.members / labs),
        is_pooled=count(rows.is_pooled) > 0,
    )
