import os
import shutil

import pytest

from tests.browsing import open_browser
from tests.support import wait_for


@pytest.fixture
def served(lab):
    lab.start()
    wait_for(lambda: "Review page:" in lab.printed())
    return lab


@pytest.fixture
def browser(served):
    if not shutil.which("chromedriver") and not os.environ.get("ORGANOID_WATCH_FULL"):
        pytest.skip("chromedriver is not installed")
    with open_browser() as browser:
        browser.get(served.url)
        yield browser
        assert [
            entry
            for entry in browser.get_log("browser")
            if entry["source"] in ("javascript", "security")
        ] == []
