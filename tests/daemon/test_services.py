import os
import shutil
import subprocess
from pathlib import PureWindowsPath
from xml.etree import ElementTree

import pytest

from daemon.service import installing
from tests.support import ROOT, posix_only


@pytest.mark.skipif(
    not shutil.which("systemd-analyze") and not os.environ.get("ORGANOID_WATCH_FULL"),
    reason="needs systemd",
)
def test_the_shipped_and_the_installed_unit_are_clean(lab):
    installed = lab.folder.parent / "organoid-watch.service"
    installed.write_text(lab("service", "install", "--print", "--user", "microscope"))
    assert f'"--config" "{lab.config}" "run"' in installed.read_text()
    assert f'ReadWritePaths="-{lab.folder}"\n' in installed.read_text()
    for unit in (ROOT / "systemd/organoid-watch.service", installed):
        result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")


@posix_only
def test_install_and_uninstall_drive_systemctl(lab, monkeypatch):
    stand_in, calls, unit = (lab.folder / name for name in ("systemctl", "calls", "unit"))
    stand_in.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n')
    stand_in.chmod(0o755)
    monkeypatch.setenv("PATH", str(lab.folder))
    monkeypatch.setattr(installing, "UNIT_PATH", unit)
    assert "cannot run as root" in lab("service", "install", "--user", "root", status=1)
    lab("service", "install", "--user", "microscope")
    assert "User=microscope\n" in unit.read_text()
    lab("service", "uninstall")
    assert not unit.exists()
    assert {
        "enable organoid-watch",
        "restart organoid-watch",
        "disable --now organoid-watch",
    } <= set(calls.read_text().splitlines())


def test_the_windows_task_has_no_console_and_no_limits():
    config = PureWindowsPath(r"\\server\R&D share\Müller\config.toml")
    text = installing.scheduled_task(PureWindowsPath(r"C:\My Tools\python.exe"), config, r"LAB\me")
    values = {
        element.tag.partition("}")[2]: element.text
        for element in ElementTree.fromstring(text.encode("utf-16")).iter()
    }
    assert values["Command"] == r'"C:\My Tools\pythonw.exe"'
    assert values["Arguments"].endswith(f'--config "{config}" run')
    assert values["ExecutionTimeLimit"] == "PT0S"
    assert values["DisallowStartIfOnBatteries"] == values["StopIfGoingOnBatteries"] == "false"
