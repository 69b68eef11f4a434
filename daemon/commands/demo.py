"""`demo`: three synthetic batches, with a few mistakes in the last, through the real daemon."""

import logging
import math
import os
import random
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count, product
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from daemon.commands.lab import chosen_experiments
from daemon.commands.options import FOLDER, say
from daemon.errors import UserError
from daemon.opening import current_tracker, open_tracker
from daemon.outputs.comparing import Compare
from daemon.outputs.reporting import reports_now
from daemon.paths import absolute
from daemon.service.running import run_daemon
from daemon.settings.config import Config, load_config, set_up_folder
from daemon.settings.experiment_files import FILE_NAME, make_experiment
from models.rendering.scenes import plain_scene
from tracker.store.experiments import experiments_that_count
from tracker.store.places import known_signatures

BATCHES = ("synthetic-1", "synthetic-2", "synthetic-3")
DAYS_BETWEEN_BATCHES = 35
CLONES = ("wt-a", "wt-b", "wt-c", "mut-a", "mut-b", "mut-c")
"""Each has one column of a 24-well plate."""
AREA_MM2 = {5: 0.45, 10: 0.75, 16: 1.05, 23: 1.45, 30: 1.8}
LAST_DAY, MUTANT_ON_LAST_DAY = max(AREA_MM2), 0.65
FRAME, UM_PER_PX = (640, 480), 5.5
MEDIUM_BGR = np.array([0.92, 0.94, 1.0], np.float32)

Organoids = list[tuple[float, float, float]]


@dataclass(frozen=True)
class Shot:
    path: Path
    taken: datetime
    organoids: Organoids
    """Each one's place as shares of the frame, and its area in pixels."""


def _seeded(batch: str) -> datetime:
    """The last batch reaches its last day today."""
    later = len(BATCHES) - 1 - BATCHES.index(batch)
    return datetime.now() - timedelta(LAST_DAY + DAYS_BETWEEN_BATCHES * later)


def _set_up(config_path: Path) -> Config:
    set_up_folder(config_path)
    calibration = f'[[calibration]]\nlab = "Demo"\nimage_size = {list(FRAME)}'
    text = f'lab = "Demo"\n{config_path.read_text("utf-8")}\n{calibration}\num_per_px = {UM_PER_PX}'
    config_path.write_text(f"{text}\n", "utf-8")
    config = load_config(config_path)
    sheet = "organoid,clone,condition\n" + "".join(
        f"A{column}-D{column},{clone},{'mutant' if 'mut' in clone else 'control'}\n"
        for column, clone in enumerate(CLONES, start=1)
    )
    for batch in BATCHES:
        folder = make_experiment(config, batch)
        design = f'control = "control"\nseeded = {_seeded(batch).date()}\nwells = 24\n'
        (folder / FILE_NAME).write_text(f"{design}primary_day = {LAST_DAY}\n", "utf-8")
        (folder / "samples.csv").write_text(sheet, "utf-8")
    return config


def _plan(inbox: Path) -> Iterator[Shot]:
    rng = random.Random(1)
    own = {name: rng.gauss(0, 0.06) for name in (*BATCHES, *CLONES)}
    for batch, (column, clone), row in product(BATCHES, enumerate(CLONES, start=1), "ABCD"):
        well, offset = f"{row}{column}", own[batch] + own[clone] + rng.gauss(0, 0.06)
        for day, area_mm2 in AREA_MM2.items():
            area = area_mm2 * 1e6 / UM_PER_PX**2 * math.exp(offset + rng.gauss(0, 0.025))
            area *= MUTANT_ON_LAST_DAY ** (day / LAST_DAY * ("mut" in clone))
            x, y = rng.uniform(0.44, 0.56), rng.uniform(0.47, 0.53)
            mistakes: dict[tuple[str, int], Organoids] = {
                ("B2", 30): [(0.1, y, area)],  # cut by the frame
                ("C3", 23): [(x, y, area / 4)],  # the wrong objective
                ("A5", 30): [(0.3, y, area), (0.78, 0.45, area * 0.6)],
            }
            yield Shot(
                inbox / batch / f"{well}_{clone}_d{day:02}_Demo.jpg",
                _seeded(batch) + timedelta(day),
                (batch == BATCHES[-1] and mistakes.get((well, day))) or [(x, y, area)],
            )
    yield Shot(inbox / BATCHES[-1] / "Snap-0042.jpg", datetime.now(), [(0.5, 0.5, 30_000)])


def _photograph(shots: list[Shot], stop: threading.Event) -> None:
    for seed, shot in enumerate(shots):
        if stop.is_set():
            return
        tinted = cv2.transform(
            plain_scene(seed, FRAME, shot.organoids).picture, MEDIUM_BGR[:, None]
        )
        # It appears with its date, as the watcher might otherwise read it before that is set.
        hidden = shot.path.with_name(".saving")
        hidden.write_bytes(cv2.imencode(".jpg", tinted)[1].tobytes())
        os.utime(hidden, (shot.taken.timestamp(),) * 2)
        hidden.rename(shot.path)


def _watch_while_photographing(config: Config) -> None:
    shots, stop = sorted(_plan(config.watch[0]), key=lambda shot: shot.taken), threading.Event()
    logging.getLogger("daemon").setLevel(logging.WARNING)  # a bar, not a line for each picture
    with (
        open_tracker(config) as tracker,
        ThreadPoolExecutor(1) as microscope,
        tqdm(desc="Measuring", total=len(shots), unit=" pictures", leave=False) as bar,
    ):
        saving = microscope.submit(_photograph, shots, stop)

        def is_finished() -> bool:
            bar.update(len(known_signatures(tracker)) - bar.n)
            return saving.done() and (bool(saving.exception()) or bar.n == len(shots))

        try:
            run_daemon(config.path, until=is_finished, only_measure=True)
        finally:
            stop.set()
        saving.result()


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
def demo(folder: Path | None) -> None:
    """Put three synthetic batches through the watcher, and write a report and a comparison."""
    if folder is None:
        names = (Path("organoid-demo" + f"-{number}" * (number > 1)) for number in count(1))
        folder = next(name for name in names if not name.exists())
    elif any((folder / name).exists() for name in ("config.toml", "tracker.db", "inbox")):
        raise UserError(
            f"{folder} is already set up, and synthetic pictures must not mix with yours."
            " Name a new folder."
        )
    config = _set_up(absolute(folder) / "config.toml")
    _watch_while_photographing(config)
    with current_tracker(config) as tracker:
        last, every = chosen_experiments(tracker, BATCHES[-1]), experiments_that_count(tracker)
        [report] = reports_now(tracker, config, last, None, None)
    summary, pdf = Compare(config, tuple(every), "area").into(config.path.parent / "comparison")
    say(f"All of this is synthetic. The mutant was drawn at {MUTANT_ON_LAST_DAY} of the control.")
    for line in (
        *summary.sentences,
        f"The comparison of the three batches: {pdf}",
        f"The last batch's daily report, with its mistakes: {report()}",
        f'To see it on the page: {sys.argv[0]} --config "{config.path}" open',
    ):
        say(line)
