import os

import pytest
from hypothesis import settings

from tests.support import Lab

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run side by side
os.environ.pop("ORGANOID_WATCH_DEBUG", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path.resolve() / "Müller lab")
    yield lab
    lab.close()
