"""Sources, and what each reading of them gave."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from tracker.model import ONE_CHANNEL, File, Label, Name, Reading, Source, TableRow
from tracker.naming import file_name, unnamed_family
from tracker.store.database import Row, Tracker, id_list, timestamp
from tracker.store.pictures import AS_A_DISH
from tracker.store.places import place_of

Family = tuple[int, str]
"""An experiment, and the key of an organoid or of an unnamed file in it."""

MOST_TWINS = 20
_SELECT = f"""
    SELECT s.org_id, s.clone, s.day, s.lab, s.stage, s.objective,
           s.suffix, s.take, s.variant, s.rank, s.stem, s.problem,
           s.id, s.key, s.experiment_id,
           w.prefix || s.path, s.folder, s.origin, s.modality, s.picture_id, p.key, p.width,
           p.height, p.is_mask, s.modified, s.noticed, s.merged, s.successor_id,
           (s.ended_at IS NOT NULL AND s.successor_id IS NULL)
             OR (SELECT undone_at FROM edits WHERE id = s.import_id) IS NOT NULL,
           s.former_state, s.former_capture,
           r.id, r.outline_id, coalesce(r.captured, 0), r.captured_at, r.time_is_stated,
           r.stated_um_per_px, s.stated_area_um2, o.area_px, o.flags, o.blur, {AS_A_DISH},
           r.offered_um_per_px, r.light
    FROM sources s
    JOIN watch_folders w ON w.id = s.watch_folder_id
    JOIN readings r ON r.id = (SELECT max(id) FROM readings WHERE source_id = s.id)
    LEFT JOIN pictures p ON p.id = s.picture_id
    JOIN outlines o ON o.id = coalesce(
        (SELECT min(id) FROM outlines WHERE picture_id = s.picture_id), r.outline_id)
