"""The tables of an export, each in a fixed order."""

import json
from importlib.metadata import version

import pandas as pd

from tracker.naming import natural_order, stage_order
from tracker.statistics.results import Results
from tracker.store import edits
from tracker.store.database import Tracker
from tracker.store.frames import view_of

VIEWS = ("measurements", "objects", "organoids", "growth", "anomalies", "files", "features")
_ORDER = (
    "condition", "clone", "org_id", "day", "day_from", "stage", "stage_from", "lab", "feature",
    "kind", "path",
)  # fmt: skip
_AREAS = {"mean": "area_mm2", "low": "low_mm2", "high": "high_mm2"}


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By organoid and time, with org2 before org10."""

    def ranks(column: "pd.Series[str]") -> "pd.Series[float]":
        if str(column.name).startswith("day"):
            return column.astype(float)
        is_stage = str(column.name).startswith("stage")
        names = sorted(
            column.dropna().unique(), key=lambda n: (is_stage and stage_order(n), natural_order(n))
        )
        return column.map({name: place for place, name in enumerate(names)}).astype(float)

    return table.sort_values([c for c in _ORDER if c in table], key=ranks, kind="stable")


def view_tables(tracker: Tracker, experiment: str) -> dict[str, pd.DataFrame]:
    """A sample's further columns stand beside the others, in `organoids` and in `measurements`."""
    tables = {view: view_of(tracker, view, experiment) for view in VIEWS}
    organoids, measurements = tables["organoids"], tables["measurements"]
    details = pd.DataFrame(map(json.loads, organoids.pop("details")), index=organoids.index)
    taken = {str(column).casefold() for column in (*organoids, *measurements)}
    details.columns = [f"sample {c}" if c.casefold() in taken else c for c in details.columns]
    tables["organoids"] = organoids = organoids.join(details)
    sample = organoids[["org_id", "clone", "plate", "treatment", "dose", *details]]
    tables["measurements"] = measurements.merge(sample, "left", ["org_id", "clone"])
    return {title: in_order(table) for title, table in tables.items()}


def analysis_tables(results: Results) -> dict[str, pd.DataFrame]:
    """What `compare` and `export` both write."""
    doses = results.doses.drop(columns=["conditions", "doses"])
    replicates = results.replicates.drop(columns=["time", "stage_order"])
    return {
        "comparisons": results.every_comparison,
        "replicates": in_order(replicates.assign(measure=results.measure)),
        "doses": doses,
        "yield": in_order(results.yields),
    } | (
        {"condition_growth": in_order(results.condition_growth)}
        if results.measure == "area"
        else {}
    )


def batch_tables(results: Results, bands: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tables = {
        "area_by_day": results.by_day.rename(columns=_AREAS).drop(columns="batches"),
        "area_by_lab": results.by_lab.rename(columns=_AREAS).drop(columns="batches"),
        "organoid_growth": results.organoid_growth.drop(
            columns=["line", "organoid_id", "plate", "rate_over_all_days"]
        ),
        "lab_agreement": results.lab_agreement,
        "diversity": results.diversity,
    }
    tables = {title: in_order(table) for title, table in tables.items()} | {"batch_band": bands}
    return analysis_tables(results) | {
        title: table.drop(columns="stage_order", errors="ignore") for title, table in tables.items()
    }


def history_table(tracker: Tracker, experiment_id: int) -> pd.DataFrame:
    columns = ["number", "made_at", "summary", "author", "reason", "undone_by"]
    table = pd.DataFrame(map(vars, edits.history(tracker, experiment_id)), columns=columns)
    return table.astype({"number": "Int64"}).sort_values("made_at", kind="stable")


def provenance(sources: pd.DataFrame) -> pd.DataFrame:
    """The version, and each model and calibration with the number of measurements that it made."""
    rows = sources[sources.counts]
    scales = rows.groupby(["lab", "calibration", "um_per_px"]).size()
    return (
        pd.DataFrame(
            [
                ("version", "organoid-watch", version("organoid-watch"), len(rows)),
                *(("model", name, None, n) for name, n in rows.groupby("model").size().items()),
                *(
                    (
                        "calibration",
                        name if name.startswith(lab) else f"{lab}, {name}",
                        f"{um:.6g} µm per pixel",
                        n,
                    )
                    for (lab, name, um), n in scales.items()
                ),
            ],
            columns=["item", "name", "value", "measurements"],
        )
        .groupby(["item", "name", "value"], dropna=False, as_index=False)
        .sum()
    )
