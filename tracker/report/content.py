"""Everything that a report says, read from the tracker in one snapshot."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd

from tracker.anomalies.finding import ABOUT_SET_UP
from tracker.anomalies.matters import PRECEDENCE, Matter, matters_of
from tracker.grouping import grouped
from tracker.naming import file_name, listing, natural_order
from tracker.record.analysis import as_it_was
from tracker.record.questions import open_questions
from tracker.statistics.cysts import cystic_against_compact, with_nearest_photo
from tracker.statistics.results import Results, bands_of, results_of, scans_of
from tracker.store import edits, experiments, findings, places, report_days
from tracker.store.database import Tracker
from tracker.store.frames import sources_of
from tracker.store.thumbnails import Thumbnail, thumbnail_of

MOST_PICTURED_WARNINGS = 30
MOST_CONTACT_PICTURES = 168
MOST_SCANS = 16
MOST_OF_A_KIND = 3


@dataclass(frozen=True)
class Unsettled:
    """A file that does not count, or all those of one question."""

    name: str
    state: str
    reason: str
    count: int = 1


@dataclass(frozen=True)
class WarningRow:
    """One matter, or all of a kind that repeats."""

    matters: Sequence[Matter]
    is_new: bool

    @property
    def kind(self) -> str:
        return self.matters[0].first.kind

    @property
    def subject(self) -> str:
        more = f", and {len(self.matters) - 1} more" if self.matters[1:] else ""
        return self.matters[0].subject + more

    @property
    def others(self) -> str:
        """Whom else it is about."""
        names = [matter.subject.replace(", ", " ") for matter in self.matters[1:]]
        return f"Likewise: {listing(names, 12)}." if names else ""

    @property
    def message(self) -> str:
        return f"{self.matters[0].message} {self.others}".strip()


@dataclass(frozen=True)
class Content:
    experiment: str
    day: date
    results: Results
    bands: pd.DataFrame
    sources: pd.DataFrame
    """Excluded, superseded and held ones too."""
    measurements: pd.DataFrame
    new: pd.DataFrame
    contact_sheet: pd.DataFrame
    warnings: list[Matter]
    """New ones first, and among those the latest days."""
    rows: list[WarningRow]
    notes: list[WarningRow]
    new_matters: set[int]
    """By the id of their first finding."""
    warned: set[int]
    """The sources with an open warning."""
    unsettled: list[Unsettled]
    changes: list[str]
    previous_report: str | None
    thumbnails: dict[int, Thumbnail]
    scans: pd.DataFrame
    scans_with_photos: pd.DataFrame
    diffusion: pd.DataFrame
    problems: Sequence[tuple[str, str]] = ()
    """Of the set-up, each with its title."""

    def is_new(self, matter: Matter) -> bool:
        return matter.first.id in self.new_matters

    @property
    def pictured(self) -> list[WarningRow]:
        return _pictured(self.rows)


def _pictured(rows: list[WarningRow]) -> list[WarningRow]:
    return [r for r in rows if r.is_new and r.matters[0].first.source_id][:MOST_PICTURED_WARNINGS]


def _as_rows(matters: list[Matter], new: set[int]) -> list[WarningRow]:
    """Findings that are already told once for a cause, or for a group, keep their own rows."""

    def key(matter: Matter) -> tuple[object, bool]:
        is_single = matter.first.organoid_id and matter.first.kind not in ABOUT_SET_UP
        return matter.first.kind if is_single else matter.first.id, matter.first.id in new

    alike = grouped(matters, key)
    return [
        WarningRow(same if len(same) > MOST_OF_A_KIND else [matter], matter.first.id in new)
        for matter in matters
        if len(same := alike[key(matter)]) <= MOST_OF_A_KIND or matter is same[0]
    ]


def gather(tracker: Tracker, experiment_id: int | None, day: date | None = None) -> Content:
    """As things were at the end of `day`, or are now. Without an experiment it is empty."""
    if day and experiment_id and day < date.today():
        with as_it_was(tracker, experiment_id, day) as past:
            return _gather(past, experiment_id, day, tracker)
    with tracker.transaction("DEFERRED"):
        return _gather(tracker, experiment_id, day, tracker)


def _gather(
    tracker: Tracker, experiment_id: int | None, day: date | None, whole: Tracker
) -> Content:
    """`whole` has the other experiments too."""
    today = str(day or date.today())
    ids = [experiment_id] if experiment_id else []
    reported = [
        r.day for r in report_days.daily_reports(tracker) if r.experiment_id == experiment_id
    ]
    sources = sources_of(tracker, ids)
    counting = sources[sources.counts]
    measurements = counting[counting.modality == "photo"]
    new = _new_among(counting, tracker, day, had_report=today in reported)
    matters, new_matters = _matters(tracker, experiment_id, today, new)
    warnings = [matter for matter in matters if matter.first.severity == "warning"]
    sheet, rows = _contact_sheet(new), _as_rows(warnings, new_matters)
    results, scans = results_of(tracker, ids), scans_of(tracker, experiment_id)
    latest_scans = scans.sort_values("day").drop_duplicates("organoid_id", keep="last")
    shown = {
        *sheet.source_id,
        *latest_scans.source_id.tail(MOST_SCANS),
        *(row.matters[0].first.source_id for row in _pictured(rows)),
    }
    return Content(
        experiment=experiments.all_experiments(tracker).get(
            experiment_id or 0, "No experiment yet"
        ),
        day=date.fromisoformat(today),
        results=results,
        bands=bands_of(whole, experiment_id, results.rows),
        sources=sources,
        measurements=measurements,
        new=new,
        contact_sheet=sheet,
        warnings=warnings,
        rows=rows,
        notes=_as_rows([m for m in matters if m.first.severity == "note"], new_matters),
        new_matters=new_matters,
        warned=findings.warned(tracker, experiment_id)[0],
        unsettled=_unsettled(tracker, experiment_id),
        changes=_retakes(sources, new) + _changes(tracker, experiment_id, today),
        previous_report=max((earlier for earlier in reported if earlier < today), default=None),
        thumbnails={
            key: found for key in shown if key and (found := thumbnail_of(tracker, int(key)))
        },
        scans=scans,
        scans_with_photos=with_nearest_photo(scans, results.sizes),
        diffusion=cystic_against_compact(scans),
    )


def _new_among(
    counting: pd.DataFrame, tracker: Tracker, day: date | None, had_report: bool
) -> pd.DataFrame:
    """For an earlier day, what its report told; if it had none, what was captured on it."""
    if day and had_report:
        return counting[counting.reported_on == str(day)]
    if day and day <= (report_days.last_closed_day(tracker) or date.today() - timedelta(1)):
        times = counting.captured_at.fillna(counting.recorded_at).astype(str)
        return counting[times.str.startswith(str(day))]
    today = str(day or date.today())
    return counting[counting.reported_on.isna() | (counting.reported_on == today)]


def _matters(
    tracker: Tracker, experiment_id: int | None, today: str, new: pd.DataFrame
) -> tuple[list[Matter], set[int]]:
    """New ones first, and among those the latest days."""
    matters = matters_of(findings.findings_of(tracker, experiment_id))
    new_moments = set(zip(new.day, new.stage_order, new.stage, strict=True))
    is_past = today < str(date.today())
    new_ones = {
        matter.first.id
        for matter in matters
        if any(finding.last_told >= today for finding in matter.findings)
        and (not is_past or matter.moment in new_moments)
    }
    matters.sort(key=lambda m: (PRECEDENCE[m.first.kind], natural_order(m.subject)))
    matters.sort(key=lambda m: (m.first.id in new_ones, m.moment or (float("inf"),)), reverse=True)
    return matters, new_ones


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


def _unsettled(tracker: Tracker, experiment_id: int | None) -> list[Unsettled]:
    unsettled = []
    for question in open_questions(tracker):
        if held := [
            f for f in question.files if (f.experiment_id, f.state) == (experiment_id, "held")
        ]:
            more = f" and {len(held) - 1} more" if len(held) > 1 else ""
            name = "/".join(
                filter(
                    None, [held[0].folder if held[0].picture_id else "", file_name(held[0].path)]
                )
            )
            unsettled.append(Unsettled(name + more, "held", held[0].reason or "", len(held)))
    return unsettled + [
        Unsettled(file_name(file.path), file.state, file.reason)
        for file in places.unsettled_files(tracker)
        if file.experiment_id == experiment_id and file.state != "waiting" and not file.question
    ]


def replaced_by(sources: pd.DataFrame, counting: pd.DataFrame) -> pd.DataFrame:
    """The takes that these measurements count in place of."""
    key = ["organoid_id", "day", "lab", "stage", "modality"]
    superseded = sources[sources.state == "superseded"]
    return superseded.merge(counting[[*key, "path"]], on=key, suffixes=("", "_counting"))


def _retakes(sources: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    replaced = replaced_by(sources, new)
    return [
        f"{file_name(counting)} counts in place of {file_name(path)}"
        if counting != path
        else f"{file_name(path)} was saved over, and counts in place of what it held before"
        for path, counting in zip(replaced.path, replaced.path_counting, strict=True)
    ]


def _changes(tracker: Tracker, experiment_id: int | None, today: str) -> list[str]:
    return [
        ("Undone: " if edit.undone_by else "")
        + edit.summary
        + (f" ({edit.author})" if edit.author else "")
        + (f": {edit.reason}" if edit.reason else "")
        for edit in edits.unreported(tracker, experiment_id, today)
    ]
