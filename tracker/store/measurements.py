"""Measurements and organoids, for the commands and the page. No query reads all of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from tracker.errors import RefusedChangeError
from tracker.model import PHOTO, RETAKE_FLAGS, Label, Measurement, Organoid
from tracker.naming import name_key, natural_order, stage_order
from tracker.store.database import Tracker, id_list
from tracker.store.sources import latest_self

_ORGANOIDS = (
    "FROM (SELECT g.id, g.name AS org_id, k.name AS clone, experiment_id, e.name AS experiment"
    " FROM known_organoids g JOIN clones k ON k.id = clone_id"
    " JOIN experiments e ON e.id = experiment_id) o"
)


@dataclass(frozen=True)
class Attendance:
    """How an organoid stands in one lab, at one time point."""

    has_earlier: bool
    is_taken: bool
    needs_retake: bool


@dataclass(frozen=True)
class Size:
    organoid_id: int
    source_id: int
    day: float
    stage: str
    area_mm2: float


def _where(tracker: Tracker, condition: str, *parameters: object) -> list[Measurement]:
    return tracker.fetch(
        Measurement,
        f"FROM measurement_details WHERE {condition} ORDER BY +counts DESC, +source_id DESC",
        *parameters,
    )


def find_measurement(tracker: Tracker, source_id: int | None) -> Measurement | None:
    """Follows a source that has since been renamed or moved."""
    if source_id is None:
        return None
    return next(iter(_where(tracker, "source_id = ?", latest_self(tracker, source_id))), None)


def measurement(tracker: Tracker, source_id: int) -> Measurement:
    if not (found := find_measurement(tracker, source_id)):
        raise RefusedChangeError("That picture is not in the tracker.")
    return found


def measurements(tracker: Tracker, source_ids: Iterable[int]) -> list[Measurement]:
    return _where(tracker, f"source_id IN ({id_list(source_ids)})")


def captures_of(tracker: Tracker, source_ids: Iterable[int]) -> dict[int, int]:
    """The capture that each of these sources is now part of."""
    return dict(
        tracker.execute(
            "WITH RECURSIVE trail (first, id) AS"
            f" (SELECT id, id FROM sources WHERE id IN ({id_list(source_ids)})"
            " UNION SELECT first, successor_id FROM trail JOIN sources USING (id))"
            " SELECT first, capture_id FROM trail JOIN verdicts ON source_id = id"
        )
    )


def files_of_capture(tracker: Tracker, one: Measurement) -> list[Measurement]:
    return _where(
        tracker,
        "experiment_id = ? AND family IS ? AND capture_id = ?",
        one.experiment_id,
        one.label and one.label.organoid,
        one.capture_id,
    )


def named(
    tracker: Tracker, label: Label, experiment_id: int | None, modality: str | None = None
) -> list[Measurement]:
    """All that have this organoid, day, lab and stage, the one that counts first."""
    experiments = "SELECT id FROM experiments WHERE id = coalesce(?, id)"
    found = _where(
        tracker,
        f"experiment_id IN ({experiments}) AND family = ? AND state != 'withdrawn'",
        experiment_id,
        label.organoid,
    )
    return [
        one
        for one in found
        if one.label and one.label.slot == label.slot and modality in (None, one.modality)
    ]


def at_path(tracker: Tracker, ending: str, experiment_id: int | None) -> list[Measurement]:
    """The files whose path ends thus, on any system. Of a path that was saved over, the latest."""
    return _where(
        tracker,
        "source_id IN (SELECT max(s.id) FROM sources s JOIN watch_folders w ON w.id ="
        " watch_folder_id"
        "  WHERE picture_id IS NOT NULL AND ended_at IS NULL"
        "  AND replace(substr('/' || prefix || s.path, -length(?1)), '\\', '/') = ?1 COLLATE NOCASE"
        "  GROUP BY origin, watch_folder_id, s.path)"
        " AND experiment_id = coalesce(?2, experiment_id)",
        ending.replace("\\", "/"),
        experiment_id,
    )


def counting(tracker: Tracker, experiment_id: int | None = None) -> list[Measurement]:
    return _where(
        tracker,
        "experiment_id IN (SELECT id FROM experiments WHERE id = coalesce(?, id)) AND counts = 1",
        experiment_id,
    )


def in_experiment(tracker: Tracker, experiment_id: int) -> list[Measurement]:
    return _where(tracker, "experiment_id = ? AND state != 'withdrawn'", experiment_id)


def asked_about(tracker: Tracker) -> list[Measurement]:
    """Those with a question that holds one of them, or that an open warning stands for."""
    return _where(
        tracker,
        "question IN (SELECT question FROM verdicts v WHERE question IS NOT NULL AND (state ="
        " 'held'"
        " OR EXISTS (SELECT 1 FROM findings WHERE source_id = v.source_id AND severity = 'warning'"
        " AND kind IN ('replaced_unasked', 'unclear_suffix', 'unclear_channel'))))",
    )


def replaced_by(tracker: Tracker, one: Measurement) -> list[Measurement]:
    return _where(
        tracker,
        "organoid_id = ? AND +state = 'superseded' AND rival_id = ?",
        one.organoid_id,
        one.source_id,
    )


def latest_photograph(tracker: Tracker, is_named: bool = False) -> Measurement | None:
    """The one that came in last on this PC."""
    latest = tracker.value(
        "SELECT id FROM sources s CROSS JOIN verdicts ON source_id = s.id"
        " WHERE +picture_id IS NOT NULL AND modality = 'photo' AND origin = ''"
        " AND state NOT IN ('duplicate', 'withdrawn') AND (counts OR NOT ?) ORDER BY id DESC"
        " LIMIT 1",
        is_named,
    )
    return find_measurement(tracker, latest)


def count_measurements(tracker: Tracker) -> int:
    return int(tracker.value("SELECT count(*) FROM verdicts WHERE counts"))


def of_organoid(tracker: Tracker, organoid_id: int) -> list[Measurement]:
    """Its takes by lab and in order of time, without copies and held files."""
    found = _where(tracker, "organoid_id = ? AND +state IN ('measured', 'superseded')", organoid_id)
    return sorted(found, key=lambda m: (m.lab, m.day, stage_order(m.stage), m.stage, m.capture_id))


def at_same_time(tracker: Tracker, one: Measurement) -> list[Measurement]:
    """The other organoids' measurements of its day, stage and lab."""
    found = _where(
        tracker,
        "experiment_id = ? AND counts = 1 AND lab = ? AND day = ? AND stage = ? AND modality = ?"
        " AND organoid_id != ?",
        *(one.experiment_id, one.lab, one.day, one.stage, one.modality, one.organoid_id),
    )
    return sorted(
        found, key=lambda m: (natural_order(m.clone or ""), natural_order(m.org_id or ""))
    )


