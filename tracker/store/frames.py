"""An experiment's rows as data frames, for the statistics and the exports."""

import pandas as pd

from tracker.naming import stage_order
from tracker.store.database import Tracker

_MEASURES = ("_px", "_um", "_um2", "_mm2", "_mm3", "_fraction")
_RATIOS = ("day", "elongation", "sphericity", "solidity", "compactness")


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


def sources_of(tracker: Tracker, experiment_id: int | None) -> pd.DataFrame:
    """Excluded, superseded and held ones too."""
    sql = "SELECT * FROM measurement_details WHERE experiment_id = ? AND state != 'withdrawn'"
    sources = _with_floats(_frame(tracker, sql, experiment_id)).astype({"counts": bool})
    return sources.assign(stage_order=sources.stage.map(stage_order).astype(int))


def scans_of(tracker: Tracker, experiment_id: int | None) -> pd.DataFrame:
    scans = _frame(tracker, "SELECT * FROM scan_details WHERE experiment_id = ?", experiment_id)
    return _with_floats(scans).astype({"organoid_id": float})
