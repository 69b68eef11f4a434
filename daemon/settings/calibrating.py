"""Keeps the config's calibrations and the tracker's sizes in step, whichever changes first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from daemon.errors import ConfigError, UserError
from daemon.settings.calibration import CalibrationEntry
from daemon.settings.config import Config, load_config
from daemon.settings.toml_files import parse, read_text
from tracker.decisions import Recalibrate, Signature
from tracker.errors import ChoiceNeededError
from tracker.model import Calibration
from tracker.naming import counted
from tracker.record.settings import adopt_calibrations, note_rescaling
from tracker.store import places, scales
from tracker.store.database import Tracker

_LIMITS = ("objective", "usual_objective", "days", "from_date", "until_date")


def follow_config(tracker: Tracker, config: Config) -> None:
    """Takes up moved watch folders, and calibrations that were edited by hand."""
    places.follow_watch_folders(tracker, config.watch)
    if scales.calibrations(tracker) == config.calibrations:
        return
    # `config` may be the older of the two, so the file is read again under the lock.
    with tracker.transaction(), suppress(ConfigError, OSError):
        if (entries := load_config(config.path).calibrations) != scales.calibrations(tracker):
            rescaling = adopt_calibrations(tracker, entries)
            if rescaling.changed or rescaling.filled:
                note_rescaling(tracker, rescaling, Signature(f"an edit of {config.path.name}"))


def checked_calibration(scope: dict[str, Any], um: float, px: float) -> Calibration:
    """Raises ConfigError with what is wrong."""
    fields = {key: value for key, value in scope.items() if value}
    text = tomlkit.dumps(fields | {"scale_bar": {"um": um, "px": px}})
    return parse(text, CalibrationEntry, Path("The calibration")).calibration


def as_configured(config: Config, wanted: Sequence[Calibration]) -> list[Calibration]:
    scopes = {entry.scope for entry in wanted}
    return [entry for entry in config.calibrations if entry.scope in scopes]


def change_for(config: Config, wanted: Sequence[Calibration]) -> Recalibrate:
    """An entry for the very same pictures is corrected; otherwise one is added."""
    added = []
    for entry in wanted:
        same = [old for old in config.calibrations if old.scope == entry.scope]
        # New optics serve the same names as those that they follow.
        alike = same or [old for old in config.calibrations if old.scope[:4] == entry.scope[:4]]
        if alike:
            entry = replace(entry, lab=alike[-1].lab, usual_objective=alike[-1].usual_objective)
        if same != [entry]:
            added.append(entry)
    scopes = {entry.scope for entry in added}
    return Recalibrate(
        tuple(old for old in config.calibrations if old.scope in scopes), tuple(added)
    )


def recalibrate(
    tracker: Tracker,
    path: Path,
    wanted: Sequence[Calibration],
    signature: Signature,
    is_correction: bool,
) -> int | None:
    """Returns the edit's number, or None if the config already says this.

    Raises ChoiceNeededError if stored sizes would change, unless that is a correction or the
    entry is a new one that starts on a date.
    """
    with tracker.transaction():
        follow_config(tracker, config := load_config(path))
        if not (change := change_for(config, wanted)).added:
            return None
        is_dated = not change.removed and all(entry.from_date for entry in change.added)
        return _make(tracker, config, change, signature, is_correction or is_dated)


def remove_calibration(
    tracker: Tracker, path: Path, entry: Calibration, signature: Signature, is_sure: bool
) -> int:
    """Raises ChoiceNeededError if stored sizes would change, unless the person `is_sure`."""
    with tracker.transaction():
        follow_config(tracker, config := load_config(path))
        return _make(tracker, config, Recalibrate((entry,), ()), signature, is_sure)


def _make(
    tracker: Tracker, config: Config, change: Recalibrate, signature: Signature, may_rescale: bool
) -> int:
    text, entries = with_change(config, change)
    rescaling = adopt_calibrations(tracker, entries)
    if rescaling.changed and not may_rescale:
        raise ChoiceNeededError(
            f"This would change {counted(rescaling.changed.total(), 'stored size')}."
        )
    number = note_rescaling(tracker, rescaling, signature)
    write_config(config, text)
    return number


def take_back(tracker: Tracker, path: Path, change: Recalibrate) -> None:
    """Call it within the transaction that undoes the edit."""
    follow_config(tracker, config := load_config(path))
    if not set(change.added) <= set(config.calibrations):
        raise UserError("That calibration has been changed again since. Undo the later edit first.")
    text, entries = with_change(config, Recalibrate(change.added, change.removed))
    adopt_calibrations(tracker, entries)
    write_config(config, text)


def with_change(config: Config, change: Recalibrate) -> tuple[str, scales.Calibrations]:
    """The config's new text, with all its comments, and the calibrations that it then gives."""
    document: Any = tomlkit.parse(read_text(config.path))
    tables: Any = next((document[key] for key in document if key.lower() == "calibration"), [])
    to_add, to_remove = {entry.scope: entry for entry in change.added}, []
    for table, entry in zip(tables, config.calibrations, strict=True):
        new = to_add.get(entry.scope)
        if entry in change.removed and new and replace(new, um=entry.um, px=entry.px) == entry:
            key, value = _scale_setting(to_add.pop(entry.scope))
            for old in [k for k in table if k.lower() in ("scale_bar", "um_per_px") and k != key]:
                del table[old]
            table[key] = value
        elif entry in change.removed:
            to_remove.append(table.as_string())
    text = tomlkit.dumps(document)
    for body in to_remove:
        comments = "".join(line for line in body.splitlines(True) if line.lstrip().startswith("#"))
        header = r"(?im)^[ \t]*\[\[\s*calibration\s*\]\].*\n"
        text = re.sub(header + re.escape(body), comments.replace("\\", r"\\"), text, count=1)
    for entry in to_add.values():
        limits = {key: _tidy(getattr(entry, key)) for key in _LIMITS if getattr(entry, key)}
        fields = {"lab": entry.lab, "image_size": _tidy(entry.image_size or "any"), **limits}
        body = tomlkit.dumps(fields | dict([_scale_setting(entry)]))
        text = f"{text.rstrip()}\n\n[[calibration]]\n{body}"
    entries = parse(text, Config, config.path).calibrations
    if set(entries) != (set(config.calibrations) - set(change.removed)) | set(change.added):
        raise UserError(f"Please make this change in {config.path}, whose layout is unusual.")
    return text.rstrip() + "\n", entries


def _scale_setting(entry: Calibration) -> tuple[str, Any]:
    if entry.px == 1:
        return "um_per_px", _tidy(entry.um)
    return "scale_bar", tomlkit.value(f"{{ um = {_tidy(entry.um)}, px = {_tidy(entry.px)} }}")


def _tidy(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_tidy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def write_config(config: Config, text: str) -> None:
    """In place, so that its owner and permissions stay. The old text is never cut first."""
    with config.path.open("r+", encoding="utf-8") as file:
        file.write(text)
        file.truncate()
