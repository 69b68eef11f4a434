"""Experiments, which keep batches apart."""

import json
from dataclasses import asdict
from datetime import date, timedelta
from itertools import count
from pathlib import Path

from tracker.database import Tracker
from tracker.design import Design
from tracker.errors import TrackerError

ACTIVE_FOR = timedelta(days=14)


def experiment_at(tracker: Tracker, folder: Path) -> int:
    """The experiment of `folder`. It is named after the folder, and follows it when it moves."""
    known: int | None = tracker.value("SELECT id FROM experiments WHERE folder = ?", str(folder))
    if known:
        return known
    with tracker.transaction():
        base = folder.name or "experiment"
        for number in count(1):
            name = base if number == 1 else f"{base} ({number})"
            namesake = tracker.row("SELECT id, folder FROM experiments WHERE name = ?", name)
            if not namesake:
                return tracker.insert("experiments", {"name": name, "folder": str(folder)})
            if namesake["folder"] == str(folder) or not Path(namesake["folder"]).exists():
                tracker.update("experiments", namesake["id"], {"folder": str(folder)})
                return int(namesake["id"])
    raise AssertionError("count() has no end")


def set_design(tracker: Tracker, experiment_id: int, design: Design) -> None:
    encoded = json.dumps(asdict(design))
    if tracker.value("SELECT design FROM experiments WHERE id = ?", experiment_id) != encoded:
        with tracker.transaction():
            tracker.update("experiments", experiment_id, {"design": encoded})
            tracker.mark_stale(experiment_id)


def experiment_name(tracker: Tracker, experiment_id: int) -> str:
    name: str = tracker.value("SELECT name FROM experiments WHERE id = ?", experiment_id)
    return name


def design_of(tracker: Tracker, experiment_id: int) -> Design:
    return Design.from_json(
        tracker.value("SELECT design FROM experiments WHERE id = ?", experiment_id)
    )


def stale_experiments(tracker: Tracker) -> list[int]:
    """Those that have changed since their anomalies and growth were stored."""
    stale = tracker.execute("SELECT id FROM experiments WHERE revision != analysed_revision")
    return [experiment_id for [experiment_id] in stale]


def experiments_with_data(tracker: Tracker) -> dict[int, str]:
    return dict(
        tracker.execute(
            "SELECT id, name FROM experiments e"
            " WHERE EXISTS (SELECT 1 FROM captures WHERE experiment_id = e.id AND NOT retired)"
            " OR id IN (SELECT experiment_id FROM seen_files WHERE state IS NOT NULL) ORDER BY name"
        )
    )


def active_experiments(tracker: Tracker, day: date) -> dict[int, str]:
    """Those with news in the two weeks up to `day`, latest first; failing that, the latest one."""
    names = experiments_with_data(tracker)
    latest = tracker.execute(
        "SELECT experiment_id, max(CASE WHEN date(recorded_at) <= ?1 THEN recorded_at"
        " WHEN date(captured_at) <= ?1 THEN captured_at END) AS news"
        " FROM captures WHERE NOT retired"
        " GROUP BY 1 HAVING news IS NOT NULL ORDER BY news DESC, max(id) DESC",
        day.isoformat(),
    ).fetchall()
    active = [key for key, news in latest if news >= str(day - ACTIVE_FOR)] or [
        key for key, _ in latest[:1]
    ]
    return {key: names[key] for key in active or list(names)[:1]}


def experiment_named(tracker: Tracker, name: str) -> int:
    names = dict(tracker.execute("SELECT id, name FROM experiments ORDER BY name != ?, name", name))
    for experiment_id, known in names.items():
        if known.casefold() == name.casefold():
            return int(experiment_id)
    raise TrackerError(
        f"There is no experiment called {name}."
        f" The tracker has: {', '.join(names.values()) or 'none'}."
    )
