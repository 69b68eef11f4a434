"""The `[[calibration]]` entries of the config."""

from collections.abc import Sequence
from datetime import date
from itertools import combinations
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from daemon.naming.optics import LARGEST_UM_PER_PX, SMALLEST_UM_PER_PX, objective_named
from daemon.settings.toml_files import Section
from tracker.model import Calibration
from tracker.record.scales import overlap, overrides

Positive = Annotated[float, Field(gt=0, strict=True)]
Side = Annotated[int, Field(gt=0, strict=True)]


def _objective(text: str) -> str:
    if objective := objective_named(text):
        return objective
    raise ValueError(f'cannot be "{text}". Give the magnification, as in "10x".')


def _any_size(value: object) -> object:
    return None if str(value).strip().lower() == "any" else value


Objective = Annotated[str, AfterValidator(_objective)]


class ScaleBar(Section):
    um: Positive = Field(description="scale_bar = { um = 500, px = 158 }")
    px: Positive = Field(description="scale_bar = { um = 500, px = 158 }")


class CalibrationEntry(Section):
    lab: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        description='lab = "LabA"'
    )
    image_size: Annotated[tuple[Side, Side] | None, BeforeValidator(_any_size)] = Field(
        description='image_size = [1024, 768], or "any" for stitched pictures'
    )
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
        if not SMALLEST_UM_PER_PX <= (scale := self.calibration.um_per_px) <= LARGEST_UM_PER_PX:
            raise ValueError(
                f"gives {scale:g} µm per pixel, which no microscope has. Check the unit."
            )
        if self.objective and self.usual_objective:
            raise ValueError("has both `objective` and `usual_objective`. Keep one.")
        if "_" in self.lab:
            raise ValueError(
                "has a `lab` with an underscore, which a file name cannot give. Use a hyphen."
            )
        first_date, last_date = self.from_date or date.min, self.until_date or date.max
        if (self.days and self.days[0] > self.days[1]) or first_date > last_date:
            raise ValueError("ends before it starts. Put the earlier day or date first.")
        return self

    @property
    def calibration(self) -> Calibration:
        bar = self.scale_bar
        um, px = (bar.um, bar.px) if bar else (self.um_per_px or 0, 1)
        limits = self.objective, self.usual_objective, self.days, self.from_date, self.until_date
        return Calibration(self.lab, self.image_size, um, px, *limits)


def check_unambiguous(entries: Sequence[Calibration]) -> None:
    for (first, one), (second, other) in combinations(enumerate(entries, start=1), 2):
        ranked = overrides(one, other) or overrides(other, one)
        if overlap(one, other) and one.um_per_px != other.um_per_px and not ranked:
            raise ValueError(
                f"calibration entries {first} ({one}) and {second} ({other}) give different scales"
                " for the same pictures. Delete one, or narrow them by objective, days or date."
            )
