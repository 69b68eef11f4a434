"""Earlier measurements, which come as numbers without pictures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tracker.database import Tracker, timestamp
from tracker.errors import RefusedChangeError
from tracker.naming import Label
from tracker.recording import add_outline
from tracker.records import Tracing
from tracker.settling import decode_label, encode_label, settle

IMPORTED = "imported"


@dataclass(frozen=True)
class TableRow:
    place: str
    label: Label
    area_px: float | None
    area_um2: float | None

    def has_areas(self, area_px: float | None, area_um2: float | None) -> bool:
        """Allows for the digits that a spreadsheet drops when it saves."""
        shared = [
            (a, b) for a, b in ((self.area_px, area_px), (self.area_um2, area_um2)) if a and b
        ]
        return bool(shared) and all(math.isclose(a, b, rel_tol=1e-4) for a, b in shared)


def import_rows(
    tracker: Tracker, experiment_id: int, source: str, rows: Sequence[TableRow], replace: bool
) -> int:
    """All rows or none. Returns how many were new."""
    with tracker.transaction():
        earlier = {
            decode_label(label).slot: (area_px, area_um2)
            for label, area_px, area_um2 in tracker.execute(
                "SELECT file_label, area_px, stated_area_um2 FROM captures c"
                " JOIN outlines o ON o.id = model_outline_id"
                " WHERE experiment_id = ? AND c.picture_id IS NULL ORDER BY c.id",
                experiment_id,
            )
        }
        first_seen: dict[object, TableRow] = {}
        added = []
        for row in rows:
            first = first_seen.setdefault(slot := row.label.slot, row)
            if not row.has_areas(first.area_px, first.area_um2):
                raise RefusedChangeError(
                    f"{first.place} and {row.place} give different areas for {row.label}."
                    " Delete one, or tell them apart in a `stage` column. Nothing was imported."
                )
            if first is not row or (slot in earlier and row.has_areas(*earlier[slot])):
                continue
            if slot in earlier and not replace:
                raise RefusedChangeError(
                    f"{row.place}: another area for {row.label} was imported earlier."
                    " For another batch use --experiment NAME; for corrected values use --replace."
                    " Nothing was imported."
                )
            added.append(_add(tracker, experiment_id, source, row))
        settle(tracker, added)
    return len(added)


def _diameter(area: float | None) -> float | None:
    return 2 * math.sqrt(area / math.pi) if area else None


def _add(tracker: Tracker, experiment_id: int, source: str, row: TableRow) -> int:
    um_per_px = math.sqrt(row.area_um2 / row.area_px) if row.area_um2 and row.area_px else None
    tracing = Tracing(IMPORTED, area_px=row.area_px, equivalent_diameter_px=_diameter(row.area_px))
    return tracker.insert(
        "captures",
        {
            "experiment_id": experiment_id,
            "path": source,
            "model_outline_id": add_outline(tracker, None, tracing),
            "file_label": encode_label(row.label),
            "stated_um_per_px": um_per_px,
            "stated_area_um2": row.area_um2,
            "stated_diameter_um": _diameter(row.area_um2),
            "recorded_at": timestamp(),
        },
    )
