"""Tries the download as a user would, in a fresh Wine prefix, from a path with spaces and accents.

    python -m windows.try_under_wine dist/organoid-watch-*-windows.zip

Needs the `test` extra, and Debian's wine, wine64 and binutils-mingw-w64-x86-64.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from tests.browsing import request, token
from tests.support import encoded, rendered, wait_for

PAGE = SimpleNamespace(port=8747)
RUN_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"


def wine(*arguments, check=True):
    """Under Wine, Python needs its output to be a pipe."""
    done = subprocess.run(
        ["wine", *map(str, arguments)], stdin=subprocess.DEVNULL, capture_output=True, timeout=300
    )
    assert not (check and done.returncode), done
    return done.stdout.decode(errors="replace")


def double_click(program, *dropped):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(
        ["wine", program / "organoid-watch.exe", *dropped], timeout=300, check=True, **quiet
    )


def fresh_prefix(folder):
    # Only the download's own C++ runtime may be loaded, and not Wine's stand-in for it.
    overrides = "mscoree,mshtml,wbemprox,winedbg.exe,winebrowser.exe=;ucrtbase=n,b"
    overrides += ";msvcp140,msvcp140_1,vcruntime140,vcruntime140_1=n"
    os.environ.update(
        WINEPREFIX=str(folder), WINEDEBUG="-all", LC_ALL="C.UTF-8", WINEDLLOVERRIDES=overrides
    )
    wine("winecfg", "-v", "win10")
    # Windows 10 has ProcessPrng, which Rust extensions call. Wine 8 lacks it.
    (folder / "prng.def").write_text("EXPORTS\nProcessPrng=advapi32.SystemFunction036\n")
    dll = folder / "drive_c/windows/system32/bcryptprimitives.dll"
    linker = ["x86_64-w64-mingw32-ld", "--shared", "--entry", "0", folder / "prng.def", "-o", dll]
    subprocess.run(linker, check=True)
    return next(home for home in (folder / "drive_c/users").iterdir() if home.name != "Public")


def unzipped(archive, folder):
    shutil.unpack_archive(archive, folder)
    return next(folder.iterdir())


def post(path, **form):
    status, content, _ = request(PAGE, path, form | {"token": token(PAGE)})
    assert status in (200, 303), content.partition(b"<main")[2]
    return content


def rows(lab, sql):
    """Of a copy, since SQLite's locks do not reach from Wine to Linux."""
    with tempfile.TemporaryDirectory() as scratch:
        for path in lab.glob("tracker.db*"):
            if not path.name.endswith(("-shm", ".lock")):
                shutil.copy(path, scratch)
        with closing(sqlite3.connect(Path(scratch) / "tracker.db")) as tracker:
            return tracker.execute(sql).fetchall()


def main(archive, prefix):
    home = fresh_prefix(prefix)
    program, lab = unzipped(archive, home / "Mes téléchargements à moi"), home / "organoid-watch"
    double_click(program)
    assert b"The microscope" in request(PAGE, "/setup")[1]
    double_click(program)
    assert (lab / "logs/organoid-watch.log").read_text("utf-8").count("Watching") == 1
    print("It starts, and a second click finds it.")

    (lab / "inbox/org01_Müller_d02_Ours.jpg").write_bytes(encoded(rendered()))
    wait_for(lambda: b"not calibrated" in request(PAGE, "/")[1], 120)
    post("/picture/1/calibrate", lab="Ours", px="100", length="300")
    [(area,)] = rows(lab, "SELECT area_um2 FROM measurements")
    assert abs(area / (9 * 60_000) - 1) < 0.04
    assert post("/picture/1/proposal", network="strong").startswith(b"\x89PNG")
    post("/experiment/1/report")
    assert next((lab / "reports").glob("*.pdf")).read_bytes().startswith(b"%PDF")
    print("A picture gives a row, the page and a PDF.")

    post("/setup/logon", start="yes")
    assert "pythonw.exe" in wine("reg", "query", RUN_KEY)
    upgrade = unzipped(archive, home / "next")
    double_click(upgrade)
    assert "next" in wine("reg", "query", RUN_KEY)
    assert (lab / "logs/organoid-watch.log").read_text("utf-8").count("Watching") == 2
    post("/setup/logon", start="no")
    assert "pythonw.exe" not in wine("reg", "query", RUN_KEY, check=False)
    print("Another download takes over, with the start at logon.")

    def status():
        config = f"Z:{lab / 'config.toml'}"
        said = wine(
            upgrade / "command/organoid-watch.exe",
            "--config",
            config,
            "status",
            "--json",
            check=False,
        )
        return json.loads(said)

    post("/setup/stop")
    wait_for(lambda: not status()["running"])
    wine(upgrade / "python/pythonw.exe", "-m", "daemon", "--config", f"Z:{lab}/config.toml", "run")
    assert (status()["running"], status()["measurements"]) == (False, 1)
    assert tomllib.loads((lab / "config.toml").read_text("utf-8"))["calibration"]
    print("Stopped from the page, it stays stopped.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        try:
            main(sys.argv[1], Path(work) / "prefix")
        finally:
            subprocess.run(["wineserver", "-k"], check=False)
