"""Names the pictures of an old archive by a pattern."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

from daemon.errors import UserError
from daemon.ingest.experiment_folders import experiment_called, notice_folders
from daemon.naming.patterns import Match, Pattern
from daemon.settings.config import Config
from daemon.settings.experiment_files import experiment_folder, read_design
from tracker.decisions import Signature
from tracker.model import Label
from tracker.naming import counted, file_safe, name_key, organoid_key, stage_named
from tracker.record.bulk_naming import naming_steps
from tracker.record.edits import make
from tracker.record.roster import roster
from tracker.store import experiments, measurements, places
from tracker.store.database import Tracker
from tracker.wells import plate_name, with_plate

MOST_EXPERIMENTS = 500


@dataclass(frozen=True)
class Archive:
    folder: Path
    pattern: Pattern
    lab: str | None
    seeded: date | None = None
    experiment: str | None = None


@dataclass
class Reading:
    """What a pattern makes of some files, each by its path."""

    named: dict[str, tuple[Label, str]] = field(default_factory=dict)
    """With the experiment's name, or an empty one for the experiment that the file is in."""
    unmatched: dict[str, str] = field(default_factory=dict)
    """With the reason."""

    def summary(self) -> str:
        labels = [(experiment, label) for label, experiment in self.named.values()]
        days = sorted({label.day for _, label in labels})
        kinds: dict[str, set[object]] = {
            "experiment": {name.casefold() for name, _ in labels},
            "clone": {name_key(label.clone) for _, label in labels},
            "organoid": {(name.casefold(), label.organoid) for name, label in labels},
        }
        found = ", ".join(counted(len(own), kind) for kind, own in kinds.items())
        span = " to ".join(f"{day:g}" for day in dict.fromkeys(days[:1] + days[-1:]))
        slots = Counter(
            (name.casefold(), label.slot, label.objective, os.path.splitext(path)[1].lower())
            for path, (label, name) in self.named.items()
        )
        shared = sum(count - 1 for count in slots.values())
        return (
            f"The pattern names {counted(len(labels), 'file')}"
            + (f": {found}, day{'s' * (len(days) > 1)} {span}." if days else ".")
            + " Files that get another's name, and are held unless they are its copy or retake:"
            f" {shared}."
            * bool(shared)
            + f" Files that it does not name: {len(self.unmatched):,}." * bool(self.unmatched)
        )


def archive_of(
    folder: Path,
    text: str,
    lab: str | None,
    seeded: date | None = None,
    experiment: str | None = None,
) -> Archive:
    try:
        pattern = Pattern(text)
    except ValueError as error:
        raise UserError(f"The pattern {error}.") from error
    if not lab and not pattern.has("lab"):
        raise UserError(
            "The pattern has no {lab}, so give the microscope's name as the lab (--lab)."
        )
    if lab and "_" in lab:
        raise UserError("A lab's name cannot hold an underscore. Use a hyphen.")
    return Archive(folder, pattern, lab, seeded, experiment)


def read_paths(tracker: Tracker, config: Config, archive: Archive, paths: Iterable[str]) -> Reading:
    """It measures and names nothing."""
    notice_folders(tracker, config)

    @cache
    def known(name: str, folder: str) -> tuple[date | None, dict[str, set[str]]]:
        """The experiment's seeding date, and the clones that it has under each id."""
        home = experiment_folder(Path(folder), config)
        at_home = next(
            (h.experiment_id for h in experiments.homes(tracker) if h.folder == home), None
        )
        key = experiments.find_experiment(tracker, name) if name else at_home
        design = experiments.design_of(tracker, key) if key else None
        if not (design and design.seeded):
            design = read_design(config.watch[0] / name if name and home in config.watch else home)
        clones: dict[str, set[str]] = {}
        for member in roster(tracker, key) if key and not archive.pattern.has("clone") else ():
            clones.setdefault(organoid_key(member.org_id), set()).add(member.clone)
        return archive.seeded or (design.seeded if design else None), clones

    reading = Reading()
    for path in paths:
        try:
            match = archive.pattern.match(Path(path).relative_to(archive.folder).as_posix())
            typed = match.fields.get("experiment", archive.experiment)
            name = file_safe(typed).lstrip(".") if typed else ""
            needs_more = isinstance(match.day, date) or not archive.pattern.has("clone")
            facts = known(name, os.path.dirname(path)) if needs_more else (None, {})
            reading.named[path] = _label(match, archive.lab, *facts), name
        except ValueError as error:
            reading.unmatched[path] = str(error)
    if len({name for _, name in reading.named.values()}) > MOST_EXPERIMENTS:
        raise UserError(f"The pattern gives over {MOST_EXPERIMENTS} experiments. Check its fields.")
    return reading


