"""`config.toml`."""

import datetime
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from daemon.errors import ConfigError
from daemon.naming.patterns import Pattern
from daemon.paths import absolute, shipped_file
from daemon.settings.calibration import CalibrationEntry, check_unambiguous
from daemon.settings.toml_files import BACKSLASH_REMEDY, Section, parse, read_text
from tracker.model import Calibration
from tracker.naming import name_key

PASSWORD_VARIABLE = "ORGANOID_WATCH_SMTP_PASSWORD"


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if not str(path).isprintable():  # "D:\new" holds a line break
        raise ValueError(f"contains a backslash escape. {BACKSLASH_REMEDY}")
    return absolute(Path(str(info.context)) / path.expanduser())


def _clock_time(value: Any) -> Any:
    if isinstance(value, datetime.time):
        return value
    typed = re.fullmatch(
        r"(\d\d?)(?:[:.h](\d\d)(?::(\d\d))?)?\s*([ap]m)?", str(value).strip().lower()
    )
    if typed and isinstance(value, str):
        hour, minute, second = (int(part or 0) for part in typed.groups()[:3])
        if hour <= (12 if typed[4] else 23) and minute < 60 and second < 60:
            return datetime.time(
                hour % 12 + 12 * (typed[4] == "pm") if typed[4] else hour, minute, second
            )
    raise ValueError(
        f'cannot be {value!r}. Give hours and minutes in quotes, as in time = "18:00".'
    )


def one_or_several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Location = Annotated[Path, AfterValidator(_from_config_folder)]
Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


class Report(Section):
    time: Annotated[datetime.time, BeforeValidator(_clock_time)] = datetime.time(18)
    folder: Location = Field(Path("reports"), description='folder = "reports"')
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda v: str(v).lower())] = "a4"


class Review(Section):
    enabled: bool = Field(True, description="enabled = true")
    port: Port = Field(8747, description="port = 8747")


class Backup(Section):
    folder: Location = Field(Path("backups"), description='folder = "backups"')
    keep: int = Field(14, ge=1, description="keep = 14")


class Watcher(Section):
    settle_seconds: Seconds = Field(0.3, description="settle_seconds = 0.3")
    give_up_seconds: Seconds = Field(15, description="give_up_seconds = 15")
    rescan_seconds: Seconds = Field(10, description="rescan_seconds = 10")
    timeout_seconds: Seconds = Field(30, description="timeout_seconds = 30")
    events: bool = Field(True, description="events = true")


class Models(Section):
    default: Location | None = Field(None, description='default = "our-model.onnx"')
    labs: dict[str, Location] = Field({}, description='labs = { LabA = "lab-a.onnx" }')
    cysts: Location | None = Field(None, description='cysts = "cysts.onnx"')
    mri_organoid: Location | None = Field(None, description='mri_organoid = "organoid-3d.onnx"')
    mri_cysts: Location | None = Field(None, description='mri_cysts = "cysts-3d.onnx"')
    texture: bool = Field(False, description="texture = true")

    def for_lab(self, lab: str) -> Path | None:
        return next(
            (p for name, p in self.labs.items() if name_key(name) == name_key(lab)), self.default
        )


class Mail(Section):
    host: str = Field(description='host = "smtp.example.org"')
    port: Port = Field(587, description="port = 587")
    security: Literal["starttls", "tls", "none"] = "starttls"
    sender: str = Field(pattern="@", description='sender = "microscope@example.org"')
    to: Annotated[tuple[str, ...], BeforeValidator(one_or_several)] = Field(
        min_length=1, description='to = ["lab@example.org"]'
    )
    user: str | None = Field(None, description='user = "microscope"')

    @model_validator(mode="before")
    @classmethod
    def _keeps_the_password_safe(cls, values: Any) -> Any:
        # As in smtp://user:password@host, which messages about the host would repeat.
        if isinstance(values, dict) and any(
            key.lower() == "password" or (key.lower() == "host" and "@" in str(value))
            for key, value in values.items()
        ):
            raise ValueError(
                f"must not hold the password. Set the environment variable {PASSWORD_VARIABLE}."
            )
        if isinstance(values, dict) and values.get("user") and values.get("security") == "none":
            raise ValueError(
                'would send the password unencrypted. Remove `user`, or set security = "starttls".'
            )
        return values


