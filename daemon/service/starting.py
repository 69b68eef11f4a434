"""The start of `run`. Whatever fails is logged and shown, as no terminal may be watching."""

import ctypes
import sys
from pathlib import Path

from daemon import logs
from daemon.explanations import explain

_WARNING, _YES_OR_NO, _IN_FRONT, _YES = 0x30, 0x04, 0x10000, 6


def start(config_path: Path, is_automatic: bool, shows_faults: bool) -> None:
    """An automatic start is the system's, and leaves a daemon stopped that a person has stopped."""
    config = None
    try:
        from daemon.service import liveness
        from daemon.settings.config import load_config, set_up_folder

        if config_path.parent.is_dir() and not any(config_path.parent.iterdir()):
            set_up_folder(config_path)
        config = load_config(config_path)
        if is_automatic and (liveness.noted(config, "stopped") or liveness.is_running(config)):
            return
        logs.log_to_file(config.log_file)
        from daemon.service.running import run_daemon

        run_daemon(config_path)
    except Exception as error:
        if config is None and is_automatic:
            logs.log_to_file(config_path.parent / "logs" / "organoid-watch.log")
        logs.log_fault(message := explain(error), error)
        if config and not liveness.is_running(config):
            liveness.note(config, "fault", message)
        if shows_faults:
            tell(f"It has stopped, and measures nothing.\n\n{message}")
        raise


def _box(message: str, buttons: int) -> int:
    """Windows' own, for when there is neither a console nor a page."""
    if sys.platform != "win32":
        print(message, file=sys.stderr)
        return 0
    style = buttons | _WARNING | _IN_FRONT
    return int(ctypes.windll.user32.MessageBoxW(None, message, "organoid-watch", style))


def tell(message: str) -> None:
    """Waits until it is closed."""
    _box(message, 0)


def confirms(question: str) -> bool:
    return _box(question, _YES_OR_NO) == _YES