def _label(
    match: Match, lab: str | None, seeded: date | None, clones: dict[str, set[str]]
) -> Label:
    fields, day = match.fields, match.day
    if isinstance(day, date):
        if not seeded:
            raise ValueError("it has a date, but its experiment has no seeding date to count from")
        if day < seeded:
            raise ValueError(f"its date is before the seeding on {seeded}")
        day = float((day - seeded).days)
    org_id = with_plate(fields["organoid"], plate_name(fields.get("plate", "")))
    candidates = {fields["clone"]} if "clone" in fields else clones.get(organoid_key(org_id), set())
    if len(candidates) != 1:
        raise ValueError("the pattern has no {clone}, and the sample sheet gives it no single one")
    stage, objective = stage_named(fields.get("stage", "")), fields.get("objective", "")
    return Label(
        org_id, next(iter(candidates)), day, fields.get("lab") or lab or "", stage, objective
    )


def experiments_for(tracker: Tracker, config: Config, reading: Reading) -> dict[str, int]:
    """Makes those that are new."""
    names = dict.fromkeys(name for _, name in reading.named.values() if name)
    return {name: experiment_called(tracker, config, name) for name in names}


def apply(
    tracker: Tracker, config: Config, archive: Archive, reading: Reading, signature: Signature
) -> int | None:
    """One edit for all files that have been measured. None if they have these names already."""
    with tracker.transaction():
        ids = experiments_for(tracker, config, reading)
        paths = {key: path for path in reading.named if (key := places.source_at(tracker, path))}
        named = []
        for one in reversed(measurements.measurements(tracker, paths)):
            label, name = reading.named[paths[one.source_id]]
            home = ids.get(name, one.experiment_id)
            if not one.label or (one.label.slot, one.experiment_id) != (label.slot, home):
                named.append((one, label, home))
        summary = f"Named {counted(len(named), 'file')} by the pattern {archive.pattern.text}"
        steps = naming_steps(tracker, named, "pattern", summary)
        return make(tracker, steps, signature) if steps else None


def unnamed_below(tracker: Tracker, folder: Path, after_source_id: int = 0) -> Sequence[str]:
    prefix = os.path.join(folder, "")
    return [
        path for path in places.unnamed_files(tracker, after_source_id) if path.startswith(prefix)
    ]


def follow_patterns(tracker: Tracker, config: Config) -> None:
    """Tries each file once under each of the config's patterns, so that an undo holds."""
    for entry in config.pattern:
        archive = archive_of(entry.folder, entry.pattern, entry.lab or config.lab, entry.seeded)
        setting = f"pattern {entry.model_dump_json()}"
        tried, newest = int(tracker.setting(setting) or 0), places.newest_source(tracker)
        if newest > tried:
            with tracker.transaction():
                paths = unnamed_below(tracker, entry.folder, int(tracker.setting(setting) or 0))
                reading = read_paths(tracker, config, archive, paths)
                apply(
                    tracker, config, archive, reading, Signature(f"a pattern in {config.path.name}")
                )
                tracker.set_setting(setting, str(places.newest_source(tracker)))
