"""What `status` reports."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import date, datetime, timedelta

from daemon.ingest.experiment_folders import read_designs
from daemon.opening import bring_up_to_date, open_tracker
from daemon.service import liveness
from daemon.service.liveness import note_model, noted_model
from daemon.settings.config import Config
from daemon.worker.jobs import model_check
from tracker.record.questions import open_questions
from tracker.store import findings, measurements, places, report_days
from tracker.store.backups import check_not_lost
from tracker.store.database import Tracker
from tracker.store.report_days import latest_due_day

LEAST_FREE_BYTES = 200_000_000
PATIENCE = timedelta(hours=1)
MOST_LISTED = 20


@dataclass(frozen=True)
class Listed:
    path: str
    reason: str


@dataclass
class Health:
    running: bool
    model: str
    tracker: str
    log: str
    review_page: str | None
    next_report: str = ""
    last_report: str | None = None
    measurements: int = 0
    warnings: int = 0
    backlog: int = 0
    held: list[Listed] = field(default_factory=list)
    failed: list[Listed] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def needs_attention(self) -> bool:
        return bool(self.held or self.failed or self.problems)

    def as_json(self) -> str:
        return json.dumps(asdict(self) | {"needs_attention": self.needs_attention}, indent=2)

    def lines(self) -> Iterator[str]:
        facts = {
            "Daemon": "running" if self.running else "not running; `organoid-watch run` starts it",
            "Review page": self.review_page,
            "Model": self.model,
            "Tracker": self.tracker,
            "Log": self.log,
            "Measurements": self.measurements,
            "Open warnings": self.warnings,
            "Backlog": self.backlog,
            "Last report": self.last_report,
            "Next report": f"{self.next_report}, if there is news",
        }
        yield from (f"{name + ':':15}{value}" for name, value in facts.items() if value is not None)
        yield from (f"Problem: {problem}" for problem in self.problems)
        for state, files in (("Held", self.held), ("Failed", self.failed)):
            for file in files[:MOST_LISTED]:
                yield f"{state}: {file.path}"
                yield f"    {file.reason}"
            if len(files) > MOST_LISTED:
                yield f"{state}: {len(files) - MOST_LISTED} more; --json lists them all."
        yield from (f"Question: {question}" for question in self.questions)
        if self.questions:
            yield "`organoid-watch answer` lists the answers."


def check_health(config: Config) -> Health:
    running = liveness.is_running(config)
    check_not_lost(config.tracker, config.backup.folder)
    if not (model := noted_model(config)):
        note_model(config, model := model_check(config)())
    page = f"http://127.0.0.1:{config.review.port}" if running and config.review.enabled else None
    health = Health(running, model, str(config.tracker), str(config.log_file), page)
    health.problems += _problems_outside(config, running)
    now = datetime.now()
    next_day = latest_due_day(now, config.report.time) + timedelta(1)
    health.next_report = f"{next_day} {config.report.time:%H:%M}"
    if config.tracker.exists():
        with open_tracker(config) as tracker:
            health.problems += (
                list(read_designs(tracker)[1].values())
                if running
                else bring_up_to_date(tracker, config)
            )
            _read(tracker, health, latest_due_day(now - PATIENCE, config.report.time))
    return health


def _problems_outside(config: Config, running: bool) -> Iterator[str]:
    yield from filter(None, [liveness.noted(config, "backup")])
    if fault := liveness.noted(config, "fault"):
        yield fault if running else f"The daemon stopped on a fault. {fault}"
    elif not running and liveness.was_cut_short(config):
        yield (
            "The daemon ended without being stopped."
            " Look at the end of the log, and start it again."
        )
    for folder in config.watch:
        if not os.path.isdir(folder):
            yield (
                f"The watch folder {folder} is not there."
                " Connect its drive, or correct `watch` in the config."
            )
    if (
        config.tracker.parent.exists()
        and shutil.disk_usage(config.tracker.parent).free < LEAST_FREE_BYTES
    ):
        yield f"The disk of {config.tracker} is nearly full. Free some space."


def _read(tracker: Tracker, health: Health, last_due_day: date) -> None:
    health.measurements = measurements.count_measurements(tracker)
    health.warnings = findings.count_warnings(tracker)
    health.backlog = places.count_waiting(tracker)
    health.questions = list(map(str, open_questions(tracker)))
    reports, closed = report_days.daily_reports(tracker), report_days.last_closed_day(tracker)
    health.last_report = reports[-1].path if reports else None
    for file in places.unsettled_files(tracker):
        if file.state == "waiting":
            health.problems.append(f"{file.path} is waiting. {file.reason}")
        else:
            getattr(health, file.state).append(Listed(file.path, file.reason))
    if health.running and not health.backlog and closed and closed < last_due_day:
        health.problems.append("A daily report is overdue. The log says why.")
    unmailed = min((report.day for report in reports if report.mail_due), default=None)
    if unmailed and unmailed <= str(last_due_day):
        health.problems.append(f"The report of {unmailed} has not been mailed. The log says why.")
