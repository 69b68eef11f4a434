"""Worker processes, so that a decoder that crashes or hangs takes nothing else with it."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from typing import Any, TypeVar

from daemon.errors import UserError

Result = TypeVar("Result")
LONGEST_JOB_SECONDS = 1800
PROCESSES: Any = multiprocessing.get_context("spawn")


class WorkerLostError(UserError):
    def __str__(self) -> str:
        return f"A worker process {self.args[0]}. Check that the computer has memory to spare."


@contextlib.contextmanager
def _deaf_to_stop_requests() -> Iterator[None]:
    """The parent decides when to stop. A child inherits this, so it holds while Python starts."""
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        resource_tracker.ensure_running()  # its first start would lift the block
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _serve(pipe: Any) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            job = pipe.recv()
            try:
                answer = job()
            except Exception as error:
                answer = error
            pipe.send(answer)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(0)


class Worker:
    def __init__(self) -> None:
        self._pipe, theirs = PROCESSES.Pipe()
        self._process = PROCESSES.Process(target=_serve, args=(theirs,), daemon=True)
        with _deaf_to_stop_requests():
            self._process.start()
        theirs.close()

    def run(self, job: Callable[[], Result], timeout: float) -> Result:
        try:
            self._pipe.send(job)
            if not self._pipe.poll(timeout):
                raise WorkerLostError(f"took over {timeout:.0f} s")
            answer: Result = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise WorkerLostError("crashed") from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def in_own_process(job: Callable[[], Result]) -> Result:
    """For a job that takes seconds, and memory that a daemon would never give back."""
    worker = Worker()
    try:
        return worker.run(job, LONGEST_JOB_SECONDS)
    finally:
        worker.stop()
