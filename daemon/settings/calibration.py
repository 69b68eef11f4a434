"""The configured scales, and which of them applies to a picture."""

import hashlib
from collections.abc import Sequence
from datetime import date
from itertools import combinations
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from daemon.optics import LARGEST_UM_PER_PX, SMALLEST_UM_PER_PX, objective_named
from daemon.settings.toml_files import Section
from tracker.calibrations import Scale, ScaleQuestion
from tracker.naming import name_key

Positive = Annotated[float, Field(gt=0, strict=True)]
Side = Annotated[int, Field(gt=0, strict=True)]


def _objective(text: str) -> str:
    if objective := objective_named(text):
        return objective
    raise ValueError(f'cannot be "{text}". Give the magnification, as in "10x".')


Objective = Annotated[str, AfterValidator(_objective)]


class ScaleBar(Section):
    um: Positive = Field(description="scale_bar = { um = 500, px = 158 }")
    px: Positive = Field(description="scale_bar = { um = 500, px = 158 }")


class Calibration(Section):
    lab: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description='lab = "LabA"'
    )
    image_size: tuple[Side, Side] = Field(description="image_size = [1024, 768]")
    scale_bar: ScaleBar | None = Field(None, description="scale_bar = { um = 500, px = 158 }")
    um_per_px: Positive | None = Field(None, description="um_per_px = 3.1646")
    objective: Objective | None = Field(None, description='objective = "10x"')
    usual_objective: Objective | None = Field(None, description='usual_objective = "5x"')
    days: tuple[float, float] | None = Field(None, description="days = [0, 10]")
    from_date: date | None = Field(None, description="from_date = 2027-03-01")
    until_date: date | None = Field(None, description="until_date = 2027-02-28")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.scale_bar is None) == (self.um_per_px is None):
            raise ValueError("needs exactly one of `scale_bar` and `um_per_px`.")
        if not SMALLEST_UM_PER_PX <= self.scale <= LARGEST_UM_PER_PX:
            raise ValueError(
                f"gives {self.scale:g} µm per pixel, which no microscope has. Check the unit."
            )
        if self.objective and self.usual_objective:
            raise ValueError("has both `objective` and `usual_objective`. Keep one.")
        if "_" in self.lab:
            raise ValueError(
                "has a `lab` with an underscore, which a file name cannot give. Use a hyphen."
            )
        if self._days[0] > self._days[1] or self._dates[0] > self._dates[1]:
            raise ValueError("ends before it starts. Put the earlier day or date first.")
        return self

    @property
    def scale(self) -> float:
        return self.scale_bar.um / self.scale_bar.px if self.scale_bar else self.um_per_px or 0.0

    @property
    def _days(self) -> tuple[float, float]:
        return self.days or (0, float("inf"))

    @property
    def _dates(self) -> tuple[date, date]:
        return self.from_date or date.min, self.until_date or date.max

    @property
    def _objectives(self) -> set[str | None]:
        return {self.objective} if self.objective else {"", self.usual_objective or ""}

    @property
    def narrowing(self) -> set[str]:
        return {
            key for key in ("objective", "days", "from_date", "until_date") if getattr(self, key)
        }

    @property
    def scope(self) -> tuple[object, ...]:
        return name_key(self.lab), self.image_size, self.objective, self.days, self._dates

    def applies_to(self, question: ScaleQuestion) -> bool:
        first, last = self._dates
        when = question.captured_on
        return (
            name_key(self.lab) == name_key(question.lab)
            and question.image_size in (self.image_size, None)
            and question.objective in self._objectives
            and self._days[0] <= question.day <= self._days[1]
            and (when is None or first <= when <= last)
        )

    def overlaps(self, other: "Calibration") -> bool:
        return (
            self.scope[:2] == other.scope[:2]
            and bool(self._objectives & other._objectives)
            and max(self._days[0], other._days[0]) <= min(self._days[1], other._days[1])
            and max(self._dates[0], other._dates[0]) <= min(self._dates[1], other._dates[1])
        )

    def overrides(self, other: "Calibration") -> bool:
        """The narrower entry wins; of two that only start on a date, the later one."""
        if self.narrowing == other.narrowing and self.days == other.days and not self.until_date:
            return self._dates[0] > other._dates[0]
        return self.narrowing > other.narrowing

    def __str__(self) -> str:
        parts = [
            self.lab,
            "{} x {}".format(*self.image_size),
            self.objective or self.usual_objective,
        ]
        parts.append(self.days and "days {:g} to {:g}".format(*self.days))
        parts.append(f"from {self.from_date}" if self.from_date else None)
        parts.append(f"until {self.until_date}" if self.until_date else None)
        return ", ".join(filter(None, parts))


def check_unambiguous(entries: Sequence[Calibration]) -> None:
    for (first, one), (second, other) in combinations(enumerate(entries, start=1), 2):
        ranked = one.overrides(other) or other.overrides(one)
        if one.overlaps(other) and one.scale != other.scale and not ranked:
            raise ValueError(
                f"calibration entries {first} ({one}) and {second} ({other}) give different scales"
                " for the same pictures. Delete one, or narrow them by objective, days or date."
            )


class CalibrationTable:
    def __init__(self, entries: Sequence[Calibration]) -> None:
        self._entries = entries
        self.fingerprint = hashlib.sha256(repr(list(map(vars, entries))).encode()).hexdigest()

    def scale_for(self, question: ScaleQuestion) -> Scale | None:
        matching = [entry for entry in self._entries if entry.applies_to(question)]
        if question.image_size is None:
            # A table gives no image size or date, so entries that differ in those are all possible.
            rivals = {
                entry.scope: entry for entry in matching if entry.from_date or entry.until_date
            }
            if rivals and len({entry.scale for entry in matching}) > 1:
                return None
        best = [e for e in matching if not any(o.overlaps(e) and o.overrides(e) for o in matching)]
        if len({entry.scale for entry in best}) != 1:
            return None
        return Scale(best[0].scale, str(best[0]))

    def spelling_of(self, lab: str) -> str | None:
        return next((e.lab for e in self._entries if name_key(e.lab) == name_key(lab)), None)
