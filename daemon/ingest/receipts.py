"""What the terminal and the log say of each file."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from tracker.captures import capture_row
from tracker.database import Tracker
from tracker.naming import in_words
from tracker.records import Reading


@dataclass(frozen=True)
class Receipt:
    path: str
    state: str
    summary: str
    flagged: bool = False

    @property
    def needs_a_look(self) -> bool:
        return self.flagged or self.state in ("held", "failed", "waiting")

    def __str__(self) -> str:
        return f"{os.path.basename(self.path)}: {self.summary}"


def check_note(flags: Iterable[str]) -> str:
    listed = ", ".join(map(in_words, flags))
    return listed and f"  CHECK: {listed}"


def receipt_for(tracker: Tracker, path: str, capture_id: int, reading: Reading) -> Receipt:
    row = capture_row(tracker, capture_id)
    if row["reason"]:
        return Receipt(path, row["state"], f"{row['state']}. {row['reason']}")
    if volume := dict(reading.tracing.extras).get("volume_mm3"):
        size = f"{volume:.3f} mm³"
    elif row["area_mm2"]:
        size = f"{row['area_mm2']:.3f} mm², {row['equivalent_diameter_um']:.0f} µm across"
    else:
        size = f"{row['area_px']} px" if row["area_px"] else "no size"
    warning = check_note(row["flags"].split(","))
    return Receipt(path, row["state"], size + warning, bool(warning))
