"""The one analysis that the PDFs, the page and the exports share, of one batch or of several."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tracker.model import MEASURES, Design, ProtocolEvent
from tracker.naming import listing, name_key
from tracker.record.edits import FATES
from tracker.record.marks import CystMarks
from tracker.statistics import comparison, growth
from tracker.statistics.band import batch_bands
from tracker.statistics.conditions import Plan, plan_of, spelt_alike
from tracker.statistics.days import is_near
from tracker.statistics.diversity import diversity
from tracker.statistics.doses import baseline_of, dose_responses
from tracker.statistics.labs import TIME, agreement, lab_pairs
from tracker.statistics.panel import Panel, logarithms, panel_of
from tracker.store import experiments, frames
from tracker.store.database import Tracker

LEAST_ATTENDANCE = 0.6


@dataclass(frozen=True)
class Results:
    """Each table is worked out when it is first asked for."""

    rows: pd.DataFrame
    """Every photograph or imported row that counts."""
    organoids: pd.DataFrame
    designs: Mapping[str, Design]
    """By batch."""
    measure: str = "area"

    @cached_property
    def events(self) -> list[ProtocolEvent]:
        """Pooling ends a phase too, since no organoid can be followed across it."""
        events = [event for design in self.designs.values() for event in design.events]
        days = {design.pooled_from_day for design in self.designs.values()}
        events += [ProtocolEvent(day, "pooling") for day in days if day is not None]
        return sorted({event.day: event for event in events[::-1]}.values(), key=lambda e: e.day)

    @cached_property
    def primary_days(self) -> list[float]:
        return sorted({d.primary_day for d in self.designs.values() if d.primary_day is not None})

    @property
    def primary_day(self) -> float | None:
        return self.primary_days[0] if len(self.primary_days) == 1 else None

    @cached_property
    def logs(self) -> pd.DataFrame:
        return logarithms(self.rows, self.measure)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """The rows that the statistics use, in order of time."""
        return self.logs[self.logs.analysed]

    @cached_property
    def plan(self) -> Plan:
        return plan_of(self.logs)

    @property
    def conditions(self) -> list[str]:
        return self.plan.conditions

    @property
    def requests(self) -> list[str]:
        days = listing([f"{day:g}" for day in self.primary_days])
        differing = [f"The batches name different primary days ({days}), so none is primary."]
        return self.plan.requests + differing * (len(self.primary_days) > 1)

    @cached_property
    def panel(self) -> Panel:
        return panel_of(self.logs, self.events, self.primary_day)

    @cached_property
    def primary(self) -> int | None:
        """The time point of the primary day, once that has come; of several, the last."""
        wanted = self.primary_day
        near = [
            (abs(day - wanted), -time)
            for time, day in enumerate(self.panel.times.day)
            if wanted is not None and is_near(day, wanted)
        ]
        is_reached = near and (self.panel.times.day.max() >= (wanted or 0) or len(self.designs) > 1)
        return -min(near)[1] if is_reached else None

    @cached_property
    def latest(self) -> int:
        """The last time point at which most conditions and batches were photographed."""
        seen = pd.concat([self.panel.long(self.panel.sizes), self.panel.long(self.panel.cut)])
        present = seen.drop_duplicates(["time", "condition", "experiment"]).groupby("time").size()
        return int(max(present.index[present >= LEAST_ATTENDANCE * present.max()], default=0))

    @property
    def endpoint(self) -> int:
        return self.latest if self.primary is None else self.primary

    @cached_property
    def by_lab(self) -> pd.DataFrame:
        cut = self.logs[self.logs.left_out == "cut_by_frame"]
        return growth.means_by_day(self.sizes, cut, ["condition", "lab"])

    @cached_property
    def by_day(self) -> pd.DataFrame:
        sizes, cut = map(self.panel.long, (self.panel.sizes, self.panel.cut))
        return growth.means_by_day(sizes, cut, ["condition", "reference_lab"])

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """The geometric mean of each clone in each batch, which is what the tests rest on."""
        keys = ["condition", "clone", "experiment", "reference_lab", *TIME, "time"]
        table = self.panel.long(self.panel.sizes).groupby(keys).value.agg(n="size", mean="mean")
        return table.assign(mean=np.exp(table["mean"])).reset_index()

    @cached_property
    def organoid_growth(self) -> pd.DataFrame:
        return growth.organoid_growth(self.panel)

    @cached_property
    def condition_growth(self) -> pd.DataFrame:
        return growth.condition_growth(self.organoid_growth)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        panel, found = self.panel, list[comparison.Comparison]()
        for pair in self.plan.pairs:
            found += comparison.by_day(panel, pair, self.measure)
        if self.measure == "area":
            for pair in self.plan.pairs:
                found += comparison.in_growth(panel, pair)
            for row in self.plan.treated.itertuples():
                pair = row.condition, row.control
                baseline = baseline_of(panel, pair, row.treatment, self.events)
                found += comparison.since_baseline(panel, pair, baseline)
        return comparison.as_table(found, panel, self.primary)

    def compared_at(self, time: int) -> pd.DataFrame:
        table = self.comparisons
        return table[(table.measure == self.measure) & (table.time == time)]

    @cached_property
    def every_comparison(self) -> pd.DataFrame:
        """Of all measures, as `comparisons.csv` has them. The diameter would repeat the area."""
        wanted = [
            measure
            for measure, (column, _) in MEASURES.items()
            if measure in ("area", self.measure)
            or (measure != "diameter" and self.rows[column].notna().any())
        ]
        parts = (
            self
            if measure == self.measure
            else Results(self.rows, self.organoids, self.designs, measure)
            for measure in wanted
        )
        return pd.concat([part.comparisons[comparison.PUBLISHED] for part in parts])

    @cached_property
    def doses(self) -> pd.DataFrame:
        treated = self.plan.treated if self.measure == "area" else self.plan.treated.head(0)
        return dose_responses(self.panel, treated, self.events, self.endpoint)

    @cached_property
    def yields(self) -> pd.DataFrame:
        return yields(self.organoids)

    @cached_property
    def lab_pairs(self) -> pd.DataFrame:
        return lab_pairs(self.sizes)

    @cached_property
    def lab_agreement(self) -> pd.DataFrame:
        return agreement(self.lab_pairs)

    @cached_property
    def diversity(self) -> pd.DataFrame:
        return diversity(self.sizes)


def _rows(
    tracker: Tracker, experiment_ids: Collection[int]
) -> tuple[pd.DataFrame, dict[str, Design]]:
    names = experiments.all_experiments(tracker)
    designs = {names[key]: experiments.design_of(tracker, key) for key in experiment_ids}
    return _by_dish(frames.sizes_of(tracker, experiment_ids)), designs


def _by_dish(rows: pd.DataFrame) -> pd.DataFrame:
    """Ids to which the sample sheet gives one `dish` are one unit once they are pooled."""
    named = rows.pop("details")[rows.is_pooled].map(_dish_in).dropna()
    dishes = rows.loc[named.index].groupby(["experiment", "condition", "line", "plate", named])
    return rows.assign(
        unit=rows.organoid_id.where(~rows.index.isin(named.index), -1 - dishes.ngroup()).astype(int)
    )


def _dish_in(details: str) -> str | None:
    found = (value for title, value in json.loads(details).items() if name_key(title) == "dish")
    return next(map(name_key, found), None)


def results_of(tracker: Tracker, experiment_ids: Collection[int], measure: str = "area") -> Results:
    rows, designs = _rows(tracker, experiment_ids)
    rows, organoids = spelt_alike(rows), frames.samples_of(tracker, experiment_ids)
    spellings = dict(zip(rows.organoid_id, rows.condition, strict=True))
    conditions = list(map(spellings.get, organoids.organoid_id, organoids.condition))
    return Results(rows, organoids.assign(condition=conditions), designs, measure)


def bands_of(tracker: Tracker, experiment_id: int | None, today: pd.DataFrame) -> pd.DataFrame:
    """`today` is that experiment's rows, perhaps as they were on an earlier day."""
    earlier = experiments.earlier_batches(tracker, experiment_id) if experiment_id else []
    rows, designs = _rows(tracker, earlier)
    places = rows.experiment.map({name: place for place, name in enumerate(designs)})
    return batch_bands(today, rows.iloc[places.argsort(kind="stable")])


def scans_of(tracker: Tracker, experiment_id: int | None) -> pd.DataFrame:
    """The MRI measurements, and whether each organoid was marked `cystic` on that day."""
    scans = frames.scans_of(tracker, experiment_id)
    return scans.assign(cystic=list(map(CystMarks(tracker).on, scans.organoid_id, scans.day)))


def yields(organoids: pd.DataFrame) -> pd.DataFrame:
    """By people's marks. An organoid can be both cystic and harvested; `sound` ones were never
    marked lost, fused or cystic.
    """
    marks = organoids[["condition"]].assign(
        organoids=1,
        **{fate: organoids.fate == fate for fate in FATES},
        cystic=organoids.cystic_from_day.notna(),
    )
    marks["sound"] = ~(marks.lost | marks.fused | marks.cystic)
    table = marks.groupby("condition", as_index=False).sum()
    return table.assign(share_sound=table.sound / table.organoids)
