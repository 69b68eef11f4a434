"""The work beside measuring: analysis, daily reports, mail and backups.

Every chore asks the tracker what is due, so a sleeping PC or a changed clock loses nothing.
"""

import logging
import time
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from daemon.errors import UserError
from daemon.explanations import explain
from daemon.opening import bring_up_to_date, open_tracker
from daemon.outputs.mail import send_due_mail
from daemon.outputs.reporting import WriteReport, report_path
from daemon.service import liveness
from daemon.settings.config import Config
from daemon.worker.process import in_own_process
from tracker.store import report_days
from tracker.store.backups import back_up_daily
from tracker.store.database import Tracker
from tracker.store.experiments import experiment_name

log = logging.getLogger(__name__)

CHECK_SECONDS = 10
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 5, 1800
LONGEST_WAIT_FOR_BACKLOG = 1800


class Chores:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.quiet_at: float | None = None
        """When the watcher last had nothing left to do."""
        self._started = time.monotonic()
        self._failures: dict[str, tuple[int, float]] = {}
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        for chore in (self._report, self._mail, self._back_up):
            self._scheduler.add_job(self._attempt, "interval", [chore], seconds=CHECK_SECONDS)

    def start(self) -> None:
        self._scheduler.start()

    def check_now(self) -> None:
        """Also mends the schedule after the clock was set back."""
        for job in self._scheduler.get_jobs():
            job.modify(next_run_time=datetime.now(UTC))

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    def _attempt(self, chore: Callable[[], None]) -> None:
        failures, retry_at = self._failures.get(chore.__name__, (0, 0.0))
        if time.monotonic() < retry_at:
            return
        try:
            chore()
            self._failures.pop(chore.__name__, None)
        except Exception as error:
            pause = min(FIRST_RETRY_SECONDS * 2**failures, LONGEST_RETRY_SECONDS)
            self._failures[chore.__name__] = (failures + 1, time.monotonic() + pause)
            if self._scheduler.running:
                log.warning(
                    "%s It will be tried again.",
                    explain(error),
                    exc_info=not isinstance(error, UserError),
                )

    def _report(self) -> None:
        """Waits for the backlog, so that a late report has the pictures that came meanwhile."""
        now = time.monotonic()
        just_quiet = self.quiet_at is not None and now - self.quiet_at < 3
        if just_quiet or now - (self.quiet_at or self._started) > LONGEST_WAIT_FOR_BACKLOG:
            with open_tracker(self.config) as tracker:
                write_due_reports(tracker, self.config, datetime.now(), in_own_process)

    def _mail(self) -> None:
        if self.config.mail:
            with open_tracker(self.config) as tracker:
                send_due_mail(tracker, self.config.mail)

    def _back_up(self) -> None:
        if self.quiet_at is not None:
            backup = self.config.backup
            try:
                today = date.today().isoformat()
                copy = back_up_daily(self.config.tracker, backup.folder, today, backup.keep)
            except Exception as error:
                fault = f"The backup of {today} failed. {explain(error)}"
                liveness.note(self.config, "backup", fault)
                raise UserError(fault) from error
            liveness.note(self.config, "backup", None)
            if copy:
                log.info("Backed up the tracker to %s", copy)


def write_due_reports(
    tracker: Tracker, config: Config, now: datetime, write: Callable[[WriteReport], Path]
) -> None:
    for day in report_days.open_days(tracker, now, config.report.time):
        faults = []
        for due in report_days.due_reports(tracker, day, now.date()):
            bring_up_to_date(tracker, config)
            name = experiment_name(tracker, due.experiment_id)
            try:
                path = write(
                    WriteReport(config, due.experiment_id, report_path(config, name, day), day)
                )
            except Exception as error:  # the other experiments still get theirs
                faults.append(error)
                continue
            report_days.mark_reported(tracker, due, path, mail=config.mail is not None)
            log.info("Wrote the daily report %s", path)
        if faults:
            raise faults[0]
        report_days.close_day(tracker, day)
