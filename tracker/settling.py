"""Works out a capture's derived columns from its file, people's changes and its siblings."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict

from tracker.database import Tracker
from tracker.naming import Label, name_key, organoid_key
from tracker.scales import scale_capture
from tracker.standing import Candidate, standings


def encode_label(label: Label | None) -> str | None:
    return json.dumps(asdict(label)) if label else None


def decode_label(encoded: str) -> Label:
    return Label(**json.loads(encoded))


def settle(tracker: Tracker, capture_ids: Iterable[int]) -> None:
    """Call within the transaction that changed these captures."""
    organoids = {
        organoid for capture_id in capture_ids for organoid in _derive(tracker, capture_id)
    }
    for organoid_id in organoids:
        if organoid_id is not None:
            _choose_what_counts(tracker, organoid_id)


def _derive(tracker: Tracker, capture_id: int) -> tuple[int | None, int | None]:
    """Returns the organoid that the capture belonged to, and the one it belongs to now."""
    [capture] = tracker.rows("SELECT * FROM captures WHERE id = ?", capture_id)
    # A correction is about the picture, so it holds under whatever name the picture turns up.
    changes = dict(
        tracker.execute(
            "SELECT action, value FROM changes WHERE undone_at IS NULL AND capture_id IN"
            " (SELECT id FROM captures WHERE picture_id = ?2 UNION SELECT ?1)"
            " AND (capture_id = ?1 OR action = 'correct') ORDER BY id",
            capture_id,
            capture["picture_id"],
        )
    )
    values = {
        "outline_id": int(changes.get("correct") or capture["model_outline_id"]),
        "exclusion": changes.get("exclude"),
        "confirmed": "relabel" in changes,
        "organoid_id": None,
    }
    if encoded := changes.get("relabel", capture["file_label"]):
        label = decode_label(encoded)
        values |= {
            "organoid_id": _organoid(tracker, capture["experiment_id"], label),
            "typed_org_id": label.org_id,
            "typed_clone": label.clone,
            "day": label.day,
            "lab_id": _lab(tracker, label.lab),
            "stage": label.stage,
            "objective": label.objective,
        }
    else:
        values |= {"day": None, "lab_id": None, "um_per_px": None, "calibration": None, "counts": 0}
        values |= {"state": "held", "reason": capture["name_problem"]}
        if "exclude" in changes:
            values |= {"state": "measured", "reason": f"Excluded: {changes['exclude']}"}
    if capture["retired"]:
        values |= {"state": "superseded", "reason": "The file changed or is gone.", "counts": 0}
    tracker.update("captures", capture_id, values)
    scale_capture(tracker, capture_id)
    tracker.mark_stale(capture["experiment_id"])
    return capture["organoid_id"], values["organoid_id"]


def _choose_what_counts(tracker: Tracker, organoid_id: int) -> None:
    captures = tracker.rows(
        "SELECT c.id, path, c.picture_id, modality, day, lab_id, stage, take, variant, rank,"
        " coalesce(captured, 0) AS captured, time_is_stated, coalesce(modified, 0) AS modified,"
        " area_px, blur, x, y, outline_id != model_outline_id AS corrected, confirmed, exclusion,"
        " state, reason, counts, shot_id FROM captures c JOIN outlines o ON o.id = model_outline_id"
        " WHERE organoid_id = ? AND NOT retired ORDER BY c.id",
        organoid_id,
    )
    before = {
        c["id"]: {key: c.pop(key) for key in ("state", "reason", "counts", "shot_id")}
        for c in captures
    }
    for capture_id, standing in standings([Candidate(**c) for c in captures]).items():
        if vars(standing) != before[capture_id]:
            tracker.update("captures", capture_id, vars(standing))


def _organoid(tracker: Tracker, experiment_id: int, label: Label) -> int:
    clone = _named(
        tracker, "clones", label.clone, experiment_id=experiment_id, key=name_key(label.clone)
    )
    name = _usual_org_id(label.org_id)
    return _named(tracker, "organoids", name, clone_id=clone, key=organoid_key(label.org_id))


def _lab(tracker: Tracker, typed: str) -> int:
    name = tracker.calibrations.spelling_of(typed) or typed
    return _named(tracker, "labs", name, key=name_key(typed))


def _named(tracker: Tracker, table: str, name: str, **identity: object) -> int:
    where = " AND ".join(f"{column} = ?" for column in identity)
    known: int | None = tracker.value(f"SELECT id FROM {table} WHERE {where}", *identity.values())
    return known or tracker.insert(table, {"name": name, **identity})


def _usual_org_id(typed: str) -> str:
    numbered = re.fullmatch(r"(?:org)?(\d+)", typed, re.IGNORECASE)
    return f"org{int(numbered[1]):02}" if numbered else typed


def adopt_commonest_spellings(tracker: Tracker, experiment_id: int) -> None:
    """One file typed with caps lock on must not name the clone, even if it came first."""
    for table, row_id, typed in (
        ("clones", "g.clone_id", "typed_clone"),
        ("organoids", "g.id", "typed_org_id"),
    ):
        spellings = tracker.execute(
            f"SELECT {row_id}, {typed} FROM captures c JOIN organoids g ON g.id = c.organoid_id"
            f" WHERE experiment_id = ? AND NOT retired GROUP BY 1, 2"
            f" ORDER BY count(*), {typed} != upper({typed}), min(c.id) DESC",
            experiment_id,
        )
        tidy = _usual_org_id if table == "organoids" else str
        tracker.execute_many(
            f"UPDATE {table} SET name = ?2 WHERE id = ?1 AND name != ?2",
            [(key, tidy(name)) for key, name in dict(spellings).items()],
        )
