"""Has the system start `run`: systemd on Linux, Task Scheduler on Windows."""

import getpass
import os
import re
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

from daemon.errors import UserError
from daemon.paths import shipped_file
from daemon.settings.config import Config

if sys.platform == "win32":
    import winreg

NAME = "organoid-watch"
_AT_LOGON = r"Software\Microsoft\Windows\CurrentVersion\Run"
UNIT_PATH = Path("/etc/systemd/system") / f"{NAME}.service"

# It starts at logon, and a trigger each minute restarts it; that is ignored while it runs.
# The user's own unelevated session sees their network drives.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>Measures organoid pictures.</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>{user}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{user}</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>99</Count></RestartOnFailure>
  </Settings>
  <Actions Context="User">
    <Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec>
  </Actions>
</Task>
"""


def _arguments(config_path: object) -> list[str]:
    return ["-P", "-m", "daemon", "--config", str(config_path), "run"]


def run_command(config_path: Path) -> list[str]:
    """With no console, and on Windows deaf to any other Python's settings."""
    if sys.platform == "win32":
        return [str(Path(sys.executable).with_name("pythonw.exe")), "-I", *_arguments(config_path)]
    return [sys.executable, *_arguments(config_path)]


def starts_at_logon() -> bool | None:
    """None where the system has no such switch."""
    if sys.platform == "win32":
        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _AT_LOGON) as key:
                return bool(winreg.QueryValueEx(key, NAME))
        except FileNotFoundError:
            return False
    return None


def start_at_logon(config_path: Path, is_on: bool) -> None:
    """For this account, which needs no administrator."""
    if sys.platform == "win32":
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _AT_LOGON) as key:
            command = subprocess.list2cmdline(run_command(config_path))
            winreg.SetValueEx(key, NAME, 0, winreg.REG_SZ, command)
            if not is_on:
                winreg.DeleteValue(key, NAME)


def scheduled_task(python: PureWindowsPath, config_path: PureWindowsPath, user: str) -> str:
    windowless = python.with_name("pythonw.exe")
    arguments = subprocess.list2cmdline(_arguments(config_path))
    return _TASK.format(
        user=escape(user), program=escape(str(windowless)), arguments=escape(arguments)
    )


def systemd_unit(python: Path, config_path: Path, config: Config, user: str) -> str:
    def quoted(word: object) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", str(word)).replace("%", "%%") + '"'

    # The config's own folder is there for calibrating on the review page.
    folders = {
        config.tracker.parent,
        config.report.folder,
        config.backup.folder,
        config_path.parent,
    }
    outermost = sorted(folder for folder in folders if not folders & set(folder.parents))
    settings = {
        "User": user,
        "ExecStart": " ".join(
            quoted(word).replace("$", "$$") for word in (python, *_arguments(config_path))
        ),
        "ReadWritePaths": " ".join(quoted(f"-{folder}") for folder in outermost),
    }
    lines = shipped_file(f"systemd/{NAME}.service").read_text("utf-8").splitlines()[1:]
    keys = [line.partition("=")[0] for line in lines]
    return "".join(
        f"{key}={settings[key]}\n" if key in settings else f"{line}\n"
        for key, line in zip(keys, lines, strict=True)
    )


def definition(config_path: Path, config: Config, user: str | None) -> str:
    if sys.platform == "win32":
        account = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
        return scheduled_task(
            PureWindowsPath(sys.executable), PureWindowsPath(config_path), account
        )
    user = user or os.environ.get("SUDO_USER") or config_path.owner()
    if user in ("root", "0") or not re.fullmatch(r"[\w.@-]+", user):
        raise UserError(
            f"The service cannot run as {user}."
            " Name an ordinary account that owns the config's folder with --user."
        )
    return systemd_unit(Path(sys.executable), config_path, config, user)


def install_service(text: str) -> None:
    if sys.platform == "win32":
        with TemporaryDirectory() as folder:
            task = Path(folder) / "task.xml"
            task.write_text(text, "utf-16")
            _call("schtasks", "/Create", "/TN", NAME, "/XML", str(task), "/F")
        _call("schtasks", "/Run", "/TN", NAME)
    else:
        _call("systemctl", "daemon-reload")  # fails before anything is written
        UNIT_PATH.write_text(text, "utf-8")
        _call("systemctl", "enable", NAME)
        _call("systemctl", "restart", NAME)


def uninstall_service() -> None:
    if sys.platform == "win32":
        subprocess.run(["schtasks", "/End", "/TN", NAME], capture_output=True, check=False)
        _call("schtasks", "/Delete", "/TN", NAME, "/F")
    else:
        _call("systemctl", "disable", "--now", NAME)
        UNIT_PATH.unlink(missing_ok=True)
        _call("systemctl", "daemon-reload")


def _call(*command: str) -> None:
    remedy = (
        "Try from an administrator's prompt."
        if sys.platform == "win32"
        else "It needs systemd and sudo."
    )
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
    except FileNotFoundError as error:
        raise UserError(f"There is no {command[0]} on this computer. {remedy}") from error
    if done.returncode:
        raise UserError(
            f"`{' '.join(command[:2])}` failed:"
            f" {' '.join((done.stderr or done.stdout).split())} {remedy}"
        )
