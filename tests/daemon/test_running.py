import json
import os
import shutil
import signal
import sqlite3
import time
from contextlib import closing, suppress

import cv2
import numpy as np
import pandas as pd
import psutil
import pypdf
import pytest

from models.outline import dice
from tests.support import (
    DATA,
    LAB_A_SCALE,
    encoded,
    invoke,
    needs_data,
    pdf_text,
    posix_only,
    wait_for,
)


@needs_data
def test_real_pictures_copied_in_slowly_reach_the_tracker_and_the_pdf(lab):
    """This checks the path, not the model: the shipped model has trained on these pictures."""
    lab.start()
    truths = {}
    for number, photo in enumerate(sorted((DATA / "study/photos/images").iterdir()), start=1):
        where, size, kind = (
            ("LabB", (1388, 1040), ".tif")
            if "LabB" in photo.name
            else ("LabA", (1024, 768), ".jpg")
        )
        name = f"org{number:02}_study_d10_{where}"
        truths[name] = (
            cv2.resize(cv2.imread(str(photo.parents[1] / "masks" / photo.name), 0), size) > 127
        )
        content = encoded(
            cv2.resize(cv2.imread(str(photo)), size, interpolation=cv2.INTER_CUBIC), kind
        )
        with (lab.inbox / f"{name}{kind}").open("wb", buffering=0) as file:
            for piece in np.array_split(np.frombuffer(content, np.uint8), 4):
                time.sleep(0.15)
                file.write(piece)
    wait_for(lambda: len(lab.areas()) == 9)
    wait_for(lambda: lab.printed().count("µm across") == 9)
    lab("export", "--out", lab.folder / "out")
    masks = [np.fromfile(lab.folder / f"out/inbox/masks/{name}.png", np.uint8) for name in truths]
    masks = [cv2.imdecode(mask, 0) > 0 for mask in masks]
    assert [mask.sum() for mask in masks] == lab.areas()
    assert np.mean(list(map(dice, masks, truths.values()))) >= 0.92
    pdf = lab("report").strip()
    assert all(f"org{number:02} study" in pdf_text(pdf) for number in range(1, 10))
    assert sum(len(page.images) for page in pypdf.PdfReader(pdf).pages) >= 9


def test_it_catches_up_and_watches_several_folders_recursively(lab):
    (lab.folder / "second").mkdir()
    lab.edit('["inbox"]', '["inbox", "second"]')
    lab.configure("[watcher]\nrescan_seconds = 3600")  # so only events can be prompt
    earlier = lab.photograph("org01_wt_d02_LabA.jpg")
    lab.start()
    lab.photograph("../second/a/b/org02_wt_d02_LabA.jpg")
    wait_for(lambda: len(lab.areas()) == 2)
    for _ in range(5):
        earlier.touch()
    lab.wait_for_state(lab.photograph("org01_wt_d05_LabA.jpg", 90_000), "measured")
    wait_for(lambda: lab.rows("SELECT day_from, day_to FROM growth") == [(2, 5)])
    assert lab.column("SELECT experiment FROM measurements ORDER BY 1") == [
        "inbox",
        "inbox",
        "second",
    ]
    assert lab.printed().count(earlier.name) == 1
    assert earlier.name in (lab.folder / "logs/organoid-watch.log").read_text("utf-8")


@pytest.mark.parametrize(("folder", "days_ago"), [("", 30), ("archive/", None)])
def test_a_picture_just_taken_goes_before_an_archive_that_is_copied_in(lab, folder, days_ago):
    lab.put("archive/experiment.toml", b"")
    for number in range(60):
        lab.photograph(f"{folder}org{number}_wt_d02_LabA.jpg", days_ago=days_ago)
        if number == 30:
            lab.photograph("org1_live_d02_LabA.jpg")
    lab.start()
    wait_for(lambda: "org1_live" in lab.printed())
    assert lab.printed().partition("org1_live")[0].count("µm across") < 20


