"""Which of an organoid's captures count, and why the others do not.

The answer depends on the captures alone, so it is worked out afresh after every change.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from tracker.database import timestamp

DAY = 86_400
# Nobody retakes a day's picture this much later; weekly batches are further apart.
LONGEST_RETAKE_DELAY = 5 * DAY
# How far the calendar may run ahead of the culture days before it is another culture.
LONGEST_COPY_DELAY = 21 * DAY
ONE_EXPORT_SECONDS = 60


@dataclass(frozen=True)
class Candidate:
    id: int
    path: str
    picture_id: int | None
    """None for a row from a table."""
    modality: str
    day: float
    lab_id: int
    stage: str
    take: str
    variant: str
    rank: int
    captured: float
    time_is_stated: bool
    modified: float
    area_px: float | None
    blur: float | None
    x: int
    y: int
    corrected: bool
    confirmed: bool
    exclusion: str | None

    @property
    def slot(self) -> tuple[str, float, int, str]:
        return self.modality, self.day, self.lab_id, self.stage

    @property
    def preference(self) -> tuple[float, ...]:
        """Among one capture's files the lowest is measured; of focus planes, the sharpest."""
        blur = self.blur if re.search(r"z\d", self.variant) else None
        return not self.corrected, self.area_px is None, self.rank, blur or 0, -self.captured


@dataclass(frozen=True)
class Standing:
    state: str
    reason: str | None = None
    counts: bool = False
    shot_id: int | None = None
    """Shared by the files of one capture."""


class Shot:
    """The files that come from one press of the button: copies, exports and channels."""

    def __init__(self, files: list[Candidate]) -> None:
        self.files = files
        first_copies = {file.picture_id: file for file in reversed(files)}.values()
        self.best = min(first_copies, key=lambda file: file.preference)
        self.arrival = files[0].id
        self.captured = min(file.captured for file in files)
        self.culture_start = self.captured - self.best.day * DAY
        self.exclusion = next((f.exclusion for f in files if f.exclusion is not None), None)
        self.confirmed = any(file.confirmed for file in files)
        self.is_picture = self.best.picture_id is not None

    @property
    def recency(self) -> tuple[object, ...]:
        take = int(self.best.take) if self.best.take.isdecimal() else 0
        return self.is_picture, self.captured, take, self.best.modified, self.arrival


def standings(candidates: Sequence[Candidate]) -> dict[int, Standing]:
    """`candidates` are one organoid's, in order of arrival."""
    slots: defaultdict[object, list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        slots[candidate.slot].append(candidate)
    shots_by_slot = [_shots(files) for files in slots.values()]
    dated = [s for shots in shots_by_slot for s in shots if s.is_picture and s.exclusion is None]
    strangers = _of_another_culture(sorted(dated, key=lambda shot: shot.arrival))
    result = {}
    for shots in shots_by_slot:
        eligible = [shot for shot in shots if shot.exclusion is None and shot not in strangers]
        newest = max(eligible, key=lambda shot: shot.recency, default=None)
        for shot in shots:
            for file in shot.files:
                standing = _standing(file, shot, newest, strangers.get(shot))
                result[file.id] = replace(standing, shot_id=shot.arrival)
    return result


def _standing(file: Candidate, shot: Shot, newest: Shot | None, rival: Shot | None) -> Standing:
    if rival:
        return Standing(
            "held",
            f"This organoid was at day {rival.best.day:g} on {timestamp(rival.captured)[:10]},"
            f" so day {file.day:g} on {timestamp(shot.captured)[:10]} looks like another batch with"
            " the same names."
            " Run `organoid-watch experiment new NAME` and move the file into that folder."
            " If it is the same organoid, run `organoid-watch relabel FILE` to confirm its name.",
        )
    if file is not shot.best:
        return Standing("duplicate", f"The same capture as {PurePath(shot.best.path).name}.")
    if shot.exclusion is not None:
        return Standing("measured", f"Excluded: {shot.exclusion}")
    if newest and shot is not newest:
        return Standing("superseded", f"Retaken as {PurePath(newest.best.path).name}.")
    return Standing("measured", counts=True)


def _shots(files: list[Candidate]) -> list[Shot]:
    groups: list[list[Candidate]] = []
    for file in files:
        linked = [group for group in groups if any(_same_capture(file, other) for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append(sorted([file, *(f for group in linked for f in group)], key=lambda f: f.id))
    return [Shot(group) for group in groups]


def _same_capture(one: Candidate, other: Candidate) -> bool:
    if one.picture_id is None or other.picture_id is None:
        return False
    if one.picture_id == other.picture_id:
        return True
    if one.take != other.take or one.variant == other.variant:
        return False
    if abs(one.captured - other.captured) <= ONE_EXPORT_SECONDS:
        return True
    # An export made later shows the organoid at the same size in the same place.
    if not one.area_px or not other.area_px:
        return False
    moved = abs(one.x - other.x) + abs(one.y - other.y)
    return abs(one.area_px / other.area_px - 1) < 0.02 and moved < 0.02 * one.area_px**0.5


def _of_another_culture(shots: list[Shot]) -> dict[Shot, Shot]:
    """Each shot whose date cannot belong to the history that arrived first, with its rival."""
    for times in ([s.captured for s in shots], [s.culture_start for s in shots]):
        if not times or max(times) - min(times) <= LONGEST_RETAKE_DELAY:
            return {}
    copied = {shot for shot in shots if _dated_by_copying(shot, shots)}
    history: list[Shot] = []
    strangers: dict[Shot, Shot] = {}
    for shot in shots:
        rival = next((known for known in history if _clash(shot, known, copied)), None)
        if rival and not shot.confirmed:
            strangers[shot] = rival
        elif not rival:
            history.append(shot)
    # A new batch's later days, and its pictures from other labs, follow its first.
    for stranger, rival in list(strangers.items()):
        for shot in history:
            nearer = abs(shot.culture_start - stranger.culture_start) < abs(
                shot.culture_start - rival.culture_start
            )
            apart = abs(shot.captured - rival.captured) > LONGEST_RETAKE_DELAY
            if nearer and apart and shot.arrival > rival.arrival and not shot.confirmed:
                strangers.setdefault(shot, rival)
    return strangers


def _dated_by_copying(shot: Shot, shots: list[Shot]) -> bool:
    """Pictures of different days with nearly one file time got that time in a bulk copy."""
    return not shot.best.time_is_stated and any(
        abs(other.best.day - shot.best.day) >= 1 and abs(other.captured - shot.captured) < DAY / 4
        for other in shots
    )


def _clash(one: Shot, other: Shot, copied: set[Shot]) -> bool:
    earlier, later = sorted((one, other), key=lambda shot: shot.captured)
    if (one.best.modality, one.best.lab_id) != (other.best.modality, other.best.lab_id):
        return False
    if later in copied and one.best.slot != other.best.slot:
        return False
    if later.best.day <= earlier.best.day:
        return later.captured - earlier.captured > LONGEST_RETAKE_DELAY
    return later.culture_start - earlier.culture_start > LONGEST_COPY_DELAY