"""


@dataclass(frozen=True)
class Twin:
    """A source of the same picture on this PC, and what is known of its file."""

    id: int
    path: str
    sha256: str
    signature: str | None
    """As it was when it was read. None if its path has since given another source."""
    state: str | None


def _source(row: tuple[Any, ...]) -> Source:
    name = Name(None if row[0] is None else Label(*row[:6]), *row[6:12])
    return Source(row[12], row[13], row[14], name, *row[15:])


def load_sources(tracker: Tracker, ids: Iterable[int]) -> list[Source]:
    """In the order in which they were recorded."""
    found = tracker.execute(f"{_SELECT} WHERE s.id IN ({id_list(ids)}) ORDER BY s.id")
    return list(map(_source, found))


def families_of(tracker: Tracker, ids: Iterable[int]) -> set[Family]:
    """Those that these sources are named as or count as, and those of their other selves."""
    listed = id_list(ids)
    related = "SELECT t.experiment_id, t.family FROM sources s JOIN sources t ON"
    unnamed = "{0}.family >= '|' AND {0}.family < '}}'".format
    return set(
        tracker.execute(
            f"SELECT experiment_id, family FROM sources WHERE id IN ({listed})"
            f" UNION SELECT experiment_id, family FROM verdicts WHERE source_id IN ({listed})"
            "  AND family IS NOT NULL"
            + "".join(
                f" UNION {related} {link} WHERE s.id IN ({listed})"
                for link in (
                    "t.id = s.successor_id",
                    "t.successor_id = s.id",
                    "t.picture_id = s.picture_id AND t.family = s.family",
                    f"t.picture_id = s.picture_id AND {unnamed('t')}",
                    f"t.picture_id = s.picture_id AND {unnamed('+s')}",
                )
            )
        )
    )


def members_of(tracker: Tracker, families: Iterable[Family]) -> set[int]:
    return {
        source_id
        for family in families
        for source_id in tracker.column(
            "SELECT id FROM sources WHERE experiment_id = ?1 AND family = ?2"
            " UNION SELECT source_id FROM verdicts WHERE experiment_id = ?1 AND family = ?2",
            *family,
        )
    }


def ids_by_experiment(tracker: Tracker) -> Iterator[list[int]]:
    for experiment_id in tracker.column("SELECT id FROM experiments"):
        yield ids_in(tracker, experiment_id)


def ids_in(tracker: Tracker, experiment_id: int | None) -> list[int]:
    return tracker.column(
        "SELECT id FROM sources WHERE experiment_id = ?1"
        " UNION SELECT source_id FROM verdicts WHERE experiment_id = ?1",
        experiment_id,
    )


def ids_with_suffix(tracker: Tracker) -> list[int]:
    return tracker.column("SELECT id FROM sources WHERE suffix != ''")


def ids_with_export_mark(tracker: Tracker) -> list[int]:
    return tracker.column("SELECT id FROM sources WHERE rank >= ?", ONE_CHANNEL)


def ids_of_picture(tracker: Tracker, picture_id: int | None) -> list[int]:
    return tracker.column("SELECT id FROM sources WHERE picture_id = ?", picture_id)


def ids_imported_by(tracker: Tracker, number: int) -> list[int]:
    return tracker.column(
        "SELECT s.id FROM sources s JOIN edits e ON e.id = import_id WHERE number = ?", number
    )


def twins_of(tracker: Tracker, picture_id: int | None, path: str) -> list[Twin]:
    """The one at this path first, then those of this name, then the latest."""
    return tracker.fetch(
        Twin,
        "FROM (SELECT s.id, w.prefix || s.path AS path, sha256, ended_at,"
        "  (SELECT read_signature FROM seen_files WHERE source_id = s.id) AS signature,"
        "  (SELECT state FROM verdicts WHERE source_id = s.id) AS state"
        "  FROM sources s JOIN watch_folders w ON w.id = s.watch_folder_id"
        "  WHERE picture_id = ?1 AND origin = '' AND successor_id IS NULL"
        "  ORDER BY w.prefix || s.path != ?2, substr(s.path, -length(?3)) != ?3,"
        "  ended_at IS NOT NULL, s.id DESC LIMIT ?4)",
        picture_id,
        path,
        file_name(path),
        MOST_TWINS,
    )


def is_unfinished(tracker: Tracker, source_id: int) -> bool:
    return bool(tracker.value("SELECT may_be_unfinished FROM sources WHERE id = ?", source_id))


def _common_columns(tracker: Tracker, path: str, folder: str, name: Name) -> Row:
    label = {part: getattr(name.label, part, None) for part in Label.__slots__}
    rest = {part: getattr(name, part) for part in Name.__slots__ if part != "label"}
    family = name.label.organoid if name.label else unnamed_family(folder, name.stem)
    columns = {"key": uuid4().hex, "folder": folder, "family": family}
    return label | rest | columns | place_of(tracker, path) | {"recorded_at": timestamp()}


def add_file(
    tracker: Tracker, file: File, name: Name, reading: Reading, picture_id: int, known_on: str
) -> int:
    return tracker.insert(
        "sources",
        _common_columns(tracker, file.path, file.folder, name)
        | {"experiment_id": file.experiment_id, "modified": file.modified, "noticed": file.noticed}
        | {"picture_id": picture_id, "modality": reading.modality, "sha256": reading.sha256}
        | {"may_be_unfinished": reading.may_be_unfinished, "known_on": known_on},
    )


def add_row(tracker: Tracker, experiment_id: int, edit_id: int, path: str, row: TableRow) -> int:
    """Its table stands where a file has its folder."""
    return tracker.insert(
        "sources",
        _common_columns(tracker, path, path.replace("\\", "/"), row.name)
        | {"experiment_id": experiment_id, "import_id": edit_id, "noticed": time.time()}
        | {"stated_area_um2": row.area_um2, "stated_diameter_um": diameter_of(row.area_um2)}
        | {"known_on": timestamp()[:10]},
    )


def diameter_of(area: float | None) -> float | None:
    return 2 * math.sqrt(area / math.pi) if area else None


def add_reading(
    tracker: Tracker,
    source_id: int,
    outline_id: int,
    stated_um_per_px: float | None,
    captured: float | None = None,
    time_is_stated: bool = False,
    offered_um_per_px: float | None = None,
    light: str = "",
) -> None:
    tracker.insert(
        "readings",
        {"source_id": source_id, "outline_id": outline_id, "stated_um_per_px": stated_um_per_px}
        | {"captured": captured, "captured_at": None if captured is None else timestamp(captured)}
        | {"time_is_stated": time_is_stated, "read_at": timestamp()}
        | {"offered_um_per_px": offered_um_per_px, "light": light},
    )


def end_source(tracker: Tracker, source_id: int, successor_id: int | None = None) -> None:
    tracker.table("sources").update(
        source_id, {"ended_at": timestamp(), "successor_id": successor_id}
    )


def pass_on_report_mark(tracker: Tracker, source_id: int, successor_id: int) -> None:
    """A file that has only moved is no news."""
    tracker.execute(
        "UPDATE sources SET reported_on = (SELECT reported_on FROM sources WHERE id = ?)"
        " WHERE id = ?",
        source_id,
        successor_id,
    )


def latest_self(tracker: Tracker, source_id: int) -> int:
    while successor := tracker.value("SELECT successor_id FROM sources WHERE id = ?", source_id):
        source_id = successor
    return source_id
