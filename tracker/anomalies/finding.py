"""One thing worth telling, and the kinds there are."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from tracker.anomalies.points import Moment, Point
from tracker.model import Label
from tracker.naming import name_key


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
    seen_again = auto()
    sheet_mismatch = auto()
    no_calibration = auto()
    scale_mismatch = auto()
    clone_typo = auto()
    replaced_unasked = auto()
    unclear_suffix = auto()
    unclear_channel = auto()
    renamed_since = auto()
    missing = auto()
    group_shift = auto()
    group_dip = auto()
    empty_mask = auto()
    mask_geometry = auto()


ABOUT_SET_UP = {
    Kind.no_calibration, Kind.scale_mismatch, Kind.clone_typo, Kind.sheet_mismatch,
    Kind.replaced_unasked, Kind.unclear_suffix, Kind.unclear_channel, Kind.renamed_since,
}  # fmt: skip
"""Mended in the config or the name, so they stand beside a picture's own warning."""
ABOUT_THE_OUTLINE = set(Kind) - ABOUT_SET_UP - {
    Kind.same_picture, Kind.several_organoids, Kind.cut_by_frame, Kind.out_of_focus,
    Kind.bad_exposure, Kind.seen_again,
}  # fmt: skip
"""Accepting one of these vouches for the outline, and lapses if the outline changes."""
NOT_A_SIZE = (
    Kind.sheet_mismatch, Kind.same_picture, Kind.several_organoids, Kind.swapped_labels,
    Kind.cut_by_frame, Kind.wrong_objective,
)  # fmt: skip
"""The number may not be that organoid's size, so the statistics leave it out. The first one that
applies is the reason: a cut organoid is a lower bound only if it is the right organoid.
"""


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
    accepted_by: str | None = None
    summary: str | None = None
    siblings: str | None = None
    """For a finding about a group. `clone` is None if that has several."""
    not_sizes: tuple[Point, ...] = ()
    """The group's pictures, if all were probably taken at the wrong objective."""

    @property
    def whom(self) -> str | None:
        return self.siblings or self.clone

    def about_everyone(self) -> "Finding":
        return replace(self, clone=None, siblings=None)

    @property
    def key(self) -> str:
        """The same for as long as it is the same finding; a new outline makes it a new one."""
        point = self.point
        where = (point.first_source_id, point.outline_id) if point else (self.whom, self.lab)
        return repr((self.kind.value, self.organoid_id, self.moment, *where))

    @property
    def subject(self) -> str:
        """Shared by the findings that are about one picture's quality and size."""
        is_about_picture = self.point and self.kind not in ABOUT_SET_UP
        return f"picture {self.point.source_id}" if self.point and is_about_picture else self.key

    @property
    def cause(self) -> str:
        """An experiment's findings that share it are shown as one matter."""
        if self.kind == Kind.replaced_unasked and self.point and self.point.question:
            return self.point.question
        return self.message if self.kind in ABOUT_SET_UP else self.subject


def group_key(
    org_id: str | None, clone: str | None, day: float | None, stage: str, lab: str | None
) -> str:
    """Whom and when a finding without a picture is about, in a form that any tracker can match."""
    who = Label(org_id, clone, 0, "").organoid if org_id and clone else clone and name_key(clone)
    return json.dumps([who, None if day is None else [float(day), stage], lab and name_key(lab)])


def about(point: Point, kind: Kind, message: str, partner: Point | None = None) -> Finding:
    return Finding(
        kind, message, point.moment, point.lab, point.clone, point.organoid_id, point, partner
    )


def about_group(
    members: Sequence[Point], kind: Kind, message: str, moment: Moment, lab: str | None = None
) -> Finding:
    clones = {point.clone for point in members}
    clone = clones.pop() if len(clones) == 1 else None
    return Finding(kind, message, moment, lab, clone, siblings=members[0].siblings)


def mm2(log_area: float) -> str:
    return f"{math.exp(log_area) / 1e6:.3g} mm²"


def difference(log_ratio: float) -> str:
    """`35% smaller`, `50% larger` or `4.1 times larger`."""
    ratio, direction = math.exp(log_ratio), "larger" if log_ratio > 0 else "smaller"
    if ratio >= 2 or ratio <= 1 / 3:
        return f"{max(ratio, 1 / ratio):.1f} times {direction}"
    return f"{abs(ratio - 1):.0%} {direction}"


def differences(log_ratios: Sequence[float]) -> str:
    """`37% to 56% smaller`, for ratios on one side of 1."""
    least, most = (difference(end(log_ratios, key=abs)) for end in (min, max))
    return most if least == most else f"{least.rpartition(' ')[0]} to {most}"
