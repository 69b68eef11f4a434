"""Which picture of a round is of which well. It follows from the pictures and the keys pressed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate, pairwise
from statistics import median

from tracker.errors import RefusedChangeError
from tracker.model import RETAKE_FLAGS
from tracker.naming import natural_order
from tracker.store.rounds import Event, Plan, Shot

QUICKEST_HANDS_SECONDS = 1
GRACE_SECONDS, LONGEST_BREAK_SECONDS = 600, 12 * 3600
"""How long a round stays open with nothing happening: once it is complete, and before."""


def is_faulty(shot: Shot) -> bool:
    return not set(RETAKE_FLAGS).isdisjoint(shot.flags.split(","))


def _were_copied(shots: Sequence[Shot]) -> bool:
    """Whether their times lie closer together than anyone could take them."""
    gaps = [later - earlier for earlier, later in pairwise(sorted(shot.taken for shot in shots))]
    is_stated = all(shot.time_is_stated for shot in shots)
    return bool(gaps) and not is_stated and median(gaps) < QUICKEST_HANDS_SECONDS


def in_order_taken(shots: Sequence[Shot]) -> list[Shot]:
    """By their times, unless those are the times of a copy. Then their numbers decide."""
    by_time = sorted(shots, key=lambda shot: (shot.taken, natural_order(shot.stem), shot.source_id))
    by_number = sorted(by_time, key=lambda shot: natural_order(shot.stem))
    if by_time == by_number or all(shot.time_is_stated for shot in shots):
        return by_time
    is_alphabetical = len(shots) > 9 and all(a.stem < b.stem for a, b in pairwise(by_time))
    is_numbered = len({shot.stem for shot in shots}) == len(shots)
    return by_number if is_numbered and (_were_copied(shots) or is_alphabetical) else by_time


def date_taken(shots: Sequence[Shot]) -> date:
    """Raises RefusedChangeError unless the pictures show one date, and it is not that of a copy."""
    first, *later = sorted({date.fromtimestamp(shot.taken) for shot in shots})
    if later or _were_copied(shots):
        cause = f"run from {first} to {later[-1]}" if later else "are those of a copy"
        raise RefusedChangeError(f"The pictures' dates {cause}. Give the day with --day.")
    return first


def up_to_the_awaited(shots: Sequence[Shot], awaited: Sequence[str]) -> list[Shot]:
    """A picture that overtook an earlier file of its series has no known well yet."""
    latest_first = sorted(awaited, key=natural_order, reverse=True)
    first_awaited = {_series(path): natural_order(path) for path in latest_first}
    return [
        shot
        for shot in shots
        if not (first := first_awaited.get(_series(shot.path))) or natural_order(shot.path) <= first
    ]


def _series(path: str) -> str:
    return re.sub(r"\d+", "0", path)


@dataclass
class Progress:
    plan: Plan
    placed: dict[Shot, int] = field(default_factory=dict)
    """In the order taken. A place beyond the last well is one picture too many."""
    skipped: set[int] = field(default_factory=set)
    next: int = 0
    is_paused: bool = False
    is_confirmed: bool = False
    last_active: float = 0

    def shots_at(self, well: int) -> list[Shot]:
        return [shot for shot, place in self.placed.items() if place == well]

    @property
    def best(self) -> dict[int, Shot]:
        """By place: the latest sound picture, or else the latest."""
        ranked = sorted(self.placed.items(), key=lambda item: not is_faulty(item[0]))
        return dict(sorted({place: shot for shot, place in ranked}.items()))

    @property
    def open_wells(self) -> list[int]:
        done = {p for shot, p in self.placed.items() if not self._needs_retake(shot)} | self.skipped
        return [well for well in range(len(self.plan.wells)) if well not in done]

    @property
    def extra(self) -> list[Shot]:
        count = len(self.plan.wells)
        return [
            shot for shot, place in self.placed.items() if place >= count and not shot.is_excluded
        ]

    @property
    def fits(self) -> bool:
        return bool(self.placed) and not self.open_wells and not self.extra

    @property
    def closes_at(self) -> float:
        return self.last_active + (GRACE_SECONDS if self.fits else LONGEST_BREAK_SECONDS)

    def _needs_retake(self, shot: Shot) -> bool:
        return self.plan.expects_retakes and is_faulty(shot)

    def _go_on_from(self, place: int) -> None:
        """To the next open well, or else back to one that was jumped over, or else past the end."""
        wells = self.open_wells
        beyond = max([len(self.plan.wells), *(taken + 1 for taken in self.placed.values())])
        self.next = next((well for well in wells if well >= place), wells[0] if wells else beyond)

    def take(self, shot: Shot) -> None:
        if not self.is_paused:
            self.placed[shot], self.is_confirmed = self.next, False
            self.skipped.discard(self.next)
            if not self._needs_retake(shot):
                self._go_on_from(self.next + 1)

    def lose(self, shot: Shot) -> None:
        """Deleting the last picture, or saving over it, is a retake."""
        is_last = bool(self.placed) and shot == next(reversed(self.placed))
        if (place := self.placed.pop(shot, None)) is not None and is_last:
            self.next = place

    def follow(self, event: Event) -> None:
        count, last = len(self.plan.wells), next(reversed(self.placed.values()), 0)
        if event.action in ("pause", "resume"):
            self.is_paused = event.action == "pause"
        elif event.action == "confirm":
            self.is_confirmed = True
        elif event.action == "skip" and self.next < count:
            self.skipped.add(self.next)
            self._go_on_from(self.next + 1)
        elif event.action in ("back", "retake", "jump"):
            wanted = {"back": min(self.next, count) - 1, "retake": last}.get(
                event.action, event.well
            )
            self.next = min(max(0, wanted or 0), count - 1)
            self.skipped.discard(self.next)
        elif event.action in ("later", "earlier"):
            self._shift(event.well or 0, 1 if event.action == "later" else -1)

    def _shift(self, first: int, step: int) -> None:
        """Wells that were skipped on purpose stay empty."""
        empty = self.skipped - set(self.placed.values())

        def moved(place: int) -> int:
            return moved(place + step) if place + step in empty else max(0, place + step)

        self.placed = {shot: moved(p) if p >= first else p for shot, p in self.placed.items()}
        self.skipped = {p if p in empty or p < first else moved(p) for p in self.skipped}
        self._go_on_from(next(reversed(self.placed.values()), 0))


def progress_of(
    plan: Plan, started: float, shots: Sequence[Shot], events: Sequence[Event]
) -> Progress:
    """A key counts from when it was pressed, and a picture from when its file appeared."""
    ordered = [s for key in plan.pictures for s in shots if s.source_id == key] or in_order_taken(
        shots
    )
    times = list(accumulate((shot.noticed for shot in ordered), max))
    timeline: list[tuple[float, int, Shot | Event]] = [(event.made, 0, event) for event in events]
    for place, (shot, moment) in enumerate(zip(ordered, times, strict=True)):
        timeline.append((moment, 2 * place + 1, shot))
        if shot.gone:
            # Its end is known only to the second, and a picture saved over it comes after.
            heirs = [
                (times[n], 2 * n)
                for n in range(place + 1, len(times))
                if ordered[n].path == shot.path
            ]
            timeline.append((*min([(max(moment, shot.gone - 1), 2 * place + 2), *heirs]), shot))
    progress = Progress(plan, last_active=started)
    for moment, order, what in sorted(timeline, key=lambda entry: entry[:2]):
        if isinstance(what, Event):
            progress.follow(what)
        elif order % 2 == 0:
            progress.lose(what)
        elif moment <= progress.closes_at or plan.pictures:
            progress.take(what)
        else:
            continue
        progress.last_active = max(progress.last_active, moment)
    return progress
