"""A double click: starts the daemon with no console, or finds it, and opens its page."""

import subprocess
import sys
import threading
import time
import webbrowser
from pathlib import Path

from daemon.errors import UserError
from daemon.explanations import explain
from daemon.service import installing, liveness
from daemon.service.restoring import needs_restoring, restore
from daemon.service.starting import confirms, tell
from daemon.settings.config import Config, load_config, set_up_folder

LONGEST_START_SECONDS = 300


def usual_config(given: Path | None) -> Path:
    """In the account's own folder, outside the program's. One that is `given` is remembered."""
    home = Path.home() / "organoid-watch"
    pointer = home / "where-the-lab-folder-is.txt"
    if given:
        path = load_config(given / "config.toml" if given.is_dir() else given).path
        home.mkdir(exist_ok=True)
        pointer.write_text(str(path), "utf-8")
    if pointer.exists():
        return Path(pointer.read_text("utf-8-sig").strip())
    if not (home / "config.toml").exists():
        set_up_folder(home / "config.toml")
    return home / "config.toml"


def open_page(config: Config) -> str:
    """Returns its address. A daemon of another installation gives way, which is the upgrade."""
    if not config.review.enabled:
        raise UserError(f"The page is switched off under [review] in {config.path}.")
    config.note_file("stopped").unlink(missing_ok=True)
    if liveness.is_running(config) and not liveness.is_of_this_program(config):
        liveness.stop(config)
    if not liveness.is_running(config):
        _start(config)
    if installing.starts_at_logon():
        installing.start_at_logon(config.path, is_on=True)
    is_set_up = config.lab or config.calibration
    address = f"http://127.0.0.1:{config.review.port}/{'' if is_set_up else 'setup'}"
    webbrowser.open(address)
    return address


def _start(config: Config) -> None:
    for note in ("stopped", "fault", "serving"):
        config.note_file(note).unlink(missing_ok=True)
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        [*installing.run_command(config.path), "--quiet"],
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        cwd=config.path.parent,
        start_new_session=True,
    )
    ending = threading.Thread(target=process.wait, daemon=True)
    ending.start()
    deadline = time.monotonic() + LONGEST_START_SECONDS
    while not config.note_file("serving").exists():
        if fault := liveness.noted(config, "fault"):
            raise UserError(fault)
        has_ended = not (ending.is_alive() or liveness.is_running(config))
        if (has_ended and not liveness.noted(config, "fault")) or time.monotonic() > deadline:
            raise UserError(f"It did not start. The log may say why: {config.log_file}")
        time.sleep(0.1)


def main() -> None:
    """Of the Windows download. A lab folder that is dropped on it is used from then on."""
    try:
        config = load_config(usual_config(Path(sys.argv[1]) if sys.argv[1:] else None))
        if not liveness.is_running(config) and (cause := needs_restoring(config)):
            if not confirms(f"{cause}\n\nRestore the latest sound backup now?"):
                return
            tell(restore(config, None))
        open_page(config)
    except Exception as error:
        tell(explain(error))
        sys.exit(1)
