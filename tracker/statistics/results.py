"""The one analysis that the PDF and the exports share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tracker.model import Design
from tracker.naming import natural_order
from tracker.record.marks import CystMarks
from tracker.statistics import growth
from tracker.statistics.comparison import against_control, choose_control
from tracker.statistics.diversity import diversity
from tracker.statistics.labs import TIME, agreement, lab_pairs, per_organoid
from tracker.store import frames
from tracker.store.database import Tracker


@dataclass(frozen=True)
class Results:
    clones: list[str]
    """The control first."""
    control: str | None
    control_remark: str
    sizes: pd.DataFrame
    """The measurements that have an area in µm²."""
    area_by_lab: pd.DataFrame
    area_by_day: pd.DataFrame
    organoid_growth: pd.DataFrame
    clone_growth: pd.DataFrame
    area_comparison: pd.DataFrame
    area_comparison_by_lab: pd.DataFrame
    rate_comparison: pd.DataFrame
    lab_pairs: pd.DataFrame
    lab_agreement: pd.DataFrame
    diversity: pd.DataFrame


def scans_of(tracker: Tracker, experiment_id: int | None) -> pd.DataFrame:
    """The MRI measurements, and whether each organoid was marked `cystic` on that day."""
    scans = frames.scans_of(tracker, experiment_id)
    return scans.assign(cystic=list(map(CystMarks(tracker).on, scans.organoid_id, scans.day)))


def analyse(measurements: pd.DataFrame, design: Design) -> Results:
    sizes = measurements[measurements.area_um2 > 0].sort_values(TIME)
    sizes = sizes.assign(log_area=np.log(sizes.area_um2))
    control, remark = choose_control(list(sizes.clone.unique()), design.control)
    clones = sorted(
        sizes.clone.unique(), key=lambda clone: (clone != control, natural_order(clone))
    )
    organoids = growth.with_phases(per_organoid(sizes), design.events)
    rates = growth.organoid_growth(organoids)
    pairs = lab_pairs(sizes)
    return Results(
        clones=clones,
        control=control,
        control_remark=remark,
        sizes=growth.with_phases(sizes, design.events),
        area_by_lab=growth.area_by_day(sizes, "lab"),
        area_by_day=growth.area_by_day(organoids, "reference_lab"),
        organoid_growth=rates,
        clone_growth=growth.clone_growth(rates),
        area_comparison=against_control(organoids, TIME, "log_area", control),
        area_comparison_by_lab=against_control(
            sizes.assign(reference_lab=sizes.lab), ["lab", *TIME], "log_area", control
        ),
        rate_comparison=against_control(
            rates, ["phase", "phase_from", "phase_to"], "rate_per_day", control
        ),
        lab_pairs=pairs,
        lab_agreement=agreement(pairs),
        diversity=diversity(sizes),
    )
