"""Lost trackers, failed backups, faults at the start, stopping, and input past the limits."""

import os
import subprocess
import sys
import zipfile

import openpyxl
import psutil
import pytest

from tests.browsing import request
from tests.support import ROOT, first_page, posix_only, wait_for

NAME = "org01_wt_d02_LabA.jpg"


@pytest.fixture
def backed_up(lab):
    lab.photograph(NAME)
    lab.ingest()
    lab("backup")
    return lab


@pytest.mark.parametrize("content", [None, b"", b"no database" * 500], ids=["gone", "empty", "bad"])
def test_a_lost_tracker_stops_everything_until_it_is_restored(backed_up, content):
    lab, areas = backed_up, backed_up.areas()
    lab.tracker.unlink() if content is None else lab.tracker.write_bytes(content)
    (lab.folder / "backups/tracker-daily-2999-01-01.db").write_bytes(b"a torn copy" * 99)
    for command in (["status"], ["ingest", lab.inbox], ["report"], ["backup"]):
        assert "organoid-watch restore" in lab(*command, status=1)
    assert lab.start(wait=False).wait() == 1
    assert "organoid-watch restore" in (lab.folder / "logs/organoid-watch.log").read_text()
    assert "Restored tracker-20" in lab("restore")
    assert lab.areas() == areas
    kept = [path.read_bytes() for path in lab.folder.glob("tracker-replaced-*.db")]
    assert kept == ([] if content is None else [content])
    lab("status")


def test_restoring_stops_the_daemon_and_leaves_no_later_log_behind(backed_up):
    lab = backed_up
    [backup] = lab.folder.glob("backups/*")
    daemon = lab.start()
    lab.wait_for_state(later := lab.photograph("org02_wt_d02_LabA.jpg"), "measured")
    assert "not a sound tracker" in lab("restore", lab.config, status=1)
    lab("restore", backup)
    assert daemon.wait() == 0
    assert lab.rows("PRAGMA integrity_check") == [("ok",)]
    assert len(lab.areas()) == 1
    lab.start()
    lab.wait_for_state(later, "measured")


def test_a_failed_backup_is_told_everywhere(lab):
    (lab.folder / "backups").write_text("in the way")
    lab.photograph(NAME)
    lab.start()
    wait_for(lambda: "The backup of" in lab("status", status=None) and "Review" in lab.printed())
    lab("status", status=1)
    assert b"The backup of" in request(lab, "/")[1]
    assert "The tracker is not backed up" in first_page(lab)
    (lab.folder / "backups").unlink()
    wait_for(lambda: "The backup of" not in lab("status", status=None))


def test_a_fault_at_the_start_is_logged_and_shown(lab):
    (lab.folder / "bad.onnx").write_text("no model")
    lab.configure('[model]\ndefault = "bad.onnx"')
    assert "not an ONNX file" in lab("open", status=1)
    assert "not an ONNX file" in (lab.folder / "logs/organoid-watch.log").read_text()
    lab.edit('default = "bad.onnx"', "")
    assert "stopped on a fault" in lab("status", status=1)


def test_open_starts_one_daemon_and_the_page_stops_it(lab, monkeypatch):
    def daemons():
        lines = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
        return sum(str(lab.config) in line for line in lines)

    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    try:
        lab("open")
        lab("open")
        assert (opened, daemons()) == ([f"{lab.url}/"] * 2, 1)
        form = {"token": request(lab, "/version")[2]["X-Token"]}
        assert b"is stopped" in request(lab, "/setup/stop", form)[1]
        wait_for(lambda: not daemons())
    finally:
        lab("stop")
    automatic = (
        "from daemon.service.starting import *; import sys; start(Path(sys.argv[1]), True, False)"
    )
    subprocess.run([sys.executable, "-c", automatic, lab.config], check=True, timeout=60, cwd=ROOT)
    assert "not running" in lab("status")


def test_millions_of_empty_rows_are_refused(lab):
    openpyxl.Workbook().save(lab.folder / "plain.xlsx")
    with (
        zipfile.ZipFile(lab.folder / "plain.xlsx") as plain,
        zipfile.ZipFile(
            lab.folder / "long.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as long,
    ):
        for name in plain.namelist():
            rows = b"<sheetData>" + b"<row/>" * 3_000_000 + b"</sheetData>"
            long.writestr(
                name,
                plain.read(name)
                .replace(b"<sheetData></sheetData>", rows)
                .replace(b"<sheetData />", rows)
                .replace(b"<sheetData/>", rows),
            )
    assert "delete its empty rows" in lab("import-table", lab.folder / "long.xlsx", status=1)


@posix_only
def test_folders_nested_without_end_hold_up_nothing_else(lab):
    folder = lab.inbox
    for _ in range(600):
        (folder := folder / "d").mkdir()
    lab.photograph(NAME)
    assert "folders deep" in lab.ingest()
    lab.start()
    lab.wait_for_state(lab.photograph("org02_wt_d02_LabA.jpg"), "measured")
    assert len(lab.areas()) == 2


@posix_only
@pytest.mark.parametrize("locked", ["tracker.db", "reports"])
def test_what_is_read_only_gives_a_clear_message(backed_up, locked):
    lab, areas = backed_up, backed_up.areas()
    lab.photograph("org02_wt_d02_LabA.jpg")
    (lab.folder / locked).chmod(0o555)
    # Root, too, is bound by permissions once it lacks these.
    bound = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    arguments = ["report"] if locked == "reports" else ["ingest", lab.inbox]
    command = [*bound, sys.executable, "-m", "daemon", "--config", lab.config, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    assert result.returncode == 1
    assert "permissions" in result.stderr
    assert ".part" not in result.stderr
    (lab.folder / locked).chmod(0o755)
    assert lab.areas() == areas
    lab.ingest()
    assert len(lab.areas()) == 2
