import gc
import multiprocessing
import os
import sys

import pytest
from hypothesis import settings

from daemon.worker import process
from tests.support import Lab

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run side by side
os.environ.pop("ORGANOID_WATCH_DEBUG", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# It spares each command half a second. The daemons of the tests start their workers as users' do.
if sys.platform == "linux":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    process.PROCESSES = multiprocessing.get_context("forkserver")
    process.PROCESSES.set_forkserver_preload(["daemon.worker.jobs", "tests.warm_worker"])


def pytest_collection_finish():
    """Otherwise every full collection of garbage walks all the libraries again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path.resolve() / "Müller lab")
    yield lab
    lab.close()
