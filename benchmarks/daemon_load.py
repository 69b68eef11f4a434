"""The running daemon: latency, idle cost and memory, new and after years of data.

    python -m benchmarks.daemon_load fresh [--pictures 10000]
    python -m benchmarks.daemon_load years [--pictures 100000]
    python -m benchmarks.daemon_load round

`years` records one synthetic picture's reading under many names, through the real recording code,
beside small placeholder files.
"""

import argparse
import math
import os
import random
import tempfile
import threading
import time
import urllib.request
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.speed import DAYS, time_each, timed
from daemon.ingest.intake import store
from daemon.ingest.scanning import scan
from daemon.opening import current_tracker
from daemon.settings.config import load_config
from daemon.settings.experiment_files import make_experiment
from daemon.worker.jobs import Measure
from daemon.worker.networks import networks_for
from tests.browsing import open_browser
from tests.support import DATA, Lab, encoded, rendered, unique, wait_for


def latency(lab, title, count=20, folder=""):
    seconds = []
    for _ in range(count):
        path = lab.photograph(f"{folder}live{time.monotonic_ns()}_wt_d02_LabA.jpg")
        written = time.perf_counter()
        lab.wait_for_state(path, "measured")
        seconds.append(time.perf_counter() - written)
    print(
        f"last byte to row, {title}: {np.quantile(seconds, 0.95):.2f} s at the 95th percentile,"
        f" {max(seconds):.2f} s at worst"
    )


def idle(daemon, title, seconds=60):
    time.sleep(14)  # spare workers end
    family = [psutil.Process(daemon.pid), *psutil.Process(daemon.pid).children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in family)
    time.sleep(seconds)
    used = sum(sum(process.cpu_times()[:2]) for process in family) - before
    resident = sum(process.memory_info().rss for process in family) / 1e6
    print(f"idle, {title}: {used / seconds:.2%} of a core, {resident:.0f} MB resident in all")


def copy_in(lab, numbers, pause=0):
    for number in numbers:
        if number % 1400 == 0:
            lab.put(f"batch{number // 1400}/experiment.toml", b"")
        name = f"batch{number // 1400}/org{number // 10}_wt_d{number % 10}_LabA.jpg"
        lab.put(name, encoded(unique(rendered(), name)))
        time.sleep(pause)


