"""The thread that keeps growth and anomalies current while the daemon runs."""

import logging
import threading
import time

from daemon.explanations import explain
from daemon.opening import bring_up_to_date, open_tracker
from daemon.settings.config import Config

log = logging.getLogger(__name__)

# It also finds edited experiment files, and changes that other processes left unfinished.
CHECK_SECONDS = 4
REST_PER_WORK = 4


class Analyst:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._wanted, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_current, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()
        self._thread.join(10)

    def _keep_current(self) -> None:
        told: list[str] = []
        with open_tracker(self.config, patience=3) as tracker:
            while True:
                last_round = self._stopped.is_set()
                self._wanted.clear()
                started = time.thread_time()
                try:
                    problems = bring_up_to_date(tracker, self.config)
                    tracker.checkpoint()  # so that a copy of the one file is complete
                except Exception as error:
                    problems = [explain(error)]
                for problem in problems:
                    if problem not in told:
                        log.warning("%s", problem)
                told = problems
                if last_round:
                    return
                self._stopped.wait(min(3, 0.1 + REST_PER_WORK * (time.thread_time() - started)))
                if not self._stopped.is_set():
                    self._wanted.wait(CHECK_SECONDS)
