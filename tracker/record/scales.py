"""Which scale a picture has. Outlines are stored in pixels and never need redoing."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from tracker.model import PHOTO, Calibration, Label, Measurement, Scale, Source
from tracker.naming import name_key
from tracker.store import sources
from tracker.store.database import Tracker
from tracker.store.scales import Calibrations, MergedScales, calibrations, merged_scales

FROM_FILE, FROM_TABLE = "file", "table"


def _days(entry: Calibration) -> tuple[float, float]:
    return entry.days or (0, float("inf"))


def _dates(entry: Calibration) -> tuple[date, date]:
    return entry.from_date or date.min, entry.until_date or date.max


def _objectives(entry: Calibration) -> set[str]:
    return {entry.objective} if entry.objective else {"", entry.usual_objective or ""}


def _limits(entry: Calibration) -> set[str]:
    return {key for key in ("objective", "days", "from_date", "until_date") if getattr(entry, key)}


def overlap(one: Calibration, other: Calibration) -> bool:
    """Whether some picture fits both."""
    return (
        name_key(one.lab) == name_key(other.lab)
        and (one.image_size == other.image_size or None in (one.image_size, other.image_size))
        and bool(_objectives(one) & _objectives(other))
        and max(_days(one)[0], _days(other)[0]) <= min(_days(one)[1], _days(other)[1])
        and max(_dates(one)[0], _dates(other)[0]) <= min(_dates(one)[1], _dates(other)[1])
    )


def overrides(one: Calibration, other: Calibration) -> bool:
    """One for a single size wins, then the narrower, then the one that starts later."""
    if bool(one.image_size) != bool(other.image_size):
        return bool(one.image_size)
    if _limits(one) == _limits(other) and one.days == other.days and not one.until_date:
        return _dates(one)[0] > _dates(other)[0]
    return _limits(one) > _limits(other)


def lab_spellings(entries: Sequence[Calibration]) -> dict[str, str]:
    return {name_key(entry.lab): entry.lab for entry in reversed(entries)}


class Scales:
    def __init__(self, entries: Calibrations, merged: MergedScales) -> None:
        self._entries, self._merged = entries, merged
        self._configured = lru_cache(maxsize=None)(self._look_up)

    def of(self, source: Source, label: Label) -> Scale | None:
        """A table's own, or that of the PC which measured it; else the config's or the file's."""
        stated = source.stated_um_per_px
        if source.modality != PHOTO:
            return None
        if source.stated_area_um2 is not None:
            return Scale(stated, FROM_TABLE) if stated else None
        size = (source.width, source.height) if source.width and source.height else None
        when = source.captured_at[:10] if source.captured_at else date.fromtimestamp(source.noticed)
        lab = name_key(label.lab)
        return (
            self._merged.get((source.id, lab, label.objective))
            or self._configured(lab, size, label.objective, label.day, str(when))
            or (Scale(stated, FROM_FILE) if stated else None)
        )

    def without_counter(self, lab: str) -> str:
        """ZEN numbers a name that it has seen before, which turns `Ours` into `Ours-01`."""
        known = {name_key(entry.lab) for entry in self._entries} if lab[-1].isdigit() else set()
        plain = re.sub(r"-\d\d+$", "", lab)
        return plain if name_key(plain) in known and name_key(lab) not in known else lab

    def _look_up(
        self, lab: str, size: tuple[int, int] | None, objective: str, day: float, when: str
    ) -> Scale | None:
        fitting = [
            entry
            for entry in self._entries
            if name_key(entry.lab) == lab
            and (size == entry.image_size or None in (size, entry.image_size))
            and objective in _objectives(entry)
            and _days(entry)[0] <= day <= _days(entry)[1]
        ]
        if size:
            fitting = [e for e in fitting if str(_dates(e)[0]) <= when <= str(_dates(e)[1])]
        else:
            # Of a table's row we know only that it was measured before it was imported.
            fitting = [entry for entry in fitting if str(_dates(entry)[0]) < when]
            is_dated = any(entry.from_date or entry.until_date for entry in fitting)
            if is_dated and len({entry.um_per_px for entry in fitting}) > 1:
                return None
        best = [e for e in fitting if not any(overlap(o, e) and overrides(o, e) for o in fitting)]
        if len({entry.um_per_px for entry in best}) != 1:
            return None
        return Scale(best[0].um_per_px, str(best[0]))


def scale_if_named(tracker: Tracker, one: Measurement, lab: str, day: float = 0) -> Scale | None:
    """Its scale, going by this lab and day where it has no name of its own."""
    [source] = sources.load_sources(tracker, [one.source_id])
    in_force = Scales(calibrations(tracker), merged_scales(tracker, [source.id]))
    return in_force.of(source, one.label or Label("", "", day, lab))
