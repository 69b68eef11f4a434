"""What goes wrong on a PC that nobody looks after, against a real daemon process."""

import os
import random
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.support import encoded, pdf_text, posix_only, rendered, wait_for, windows_only

NAME = "org01_wt_d02_LabA"
FAKE_CLOCK = next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)
BAD_DECODER = """
import os, time, cv2
decode = cv2.imdecode
def imdecode(buffer, flags):
    if bytes(buffer).endswith(b"crash"):
        os._exit(139)
    if bytes(buffer).endswith(b"hang"):
        time.sleep(9999)
    return decode(buffer, flags)
cv2.imdecode = imdecode
"""


def drop_amid_kills(lab, files, kills):
    """Also the long form, which benchmarks/kills.py runs."""
    rng, originals = random.Random(0), {}
    for batch in range(kills):
        daemon = lab.start(wait=rng.random() < 0.8)
        for number in range(batch, files, kills):
            path = lab.photograph(f"org{number}_wt_d02_LabA.jpg")
            originals[path] = path.read_bytes()
        time.sleep(rng.uniform(0, 0.9))
        daemon.kill()
        daemon.wait()
    lab.start()
    wait_for(lambda: list(lab.states().values()) == ["measured"] * files)
    assert lab.rows("SELECT count(*), count(DISTINCT org_id) FROM measurement_history") == [
        (files, files)
    ]
    assert len(lab.areas()) == files
    assert lab.column("PRAGMA integrity_check") == ["ok"]
    assert {path: path.read_bytes() for path in lab.inbox.iterdir()} == originals


def test_kills_lose_and_double_nothing(lab):
    drop_amid_kills(lab, files=120, kills=5)


