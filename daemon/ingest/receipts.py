"""What the terminal and the log say of each file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from tracker.model import Measurement
from tracker.naming import file_name, in_words
from tracker.store import measurements
from tracker.store.database import Tracker


@dataclass(frozen=True)
class Receipt:
    path: str
    state: str
    summary: str
    flagged: bool = False
    is_unread: bool = False

    @property
    def needs_a_look(self) -> bool:
        return self.flagged or self.state in ("held", "failed", "waiting", "superseded")

    def __str__(self) -> str:
        return f"{os.path.basename(self.path)}: {self.summary}"


def check_note(flags: Iterable[str]) -> str:
    listed = ", ".join(map(in_words, flags))
    return listed and f"  CHECK: {listed}"


def receipts_for(tracker: Tracker, source_ids: Iterable[int]) -> list[Receipt]:
    recorded = sorted(measurements.measurements(tracker, source_ids), key=lambda m: m.source_id)
    return [_receipt(tracker, one) for one in recorded if one.state != "withdrawn"]


def _receipt(tracker: Tracker, one: Measurement) -> Receipt:
    if one.reason:
        return Receipt(one.path, one.state, f"{one.state}. {one.reason}")
    if one.volume_mm3:
        size = f"{one.volume_mm3:.3f} mm³"
    elif one.area_mm2:
        size = f"{one.area_mm2:.3f} mm², {one.equivalent_diameter_um:.0f} µm across"
    else:
        size = f"{one.area_px} px" if one.area_px else "no size"
    if one.members > 1:
        size += f", the mean of {one.members}"
    remarks = check_note(one.flags.split(","))
    if replaced := measurements.replaced_by(tracker, one):
        remarks = f", in place of {file_name(replaced[0].path)}{remarks}"
    return Receipt(one.path, one.state, size + remarks, bool(remarks))
