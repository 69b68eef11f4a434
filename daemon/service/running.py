"""`run`: starts the parts of the daemon, follows the config, and stops them cleanly."""

import logging
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from daemon.errors import ConfigError
from daemon.explanations import explain
from daemon.opening import open_tracker
from daemon.review.server import serve
from daemon.review.site import Site
from daemon.service.analyst import Analyst
from daemon.service.chores import Chores
from daemon.service.liveness import note_model, noted, only_daemon
from daemon.service.watcher import Watcher
from daemon.settings.config import Config, load_config
from daemon.worker.jobs import model_check
from daemon.worker.pool import WorkerPool, yield_to_the_camera

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
CLOCK_JUMP_SECONDS = 5


class Daemon:
    def __init__(self, config_path: Path, config: Config, parts: ExitStack) -> None:
        self._config_path, self._config = config_path, config
        self._config_text = config_path.read_bytes()
        self._pool = parts.enter_context(WorkerPool(model_check(config, is_thorough=True)))
        self._tracker = parts.enter_context(open_tracker(config, patience=2))
        self._check_models(config)
        self._analyst = Analyst(config)
        parts.callback(self._analyst.stop)
        self._chores = Chores(config)
        self._parts = parts
        self.watcher = Watcher(config, self._tracker, self._pool)
        parts.callback(self.watcher.stop)
        self._clock_offset = time.time() - time.monotonic()
        self._next_tick = 0.0
        self.is_asked_to_stop = False

    def start_chores(self) -> None:
        self._chores.start()
        self._parts.callback(self._chores.stop)

    def start_review_page(self) -> None:
        if self._config.review.enabled:
            site = Site(lambda: self._config, self._pool, self._analyst.wake)
            threading.Thread(target=serve, args=[site], daemon=True).start()

    def step(self) -> None:
        if self.watcher.step(TICK_SECONDS):
            self._analyst.wake()
        if (now := time.monotonic()) < self._next_tick:
            return
        self._next_tick = now + TICK_SECONDS / 2
        self.is_asked_to_stop = bool(noted(self._config, "stopped"))
        self._follow_config()
        self._pool.release_spares()
        offset = time.time() - now
        if abs(offset - self._clock_offset) > CLOCK_JUMP_SECONDS:
            self._chores.check_now()
        self._clock_offset = offset
        if not self.watcher.is_busy:
            first_quiet, self._chores.quiet_at = self._chores.quiet_at is None, now
            if first_quiet:
                self._chores.check_now()

    def _check_models(self, config: Config) -> None:
        model = self._pool.submit(model_check(config)).result()
        log.info("Model: %s", model)
        note_model(config, model)

    def _follow_config(self) -> None:
        try:
            text = self._config_path.read_bytes()
        except OSError:  # editors remove it for a moment as they save
            return
        if text == self._config_text or not text.strip():
            return
        self._config_text = text
        try:
            config = load_config(self._config_path)
            if config.tracker != self._config.tracker:
                raise ConfigError("A new `tracker` needs a restart.")
            if config.model != self._config.model:
                self._check_models(config)
        except Exception as error:
            log.warning("%s The earlier config stays in use.", explain(error))
            return
        if config.review != self._config.review:
            log.warning("The changes to [review] take effect at the next start.")
        self._config = self._analyst.config = self._chores.config = config
        self._pool.warm_up = model_check(config, is_thorough=True)
        self.watcher.reconfigure(config)
        self._analyst.wake()
        self._chores.check_now()
        log.info("Took up the edited config.")


def run_daemon(
    config_path: Path, until: Callable[[], bool] = lambda: False, only_measure: bool = False
) -> None:
    stop_requests: list[int] = []
    config = load_config(config_path)
    with ExitStack() as parts:
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            if number := getattr(signal, name, None):
                earlier = signal.signal(number, lambda received, _: stop_requests.append(received))
                parts.callback(signal.signal, number, earlier)
        parts.enter_context(only_daemon(config))
        yield_to_the_camera()
        parts.callback(_end_children)
        daemon = Daemon(config_path, config, parts)
        log.info("Watching %s. Ctrl-C stops.", ", ".join(map(str, config.watch)))
        if not only_measure:
            daemon.start_chores()
            daemon.start_review_page()
        while not (stop_requests or daemon.is_asked_to_stop or until()):
            daemon.step()
    log.info("Stopped.")


def _end_children() -> None:
    """A report that was being drawn is still due at the next start."""
    for child in multiprocessing.active_children():
        child.kill()
