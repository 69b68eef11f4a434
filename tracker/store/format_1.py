"""Turns the rows of format 1 into the facts of format 2.

Ids stay. Keys are made from the rows, so that every upgrade of one tracker gives the same ones.
"""

import json
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlite_utils import Database
from xxhash import xxh3_128_hexdigest

from tracker.model import Label
from tracker.naming import file_name, name_key, split_stage, unnamed_family
from tracker.store.database import Row
from tracker.store.pictures import preview_key

_SHAPE_COLUMNS = {
    "mesh_area_px": "px2", "perimeter_px": "px", "max_diameter_px": "px", "major_axis_px": "px",
    "minor_axis_px": "px", "equivalent_diameter_px": "px",
    "elongation": "", "sphericity": "", "solidity": "",
}  # fmt: skip
_OLD_TABLES = (
    "steps", "old_findings", "changes", "old_seen_files", "captures", "extras", "old_outlines",
    "old_pictures", "organoids", "old_experiments",
)  # fmt: skip
_PLAIN_COPIES = """
INSERT INTO experiments SELECT id, name, revision + 1, analysed_revision, NULL FROM old_experiments;
INSERT INTO designs (experiment_id, design, read_at) SELECT id, design, '' FROM old_experiments;
INSERT INTO experiment_folders (experiment_id, path) SELECT id, folder FROM old_experiments;
INSERT INTO known_organoids SELECT id, clone_id, key, name FROM organoids;
INSERT INTO outlines
    SELECT id, picture_id, made_at, model, flags, confidence, organoid_count, blur, x, y, area_px,
    NULL, 1
    FROM old_outlines;
INSERT INTO outline_features
    SELECT outline_id, name, CASE WHEN name LIKE '%mm3' THEN 'mm3' ELSE '' END, value FROM extras;
INSERT INTO readings
    SELECT id, id, model_outline_id, captured, captured_at, time_is_stated, stated_um_per_px,
           recorded_at, NULL, ''
    FROM captures;
INSERT INTO applied_scales (source_id, lab, objective, um_per_px, calibration, applied)
    SELECT c.id, l.key, objective, um_per_px, calibration, 0
    FROM captures c JOIN labs l ON l.id = lab_id;
INSERT INTO seen_files
    (path, experiment_id, signature, seen_at, reported_on, source_id, state, reason)
    SELECT path, experiment_id, signature, seen_at, reported_on, capture_id, state, reason
    FROM old_seen_files ORDER BY id;
UPDATE seen_files SET read_signature = signature WHERE source_id;
INSERT INTO told_findings
    SELECT experiment_id, key, reported_on FROM old_findings WHERE reported_on IS NOT NULL;
DELETE FROM settings WHERE key = 'calibrations';
"""


def carry_over(db: Database) -> None:
    [(born, in_use)] = db.execute(
        "SELECT min(applied_at), EXISTS (SELECT 1 FROM old_experiments) FROM _sqlite_migrations"
    )
    identity = _key(born) if in_use else uuid4().hex  # `born` has microseconds
    db.table("settings").insert({"key": "identity", "value": identity})
    db.executescript(_PLAIN_COPIES)
    for column, unit in _SHAPE_COLUMNS.items():
        db.execute(
            f"INSERT INTO outline_features SELECT id, ?, ?, {column} FROM old_outlines"
            f" WHERE {column} IS NOT NULL",
            [column.removesuffix("_px"), unit],
        )
    db.table("experiment_keys").insert_all(
        {"key": _key(identity, row["id"], row["name"]), "experiment_id": row["id"]}
        for row in list(db.query("SELECT id, name FROM old_experiments"))
    )
    db.table("pictures").insert_all(
        {"id": key, "key": sha256, "width": width, "height": height}
        | {"preview_key": preview_key(width, height, jpeg)}
        for key, sha256, width, height, jpeg in db.execute(
            "SELECT id, sha256, width, height, jpeg FROM old_pictures JOIN previews ON"
            " picture_id = id"
        )
    )
    db.table("sources").insert_all(_sources(db, identity))
    _carry_edits(db, identity)
    for table in _OLD_TABLES:
        db.execute(f"DROP TABLE {table}")


def _key(*parts: object) -> str:
    return xxh3_128_hexdigest(repr(parts).encode())


def _seconds(local_time: str) -> float:
    return datetime.fromisoformat(local_time).timestamp()


def _sources(db: Database, identity: str) -> Iterator[Row]:
    for old in db.query(
        "SELECT c.*, p.sha256, e.folder AS home, c.retired AND EXISTS (SELECT 1 FROM captures n"
        "  WHERE n.organoid_id = c.organoid_id AND NOT n.retired AND n.state != 'held'"
        "  AND (n.day, n.lab_id, n.stage, n.modality) = (c.day, c.lab_id, c.stage, c.modality))"
        " AS was_replaced FROM captures c LEFT JOIN old_pictures p ON p.id = picture_id"
        " JOIN old_experiments e ON e.id = experiment_id ORDER BY c.id"
    ):
        path, home = (old[part].replace("\\", "/") for part in ("path", "home"))
        folder = path.removeprefix(home + "/").rpartition("/")[0]
        if old["picture_id"] is None:
            folder = path
        state = "counted" if old["counts"] else old["state"]
        kept = (
            "id", "experiment_id", "picture_id", "modality", "path", "sha256", "take", "variant",
            "rank", "stated_area_um2", "stated_diameter_um", "recorded_at", "reported_on",
        )  # fmt: skip
        yield (
            {column: old[column] for column in kept}
            | _name_columns(old, folder)
            | {
                "key": _key(identity, old["id"], old["recorded_at"], old["sha256"]),
                "folder": folder,
                "modified": old["modified"] or 0,
                "noticed": _seconds(old["recorded_at"]) + old["id"] * 1e-6,
                "known_on": min(old["captured_at"] or "9", old["recorded_at"])[:10],
                "former_state": "overwritten" if old["retired"] else state,
                "former_capture": _key(
                    identity, -old["id"] if old["retired"] else old["shot_id"] or old["id"]
                ),
                "ended_at": old["recorded_at"]
                if old["retired"] and not old["was_replaced"]
                else None,
            }
        )


