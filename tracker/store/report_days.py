"""Which daily reports are due. It is asked again and again, so no moment can be missed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from tracker.store.database import Tracker

# Each kind of news, and the day on which it happened. Under a wrong clock that can be any day.
_NEWS = {
    "sources": ("known_on", "ended_at IS NULL"),
    "edit_steps": ("(SELECT date(made_at) FROM edits WHERE id = edit_id)", "experiment_id"),
    "seen_files": ("date(seen_at)", "state IN ('held', 'failed')"),
}
_EXPERIMENT = {"sources": "(SELECT experiment_id FROM verdicts WHERE source_id = id)"}


@dataclass(frozen=True)
class DueReport:
    experiment_id: int
    day: date
    today: date
    newest_ids: tuple[int, ...]
    """The newest row of each kind of news. What comes while the PDF is drawn stays news."""


@dataclass(frozen=True)
class DailyReport:
    id: int
    experiment_id: int
    day: str
    path: str
    mail_due: bool


def latest_due_day(now: datetime, report_time: time) -> date:
    return now.date() if now.time() >= report_time else now.date() - timedelta(1)


def open_days(tracker: Tracker, now: datetime, report_time: time) -> Iterator[date]:
    """The days whose report time has passed without anyone looking for their news."""
    latest = latest_due_day(now, report_time)
    closed = last_closed_day(tracker) or date.max
    if closed > now.date() + timedelta(1):  # a new tracker, or a clock that was wrong
        first_record = tracker.value(
            "SELECT min(date(recorded_at)) FROM sources WHERE reported_on IS NULL AND ended_at"
            " IS NULL"
        )
        closed = min(now.date(), date.fromisoformat(first_record or "9999-12-31")) - timedelta(1)
        close_day(tracker, closed)
    for offset in range(1, (latest - closed).days + 1):
        yield closed + timedelta(offset)


def last_closed_day(tracker: Tracker) -> date | None:
    closed = tracker.setting("last_closed_day")
    return date.fromisoformat(closed) if closed else None


def close_day(tracker: Tracker, day: date) -> None:
    tracker.set_setting("last_closed_day", day.isoformat())


def due_reports(tracker: Tracker, day: date, today: date) -> list[DueReport]:
    newest = tuple(tracker.value(f"SELECT coalesce(max(id), 0) FROM {table}") for table in _NEWS)
    with_news = " UNION ".join(
        f"SELECT {_EXPERIMENT.get(table, 'experiment_id')} FROM {table} WHERE {_unreported(table)}"
        for table in _NEWS
    )
    experiments = tracker.execute(
        f"{with_news} EXCEPT SELECT experiment_id FROM daily_reports WHERE day = ?1",
        day.isoformat(),
        today.isoformat(),
    )
    return [DueReport(experiment_id, day, today, newest) for [experiment_id] in experiments]


def _unreported(table: str) -> str:
    happened, is_news = _NEWS[table]
    return f"reported_on IS NULL AND {is_news} AND min({happened}, ?2) <= ?1"


def mark_reported(tracker: Tracker, report: DueReport, path: Path, mail: bool) -> None:
    day, today = report.day.isoformat(), report.today.isoformat()
    with tracker.transaction():
        for table, newest in zip(_NEWS, report.newest_ids, strict=True):
            tracker.execute(
                f"UPDATE {table} SET reported_on = ?1 WHERE {_unreported(table)}"
                f" AND {_EXPERIMENT.get(table, 'experiment_id')} = ?3 AND id <= ?4",
                day,
                today,
                report.experiment_id,
                newest,
            )
        tracker.execute(
            "INSERT OR IGNORE INTO told_findings SELECT experiment_id, key, ?1 FROM findings"
            " WHERE experiment_id = ?2 AND NOT EXISTS"
            " (SELECT 1 FROM sources WHERE id = source_id AND reported_on IS NULL)",
            day,
            report.experiment_id,
        )
        written = {"experiment_id": report.experiment_id, "day": day, "path": str(path)}
        tracker.insert("daily_reports", written | {"mail_due": mail})


def daily_reports(tracker: Tracker) -> list[DailyReport]:
    """In the order in which they were written."""
    return tracker.fetch(DailyReport, "FROM daily_reports ORDER BY id")


def mark_mailed(tracker: Tracker, report: DailyReport) -> None:
    tracker.table("daily_reports").update(report.id, {"mail_due": False})
