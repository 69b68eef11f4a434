"""What the anomaly rules read, and what an experiment's analysis leaves."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.anomalies.finding import Finding
from tracker.anomalies.points import Moment, Point
from tracker.decisions import End
from tracker.grouping import grouped
from tracker.model import Description
from tracker.naming import stage_order
from tracker.store.database import Row, Tracker, id_list

GrowthStep = tuple[int, int, float, float | None]
"""A source, the one before it, the fold change and the rate per day."""


@dataclass(frozen=True)
class Analysis:
    """Of one experiment."""

    findings: Sequence[Finding]
    steps: Sequence[GrowthStep]
    left_out: dict[int, str]
    """The sources that are no size, each with the kind of warning that says why."""
    described: Sequence[Description]
    ended: dict[int, End]
    cystic: dict[int, float]
    """The first day on which each organoid is known to be cystic."""


@dataclass(frozen=True)
class StoredFinding:
    """The last of an experiment's findings that share a cause, kind and severity."""

    id: int
    experiment_id: int
    cause: str
    kind: str
    severity: str
    message: str
    source_id: int | None
    partner_id: int | None
    organoid_id: int | None
    org_id: str | None
    clone: str | None
    day: float | None
    lab: str | None
    stage: str
    alike: int
    last_told: str
    """The day of the report that first told the newest of them; `9` if none has."""
    siblings: str | None

    @property
    def whom(self) -> str | None:
        return self.siblings or self.clone


def load_points(tracker: Tracker, experiment_id: int, modality: str) -> list[Point]:
    """Those that count, in order of time."""
    points = tracker.fetch(
        Point,
        "FROM measurement_details WHERE experiment_id = ? AND counts = 1 AND modality = ?",
        experiment_id,
        modality,
    )
    return sorted(points, key=lambda point: (point.moment, point.lab, point.clone, point.org_id))


def fold_changes(
    tracker: Tracker, experiment_id: int
) -> list[tuple[str, float, str, float, str, float]]:
    """Of untreated organoids, each after its lab's key, and the day and stage from and to."""
    return tracker.execute(
        "SELECT l.key, a.day, a.stage, b.day, b.stage, fold_change FROM growth_steps g"
        " JOIN verdicts b ON b.source_id = g.source_id JOIN verdicts a ON a.source_id ="
        " previous_source_id JOIN labs l ON l.id = b.lab_id JOIN samples s ON s.organoid_id ="
        " b.organoid_id WHERE g.experiment_id = ? AND (treatment = '' OR condition = control)",
        experiment_id,
    ).fetchall()


def set_aside(tracker: Tracker, experiment_id: int) -> set[tuple[int, str, Moment]]:
    """Organoid, lab and moment of pictures that were taken and then excluded."""
    rows = tracker.execute(
        "SELECT organoid_id, lab, day, stage FROM measurement_details WHERE experiment_id = ?"
        " AND counts = 0 AND modality = 'photo' AND exclusion IS NOT NULL",
        experiment_id,
    )
    return {(key, lab, (day, stage_order(stage), stage)) for key, lab, day, stage in rows}


def namesakes(tracker: Tracker, experiment_id: int) -> dict[int, str]:
    """Sources whose very picture also counts under another name, with that file's path."""
    rows = tracker.execute(
        "SELECT picture_id, source_id, path FROM measurement_details WHERE +counts AND"
        " picture_id IN"
        " (SELECT picture_id FROM verdicts v JOIN sources s ON s.id = source_id"
        "  WHERE v.experiment_id = ? AND counts = 1"
        "  AND EXISTS (SELECT 1 FROM sources WHERE picture_id = s.picture_id AND id != s.id))"
        " ORDER BY +source_id",
        experiment_id,
    )
    return {
        row[1]: twins[-2 if row is twins[-1] else -1][2]
        for twins in grouped(rows, lambda row: row[0]).values()
        if len(twins) > 1
        for row in twins
    }


def store_analysis(tracker: Tracker, experiment_id: int, revision: int, analysis: Analysis) -> None:
    """Does nothing if another process has meanwhile stored a later revision's."""
    analysed = "SELECT analysed_revision FROM experiments WHERE id = ?"
    if revision <= tracker.value(analysed, experiment_id):
        return
    columns = ("source_id", "previous_source_id", "fold_change", "rate_per_day")
    for table, key, rows in (
        ("findings", "key", map(_finding_row, analysis.findings)),
        ("growth_steps", "source_id", (dict(zip(columns, s, strict=True)) for s in analysis.steps)),
        (
            "left_out",
            "source_id",
            ({"source_id": s, "kind": k} for s, k in analysis.left_out.items()),
        ),
        ("samples", "organoid_id", (_sample_row(one, analysis) for one in analysis.described)),
    ):
        _bring_in_line(tracker, table, key, experiment_id, rows)
    tracker.table("experiments").update(experiment_id, {"analysed_revision": revision})


def _sample_row(one: Description, analysis: Analysis) -> Row:
    end = analysis.ended.get(one.organoid_id)
    return vars(one) | {
        "dose": one.dose and one.dose.amount,
        "dose_unit": one.dose and one.dose.unit,
        "dose_text": one.dose and str(one.dose),
        "details": json.dumps(one.details, ensure_ascii=False),
        "fate": end and end.fate,
        "fate_day": end and end.day,
        "cystic_from_day": analysis.cystic.get(one.organoid_id),
    }


