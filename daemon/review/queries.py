"""What the pages show. No query reads every capture of the tracker."""

import json
from dataclasses import dataclass
from pathlib import PurePath

from tracker.anomalies.pictures import FLAG_MESSAGES, flag_message
from tracker.database import Row, Tracker
from tracker.naming import natural_order, stage_order

RETAKE_FLAGS = ("no_organoid", "cut_by_frame", "out_of_focus", "bad_exposure")


@dataclass(frozen=True)
class Item:
    """Something to check: a warning, several with one cause, or a file."""

    title: str
    kind: str
    message: str
    capture_id: int | None
    finding_id: int | None = None
    organoid_id: int | None = None
    partner_id: int | None = None


def version(tracker: Tracker) -> str:
    """Changes whenever the live page would."""
    return str(
        tracker.execute(
            "SELECT total(revision), total(analysed_revision),"
            " (SELECT count(*) FROM seen_files WHERE state IN ('held', 'failed')) FROM experiments"
        ).fetchone()
    )


def latest_capture(tracker: Tracker) -> Row | None:
    return tracker.row(
        "SELECT * FROM capture_details WHERE capture_id = (SELECT id FROM captures"
        " WHERE +picture_id IS NOT NULL AND modality = 'photo' AND NOT retired"
        " AND +state != 'duplicate' ORDER BY id DESC LIMIT 1)"
    )


def failed_since(tracker: Tracker, capture: Row | None) -> Row | None:
    return tracker.row(
        "SELECT path, reason FROM seen_files WHERE state IN ('held', 'failed') AND seen_at >= ?"
        " ORDER BY seen_at DESC LIMIT 1",
        capture["recorded_at"] if capture else "",
    )


def flag_messages(capture: Row) -> dict[str, str]:
    return {
        flag: flag_message(
            flag, capture["organoid_count"], capture["confidence"], capture["solidity"]
        )
        for flag in capture["flags"].split(",")
        if flag in FLAG_MESSAGES
    }


def fates(tracker: Tracker, experiment_id: int) -> dict[int, str]:
    ended = tracker.execute(
        "SELECT organoid_id, value FROM changes WHERE experiment_id = ? AND action = 'end'"
        " AND undone_at IS NULL ORDER BY id",
        experiment_id,
    )
    return {organoid_id: json.loads(value)["fate"] for organoid_id, value in ended}


def by_name(organoids: list[Row]) -> list[Row]:
    return sorted(
        organoids, key=lambda row: (natural_order(row["clone"]), natural_order(row["org_id"]))
    )


def roll_call(tracker: Tracker, capture: Row) -> list[Row]:
    """This lab's organoids, and whether each has a usable picture at this capture's time point."""
    ended = fates(tracker, capture["experiment_id"])
    unusable = " OR ".join(f"instr(flags, '{flag}')" for flag in RETAKE_FLAGS)
    organoids = tracker.rows(
        f"SELECT organoid_id, org_id, clone, max(day = ?3 AND stage = ?4) AS taken,"
        f" max(day = ?3 AND stage = ?4 AND ({unusable})) AS retake FROM capture_details"
        " WHERE experiment_id = ?1 AND counts = 1 AND modality = 'photo' AND lab = ?2"
        " GROUP BY organoid_id",
        *(capture[key] for key in ("experiment_id", "lab", "day", "stage")),
    )
    return by_name([row for row in organoids if row["taken"] or row["organoid_id"] not in ended])


def count_to_check(tracker: Tracker) -> int:
    count: int = tracker.value(
        "SELECT (SELECT count(*) FROM unsettled_files WHERE state != 'waiting') + count(*)"
        " FROM (SELECT DISTINCT experiment_id, cause FROM findings WHERE severity = 'warning')"
    )
    return count


def to_check(tracker: Tracker) -> list[Item]:
    """Files first, then the warnings of the latest experiment and day."""
    files = tracker.rows(
        "SELECT * FROM unsettled_files WHERE state != 'waiting' ORDER BY since DESC, path"
    )
    items = [
        Item(PurePath(f["path"]).name, f["state"], f["reason"], f["capture_id"]) for f in files
    ]
    for found in tracker.rows(
        "SELECT max(f.id), f.*, g.name AS org_id, count(*) AS alike FROM findings f"
        " LEFT JOIN organoids g ON g.id = organoid_id WHERE severity = 'warning'"
        " GROUP BY experiment_id, cause ORDER BY experiment_id DESC, day DESC, f.id"
    ):
        parts = [
            found["org_id"],
            found["clone"] or "All clones",
            "" if found["day"] is None else f"day {found['day']:g}",
            found["lab"],
        ]
        others = found["alike"] - 1
        title = " ".join(filter(None, parts)) + (f" and {others} more" if others else "")
        ids = (found[key] for key in ("capture_id", "id", "organoid_id", "partner_capture_id"))
        items.append(Item(title, found["kind"], found["message"], *ids))
    return items


def findings_alike(tracker: Tracker, finding_id: int) -> list[int]:
    alike = tracker.execute(
        "SELECT other.id FROM findings own JOIN findings other USING (experiment_id, cause)"
        " WHERE own.id = ?",
        finding_id,
    )
    return [key for [key] in alike]


def swap_candidates(tracker: Tracker, capture: Row) -> list[Row]:
    return by_name(
        tracker.rows(
            "SELECT capture_id, org_id, clone FROM capture_details"
            " WHERE experiment_id = ? AND counts = 1 AND lab = ? AND day = ? AND stage = ?"
            " AND modality = ? AND organoid_id != ?",
            *(
                capture[key]
                for key in ("experiment_id", "lab", "day", "stage", "modality", "organoid_id")
            ),
        )
    )


def film_strip(tracker: Tracker, organoid_id: int) -> list[Row]:
    captures = tracker.rows(
        "SELECT *, EXISTS (SELECT 1 FROM findings f WHERE f.capture_id = d.capture_id"
        " AND severity = 'warning') AS warned"
        " FROM capture_details d WHERE organoid_id = ? AND state IN ('measured', 'superseded')"
        " AND NOT retired",
        organoid_id,
    )
    return sorted(
        captures,
        key=lambda c: (c["lab"], c["day"], stage_order(c["stage"]), c["stage"], c["capture_id"]),
    )


def changes_to(
    tracker: Tracker, experiment_id: int, captures: list[int], organoid_id: int | None = None
) -> list[Row]:
    return tracker.rows(
        "SELECT batch, min(summary) AS summary, author, reason, made_at, undone_by FROM changes"
        " WHERE experiment_id = ?"
        " AND (organoid_id = ? OR capture_id IN (SELECT value FROM json_each(?)))"
        " GROUP BY CASE batch WHEN 0 THEN -id ELSE batch END ORDER BY max(id) DESC",
        experiment_id,
        organoid_id,
        json.dumps(captures),
    )
