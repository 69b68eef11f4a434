"""A real browser, and plain requests, for the review page."""

import http.client
import os
import shutil
import time
from contextlib import closing, suppress
from urllib.parse import urlencode

from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from tests.support import wait_for


class Browser(webdriver.Chrome):
    def one(self, selector):
        return wait_for(lambda: self.find_elements(By.CSS_SELECTOR, selector))[0]

    def read(self, selector, what="innerText"):
        """In one step, since the page may redraw itself between finding and reading."""
        script = (
            "const part = document.querySelector(arguments[0]); return part && [part[arguments[1]]]"
        )
        return wait_for(lambda: self.execute_script(script, selector, what))[0].strip()

    def shows(self, text):
        def is_there():
            with suppress(WebDriverException):  # between two pages
                return text in self.execute_script(
                    "return document.readyState == 'complete' ? document.body.innerText : ''"
                )

        return wait_for(is_there)

    def press(self, *keys):
        ActionChains(self).send_keys(*keys).perform()

    def confirm(self, key):
        """A letter only chooses a button that changes data, and not in the middle of a word."""
        time.sleep(0.75)
        self.press(key, Keys.ENTER)

    def use(self, selector, action):
        """The page may redraw itself between finding a part and using it."""

        def is_done():
            with suppress(WebDriverException):
                part = self.one(selector)
                self.execute_script("arguments[0].scrollIntoView({block: 'center'})", part)
                action(part)
                return True

        wait_for(is_done)

    def click(self, selector):
        self.use(selector, lambda part: part.click())

    def type(self, selector, *keys):
        self.use(selector, lambda field: (field.clear(), field.send_keys(*keys)))

    def is_on_screen(self, selector):
        return self.execute_script(
            "const part = document.querySelector(arguments[0]), box = part.getBoundingClientRect();"
            "return part.contains(document.elementFromPoint(box.x + box.width / 2, box.y +"
            " box.height / 2))",
            selector,
        )

    def on_picture(self, points, drag):
        """Points are in the pixels of a 1024 x 768 picture that fits the canvas."""
        canvas = self.one("canvas[data-ready]")
        zoom = min(canvas.size["width"] / 1024, canvas.size["height"] / 768)
        mouse = ActionChains(self, duration=0)
        for place, (x, y) in enumerate(points):
            mouse.move_to_element_with_offset(
                canvas, round((x - 512) * zoom), round((y - 384) * zoom)
            )
            if not drag:
                mouse.click()
            elif place == 0:
                mouse.click_and_hold()
        (mouse.release() if drag else mouse).perform()


def open_browser():
    """Selenium fetches a driver if none is installed."""
    os.environ["SE_AVOID_STATS"] = "true"
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    for flag in [
        "headless",
        "no-first-run",
        "window-size=1366,768",
        *(f"disable-{part}" for part in quiet),
    ]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return Browser(options, webdriver.ChromeService(shutil.which("chromedriver")))


def request(lab, path, form=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", lab.port, timeout=120)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection.request(
            "GET" if form is None else "POST", path, form and urlencode(form), headers
        )
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def token(lab):
    return request(lab, "/version")[2]["X-Token"]
