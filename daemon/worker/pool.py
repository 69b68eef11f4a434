"""Workers that grow in number with the queue."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import psutil

from daemon.worker.process import Result, Worker, WorkerLostError

SPARE_WORKER_SECONDS = 10
STARTING_SECONDS = 300


class WorkerPool:
    """One worker stays warm. More start when there is a queue, and end when it has gone."""

    def __init__(self, warm_up: Callable[[], object], head_start: int = 1) -> None:
        # Two at least, or one hanging file would hold up all the others.
        self.size = max(2, usable_cores())
        self.warm_up = warm_up
        self._threads = ThreadPoolExecutor(self.size)
        self._idle: queue.LifoQueue[Worker | None] = queue.LifoQueue()
        self._workers: set[Worker] = set()
        self._lock, self._turn = threading.Lock(), threading.Lock()
        self._closed = False
        self._jobs: list[object] = []
        self._last_shortage = 0.0
        for _ in range(min(head_start, self.size)):
            self._grow()

    def __enter__(self) -> "WorkerPool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            workers = list(self._workers)
        for worker in workers:
            worker.stop()
        self._idle.put(None)
        self._threads.shutdown(cancel_futures=True)

    def submit(
        self, job: Callable[[], Result], timeout: float = STARTING_SECONDS
    ) -> Future[Result]:
        return self._threads.submit(self._run, job, timeout)

    def release_spares(self) -> None:
        if time.monotonic() - self._last_shortage > SPARE_WORKER_SECONDS:
            with contextlib.suppress(queue.Empty):
                while self._idle.qsize() > 1 and (spare := self._idle.get_nowait()):
                    self._discard(spare)

    def _run(self, job: Callable[[], Result], timeout: float) -> Result:
        self._jobs.append(job)
        try:
            return self._attempt(job, timeout)
        except WorkerLostError:  # perhaps a suspend or a lack of memory, and not this job
            return self._attempt(job, timeout)
        finally:
            self._jobs.pop()

    def _attempt(self, job: Callable[[], Result], timeout: float) -> Result:
        if len(self._jobs) > len(self._workers):  # one that is still starting counts too
            self._grow()
        with self._turn:  # or a thread that returns a worker takes it again, past one that waits
            worker = self._idle.get()
        if self._idle.empty() and len(self._workers) > 1:
            self._last_shortage = time.monotonic()
        if worker is None or self._closed:
            self._idle.put(None)
            raise WorkerLostError("was stopped")
        try:
            return worker.run(job, timeout)
        except WorkerLostError:
            self._discard(worker)
            self._grow()
            raise
        finally:
            if worker in self._workers:
                self._idle.put(worker)

    def _grow(self) -> None:
        with self._lock:
            if self._closed or len(self._workers) >= self.size:
                return
            worker = Worker()
            self._workers.add(worker)

        def start() -> None:
            with contextlib.suppress(Exception):  # the first real job reports it
                worker.run(self.warm_up, STARTING_SECONDS)
            self._idle.put(worker)

        threading.Thread(target=start, daemon=True).start()

    def _discard(self, worker: Worker) -> None:
        with self._lock:
            self._workers.discard(worker)
        worker.stop()


MOST_WORKERS = 8


def usable_cores() -> int:
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else MOST_WORKERS
    return max(1, min(MOST_WORKERS, allowed, psutil.cpu_count(logical=False) or allowed))


def yield_to_the_camera() -> None:
    """Lowers this process's priority; its workers inherit that."""
    with contextlib.suppress(psutil.AccessDenied):  # it is lower already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
