"""One thing worth telling, and the kinds there are."""

import math
from dataclasses import dataclass
from enum import StrEnum, auto

from tracker.points import Moment, Point


class Kind(StrEnum):
    """In order of precedence: where one picture has several faults, the first names the warning."""

    no_organoid = auto()
    same_picture = auto()
    several_organoids = auto()
    cut_by_frame = auto()
    wrong_objective = auto()
    swapped_labels = auto()
    out_of_focus = auto()
    bad_exposure = auto()
    doubtful_outline = auto()
    cystic = auto()
    labs_disagree = auto()
    likely_fusion = auto()
    likely_disintegration = auto()
    sudden_shrinkage = auto()
    sudden_jump = auto()
    size_outlier = auto()
    stalled_growth = auto()
    shape_outlier = auto()
    outside_size_gate = auto()
    no_calibration = auto()
    scale_mismatch = auto()
    clone_typo = auto()
    missing = auto()
    group_shift = auto()
    group_dip = auto()
    empty_mask = auto()
    mask_geometry = auto()


ABOUT_SET_UP = {Kind.no_calibration, Kind.scale_mismatch, Kind.clone_typo}
"""Mended in the config or the name, so they stand beside a picture's own warning."""


@dataclass(frozen=True)
class Finding:
    kind: Kind
    message: str
    moment: Moment | None = None
    lab: str | None = None
    clone: str | None = None
    organoid_id: int | None = None
    point: Point | None = None
    partner: Point | None = None
    severity: str = "warning"

    @property
    def key(self) -> str:
        """The same for as long as it is the same matter; a new outline makes it a new one."""
        where = (
            (self.point.capture_id, self.point.outline_id) if self.point else (self.clone, self.lab)
        )
        return repr((self.kind.value, self.organoid_id, self.moment, *where))

    @property
    def cause(self) -> str:
        """An experiment's findings that share it are shown, and accepted, as one."""
        return self.message if self.kind in ABOUT_SET_UP else self.key


def about(point: Point, kind: Kind, message: str, partner: Point | None = None) -> Finding:
    return Finding(
        kind, message, point.moment, point.lab, point.clone, point.organoid_id, point, partner
    )


def mm2(log_area: float) -> str:
    return f"{math.exp(log_area) / 1e6:.3g} mm²"


def difference(log_ratio: float) -> str:
    """`35% smaller`, `50% larger` or `4.1 times larger`."""
    ratio, direction = math.exp(log_ratio), "larger" if log_ratio > 0 else "smaller"
    if ratio >= 2 or ratio <= 1 / 3:
        return f"{max(ratio, 1 / ratio):.1f} times {direction}"
    return f"{abs(ratio - 1):.0%} {direction}"