def _lab_name(name: str) -> str:
    if "_" in name or not name.isprintable():
        raise ValueError(
            "cannot hold an underscore, which a file's name could not give. Use a hyphen."
        )
    return name


def _pattern(text: str) -> str:
    try:
        return Pattern(text).text
    except ValueError as error:
        raise ValueError(f"{error}.") from error


LabName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=60),
    AfterValidator(_lab_name),
]


class FolderPattern(Section):
    folder: Location = Field(description='folder = "inbox/archive"')
    pattern: Annotated[str, AfterValidator(_pattern)] = Field(
        description='pattern = "Day {day}/{clone}/{organoid}"'
    )
    lab: LabName | None = Field(None, description='lab = "Leica"')
    seeded: datetime.date | None = Field(None, description="seeded = 2027-01-11")


def _section() -> Any:
    return Field(default_factory=dict)


class Config(Section):
    watch: Annotated[tuple[Location, ...], BeforeValidator(one_or_several)] = Field(
        (Path("inbox"),), min_length=1, description='watch = ["inbox"]'
    )
    tracker: Location = Field(Path("tracker.db"), description='tracker = "tracker.db"')
    lab: LabName | None = Field(None, description='lab = "Leica"')
    pattern: tuple[FolderPattern, ...] = Field((), description="[[pattern]], in double brackets")
    report: Report = _section()
    review: Review = _section()
    backup: Backup = _section()
    watcher: Watcher = _section()
    model: Models = _section()
    mail: Mail | None = None
    calibration: tuple[CalibrationEntry, ...] = Field(
        (), description="[[calibration]], in double brackets"
    )
    _path: Path = Path()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_unambiguous(self.calibrations)
        for entry in self.pattern:
            if not (entry.lab or self.lab or Pattern(entry.pattern).has("lab")):
                raise ValueError(f"the pattern {entry.pattern} needs a `lab`, or a {{lab}} in it.")
        for index, folder in enumerate(self.watch):
            for other in self.watch[:index]:
                if folder.is_relative_to(other) or other.is_relative_to(folder):
                    raise ValueError(
                        f"`watch` has both {other} and {folder}."
                        " Subfolders are watched anyway, so keep the outer one."
                    )
        return self

    @property
    def calibrations(self) -> tuple[Calibration, ...]:
        return tuple(entry.calibration for entry in self.calibration)

    @property
    def path(self) -> Path:
        return self._path

    @property
    def lock_file(self) -> Path:
        return self.tracker.with_name(self.tracker.name + ".lock")

    @property
    def log_file(self) -> Path:
        return self.tracker.parent / "logs" / "organoid-watch.log"

    def note_file(self, what: str) -> Path:
        """Outside the tracker, so that it can be written while that is locked."""
        return self.log_file.with_name(f".{self.tracker.name}.{what}")


def load_config(path: Path) -> Config:
    if not path.is_file():
        raise ConfigError(
            f"There is no config at {absolute(path)}. Run `organoid-watch init` to make one,"
            " or give its place with `organoid-watch --config FILE`."
        )
    config = parse(read_text(path), Config, absolute(path))
    config._path = absolute(path)
    return config


def set_up_folder(config_path: Path) -> bool:
    """False if the config was there already."""
    is_new = not config_path.exists()
    if is_new:
        config_path.parent.mkdir(parents=True, exist_ok=True)
        config_path.write_bytes(shipped_file("config.toml").read_bytes())
    for name in ("inbox", "reports"):
        (config_path.parent / name).mkdir(exist_ok=True)
    return is_new
