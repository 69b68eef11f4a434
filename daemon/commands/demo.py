"""`demo`: a synthetic experiment, with a few mistakes in it, through the real daemon."""

import math
import random
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import click
import cv2
import numpy as np

from daemon import logs
from daemon.commands.options import FOLDER, say
from daemon.errors import UserError
from daemon.opening import current_tracker, open_tracker
from daemon.outputs.reporting import reports_now
from daemon.paths import absolute
from daemon.service.running import run_daemon
from daemon.settings.config import load_config, set_up_folder
from daemon.settings.experiment_files import FILE_NAME, make_experiment
from models.rendering.scenes import plain_scene
from tracker.store.measurements import EXAMPLE_QUERY
from tracker.store.places import known_signatures

DESIGN = 'control = "wt"\nbatch = "synthetic"\n\n[[event]]\nday = 12\nname = "embedding"\n'


AREA_MM2 = {2: 0.3, 5: 0.8, 9: 0.95, 12: 0.62, 16: 0.95, 21: 1.4}


EXTRA_GROWTH_PER_DAY = {"wt": 0.0, "fast-1": 0.022, "slow-2": -0.02}


ORGANOIDS_PER_CLONE = 5


UM_PER_PX = 3.2


CALIBRATION = (
    f'\n[[calibration]]\nlab = "Demo"\nimage_size = [1024, 768]\num_per_px = {UM_PER_PX}\n'
)


MEDIUM_BGR = np.array([0.92, 0.94, 1.0], np.float32)


Organoids = list[tuple[float, float, float]]


def _plan() -> Iterator[tuple[str, Organoids]]:
    rng, numbers = random.Random(1), count(1)
    for clone, extra in EXTRA_GROWTH_PER_DAY.items():
        for _ in range(ORGANOIDS_PER_CLONE):
            number, own_size = next(numbers), rng.gauss(0, 0.07)
            for day, area_mm2 in AREA_MM2.items():
                area = (
                    area_mm2
                    * 1e6
                    / UM_PER_PX**2
                    * math.exp(own_size + extra * day + rng.gauss(0, 0.03))
                )
                x, y = rng.uniform(0.42, 0.58), rng.uniform(0.46, 0.54)
                mistakes: dict[tuple[int, int], Organoids] = {
                    (2, 21): [(0.1, y, area)],  # cut by the frame
                    (8, 16): [(x, y, area / 4)],  # the wrong objective
                    (13, 21): [(0.3, y, area), (0.78, 0.45, area * 0.6)],
                }
                yield (
                    f"org{number:02}_{clone}_d{day:02}_Demo.jpg",
                    mistakes.get((number, day), [(x, y, area)]),
                )
    yield "Snap-0042.jpg", [(0.5, 0.5, 60_000)]


def _drop_pictures(folder: Path, stop: threading.Event) -> None:
    for seed, (name, organoids) in enumerate(_plan()):
        if stop.is_set():
            return
        grey = plain_scene(seed, (1024, 768), organoids).picture
        tinted = cv2.transform(grey, MEDIUM_BGR[:, None])
        (folder / name).write_bytes(cv2.imencode(".jpg", tinted)[1].tobytes())


def run_demo(folder: Path | None) -> tuple[Path, Path]:
    """Returns the PDF and the tracker."""
    if folder is None:
        names = (Path("organoid-demo" + f"-{number}" * (number > 1)) for number in count(1))
        folder = next(name for name in names if not name.exists())
    elif (
        (folder / "config.toml").exists()
        or (folder / "tracker.db").exists()
        or (folder / "inbox").exists()
    ):
        raise UserError(
            f"{folder} is already set up, and synthetic pictures must not mix with yours."
            " Name a new folder."
        )
    config_path = absolute(folder) / "config.toml"
    set_up_folder(config_path)
    config_path.write_text(config_path.read_text("utf-8") + CALIBRATION, "utf-8")
    config = load_config(config_path)
    experiment = make_experiment(config, "synthetic-demo")
    (experiment / FILE_NAME).write_text(DESIGN, "utf-8")
    logs.log_to_terminal(with_times=True)
    total, stop = len(list(_plan())), threading.Event()
    with open_tracker(config) as tracker, ThreadPoolExecutor(1) as microscope:
        dropping = microscope.submit(_drop_pictures, experiment, stop)

        def is_finished() -> bool:
            return dropping.done() and (
                bool(dropping.exception()) or len(known_signatures(tracker)) == total
            )

        try:
            run_daemon(config_path, until=is_finished, only_measure=True)
        finally:
            stop.set()
        dropping.result()
    with current_tracker(config) as tracker:
        [report] = reports_now(tracker, config, None, None, None)
    return report(), config.tracker


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
def demo(folder: Path | None) -> None:
    """Drop a synthetic experiment through the watcher, and write its PDF."""
    pdf, tracker = run_demo(folder)
    say(f"The report on this synthetic experiment: {pdf}")
    say(f"Its tracker: {tracker}")
    query = f'"{Path(sys.executable)}" -m sqlite_utils "{tracker}" "{EXAMPLE_QUERY}" --table'
    say(f"A query to try: {query}")
