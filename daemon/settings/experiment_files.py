"""`experiment.toml`, which makes its folder an experiment, and the sample sheet beside it."""

import hashlib
import os
import re
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from daemon.errors import ConfigError, UserError
from daemon.settings.config import Config, one_or_several
from daemon.settings.toml_files import Section, parse, read_text
from tracker.model import Design, ProtocolEvent, Sample, SizeGate
from tracker.naming import stage_named

FILE_NAME = "experiment.toml"
_SHEET_NAMES = [
    f"{stem}.{ending}"
    for ending in ("CSV", "csv", "XLSX", "xlsx")
    for stem in ("SAMPLES", "Samples", "samples")
]
TEMPLATE = """\
# Pictures in this folder and below it form one experiment. Every setting is optional.
# Conditions, treatments and doses go into a samples.csv or samples.xlsx beside this file.

# control = "wt2D"       # the clone or condition that the others are compared with
# seeded = 2027-01-11    # the date of day 0
# primary_day = 60       # the day of the main comparison, chosen before you see the results
# pooled_from_day = 15   # from this day on, organoids share dishes and lose their identity
# batch = "2027-01"      # the differentiation, for the report's methods
# stages = ["washed"]    # name endings that are time points, besides before, after, pre and post

# A step of the protocol that changes the apparent size. Growth is fitted between such steps.
# [[event]]
# day = 12
# name = "embedding"

# Warn about organoids outside these equivalent diameters.
# [[size_gate]]
# days = [5, 6]
# min_diameter_um = 500
# max_diameter_um = 1500
"""


class Event(Section):
    day: float = Field(ge=0, description="day = 12")
    name: str = Field(description='name = "embedding"')


class Gate(Section):
    days: tuple[float, float] = Field(description="days = [5, 6]")
    min_diameter_um: float | None = Field(None, gt=0, description="min_diameter_um = 500")
    max_diameter_um: float | None = Field(None, gt=0, description="max_diameter_um = 1500")

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        low, high = self.min_diameter_um or 0, self.max_diameter_um or float("inf")
        if low > high or self.days[0] > self.days[1]:
            raise ValueError("ends before it starts. Put the smaller number first.")
        return self


def _not_a_number(value: object) -> object:
    """20270111 would be read as seconds since 1970."""
    return f"{value} " if isinstance(value, int | float) else value


class ExperimentFile(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    control: str | None = Field(None, description='control = "wt2D"')
    batch: str | date | None = Field(None, description='batch = "2027-01"')
    seeded: Annotated[date | None, BeforeValidator(_not_a_number)] = Field(
        None, description="seeded = 2027-01-11"
    )
    primary_day: float | None = Field(None, ge=0, description="primary_day = 60")
    pooled_from_day: float | None = Field(None, ge=0, description="pooled_from_day = 15")
    wells: Literal[6, 12, 24, 48, 96, 384] | None = Field(None, description="wells = 96")
    stages: Annotated[tuple[str, ...], BeforeValidator(one_or_several)] = Field(
        (), description='stages = ["washed"]'
    )
    event: tuple[Event, ...] = Field((), description="[[event]], in double brackets")
    size_gate: tuple[Gate, ...] = Field((), description="[[size_gate]], in double brackets")


def read_design(folder: Path) -> Design | None:
    """None where there is no file to read, so that an archived experiment keeps its design."""
    path, sheet = folder / FILE_NAME, sheet_in(folder)
    try:
        samples, digest = (
            _samples(sheet, (s := sheet.stat()).st_mtime_ns, s.st_size) if sheet else ((), "")
        )
        text = read_text(path) if not sheet or path.exists() else ""
        file = parse(text, ExperimentFile, path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(f"{error.filename} cannot be read: {error.strerror}.") from error
    return Design(
        file.control,
        str(file.batch) if file.batch else None,
        tuple(ProtocolEvent(e.day, e.name) for e in sorted(file.event, key=lambda e: e.day)),
        tuple(SizeGate(*g.days, g.min_diameter_um, g.max_diameter_um) for g in file.size_gate),
        tuple(map(stage_named, file.stages)),
        file.seeded,
        file.primary_day,
        file.pooled_from_day,
        file.wells,
        samples,
        digest,
    )


def sheet_in(folder: Path) -> Path | None:
    found = {
        name.lower(): folder / name
        for name in _SHEET_NAMES
        if os.path.isfile(os.path.join(folder, name))
    }
    if len(found) > 1:
        raise ConfigError(f"{folder} has both samples.csv and samples.xlsx. Keep one of them.")
    return next(iter(found.values()), None)


@lru_cache(maxsize=512)
def _samples(path: Path, *_stamp: int) -> tuple[tuple[Sample, ...], str]:
    from daemon.tables.samples import read_samples

    try:
        samples = read_samples(path)
    except UserError as error:
        named = str(error) if str(path) in str(error) else f"{path}: {error}"
        raise ConfigError(named) from error
    return samples, hashlib.sha256(repr(samples).encode()).hexdigest()[:16]


def experiment_folder(folder: Path, config: Config) -> Path:
    """The experiment of the pictures in `folder`. Outside any, it is the first watch folder."""
    for candidate in (folder, *folder.parents):
        if candidate in config.watch or os.path.exists(candidate / FILE_NAME):
            return candidate
    return config.watch[0]


def check_name(name: str) -> str:
    if (
        not re.fullmatch(r'[^<>:"/\\|?*.\s][^<>:"/\\|?*]{0,99}(?<![. ])', name)
        or not name.isprintable()
    ):
        raise UserError(
            f"{name!r} cannot be a folder's name. Use letters, digits, spaces and hyphens."
        )
    return name


def make_experiment(config: Config, name: str) -> Path:
    folder = config.watch[0] / check_name(name)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / FILE_NAME).exists():
        (folder / FILE_NAME).write_text(TEMPLATE, "utf-8")
    return folder