def test_a_second_daemon_is_refused_and_status_sees_the_first(lab):
    first = lab.start()
    assert lab.start(wait=False).wait(60) == 1
    assert "already running" in lab.printed()
    health = json.loads(lab("status", "--json"))
    assert health["running"]
    assert health["model"].endswith(("on CPU", "on CUDA"))
    first.kill()
    first.wait()
    wait_for(lambda: "ended without being stopped" in lab("status", status=None))


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_stops_cleanly_in_the_middle_of_work(lab, stop):
    for number in range(80):
        lab.photograph(f"org{number}_wt_d02_LabA.jpg")
    daemon = lab.start()
    wait_for(lab.areas)
    os.killpg(daemon.pid, stop)
    assert daemon.wait(60) == 0
    assert "Traceback" not in lab.printed()
    assert "failed" not in lab.states().values()
    assert "not running" in lab("status")


@posix_only
def test_ctrl_c_does_not_reach_a_worker_that_is_still_starting(lab):
    daemon, sent = lab.start(wait=False), 0
    while "Watching" not in lab.printed():
        assert daemon.poll() is None
        for child in psutil.Process(daemon.pid).children():
            with suppress(psutil.NoSuchProcess):
                if "--multiprocessing-fork" in child.cmdline():
                    child.send_signal(signal.SIGINT)
                    sent += 1
        time.sleep(0.005)
    assert sent
    lab.wait_for_state(lab.photograph("org1_wt_d02_LabA.jpg"), "measured")
    assert "KeyboardInterrupt" not in lab.printed()


def test_workers_end_with_a_killed_daemon(lab):
    daemon = lab.start()
    workers = psutil.Process(daemon.pid).children()
    assert workers
    daemon.kill()

    def is_gone(worker):
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(is_gone, workers)))


def test_a_reader_does_not_stall_it_and_an_idle_copy_is_complete(lab):
    lab.start()
    with closing(sqlite3.connect(lab.tracker)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM measurements").fetchall()
        lab.wait_for_state(lab.photograph("org01_wt_d02_LabA.jpg"), "measured")

    def rows_in_a_copy():
        copy = shutil.copy(lab.tracker, lab.folder / f"copy-{time.monotonic_ns()}.db")
        with closing(sqlite3.connect(copy)) as connection, suppress(sqlite3.DatabaseError):
            return connection.execute("SELECT * FROM measurements").fetchall()

    assert len(wait_for(rows_in_a_copy)) == 1


def test_an_edited_config_is_taken_up_and_a_bad_edit_is_not(lab):
    lab.start()
    lab.edit("px = 158", "pxx = 250")
    wait_for(lambda: "earlier config stays" in lab.printed())
    lab.wait_for_state(lab.photograph("org01_wt_d02_LabA.jpg"), "measured")
    assert lab.column("SELECT um_per_px FROM measurements") == [LAB_A_SCALE]
    lab.edit("pxx", "px")
    wait_for(lambda: lab.column("SELECT um_per_px FROM measurements") == [2])


def test_renaming_or_deleting_a_held_file_clears_it(lab):
    lab.start()
    snaps = [lab.photograph(f"Snap-{number}.jpg") for number in (1, 2)]
    for snap in snaps:
        lab.wait_for_state(snap, "held")
    snaps[0].rename(lab.inbox / "org01_wt_d02_LabA.jpg")
    snaps[1].unlink()
    wait_for(lambda: lab.states() == {"org01_wt_d02_LabA.jpg": "measured"})


def test_demo_finds_its_planted_mistakes_and_never_mixes_with_real_data(tmp_path):
    output = invoke("demo", tmp_path)
    [pdf] = (tmp_path / "reports").iterdir()
    assert pdf.name in output
    found = pd.read_csv(tmp_path / "comparison/comparisons.csv")
    [row] = found.query("measure == 'area' and day == 30").itertuples()
    assert row.low < 0.65 < row.high < 1
    assert (row.batches, row.clones, row.organoids) == (3, 6, 70)
    for mistake in (
        "cut by frame",
        "wrong objective",
        "several organoids",
        "Snap-0042.jpg",
        "synthetic",
    ):
        assert mistake in pdf_text(pdf)
    assert "already set up" in invoke("demo", tmp_path, status=1)
