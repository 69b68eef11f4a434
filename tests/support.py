"""A lab to test in: a folder, the command, the daemon as a real process, and the SQL views."""

import importlib.util
import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import cache
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pypdf
import pytest
from click.testing import CliRunner

from daemon.cli import command
from daemon.opening import current_tracker
from daemon.settings.config import load_config
from models.rendering.scenes import plain_scene
from tracker.decisions import Signature
from tracker.record import edits
from tracker.store.findings import open_warnings

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("ORGANOID_WATCH_DATA", ROOT.parent / "shared" / "data"))
DAY = 86_400
LAB_A, LAB_A_SCALE = (1024, 768), 500 / 158
PORTS = count(20_000 + 1000 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="ORGANOID_WATCH_DATA is not there")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def needs(module):
    """CI installs every optional part, so there a missing one is a failure."""
    missing = importlib.util.find_spec(module) is None and not os.environ.get("ORGANOID_WATCH_FULL")
    return pytest.mark.skipif(missing, reason=f"{module} is not installed")


@cache
def rendered(area=60_000, size=LAB_A, organoids=None, seed=3, blur=0):
    """A synthetic picture of one organoid of `area` pixels. Another seed is another organoid."""
    placed = [(0.5, 0.5, area)] if organoids is None else organoids
    picture = plain_scene(seed, size, placed).picture
    picture = cv2.GaussianBlur(picture, (0, 0), blur) if blur else picture
    picture.flags.writeable = False
    return picture


def encoded(pixels, suffix=".jpg"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def unique(pixels, name):
    """The same look with other bytes, as two real pictures would have."""
    marked = pixels.copy()
    marked[:8, :64] = np.random.default_rng(list(os.fsencode(name))).integers(90, 160, 64)
    return marked


def with_comment(jpeg, text=b"a comment"):
    """The same pixels in other bytes, as after an edit of its tags."""
    return jpeg[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + jpeg[2:]


def about(*areas):
    return pytest.approx(list(areas), rel=0.04)


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages).split())


def first_page(lab, *options):
    lab("report", "--out", lab.folder / "first.pdf", *options)
    return " ".join(pypdf.PdfReader(lab.folder / "first.pdf").pages[0].extract_text().split())


def free_port():
    """Each test process has its own, below those that the system hands out to anyone."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(PORTS))):
            return port


def wait_for(condition, patience=60):
    """The patience is only there so that a failure ends; nothing here is timed."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def invoke(*arguments, status=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result.output


class Lab:
    def __init__(self, folder, calibrated=True):
        self.folder = folder
        self.config, self.inbox = folder / "config.toml", folder / "inbox"
        self.tracker, self.reports = folder / "tracker.db", folder / "reports"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = []
        invoke("init", folder)
        if calibrated:
            self("calibrate", "--reference-study")
        self.edit("port = 8747", f"port = {self.port}")
        self.edit('"18:00"', '"23:59:59"')

    def __call__(self, *arguments, status=0):
        return invoke("--config", self.config, *arguments, status=status)

    def edit(self, old, new):
        text = self.config.read_text("utf-8")
        assert old in text
        self.config.write_text(text.replace(old, new, 1), "utf-8")

    def configure(self, text):
        self.config.write_text(f"{self.config.read_text('utf-8')}\n{text}\n", "utf-8")

    def put(self, name, content, days_ago=None):
        path = self.inbox / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if days_ago is not None:
            os.utime(path, (time.time() - days_ago * DAY,) * 2)
        return path

    def photograph(self, name, area=60_000, days_ago=None, **scene):
        suffix = Path(name).suffix.lower()
        return self.put(name, encoded(unique(rendered(area, **scene), name), suffix), days_ago)

    def ingest(self, status=0):
        return self("ingest", self.inbox, status=status)

    def import_rows(self, rows, *options, header="organoid,clone,day,lab,area_mm2"):
        table = self.folder / "sizes.csv"
        table.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
        return self("import-table", table, *options)

    def compare(self, *arguments):
        self("compare", *arguments, "--out", self.folder / "out")
        table = pd.read_csv(self.folder / "out/comparisons.csv", dtype={"remark": str})
        return table.fillna({"remark": ""})

    def accept(self, kind):
        """As the page's button does."""
        with current_tracker(load_config(self.config)) as tracker:
            found = next(found for found in open_warnings(tracker) if found.kind == kind)
            edits.accept(tracker, found.id, Signature("tester"))

    def end(self, org_id, fate):
        """As the page's button does."""
        [key] = self.column("SELECT id FROM known_organoids WHERE name = ?", org_id)
        with current_tracker(load_config(self.config)) as tracker:
            edits.end(tracker, key, fate, Signature("tester"))

    def rows(self, sql, *parameters):
        with closing(sqlite3.connect(self.tracker, timeout=30)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [row[0] for row in self.rows(sql, *parameters)]

    def states(self):
        return {
            Path(path).name: state for path, state in self.rows("SELECT path, state FROM files")
        }

    def counted(self):
        """The file that counts for each experiment, organoid and day."""
        rows = self.rows("SELECT experiment, org_id, day, path FROM measurements")
        return {row[:3]: "/".join(Path(row[3]).parts).partition("inbox/")[2] for row in rows}

    def answer(self, *words, status=0):
        """Answers the only open question."""
        [number] = set(re.findall(r"organoid-watch answer (\d+)", self("answer")))
        return self("answer", number, *words, status=status)

    def undo(self, said):
        return self("undo", re.search(r"undo (\d+)", said)[1])

    def areas(self):
        return self.column("SELECT area_px FROM measurements ORDER BY experiment, org_id, day")

    def warnings(self):
        return self.rows(
            "SELECT org_id, day, kind FROM anomalies WHERE severity = 'warning' ORDER BY 1, 2, 3"
        )

    def start(self, wait=True, **environment):
        self.terminal = self.folder / f"terminal-{len(self.processes)}.txt"
        with self.terminal.open("wb") as terminal:
            process = subprocess.Popen(
                [sys.executable, "-m", "daemon", "--config", self.config, "run"],
                stdout=terminal,
                stderr=subprocess.STDOUT,
                stdin=subprocess.DEVNULL,
                cwd=ROOT,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
                start_new_session=True,
            )
        self.processes.append(process)
        if wait:
            wait_for(lambda: "Watching" in self.printed() or process.poll() is not None)
            assert process.poll() is None, self.printed()
        return process

    def printed(self):
        return self.terminal.read_text("utf-8")

    def wait_for_state(self, path, state):
        wait_for(
            lambda: self.rows("SELECT 1 FROM files WHERE path = ? AND state = ?", str(path), state)
        )

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()