def fresh(lab, pictures):
    daemon = lab.start()
    latency(lab, "quiet")
    idle(daemon, "at the start")
    first_half, second_half = np.array_split(range(pictures or 10_000), 2)
    copying = threading.Thread(target=copy_in, args=(lab, first_half, 0.003))
    copying.start()
    latency(lab, "while an archive is copied in")
    copying.join()
    copy_in(lab, second_half)
    latency(lab, "behind a backlog")
    print("backlog left by then:", list(lab.states().values()).count("waiting"))
    while lab.rows("SELECT 1 FROM files WHERE state = 'waiting' LIMIT 1"):
        time.sleep(2)
    lab.edit("23:59:59", "00:00")
    time.sleep(2)
    latency(lab, "during the daily reports")
    wait_for(lambda: lab.printed().count("Wrote the daily") > (pictures or 10_000) // 1400, 300)
    time.sleep(10)
    idle(daemon, "afterwards")
    for megapixels, size in ((0.8, (1024, 768)), (20, (5472, 3648))):
        path = lab.put(
            f"big{megapixels}_wt_d2_LabC.jpg",
            encoded(np.dstack([rendered(size[0] ** 2 // 10, size)] * 3)),
        )
        written = time.perf_counter()
        lab.wait_for_state(path, "measured")
        status = "".join(
            Path(f"/proc/{p.pid}/status").read_text() for p in psutil.Process(daemon.pid).children()
        )
        peak = (
            max(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))
            / 1e3
        )
        print(
            f"{megapixels} megapixels: row after {time.perf_counter() - written:.2f} s,"
            f" worker's peak {peak:.0f} MB"
        )


def cues(lab, _pictures):
    """In a real browser, with the labelled real pictures, in a plate's second round."""
    photos = sorted(DATA.glob("*/*/images/*.jpg"))
    lab("experiment", "new", "plate")
    lab.put("plate/samples.csv", b"well,clone\nA1-H12,wt")
    lab.start()
    wait_for(lambda: "Review page" in lab.printed())
    with open_browser() as browser:
        for day in (5, 7):
            browser.get(f"{lab.url}/round/new")
            browser.type("[name=lab]", "LabA")
            browser.type("[name=day]", f"{day}\n")
            browser.shows("Save the first picture")
            seconds = []
            for well, photo in zip(range(96), cycle(photos), strict=False):
                pixels = cv2.resize(cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE), (1024, 768))
                name = f"image{day}{well:03}.jpg"
                lab.put(name, encoded(unique(pixels, name)))
                written = time.perf_counter()
                while not browser.find_elements("css selector", f'[data-count="{well + 1}"]'):
                    time.sleep(0.02)
                seconds.append(time.perf_counter() - written)
                if "RETAKE" in browser.read(".cue"):
                    browser.click("[value=skip]")
                time.sleep(random.uniform(0.3, 0.8))
            browser.click("[value=end]")
    print(f"last byte to cue: {np.quantile(seconds, 0.95):.2f} s at the 95th percentile")


def fill(lab, pictures):
    config, rng = load_config(lab.config), random.Random(0)
    reading = Measure(str(lab.photograph("../sample.jpg")), networks_for(config, ""))()
    with current_tracker(config) as tracker:
        for batch in range(70):
            folder = make_experiment(config, f"batch{batch}")
            for number in range(math.ceil(pictures / 70)):
                day = list(DAYS)[number % 10]
                (folder / f"org{number // 10}_clone{number // 10 % 4}_d{day}_LabA.jpg").touch()
            results = []
            for file in scan(folder, folder, config):
                area = (
                    DAYS[int(Path(file.path).name.split("_")[2][1:])]
                    * 1e5
                    * rng.lognormvariate(0, 0.065)
                )
                own = replace(
                    reading,
                    sha256=os.urandom(32).hex(),
                    picture=replace(reading.picture, key=os.urandom(16).hex()),
                    outline=replace(reading.outline, area_px=area),
                )
                results.append((file._replace(noticed=time.time()), own))
            store(tracker, config, results)


def years(lab, pictures):
    fill(lab, pictures or 100_000)
    print(
        f"{len(lab.areas())} pictures,"
        f" {lab.tracker.stat().st_size / len(lab.areas()) / 1e3:.1f} kB each"
    )
    started = time.perf_counter()
    for entry in (entry for folder in lab.inbox.iterdir() for entry in os.scandir(folder)):
        entry.stat()
    print(f"a plain stat of each file: {time.perf_counter() - started:.2f} s")
    print(f"ingest with nothing new: {timed(lab.folder, 'ingest', lab.inbox):.2f} s")
    time_each(lab.folder, *["status"] * 3, "history", "backup", "report --experiment batch33")
    edit = "org17_clone1_d12_LabA --experiment batch33"
    time_each(lab.folder, f"exclude {edit} --reason test", "undo 1", f"relabel {edit}")
    time_each(lab.folder, "calibrate --lab LabA --um 500 --px 159 --correct")
    started = time.perf_counter()
    rows = lab.rows("SELECT * FROM measurements WHERE experiment = 'batch33' AND org_id = 'org17'")
    print(f"one organoid's {len(rows)} rows: {(time.perf_counter() - started) * 1e3:.0f} ms")
    missed, started = lab.photograph("batch69/org900_wt_d02_LabA.jpg"), time.perf_counter()
    daemon = lab.start()
    lab.wait_for_state(missed, "measured")
    print(f"start, rescan and the one new picture: {time.perf_counter() - started:.2f} s")
    wait_for(lambda: "Backed up" in lab.printed())
    latency(lab, "quiet", folder="batch69/")
    for page in ("", "version", "check", "organoids", "organoid/5000", "picture/5000", "reports"):
        started = time.perf_counter()
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"{lab.url}/{page}"
        ).read()
        print(f"page /{page}: {(time.perf_counter() - started) * 1e3:.0f} ms")
    idle(daemon, "over a whole round of rescanning", seconds=300)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    cases = {"fresh": fresh, "years": years, "round": cues}
    parser.add_argument("case", choices=cases)
    parser.add_argument("--pictures", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(Lab(Path(scratch).resolve())) as lab:
        cases[arguments.case](lab, arguments.pictures)
