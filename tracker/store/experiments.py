"""Experiments, their designs, and the folders that hold them on this PC."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import count
from pathlib import Path
from statistics import median
from uuid import uuid4

from tracker.errors import TrackerError
from tracker.model import Design
from tracker.naming import natural_order
from tracker.store.database import Tracker, from_json, id_list, timestamp, to_json
from tracker.store.places import place_of

ACTIVE_FOR = timedelta(days=14)


@dataclass(frozen=True)
class Home:
    """A folder of an experiment. A copy of the folder is one more."""

    id: int
    experiment_id: int
    path: str
    folder_stamp: str | None
    file_stamp: str | None
    """What told the folder, and its `experiment.toml`, from any other when it was last seen."""

    @property
    def folder(self) -> Path:
        return Path(self.path)


@dataclass(frozen=True)
class KnownFile:
    path: str
    modified: float
    captured: float


def free_name(tracker: Tracker, wanted: str) -> str:
    names = (wanted if number == 1 else f"{wanted} ({number})" for number in count(1))
    return next(name for name in names if find_experiment(tracker, name) is None)


def add_experiment(tracker: Tracker, name: str, keys: Iterable[str] = ()) -> int:
    """If the name is taken, it gets a number."""
    experiment_id = tracker.insert("experiments", {"name": free_name(tracker, name)})
    add_keys(tracker, experiment_id, list(keys) or [uuid4().hex])
    return experiment_id


def rename_experiment(tracker: Tracker, experiment_id: int, name: str) -> None:
    if find_experiment(tracker, name) in (None, experiment_id):
        tracker.table("experiments").update(experiment_id, {"name": name})


def add_keys(tracker: Tracker, experiment_id: int, keys: Iterable[str]) -> None:
    rows = ({"key": key, "experiment_id": experiment_id} for key in keys)
    tracker.table("experiment_keys").insert_all(rows, ignore=True)


def experiments_by_key(tracker: Tracker) -> dict[str, int]:
    return dict(tracker.execute("SELECT key, experiment_id FROM experiment_keys ORDER BY rowid"))


def all_experiments(tracker: Tracker) -> dict[int, str]:
    return dict(tracker.execute("SELECT id, name FROM experiments ORDER BY name"))


def experiment_name(tracker: Tracker, experiment_id: int) -> str:
    return all_experiments(tracker)[experiment_id]


def find_experiment(tracker: Tracker, name: str) -> int | None:
    """Letter case matters only between two experiments that differ in nothing else."""
    names = sorted(all_experiments(tracker).items(), key=lambda item: item[1] != name)
    return next((key for key, known in names if known.casefold() == name.casefold()), None)


def experiment_named(tracker: Tracker, name: str) -> int:
    if found := find_experiment(tracker, name):
        return found
    known = ", ".join(all_experiments(tracker).values()) or "none"
    raise TrackerError(f"There is no experiment called {name}. The tracker has: {known}.")


def experiments_with_data(tracker: Tracker) -> dict[int, str]:
    """By name, with batch2 before batch10."""
    rows = tracker.execute(
        "SELECT id, name FROM experiments e WHERE EXISTS"
        " (SELECT 1 FROM verdicts WHERE experiment_id = e.id AND +state != 'withdrawn')"
        " OR id IN (SELECT experiment_id FROM seen_files WHERE state IS NOT NULL)"
    )
    return dict(sorted(rows, key=lambda row: natural_order(row[1])))


def experiments_that_count(tracker: Tracker) -> dict[int, str]:
    """Those with a measurement that counts, unlike a watch folder that only feeds rounds."""
    counting = tracker.column(
        "SELECT id FROM experiments e"
        " WHERE EXISTS (SELECT 1 FROM verdicts WHERE experiment_id = e.id AND +counts)"
    )
    return {key: name for key, name in experiments_with_data(tracker).items() if key in counting}


def active_experiments(tracker: Tracker, day: date) -> dict[int, str]:
    """Those with news in the two weeks up to `day`, latest first; failing that, the latest one."""
    names = experiments_with_data(tracker)
    latest = tracker.execute(
        "SELECT v.experiment_id, max(CASE WHEN date(recorded_at) <= ?1 THEN recorded_at"
        " WHEN known_on <= ?1 THEN known_on END) AS news"
        " FROM verdicts v JOIN sources s ON s.id = first_source_id WHERE state != 'withdrawn'"
        " GROUP BY 1 HAVING news IS NOT NULL ORDER BY news DESC, max(s.id) DESC",
        day.isoformat(),
    ).fetchall()
    active = [key for key, news in latest if news >= str(day - ACTIVE_FOR)]
    chosen = active or [key for key, _ in latest[:1]] or list(names)[:1]
    return {key: names[key] for key in chosen}


def culture_start(tracker: Tracker, experiment_id: int) -> float | None:
    """When day 0 was: as declared, or else by the times and days of a hundred of its pictures."""
    if seeded := design_of(tracker, experiment_id).seeded:
        return datetime.combine(seeded, time(12)).timestamp()
    starts = tracker.column(
        "SELECT captured - day * 86400 FROM (SELECT source_id, day FROM verdicts"
        # A tracker that is upgraded only to be merged has no verdicts.
        " WHERE experiment_id = ?1 UNION ALL SELECT id, day FROM sources"
        " WHERE experiment_id = ?1 AND NOT EXISTS (SELECT 1 FROM verdicts))"
        " JOIN readings USING (source_id) WHERE captured AND day IS NOT NULL LIMIT 101",
        experiment_id,
    )
    return median(starts) if starts else None


def earlier_batches(tracker: Tracker, experiment_id: int) -> list[int]:
    """Those that share a clone with it and began before it, the oldest first.

    An imported batch without a date is taken to be older than any that has one.
    """
    related = tracker.column(
        "SELECT DISTINCT experiment_id FROM clones WHERE key IN"
        " (SELECT key FROM clones WHERE experiment_id = ?)",
        experiment_id,
    )
    names = all_experiments(tracker)
    related.sort(key=lambda key: (culture_start(tracker, key) or 0, natural_order(names[key])))
    return related[: related.index(experiment_id)] if related else []


def mark_stale(tracker: Tracker, experiment_ids: Iterable[int]) -> None:
    tracker.execute(
        f"UPDATE experiments SET revision = revision + 1 WHERE id IN ({id_list(experiment_ids)})"
    )


def revision_of(tracker: Tracker, experiment_ids: Iterable[int]) -> int:
    """Grows whenever anything that follows for these experiments changes."""
    sql = (
        f"SELECT total(analysed_revision) FROM experiments WHERE id IN ({id_list(experiment_ids)})"
    )
    return int(tracker.value(sql))


def stale_experiments(tracker: Tracker) -> dict[int, int]:
    """Those that have changed since their findings were stored, each with its revision."""
    return dict(
        tracker.execute("SELECT id, revision FROM experiments WHERE revision != analysed_revision")
    )


def stored_design(tracker: Tracker, experiment_id: int, is_merged: bool = False) -> Design:
    text = tracker.value(
        "SELECT design FROM designs WHERE experiment_id = ? AND is_merged = ? ORDER BY id DESC",
        experiment_id,
        is_merged,
    )
    return _parsed(text) if text else Design()


@lru_cache(maxsize=512)
def _parsed(text: str) -> Design:
    """The daemon compares each stored design with its files every few seconds."""
    return from_json(text, Design)


def design_of(tracker: Tracker, experiment_id: int) -> Design:
    """This PC's. One that was merged in fills in what it leaves open."""
    own, merged = (stored_design(tracker, experiment_id, is_merged) for is_merged in (False, True))
    parts = {
        part: getattr(merged, part) if value in (None, (), "") else value
        for part, value in vars(own).items()
    }
    return replace(Design(**parts), stages=tuple(dict.fromkeys(own.stages + merged.stages)))