def _finding_row(finding: Finding) -> Row:
    plain = (
        "key",
        "cause",
        "organoid_id",
        "clone",
        "siblings",
        "lab",
        "severity",
        "message",
        "summary",
    )
    return {column: getattr(finding, column) for column in plain} | {
        "source_id": finding.point and finding.point.source_id,
        "partner_id": finding.partner and finding.partner.source_id,
        "day": finding.moment[0] if finding.moment else None,
        "stage": finding.moment[2] if finding.moment else "",
        "kind": finding.kind.value,
    }


def _bring_in_line(
    tracker: Tracker, table: str, key: str, experiment_id: int, rows: Iterable[Row]
) -> None:
    """A row that stays keeps its id, which a page that is open may still refer to."""
    stored = {
        row[key]: row
        for row in tracker.rows(
            f"SELECT rowid AS place, * FROM {table} WHERE experiment_id = ?", experiment_id
        )
    }
    new = []
    for row in rows:
        if not (earlier := stored.pop(row[key], None)):
            new.append(row | {"experiment_id": experiment_id})
        elif not row.items() <= earlier.items():
            tracker.table(table).update(earlier["place"], row)
    # After the new rows, which would otherwise be given the ids of those that go.
    tracker.table(table).insert_all(new, replace=True)
    gone = id_list(row["place"] for row in stored.values())
    tracker.execute(f"DELETE FROM {table} WHERE rowid IN ({gone})")


def _stored(tracker: Tracker, where: str, group: str, *parameters: object) -> list[StoredFinding]:
    return tracker.fetch(
        StoredFinding,
        "FROM (SELECT f.*, g.name AS org_id, alike, last_told FROM"
        " (SELECT max(f.id) AS last, count(*) AS alike,"
        "  max(coalesce(reported_on, '9')) AS last_told"
        f"  FROM findings f LEFT JOIN told_findings USING (experiment_id, key) WHERE {where}"
        f"  GROUP BY {group})"
        " JOIN findings f ON f.id = last LEFT JOIN known_organoids g ON g.id = organoid_id)"
        " ORDER BY id",
        *parameters,
    )


_ALIKE = "experiment_id, cause, kind, severity"


def findings_of(tracker: Tracker, experiment_id: int | None) -> list[StoredFinding]:
    return _stored(tracker, "experiment_id = ?", _ALIKE, experiment_id)


def open_warnings(tracker: Tracker) -> list[StoredFinding]:
    return _stored(tracker, "severity = 'warning'", _ALIKE)


def warnings_on(tracker: Tracker, source_id: int) -> list[StoredFinding]:
    return _stored(tracker, "source_id = ? AND +severity = 'warning'", "f.id", source_id)


def accepted_on(tracker: Tracker, source_id: int) -> list[str]:
    """The kinds."""
    return tracker.column(
        "SELECT kind FROM findings WHERE source_id = ? AND +severity = 'note'", source_id
    )


def findings_about(tracker: Tracker, organoid_id: int) -> list[StoredFinding]:
    return _stored(tracker, "organoid_id = ?", "f.id", organoid_id)


def warnings_like(tracker: Tracker, finding_id: int) -> list[StoredFinding]:
    """Each of those that share its cause and kind."""
    like = f"({_ALIKE}) = (SELECT {_ALIKE} FROM findings WHERE id = ? AND severity = 'warning')"
    return _stored(tracker, like, "f.id", finding_id)


def warned(tracker: Tracker, experiment_id: int | None) -> tuple[set[int], set[int]]:
    """The sources, and the organoids, that have an open warning."""
    rows = tracker.execute(
        "SELECT source_id, organoid_id FROM findings WHERE experiment_id = ?"
        " AND severity = 'warning'",
        experiment_id,
    ).fetchall()
    return {row[0] for row in rows} - {None}, {row[1] for row in rows} - {None}


def count_warnings(tracker: Tracker) -> int:
    """As the `anomalies` view counts them."""
    return int(tracker.value("SELECT count(summary) FROM findings WHERE severity = 'warning'"))


def count_to_check(tracker: Tracker) -> int:
    """The files of one question count once, and so do warnings with one cause.

    The pictures of a round that is under way are not yet in need of anyone.
    """
    return int(
        tracker.value(
            "SELECT (SELECT count(*) FROM seen_files WHERE state IN ('held', 'failed') AND NOT"
            " EXISTS"
            "    (SELECT 1 FROM edits WHERE number = dismissal AND undone_at IS NULL))"
            " + (SELECT count(DISTINCT coalesce(question, source_id)) FROM verdicts"
            "    WHERE state = 'held' AND (question IS NOT NULL OR NOT EXISTS"
            "    (SELECT 1 FROM rounds WHERE ended IS NULL AND source_id > after_source_id)))"
            " + count(*)"
            " FROM (SELECT DISTINCT experiment_id, cause FROM findings WHERE severity = 'warning')"
        )
    )


def revision(tracker: Tracker) -> str:
    """Changes whenever a measurement, a finding, a round or an unread file does."""
    return str(
        tracker.execute(
            "SELECT total(revision), total(analysed_revision), count(*),"
            " (SELECT max(id) FROM round_events), (SELECT count(*) + count(ended) FROM rounds),"
            " (SELECT count(*) FROM seen_files WHERE state IN ('held', 'failed')) FROM experiments"
        ).fetchone()
    )
