"""Everything that a report says, read from the tracker in one snapshot."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from tracker.database import Tracker
from tracker.design import Design
from tracker.experiments import design_of, experiment_name
from tracker.naming import natural_order
from tracker.report.matters import Matter, matters_of
from tracker.statistics.cysts import cystic_against_compact, with_nearest_photo
from tracker.statistics.results import Results, analyse, captures_of, scans_of
from tracker.thumbnails import Thumbnail, thumbnail_of

MOST_PICTURED_WARNINGS = 30
MOST_CONTACT_PICTURES = 168
MOST_SCANS = 16


@dataclass(frozen=True)
class Content:
    experiment: str
    day: date
    design: Design
    results: Results
    captures: pd.DataFrame
    """Excluded, superseded and held ones too."""
    measurements: pd.DataFrame
    new: pd.DataFrame
    contact_sheet: pd.DataFrame
    warnings: list[Matter]
    """New ones first, and among those the latest days."""
    notes: list[Matter]
    unread_files: list[tuple[str, str, str]]
    """Name, state and reason."""
    changes: list[str]
    previous_report: str | None
    thumbnails: dict[int, Thumbnail]
    scans: pd.DataFrame
    scans_with_photos: pd.DataFrame
    diffusion: pd.DataFrame

    @property
    def pictured_warnings(self) -> list[Matter]:
        return _pictured(self.warnings)

    @cached_property
    def warned_captures(self) -> set[int]:
        return {capture for matter in self.warnings for capture in matter.captures}


def _pictured(warnings: list[Matter]) -> list[Matter]:
    return [m for m in warnings if m.is_new and m.finding.point][:MOST_PICTURED_WARNINGS]


def gather(tracker: Tracker, experiment_id: int | None, day: date | None = None) -> Content:
    """As of the end of `day`, or of now. Without an experiment the report is an empty one."""
    with tracker.transaction("DEFERRED"):
        today = str(day or date.today())
        design = design_of(tracker, experiment_id) if experiment_id else Design()
        name = experiment_name(tracker, experiment_id) if experiment_id else "No experiment yet"
        captures = captures_of(tracker, experiment_id, day)
        counting = captures[captures.counts]
        measurements = counting[counting.modality == "photo"]
        new = _new_among(counting, tracker, experiment_id, day)
        matters = (
            matters_of(tracker, experiment_id, day, today, set(new.capture_id))
            if experiment_id
            else []
        )
        warnings = [matter for matter in matters if matter.finding.severity == "warning"]
        sheet = _contact_sheet(new)
        results, scans = analyse(measurements, design), scans_of(tracker, experiment_id, day)
        shown = {
            *sheet.capture_id,
            *scans.sort_values("day")
            .drop_duplicates("organoid_id", keep="last")
            .capture_id.tail(MOST_SCANS),
            *(m.finding.point.capture_id for m in _pictured(warnings) if m.finding.point),
        }
        return Content(
            experiment=name,
            day=date.fromisoformat(today),
            design=design,
            results=results,
            captures=captures,
            measurements=measurements,
            new=new,
            contact_sheet=sheet,
            warnings=warnings,
            notes=[matter for matter in matters if matter.finding.severity == "note"],
            unread_files=_unread_files(tracker, experiment_id, today),
            changes=_changes(tracker, experiment_id, today),
            previous_report=tracker.value(
                "SELECT max(day) FROM daily_reports WHERE experiment_id = ? AND day < ?",
                experiment_id,
                today,
            ),
            thumbnails={
                key: thumbnail for key in shown if (thumbnail := thumbnail_of(tracker, int(key)))
            },
            scans=scans,
            scans_with_photos=with_nearest_photo(scans, results.sizes),
            diffusion=cystic_against_compact(scans),
        )


def _new_among(
    counting: pd.DataFrame, tracker: Tracker, experiment_id: int | None, day: date | None
) -> pd.DataFrame:
    """For an earlier day, what its report told; if it had none, what was captured on it."""
    if day and tracker.value(
        "SELECT 1 FROM daily_reports WHERE experiment_id = ? AND day = ?", experiment_id, str(day)
    ):
        return counting[counting.reported_on == str(day)]
    if day and str(day) <= (tracker.setting("last_closed_day") or str(date.today() - timedelta(1))):
        times = counting.captured_at.fillna(counting.recorded_at).astype(str)
        return counting[times.str.startswith(str(day))]
    today = str(day or date.today())
    return counting[counting.reported_on.isna() | (counting.reported_on == today)]


def _contact_sheet(new: pd.DataFrame) -> pd.DataFrame:
    latest = new[new.picture_id.notna() & (new.modality == "photo")].sort_values(
        ["day", "stage_order"], ascending=False, kind="stable"
    )
    kept = latest.head(MOST_CONTACT_PICTURES)
    order = [
        (
            -r["day"],
            -r["stage_order"],
            r["lab"],
            natural_order(r["clone"]),
            natural_order(r["org_id"]),
        )
        for r in kept.to_dict("records")
    ]
    return kept.iloc[sorted(range(len(order)), key=order.__getitem__)]


def _unread_files(
    tracker: Tracker, experiment_id: int | None, today: str
) -> list[tuple[str, str, str]]:
    found = tracker.execute(
        "SELECT path, state, reason FROM unsettled_files"
        " WHERE experiment_id = ? AND state != 'waiting' AND date(since) <= ? ORDER BY path",
        experiment_id,
        today,
    )
    return [(PurePath(path).name, state, reason) for path, state, reason in found]


def _changes(tracker: Tracker, experiment_id: int | None, today: str) -> list[str]:
    rows = tracker.rows(
        "SELECT DISTINCT summary, author, reason, undone_at FROM changes WHERE experiment_id = ?1"
        " AND coalesce(reported_on, ?2) = ?2 AND date(made_at) <= ?2"
        " AND action NOT IN ('accept', 'approve') ORDER BY id",
        experiment_id,
        today,
    )
    return [
        ("Undone: " if row["undone_at"] else "")
        + row["summary"]
        + (f" ({row['author']})" if row["author"] else "")
        + (f": {row['reason']}" if row["reason"] else "")
        for row in rows
    ]