def sibling_areas(tracker: Tracker, organoid_id: int, lab: str, most: int) -> list[Size]:
    """Of this organoid and some of its siblings, in order of time."""
    sizes = tracker.fetch(
        Size,
        "FROM measurement_details"
        " WHERE organoid_id IN (SELECT ?1 UNION SELECT * FROM (SELECT organoid_id FROM samples"
        " WHERE (experiment_id, siblings) ="
        " (SELECT experiment_id, siblings FROM samples WHERE organoid_id = ?1) LIMIT ?3))"
        " AND +counts AND +lab = ?2 AND modality = 'photo' AND area_mm2 > 0",
        organoid_id,
        lab,
        most,
    )
    return sorted(sizes, key=lambda size: (size.day, stage_order(size.stage)))


def attendance(tracker: Tracker, at: Measurement) -> dict[int, Attendance]:
    """By organoid: those that its lab has photographed, even if all were then excluded."""
    unusable = " OR ".join(
        f"(instr(flags, '{flag}') AND NOT EXISTS (SELECT 1 FROM findings"
        f" WHERE source_id = d.source_id AND kind = '{flag}' AND severity = 'note'))"
        for flag in RETAKE_FLAGS
    )
    rows = tracker.execute(
        "SELECT organoid_id, max(day < ?3), max(counts AND day = ?3 AND stage = ?4),"
        f" max(counts AND day = ?3 AND stage = ?4 AND ({unusable})) FROM measurement_details d"
        f" WHERE experiment_id = ?1 AND state = 'measured' AND modality = '{PHOTO}' AND lab = ?2"
        " GROUP BY organoid_id",
        *(at.experiment_id, at.lab, at.day, at.stage),
    )
    return {key: Attendance(*map(bool, row)) for key, *row in rows}


def last_days(tracker: Tracker, experiment_id: int) -> dict[int, float]:
    """By organoid."""
    sql = "SELECT organoid_id, max(day) FROM verdicts WHERE experiment_id = ? AND counts = 1"
    return dict(tracker.execute(f"{sql} GROUP BY 1", experiment_id))


def find_organoid(tracker: Tracker, organoid_id: int) -> Organoid | None:
    return next(iter(tracker.fetch(Organoid, f"{_ORGANOIDS} WHERE id = ?", organoid_id)), None)


def organoids_in(tracker: Tracker, experiment_id: int) -> list[Organoid]:
    """Those with a measurement, even if it is excluded."""
    return tracker.fetch(
        Organoid,
        f"{_ORGANOIDS} WHERE id IN (SELECT organoid_id FROM verdicts"
        " WHERE experiment_id = ? AND state = 'measured') ORDER BY clone, org_id",
        experiment_id,
    )


def conditions_in(tracker: Tracker, experiment_id: int) -> dict[str, str]:
    """The group of siblings of each organoid, by its key."""
    return dict(
        tracker.execute(
            "SELECT k.key || '|' || g.key, siblings FROM samples s"
            " JOIN known_organoids g ON g.id = organoid_id JOIN clones k ON k.id = clone_id"
            " WHERE s.experiment_id = ?",
            experiment_id,
        )
    )


def organoids_called(tracker: Tracker, family: str, experiment_id: int | None) -> list[int]:
    """Those of this key that have a measurement: one in each experiment at most."""
    return tracker.column(
        "SELECT DISTINCT organoid_id FROM verdicts WHERE family = ? AND +state = 'measured'"
        " AND experiment_id IN (SELECT id FROM experiments WHERE id = coalesce(?, id))",
        family,
        experiment_id,
    )


def in_lab(found: Iterable[Measurement], lab: str | None) -> list[Measurement]:
    return [one for one in found if lab is None or name_key(lab) == name_key(one.lab or "")]
