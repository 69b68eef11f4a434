"""An experiment's rows as data frames, for the statistics and the exports."""

from collections.abc import Iterable

import pandas as pd

from tracker.naming import stage_order
from tracker.store.database import Tracker, id_list

_MEASURES = ("_px", "_um", "_um2", "_mm2", "_mm3", "_fraction")
_RATIOS = (
    "day",
    "elongation",
    "sphericity",
    "solidity",
    "compactness",
    "dose",
    "cystic_from_day",
    "darkness",
    "pale_share",
    "dense_share",
    "buds",
    "lobes",
)


def _frame(tracker: Tracker, sql: str, *parameters: object) -> pd.DataFrame:
    cursor = tracker.execute(sql, *parameters)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _with_floats(frame: pd.DataFrame) -> pd.DataFrame:
    """A column that is NULL throughout would otherwise not be numeric."""
    numbers = [
        name
        for name in frame.columns
        if name.endswith(_MEASURES) or name.startswith("mean_") or name in _RATIOS
    ]
    return frame.astype(dict.fromkeys(numbers, float))


def view_of(tracker: Tracker, view: str, experiment: str) -> pd.DataFrame:
    return _frame(tracker, f"SELECT * FROM {view} WHERE experiment = ?", experiment)


def sources_of(tracker: Tracker, experiment_ids: Iterable[int]) -> pd.DataFrame:
    """Excluded, superseded and held ones too."""
    sql = (
        f"SELECT * FROM measurement_details WHERE experiment_id IN ({id_list(experiment_ids)})"
        " AND state != 'withdrawn'"
    )
    sources = _with_floats(_frame(tracker, sql)).astype({"counts": bool})
    return sources.assign(stage_order=sources.stage.map(stage_order).astype(int))


def sizes_of(tracker: Tracker, experiment_ids: Iterable[int]) -> pd.DataFrame:
    """The photographs and imported rows that count, with their samples, in order of time."""
    rows = _frame(
        tracker,
        "SELECT source_id, experiment, d.organoid_id, org_id, clone, s.condition, control,"
        " is_control_assumed, line, background, siblings, plate, treatment, dose, dose_unit,"
        " dose_text, fate, cystic_from_day, day, stage, lab, model, left_out, area_um2, area_mm2,"
        " equivalent_diameter_um, major_axis_um, minor_axis_um, max_diameter_um, mesh_area_um2,"
        " perimeter_um, perimeter_area_ratio_per_um, elongation, sphericity, solidity,"
        " min_diameter_um, darkness, pale_share, 1 - pale_share AS dense_share, buds,"
        " 1 + buds AS lobes, members, is_pooled, details,"
        " area_um2 IS NOT NULL AND left_out IS NULL AS analysed,"
        " EXISTS (SELECT 1 FROM findings WHERE source_id = d.source_id AND severity = 'warning'"
        "  AND cause LIKE 'picture %') AS is_warned"
        " FROM measurement_details d JOIN samples s USING (organoid_id)"
        f" WHERE d.experiment_id IN ({id_list(experiment_ids)}) AND counts = 1"
        " AND modality = 'photo'",
    )
    rows = _with_floats(rows).astype(
        dict.fromkeys(["analysed", "is_pooled", "is_warned", "is_control_assumed"], bool)
    )
    rows = rows.assign(stage_order=rows.stage.map(stage_order).astype(int))
    return rows.sort_values(["day", "stage_order", "stage", "source_id"], ignore_index=True)


def samples_of(tracker: Tracker, experiment_ids: Iterable[int]) -> pd.DataFrame:
    sql = f"SELECT * FROM samples WHERE experiment_id IN ({id_list(experiment_ids)})"
    return _with_floats(_frame(tracker, sql))


def scans_of(tracker: Tracker, experiment_id: int | None) -> pd.DataFrame:
    scans = _frame(tracker, "SELECT * FROM scan_details WHERE experiment_id = ?", experiment_id)
    return _with_floats(scans).astype({"organoid_id": float})
