"""Times commands on an input and on ten times as much, as whole processes.

    python -m benchmarks.scaling [CASE...]

The pictures and sizes are synthetic. `upgrade` takes release 0.1.0 from this checkout's history.
"""

import io
import random
import subprocess
import sys
import tarfile
import tempfile
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.daemon_load import fill
from benchmarks.speed import DAYS, timed
from models.rendering.canvas import Canvas
from models.rendering.dishes import dish
from tests.support import ROOT, Lab, encoded

RELEASE_0_1_0 = "e7f167e"
SMALL_FRAME = (512, 384)


def merge(lab, pictures):
    fill(other := Lab(lab.folder / "other"), pictures)
    return "merge", other.tracker


def compare(lab, conditions):
    rng, clones = random.Random(0), ["wt", *(f"ko{number}" for number in range(conditions))]
    rows = [
        (batch, f"{clone}-{number}", clone, day, "LabA", mm2 * rng.lognormvariate(0, 0.07))
        for batch, clone, number, (day, mm2) in product("abc", clones, range(8), DAYS.items())
    ]
    lab.import_rows(rows, header="batch,organoid,clone,day,lab,area_mm2")
    return ("compare",)


def guided_round(lab, wells):
    lab.put("plate/experiment.toml", b"")
    lab.put("plate/samples.csv", f"organoid,clone\norg1-org{wells},wt".encode())
    naming = "--experiment", "plate", "--lab", "LabA", "--day"
    for day, well in product((5, 7), range(wells)):
        lab.photograph(f"{day}/image{well:04}.jpg", day * (2000 + well % 7 * 200), size=SMALL_FRAME)
    lab("round", lab.inbox / "5", *naming, 5)
    return "round", lab.inbox / "7", *naming, "7"


def pattern(lab, files):
    for number, (day, mm2) in product(range(files // len(DAYS)), DAYS.items()):
        lab.photograph(f"Day {day}/wt/{number}.jpg", round(mm2 * 15_000), size=SMALL_FRAME)
    return "ingest", lab.inbox, "--pattern", "Day {day}/{clone}/{organoid}", "--lab", "LabA"


def upgrade(lab, pictures):
    packed = subprocess.check_output(["git", "archive", RELEASE_0_1_0], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as release:
        release.extractall(lab.folder / "release", filter="data")
    for number, (day, mm2) in product(range(pictures // len(DAYS)), DAYS.items()):
        lab.photograph(f"org{number}_wt_d{day}_LabA.jpg", round(mm2 * 1e5))
    for path in lab.folder.glob("tracker.db*"):
        path.unlink()
    earlier = [sys.executable, "-m", "daemon", "--config", lab.config, "ingest", lab.inbox]
    subprocess.run(earlier, cwd=lab.folder / "release", check=True, capture_output=True)
    return ("history",)


def one_dish(lab, organoids):
    made = dish(Canvas(np.random.default_rng(0), 768, 1024), organoids, 30, (), plain=True)
    return "ingest", lab.put("dish1_wt_d30_LabA.jpg", encoded(made.picture))


CASES = {
    "merge": (merge, 2100),
    "compare": (compare, 3),
    "round": (guided_round, 38),
    "pattern": (pattern, 1000),
    "upgrade": (upgrade, 500),
    "dish": (one_dish, 4),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        prepare, least = CASES[name]
        for amount in (least, 10 * least):
            with tempfile.TemporaryDirectory() as scratch:
                lab = Lab(Path(scratch).resolve())
                print(f"{name}, {amount}: {timed(lab.folder, *prepare(lab, amount)):.1f} s")