def _name_columns(old: Row, folder: str) -> Row:
    if not old["file_label"]:
        stem = file_name(old["path"]).rpartition(".")[0]
        unnamed = {"family": unnamed_family(folder, stem), "suffix": "", "stem": stem}
        return dict.fromkeys(Label.__slots__) | unnamed | {"problem": old["name_problem"]}
    label = json.loads(old["file_label"])
    # A table's stage stood in a column of its own, or has been seen by whoever imported it.
    stage, suffix = split_stage(label["stage"]) if old["picture_id"] else (label["stage"], "")
    named = {"family": Label(**label).organoid, "stage": stage, "suffix": suffix}
    return dict(label) | named | {"stem": "", "problem": ""}


def _carry_edits(db: Database, identity: str) -> None:
    edit_ids: dict[object, int] = {}
    decided: defaultdict[object, list[str]] = defaultdict(list)
    for old in list(
        db.query(
            "SELECT h.*, picture_id, c.outline_id, k.key || '|' || g.key AS organoid,"
            " EXISTS (SELECT 1 FROM changes WHERE batch = h.batch AND action = 'accept') AS"
            " accepts,"
            " EXISTS (SELECT 1 FROM changes WHERE batch = h.batch"
            "  AND undone_by IS NOT h.undone_by) AS is_partly_undone,"
            " coalesce(capture_id, (SELECT max(id) FROM captures"
            "  WHERE organoid_id = h.organoid_id AND NOT retired)) AS source_id"
            " FROM changes h LEFT JOIN captures c ON c.id = capture_id"
            " LEFT JOIN organoids g ON g.id = h.organoid_id LEFT JOIN clones k ON k.id = clone_id"
            " ORDER BY h.id"
        )
    ):
        # A new file name could undo one half of a swap, which then becomes an edit of its own.
        is_split = old["undone_by"] == "a new file name" and old["is_partly_undone"]
        which = (0, old["id"]) if is_split or not old["batch"] else (old["batch"], 0)
        key = _key(identity, old["batch"], which[1], old["made_at"])
        if which not in edit_ids:
            edit_ids[which] = len(edit_ids) + 1
            db.table("edits").insert(
                {column: old[column] for column in ("author", "reason", "undone_at", "undone_by")}
                | {"id": edit_ids[which], "key": key, "number": which[0] or None}
                | {"made": _seconds(old["made_at"]), "made_at": old["made_at"]}
            )
        action, decision, outline_id = _decision(db, old)
        earlier = decided[action, old["picture_id"] or -(old["source_id"] or 0)]
        db.table("edit_steps").insert(
            {column: old[column] for column in ("experiment_id", "summary", "reported_on")}
            | {"edit_id": edit_ids[which], "source_id": old["source_id"], "outline_id": outline_id}
            | {"action": action, "decision": json.dumps(decision)}
            | {"knew": " ".join(set(earlier) - {key}) if action in ("Relabel", "Correct") else ""}
        )
        earlier.append(key)


def _decision(db: Database, old: Row) -> tuple[str, Row, int | None]:
    value = old["value"]
    match old["action"]:
        case "exclude":
            return "Exclude", {"reason": value}, None
        case "relabel":
            return "Relabel", {"label": json.loads(value)}, None
        case "correct":
            return "Correct", {}, int(value)
        case "approve" if old["accepts"] or int(value) != old["outline_id"]:
            return "Accept", {"kind": ""}, int(value)  # fit for training, and no more
        case "approve":
            return "Approve", {}, int(value)
        case "accept":
            return "Accept", _acceptance(db, old), None
        case "end" | "cystic":
            action = "End" if old["action"] == "end" else "MarkCystic"
            return action, json.loads(value) | {"organoid": old["organoid"]}, None
    return "Note", {}, None


def _acceptance(db: Database, old: Row) -> dict[str, Any]:
    kind, _, moment, where, which = literal_eval(old["value"])
    if old["capture_id"] is None:
        about = old["organoid"] or (where and name_key(where))
        when = moment and [float(moment[0]), moment[2]]
        return {"kind": kind, "group": json.dumps([about, when, which and name_key(which)])}
    [(area_px, told)] = db.execute(
        "SELECT area_px, (SELECT message FROM old_findings WHERE experiment_id = ? AND key = ?)"
        " FROM old_outlines WHERE id = ?",
        [old["experiment_id"], old["value"], which],
    )
    # Without its finding, it had lapsed.
    return {"kind": kind if told else "", "area_px": area_px, "told_with": told or ""}
