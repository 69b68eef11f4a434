"""How much of the microscope's computer may be used."""

import contextlib

import psutil

MOST_WORKERS = 8


def usable_cores() -> int:
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else MOST_WORKERS
    return max(1, min(MOST_WORKERS, allowed, psutil.cpu_count(logical=False) or allowed))


def yield_to_the_camera() -> None:
    """Lowers this process's priority; its workers inherit that."""
    with contextlib.suppress(psutil.AccessDenied):  # it is lower already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