def add_design(tracker: Tracker, experiment_id: int, design: Design, is_merged: bool) -> None:
    tracker.insert(
        "designs",
        {"experiment_id": experiment_id, "design": to_json(design, Design)}
        | {"read_at": timestamp(), "is_merged": is_merged},
    )
    note_pooling(tracker, experiment_id)


def note_pooling(tracker: Tracker, experiment_id: int) -> None:
    day = design_of(tracker, experiment_id).pooled_from_day
    tracker.table("experiments").update(experiment_id, {"pooled_from_day": day})


def homes(tracker: Tracker) -> list[Home]:
    return tracker.fetch(
        Home,
        "FROM (SELECT f.id, experiment_id, prefix || path AS path, folder_stamp, file_stamp"
        " FROM experiment_folders f JOIN watch_folders w ON w.id = watch_folder_id) ORDER BY id",
    )


def is_only_merged(tracker: Tracker, experiment_id: int) -> bool:
    """Whether it came from another PC, and has never had a folder or a picture here."""
    return not tracker.value(
        "SELECT 1 FROM experiment_folders WHERE experiment_id = ?1"
        " UNION SELECT 1 FROM sources WHERE experiment_id = ?1 AND origin = ''",
        experiment_id,
    )


def add_home(tracker: Tracker, experiment_id: int, folder: Path) -> Home:
    columns = {"experiment_id": experiment_id} | place_of(tracker, str(folder))
    return Home(
        tracker.insert("experiment_folders", columns), experiment_id, str(folder), None, None
    )


def stamp_home(tracker: Tracker, home: Home, folder_stamp: str, file_stamp: str | None) -> None:
    stamps = {"folder_stamp": folder_stamp, "file_stamp": file_stamp}
    tracker.table("experiment_folders").update(home.id, stamps)


def give_up_home(tracker: Tracker, home: Home) -> None:
    tracker.table("experiment_folders").delete(home.id)


def known_files(tracker: Tracker, experiment_id: int) -> list[KnownFile]:
    """Its files on this PC that are not held, where they were last seen, the latest first."""
    return tracker.fetch(
        KnownFile,
        "FROM (SELECT prefix || path AS path, modified, captured FROM sources s"
        " JOIN watch_folders w ON w.id = watch_folder_id JOIN verdicts v ON v.source_id = s.id"
        " JOIN readings r ON r.id = reading_id WHERE s.experiment_id = ? AND origin = ''"
        " AND picture_id IS NOT NULL AND state NOT IN ('held', 'withdrawn') ORDER BY s.id DESC)",
        experiment_id,
    )


def experiments_with_content(tracker: Tracker, sha256: str) -> list[int]:
    """Those that have a file of these bytes on this PC, other than a held one."""
    return tracker.column(
        "SELECT DISTINCT s.experiment_id FROM sources s JOIN verdicts ON source_id = s.id"
        " WHERE sha256 = ? AND origin = '' AND state NOT IN ('held', 'withdrawn')",
        sha256,
    )