def test_stalled_preallocated_and_renamed_writes_are_measured_only_when_whole(lab):
    lab.configure("[watcher]\ngive_up_seconds = 1")
    lab.start()
    wholes = {
        lab.inbox / f"org{number}_wt_d02_LabA{kind}": encoded(rendered(60_000 + number), kind)
        for number, kind in enumerate([".jpg", ".jpg", ".bmp", ".bmp", ".png", ".png"])
    }
    for number, (path, whole) in enumerate(wholes.items()):
        path.write_bytes(whole[: len(whole) // 2].ljust(len(whole) * (number % 2), b"\0"))
    wait_for(lambda: list(lab.states().values()) == ["failed"] * 6)
    for path, whole in wholes.items():
        with path.open("r+b") as file:
            file.write(whole)
    lab.put("org9_wt_d02_LabA.jpg.part", encoded(rendered())).rename(
        lab.inbox / "org9_wt_d02_LabA.jpg"
    )
    wait_for(lambda: list(lab.states().values()) == ["measured"] * 7)
    assert lab.column("SELECT area_px FROM measurement_history") == pytest.approx(
        [60_000] * 7, rel=0.04
    )


def test_bad_files_fail_with_a_reason_and_stop_nothing(lab):
    (lab.folder / "sitecustomize.py").write_text(BAD_DECODER)
    lab.configure("[watcher]\ngive_up_seconds = 1\ntimeout_seconds = 3")
    good = encoded(rendered())
    bad = {
        "empty": b"",
        "not a JPEG": b"hello",
        "incomplete": good[:9000],
        "crashed": good + b"crash",
        "took over": good + b"hang",
    }
    for number, content in enumerate(bad.values()):
        lab.put(f"bad{number}_wt_d02_LabA.jpg", content)
    lab.photograph(f"{NAME}.jpg")
    daemon = lab.start(PYTHONPATH=str(lab.folder))
    wait_for(lambda: sorted(lab.states().values()) == ["failed"] * 5 + ["measured"])
    reasons = lab.column("SELECT reason FROM files WHERE state = 'failed' ORDER BY path")
    assert [wanted in reason for wanted, reason in zip(bad, reasons, strict=True)] == [True] * 5
    assert lab("status", status=1).count("Failed:") == 5
    daemon.kill()
    daemon.wait()
    lab.start(PYTHONPATH=str(lab.folder))
    lab.wait_for_state(lab.photograph("org02_wt_d02_LabA.jpg"), "measured")
    assert "bad" not in lab.printed().replace(str(lab.folder), "")


@posix_only
def test_a_name_in_an_unknown_encoding_is_held(lab):
    lab.photograph(os.fsdecode(b"org01_M\xfcller_d02_LabA.jpg"))
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    assert sorted(lab.states().values()) == ["held", "measured"]


def test_a_watch_folder_that_vanishes_and_returns(lab):
    lab.configure("[watcher]\nrescan_seconds = 0.5")
    lab.start()
    lab.wait_for_state(lab.photograph(f"{NAME}.jpg"), "measured")
    away = lab.inbox.rename(lab.folder / "away")
    wait_for(lambda: "Waiting for it to return" in lab.printed())
    assert "is not there" in lab("status", status=1)
    lab.inbox.mkdir()
    lab.wait_for_state(lab.photograph("org02_wt_d02_LabA.jpg"), "measured")
    (away / f"{NAME}.jpg").rename(lab.inbox / f"{NAME}.jpg")
    lab.wait_for_state(lab.photograph("org03_wt_d02_LabA.jpg"), "measured")
    assert len(lab.areas()) == 3


def test_a_share_that_sends_no_events(lab):
    lab.configure("[watcher]\nevents = false\nrescan_seconds = 0.5")
    lab.start()
    for number in range(2):
        lab.wait_for_state(lab.photograph(f"org{number}_wt_d02_LabA.jpg"), "measured")
    assert len(lab.areas()) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk(lab):
    daemon = psutil.Process(lab.start().pid)
    lab.wait_for_state(lab.photograph(f"{NAME}.jpg"), "measured")
    unlimited = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (4000, unlimited[1]))
    picture = lab.photograph("org02_wt_d02_LabA.jpg")
    wait_for(lambda: "cannot be written" in lab.printed())
    daemon.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    lab.wait_for_state(picture, "measured")
    assert lab.column("PRAGMA integrity_check") == ["ok"]


def test_another_program_holding_the_write_lock(lab):
    lab("report")
    with closing(sqlite3.connect(lab.tracker)) as editor:
        editor.execute("BEGIN IMMEDIATE")
        lab.start()
        picture = lab.photograph(f"{NAME}.jpg")
        wait_for(lambda: "cannot be written" in lab.printed())
    lab.wait_for_state(picture, "measured")
    assert len(lab.areas()) == 1


def test_ingest_beside_run(lab):
    lab.start()
    for number in range(60):
        lab.photograph(f"org{number}_wt_d02_LabA.jpg")
    lab.ingest()
    wait_for(lambda: list(lab.states().values()) == ["measured"] * 60)
    assert lab.column("SELECT count(*) FROM measurement_history") == [60]


@pytest.mark.skipif(
    not FAKE_CLOCK and not os.environ.get("ORGANOID_WATCH_FULL"), reason="needs libfaketime"
)
@posix_only
def test_a_clock_that_jumps_ahead_and_back(lab):
    clock = lab.folder / "clock"

    def set_clock(offset):
        (lab.folder / "next").write_text(offset)
        (lab.folder / "next").replace(clock)

    set_clock("+0d")
    faked = {"FAKETIME_TIMESTAMP_FILE": str(clock), "FAKETIME_NO_CACHE": "1", "NO_FAKE_STAT": "1"}
    faked |= {"FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
    lab.start(LD_PRELOAD=str(FAKE_CLOCK).replace(".so", "MT.so"), **faked)
    lab.wait_for_state(lab.photograph(f"{NAME}.jpg"), "measured")
    set_clock("+400d")
    wait_for(lambda: lab.printed().count("Wrote the daily report") == 1)
    set_clock("+1d")
    lab.wait_for_state(lab.photograph("org02_wt_d02_LabA.jpg"), "measured")
    set_clock("+2d")
    wait_for(lambda: lab.printed().count("Wrote the daily report") == 2)
    assert len(list(lab.reports.iterdir())) == 2


def test_a_pdf_that_is_open_in_a_viewer(lab):
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    with open(lab("report").strip(), "rb") as viewer:
        lab.edit("23:59:59", "00:00")
        lab.photograph("org02_wt_d02_LabA.jpg")
        lab.start()
        wait_for(lambda: "Wrote the daily report" in lab.printed())
        assert "org02" not in pdf_text(viewer)
    assert any("org02" in pdf_text(pdf) for pdf in lab.reports.iterdir())


@windows_only
def test_a_file_that_its_writer_keeps_locked_waits(lab):
    import _winapi

    lab.configure("[watcher]\ngive_up_seconds = 1")
    picture = lab.photograph(f"{NAME}.jpg")
    handle = _winapi.CreateFile(
        str(picture), _winapi.GENERIC_WRITE, 0, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    lab.start()
    wait_for(lambda: "cannot be opened" in lab.printed())
    assert lab.states() == {picture.name: "waiting"}
    _winapi.CloseHandle(handle)
    lab.wait_for_state(picture, "measured")
    picture.rename(lab.inbox / "org02_wt_d02_LabA.jpg")  # fails if we held it open
