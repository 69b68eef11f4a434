"""Writes what follows for each source, and the labs, clones and organoids that it names."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from tracker.model import Label, Verdict
from tracker.naming import name_key, organoid_key, usual_org_id
from tracker.store.database import Row, Tracker, id_list
from tracker.store.experiments import mark_stale
from tracker.store.scales import note_applied

_DERIVED = ("growth_steps", "findings", "left_out", "samples", "verdicts")
_PLAIN = (
    "source_id", "first_source_id", "reading_id", "capture_id", "experiment_id", "outline_id",
    "exclusion", "is_relabelled", "state", "reason", "counts", "question", "rival_id",
)  # fmt: skip


def store_verdicts(
    tracker: Tracker,
    source_ids: Iterable[int],
    verdicts: Sequence[Verdict],
    lab_spellings: Mapping[str, str],
) -> None:
    """Of these sources, any that has no verdict loses its row."""

    @cache
    def id_of(table: str, name: str, **identity: object) -> int:
        where = " AND ".join(f"{column} = ?" for column in identity)
        known = tracker.value(f"SELECT id FROM {table} WHERE {where}", *identity.values())
        return int(known or tracker.insert(table, {"name": name, **identity}))

    def label_columns(experiment_id: int, label: Label | None) -> Row:
        if not label:
            nothing = ("family", "organoid_id", "typed_org_id", "typed_clone", "day", "lab_id")
            return dict.fromkeys(nothing) | {"stage": "", "objective": ""}
        lab = name_key(label.lab)
        clone = id_of("clones", label.clone, experiment_id=experiment_id, key=name_key(label.clone))
        name, key = usual_org_id(label.org_id), organoid_key(label.org_id)
        return {
            "family": label.organoid,
            "organoid_id": id_of("known_organoids", name, clone_id=clone, key=key),
            "typed_org_id": label.org_id,
            "typed_clone": label.clone,
            "day": label.day,
            "lab_id": id_of("labs", lab_spellings.get(lab, label.lab), key=lab),
            "stage": label.stage,
            "objective": label.objective,
        }

    stored = {
        row["source_id"]: row
        for row in tracker.rows(
            f"SELECT * FROM verdicts WHERE source_id IN ({id_list(source_ids)})"
        )
    }
    changed, rows, experiments = [], [], set()
    for verdict in verdicts:
        row = {column: getattr(verdict, column) for column in _PLAIN}
        row |= label_columns(verdict.experiment_id, verdict.label)
        row["um_per_px"] = verdict.scale and verdict.scale.um_per_px
        row["calibration"] = verdict.scale and verdict.scale.calibration
        row["doubts"] = json.dumps(verdict.doubts) if verdict.doubts else None
        if (earlier := stored.pop(verdict.source_id, None)) != row:
            changed.append(verdict)
            rows.append(row)
            experiments |= {verdict.experiment_id, (earlier or row)["experiment_id"]}
    tracker.table("verdicts").insert_all(rows, replace=True)
    tracker.execute(f"DELETE FROM verdicts WHERE source_id IN ({id_list(stored)})")
    note_applied(tracker, changed)
    mark_stale(tracker, experiments | {row["experiment_id"] for row in stored.values()})
    if rows or stored:
        _mark_namesakes_stale(tracker, [*stored, *(verdict.source_id for verdict in changed)])


def _mark_namesakes_stale(tracker: Tracker, source_ids: list[int]) -> None:
    """A picture that counts in two experiments is a finding in both."""
    elsewhere = tracker.column(
        "SELECT DISTINCT v.experiment_id FROM sources t JOIN verdicts v ON v.source_id = t.id"
        " WHERE t.picture_id IN (SELECT picture_id FROM sources WHERE id IN"
        f" ({id_list(source_ids)}))"
    )
    mark_stale(tracker, elsewhere)


def empty_derived_tables(tracker: Tracker) -> None:
    """Labs, clones and organoids stay, so that the page's addresses do."""
    for table in _DERIVED:
        tracker.execute(f"DELETE FROM {table}")


def spell_labs(tracker: Tracker, spellings: Mapping[str, str]) -> None:
    for key, name in spellings.items():
        renamed = tracker.execute(
            "UPDATE labs SET name = ?1 WHERE key = ?2 AND name != ?1", name, key
        )
        if renamed.rowcount:
            mark_stale(tracker, tracker.column("SELECT id FROM experiments"))


def adopt_commonest_spellings(tracker: Tracker, experiment_id: int) -> None:
    """One file typed with caps lock on must not name the clone, even if it came first."""
    for table, row_id, typed in (
        ("clones", "g.clone_id", "typed_clone"),
        ("known_organoids", "g.id", "typed_org_id"),
    ):
        spellings = tracker.execute(
            f"SELECT {row_id}, {typed} FROM verdicts v JOIN known_organoids g ON g.id = organoid_id"
            " WHERE experiment_id = ? AND state != 'withdrawn' GROUP BY 1, 2"
            f" ORDER BY count(*), {typed} != upper({typed}), min(first_source_id) DESC",
            experiment_id,
        )
        for key, name in dict(spellings).items():
            shown = name if table == "clones" else usual_org_id(name)
            tracker.execute(
                f"UPDATE {table} SET name = ?2 WHERE id = ?1 AND name != ?2", key, shown
            )
