"""The one analysis that the PDF and the exports share."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from tracker.cyst_marks import CystMarks
from tracker.database import Tracker
from tracker.design import Design
from tracker.naming import natural_order, stage_order
from tracker.points import known_by
from tracker.statistics import growth
from tracker.statistics.comparison import against_control, choose_control
from tracker.statistics.cysts import DIFFUSION_MEANS
from tracker.statistics.diversity import NINE_FEATURES, diversity
from tracker.statistics.labs import TIME, agreement, lab_pairs, per_organoid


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


def frame(tracker: Tracker, sql: str, *parameters: object) -> pd.DataFrame:
    cursor = tracker.execute(sql, *parameters)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def captures_of(
    tracker: Tracker, experiment_id: int | None, until: date | None = None
) -> pd.DataFrame:
    sql = (
        "SELECT * FROM capture_details WHERE experiment_id = ? AND NOT retired"
        f" AND {known_by(until)}"
    )
    captures = frame(tracker, sql, experiment_id)
    numbers = dict.fromkeys([*NINE_FEATURES, "day", "area_px", "area_mm2", "um_per_px"], float)
    return captures.astype(numbers | {"counts": bool}).assign(
        stage_order=captures.stage.map(stage_order).astype(int)
    )


def scans_of(
    tracker: Tracker, experiment_id: int | None, until: date | None = None
) -> pd.DataFrame:
    """The MRI measurements, and whether each organoid was marked `cystic` on that day."""
    scans = frame(
        tracker,
        f"SELECT * FROM scan_details WHERE experiment_id = ? AND {known_by(until)}",
        experiment_id,
    )
    marks = CystMarks(tracker)
    numbers = dict.fromkeys(
        ["organoid_id", "day", "volume_mm3", "cyst_fraction", "compactness", *DIFFUSION_MEANS],
        float,
    )
    return scans.astype(numbers).assign(cystic=list(map(marks.on, scans.organoid_id, scans.day)))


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
