"""Gives each capture its µm per pixel. Outlines are stored in pixels and never need redoing."""

from datetime import date
from functools import cache

from tracker.calibrations import Calibrations, Scale, ScaleQuestion
from tracker.database import Row, Tracker

_CAPTURES = """
    SELECT c.id, c.experiment_id, c.objective, c.day, substr(c.captured_at, 1, 10) AS captured_on,
           c.stated_um_per_px, c.stated_area_um2, c.um_per_px, c.calibration,
           l.name AS lab, p.width, p.height
    FROM captures c JOIN labs l ON l.id = c.lab_id LEFT JOIN pictures p ON p.id = c.picture_id
    WHERE c.modality = 'photo'
"""


def scale_capture(tracker: Tracker, capture_id: int) -> None:
    _apply(tracker, tracker.rows(_CAPTURES + " AND c.id = ?", capture_id), tracker.calibrations)
    if tracker.setting("calibrations") != tracker.calibrations.fingerprint:
        # Another process has newer calibrations. It will go over this capture again.
        tracker.set_setting("calibrations", "")


def rescale_if_recalibrated(tracker: Tracker) -> None:
    if tracker.setting("calibrations") == tracker.calibrations.fingerprint:
        return
    with tracker.transaction():
        _apply(tracker, tracker.rows(_CAPTURES), tracker.calibrations)
        for lab in tracker.rows("SELECT id, name FROM labs"):
            if (spelling := tracker.calibrations.spelling_of(lab["name"])) not in (
                None,
                lab["name"],
            ):
                tracker.update("labs", lab["id"], {"name": spelling})
                tracker.execute("UPDATE experiments SET revision = revision + 1")
        tracker.set_setting("calibrations", tracker.calibrations.fingerprint)


def _apply(tracker: Tracker, captures: list[Row], calibrations: Calibrations) -> None:
    configured = cache(calibrations.scale_for)
    for capture in captures:
        stated = capture["stated_um_per_px"]
        if capture["stated_area_um2"] is not None:
            scale = Scale(stated, "table") if stated else None
        else:
            scale = configured(_question(capture)) or (Scale(stated, "file") if stated else None)
        values = {"um_per_px": scale and scale.um_per_px, "calibration": scale and scale.source}
        if any(capture[column] != value for column, value in values.items()):
            tracker.update("captures", capture["id"], values)
            tracker.mark_stale(capture["experiment_id"])


def _question(capture: Row) -> ScaleQuestion:
    size = (capture["width"], capture["height"]) if capture["width"] else None
    captured_on = date.fromisoformat(capture["captured_on"]) if capture["captured_on"] else None
    return ScaleQuestion(capture["lab"], size, capture["objective"], capture["day"], captured_on)
