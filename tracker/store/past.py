"""A tracker in memory with the facts about one experiment that were known on an earlier day."""

from datetime import date, datetime, time
from pathlib import Path

from tracker.store.database import Tracker
from tracker.store.experiments import note_pooling

# A picture is known from the day on which it was taken, so that an archive has a past too.
_COPIES = """
CREATE TEMP TABLE known AS SELECT id, picture_id, date(recorded_at) > :day AS is_late
    FROM live.sources WHERE min(known_on, coalesce(reported_on, '9')) <= :day AND experiment_id IN (
        SELECT :experiment UNION SELECT s.experiment_id FROM live.edit_steps t
        JOIN live.sources s ON s.id = t.source_id WHERE t.experiment_id = :experiment);
INSERT INTO sources SELECT * FROM live.sources WHERE id IN (SELECT id FROM known);
UPDATE sources SET ended_at = NULL, successor_id = NULL WHERE date(ended_at) > :day;
UPDATE sources SET successor_id = NULL WHERE successor_id NOT IN (SELECT id FROM known);
INSERT INTO readings SELECT * FROM live.readings r WHERE source_id IN (SELECT id FROM known) AND (
    date(read_at) <= :day
    OR id = (SELECT min(id) FROM live.readings WHERE source_id = r.source_id));
INSERT INTO applied_scales
    SELECT id, source_id, lab, objective, um_per_px, calibration, applied, 1
    FROM live.applied_scales a WHERE source_id IN (SELECT id FROM known) AND (
        applied <= :midnight OR source_id IN (SELECT id FROM known WHERE is_late) AND id = (
            SELECT min(id) FROM live.applied_scales WHERE source_id = a.source_id AND um_per_px));
INSERT INTO pictures SELECT * FROM live.pictures WHERE id IN (SELECT picture_id FROM known);
INSERT INTO previews SELECT * FROM live.previews WHERE picture_id IN (SELECT picture_id FROM known);
INSERT INTO outlines SELECT * FROM live.outlines
    WHERE picture_id IN (SELECT picture_id FROM known) OR id IN (SELECT outline_id FROM readings);
INSERT INTO outlines SELECT * FROM live.outlines WHERE parent_id IN (SELECT id FROM outlines);
INSERT INTO patches SELECT * FROM live.patches WHERE outline_id IN (SELECT id FROM outlines);
INSERT INTO outline_features SELECT * FROM live.outline_features
    WHERE outline_id IN (SELECT id FROM outlines);
INSERT INTO edits SELECT * FROM live.edits;
UPDATE edits SET undone_at = NULL, undone_by = NULL WHERE date(undone_at) > :day;
INSERT INTO edit_steps SELECT t.* FROM live.edit_steps t JOIN edits e ON e.id = edit_id
    WHERE date(made_at) <= :day
    OR action = 'Move' AND source_id IN (SELECT id FROM known WHERE is_late);
INSERT INTO designs SELECT * FROM live.designs d WHERE substr(read_at, 1, 10) <= :day OR id = (
    SELECT min(id) FROM live.designs WHERE experiment_id = d.experiment_id AND NOT is_merged)
    AND NOT EXISTS (SELECT 1 FROM known WHERE NOT is_late);
INSERT INTO seen_files SELECT * FROM live.seen_files
    WHERE state IN ('held', 'failed') AND date(seen_at) <= :day;
INSERT INTO watch_folders SELECT * FROM live.watch_folders WHERE id;
INSERT OR REPLACE INTO settings SELECT * FROM live.settings WHERE key != 'calibrations'
"""
_WHOLE = ("experiments", "labs", "clones", "known_organoids", "told_findings", "daily_reports")


def facts_known_on(tracker: Tracker, experiment_id: int, day: date) -> Tracker:
    """Each source keeps the scale that it had then, in the way that a merged one keeps its own."""
    past = Tracker(Path(":memory:"))
    parameters = {
        "day": str(day),
        "midnight": datetime.combine(day, time.max).timestamp(),
        "experiment": experiment_id,
    }
    past.execute("PRAGMA foreign_keys = OFF")
    past.execute("ATTACH ? AS live", str(tracker.path))
    with past.transaction("DEFERRED"):
        for statement in _COPIES.split(";\n"):
            past.db.execute(statement, parameters)
        for table in _WHOLE:
            past.execute(f"INSERT INTO {table} SELECT * FROM live.{table}")
        note_pooling(past, experiment_id)
    past.execute("DETACH live")
    return past
