import os

import pytest
from selenium.common import WebDriverException

from tests.browsing import open_browser
from tests.support import wait_for


@pytest.fixture
def served(lab):
    lab.start()
    wait_for(lambda: "Review page:" in lab.printed())
    return lab


@pytest.fixture(scope="session")
def chrome():
    try:
        browser = open_browser()
    except WebDriverException:
        if os.environ.get("ORGANOID_WATCH_FULL"):
            raise
        pytest.skip("there is no Chrome or Chromium with its driver, and none could be fetched")
    with browser:
        yield browser


@pytest.fixture
def browser(chrome, served):
    """A tab of its own. Each lab has another port, and so its own storage."""
    blank = chrome.current_window_handle
    chrome.switch_to.new_window()
    chrome.set_window_size(1366, 768)
    chrome.get(served.url)
    yield chrome
    log = chrome.get_log("browser")
    chrome.execute_cdp_cmd("Network.clearBrowserCookies", {})
    for tab in set(chrome.window_handles) - {blank}:
        chrome.execute_cdp_cmd("Target.closeTarget", {"targetId": tab})
    chrome.switch_to.window(blank)
    assert [entry for entry in log if entry["source"] in ("javascript", "security")] == []
