"""The calibrations in force, and the scales that each source has been given."""

import time
from collections.abc import Iterable, Sequence
from string import digits

from tracker.model import Calibration, Measurement, Scale, Verdict
from tracker.naming import name_key
from tracker.store.database import Tracker, from_json, id_list, to_json

Calibrations = tuple[Calibration, ...]
MergedScales = dict[tuple[int, str, str], Scale | None]
"""By source, the key of its lab, and its objective."""


def calibrations(tracker: Tracker) -> Calibrations:
    return from_json(tracker.setting("calibrations") or "[]", Calibrations)


def set_calibrations(tracker: Tracker, entries: Calibrations) -> None:
    tracker.set_setting("calibrations", to_json(entries, Calibrations))


def merged_scales(tracker: Tracker, source_ids: Iterable[int]) -> MergedScales:
    rows = tracker.execute(
        "SELECT source_id, lab, objective, um_per_px, calibration FROM applied_scales"
        f" WHERE source_id IN ({id_list(source_ids)}) AND is_merged ORDER BY id"
    )
    return {row[:3]: Scale(*row[3:]) if row[3] else None for row in rows}


def note_applied(tracker: Tracker, verdicts: Sequence[Verdict]) -> None:
    """Adds to the record wherever the scale is not the one that was applied last."""
    columns = ("source_id", "lab", "objective", "um_per_px", "calibration")
    last = {
        row[0]: row
        for row in tracker.execute(
            f"SELECT {', '.join(columns)} FROM applied_scales"
            f" WHERE source_id IN ({id_list(v.source_id for v in verdicts)}) ORDER BY id"
        )
    }
    rows = [
        (v.source_id, name_key(v.label.lab), v.label.objective)
        + ((v.scale.um_per_px, v.scale.calibration) if v.scale else (None, None))
        for v in verdicts
        if v.label
    ]
    tracker.table("applied_scales").insert_all(
        dict(zip(columns, row, strict=True), applied=time.time())
        for row in rows
        if last.get(row[0]) != row
    )


def ids_in_labs(tracker: Tracker, labs: Iterable[str]) -> list[list[int]]:
    """Their sources, experiment by experiment."""
    keys = {name_key(lab) for lab in labs}
    # A name may be one of theirs with a counter, or the other way round.
    known = tracker.execute("SELECT id, key FROM labs").fetchall()
    alike = [
        i
        for i, key in known
        if any(key.rstrip(f"-{digits}") == k.rstrip(f"-{digits}") for k in keys)
    ]
    lists = tracker.column(
        f"SELECT group_concat(source_id) FROM verdicts WHERE lab_id IN ({id_list(alike)})"
        " GROUP BY experiment_id"
    )
    return [list(map(int, listed.split(","))) for listed in lists]


def scales_in_use(tracker: Tracker) -> dict[int, tuple[int, float | None]]:
    """For each source that counts: its experiment, and its µm per pixel."""
    rows = tracker.execute("SELECT source_id, experiment_id, um_per_px FROM verdicts WHERE counts")
    return {row[0]: row[1:] for row in rows}


def count_served(tracker: Tracker, entry: Calibration) -> tuple[int, int]:
    """How many measurements use the entry, and how many of its lab keep another PC's scale."""
    served, merged = tracker.execute(
        "SELECT total(calibration = ?1 AND um_per_px = ?2), total(origin != '' AND um_per_px != ?2)"
        " FROM verdicts v JOIN sources s ON s.id = source_id JOIN labs l ON l.id = lab_id"
        " WHERE counts AND l.key = ?3",
        str(entry),
        entry.um_per_px,
        name_key(entry.lab),
    ).fetchone()
    return int(served), int(merged)


def established_labs(tracker: Tracker, one: Measurement) -> list[str]:
    """The calibrated ones, and those with several days in its experiment."""
    return [entry.lab for entry in calibrations(tracker)] + tracker.column(
        "SELECT name FROM verdicts JOIN labs l ON l.id = lab_id WHERE experiment_id = ?"
        " AND counts = 1 GROUP BY l.id HAVING count(DISTINCT day) > 1 OR count(*) > 3",
        one.experiment_id,
    )


def image_sizes(tracker: Tracker, lab: str) -> list[tuple[int, int]]:
    return tracker.execute(
        "SELECT DISTINCT width, height FROM measurement_details WHERE modality = 'photo'"
        " AND width AND counts AND lab IN (SELECT name FROM labs WHERE key = ?)",
        name_key(lab),
    ).fetchall()
