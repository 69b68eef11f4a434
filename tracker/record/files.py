"""Records what became of a file. Call each function within a transaction, and then `settle`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from tracker.decisions import Note, Signature, Step
from tracker.model import MRI, File, Name, Reading, Source
from tracker.naming import file_name, name_key
from tracker.store import edits, experiments, measurements, pictures, places, sources
from tracker.store.database import Tracker, timestamp
from tracker.store.sources import Twin

IsInPlace = Callable[[str, str], bool]
"""Whether a path still holds the file that had this signature."""


@dataclass(frozen=True)
class Recorded:
    source_id: int
    touched: tuple[int, ...]
    """The sources whose facts changed. Empty if the file was no news."""


def record(
    tracker: Tracker,
    file: File,
    name: Name,
    reading: Reading,
    is_in_place: IsInPlace,
    remeasured: bool = False,
) -> Recorded:
    """Recording a file again adds nothing."""
    picture_id = pictures.find_picture(tracker, reading.picture, reading.sha256)
    twins = sources.twins_of(tracker, picture_id, file.path) if picture_id else []
    picture_id = picture_id or pictures.add_picture(tracker, reading.picture)
    left = next((t for t in twins if t.path == file.path or not _is_there(t, is_in_place)), None)
    twin = left or next(iter(twins), None)
    known = sources.load_sources(tracker, [twin.id])[0] if twin else None
    if twin and known and twin.state != "held" and _is_only_archived(tracker, known, file):
        file = replace(file, experiment_id=known.experiment_id)
    earlier = known if left else None
    touched = _withdraw_overwritten(tracker, file, earlier)

    if left and earlier and _is_unchanged(left, earlier, file, reading):
        source_id = earlier.id
    else:
        taken = min(reading.stated_time or file.modified, file.noticed)
        known_on = timestamp(None if twins else taken)[:10]
        source_id = sources.add_file(tracker, file, name, reading, picture_id, known_on)
        if earlier:
            _succeed(tracker, earlier, source_id, file, name)
        for copy in twins:
            places.note_copied(tracker, copy.id)

    if known and not remeasured and _keeps_outline(tracker, known, name, reading):
        outline_id = known.outline_id
    else:
        outline_id = pictures.add_outline(tracker, picture_id, reading.outline)
        if known:
            pictures.set_preview(tracker, picture_id, reading.picture.preview_jpeg)
    is_retagged = bool(left and left.sha256 != reading.sha256)
    read = (
        outline_id,
        *_scale_and_time(file, reading, earlier, is_retagged),
        *_hints(reading, earlier),
    )
    if not earlier or source_id != earlier.id or read != _as_read(earlier):
        sources.add_reading(tracker, source_id, *read)
        touched.append(source_id)
    places.note_file(tracker, file, source_id)
    if len(twins) > bool(left):
        places.note_copied(tracker, source_id)
    return Recorded(source_id, tuple(touched))


def _is_there(twin: Twin, is_in_place: IsInPlace) -> bool:
    return twin.signature is not None and is_in_place(twin.path, twin.signature)


def _is_unchanged(twin: Twin, source: Source, file: File, reading: Reading) -> bool:
    then = twin.path, twin.sha256, source.experiment_id, source.is_withdrawn
    return then == (file.path, reading.sha256, file.experiment_id, False)


def _as_read(source: Source) -> tuple[object, ...]:
    time = source.captured, source.time_is_stated
    return source.outline_id, source.stated_um_per_px, *time, source.offered_um_per_px, source.light


def _hints(reading: Reading, earlier: Source | None) -> tuple[float | None, str]:
    is_known = (
        earlier and earlier.light in ("transmitted", "other") and reading.light in ("", "dark")
    )
    return reading.offered_um_per_px, earlier.light if earlier and is_known else reading.light


def _scale_and_time(
    file: File, reading: Reading, earlier: Source | None, is_retagged: bool
) -> tuple[float | None, float, bool]:
    """What a sidecar said stays true if the picture moves on without it."""
    is_open = earlier and not reading.offered_um_per_px
    scale = reading.stated_um_per_px or (earlier.stated_um_per_px if earlier and is_open else None)
    # A program that edits tags also writes the time at which it did so.
    if earlier and (is_retagged or not reading.stated_time):
        return scale, earlier.captured, earlier.time_is_stated
    return scale, reading.stated_time or file.modified, reading.stated_time is not None


def _keeps_outline(tracker: Tracker, known: Source, name: Name, reading: Reading) -> bool:
    """A picture is outlined anew only by `reprocess`, or when it goes to another lab's model."""
    if reading.modality == MRI:
        # A scan follows the files beside it, unless some of them have merely gone.
        stored = pictures.load_outline(tracker, known.outline_id)
        return {f[::2] for f in reading.outline.features} < {f[::2] for f in stored.features}
    before, after = known.name.label, name.label
    return not after or bool(before and name_key(before.lab) == name_key(after.lab))


def _is_only_archived(tracker: Tracker, known: Source, file: File) -> bool:
    """Put from its experiment's folder into a plain one further out, which names no other."""
    if not file.folder or known.experiment_id == file.experiment_id:
        return False
    homes = experiments.homes(tracker)
    outer = {home.folder for home in homes if home.experiment_id == file.experiment_id}
    before = [home.folder for home in homes if home.experiment_id == known.experiment_id]
    return any(outer.intersection(place.parents) for place in before or [Path(known.path)])


def _withdraw_overwritten(tracker: Tracker, file: File, earlier: Source | None) -> list[int]:
    """What the path held before stays, unless it had no name or was only the start of this file."""
    source_id = places.source_at(tracker, file.path)
    if not source_id or (earlier and earlier.id == source_id):
        return []
    old = measurements.find_measurement(tracker, source_id)
    is_unnamed = old and old.state == "held" and not old.label and not old.question
    if (
        old
        and old.source_id == source_id
        and (is_unnamed or sources.is_unfinished(tracker, source_id))
    ):
        sources.end_source(tracker, source_id)
        return [source_id]
    return []


def _succeed(tracker: Tracker, earlier: Source, source_id: int, file: File, name: Name) -> None:
    sources.end_source(tracker, earlier.id, source_id)
    if earlier.path != file.path:
        places.unlist(tracker, earlier.id)
    if name.label and (name.label, name.suffix) != (earlier.name.label, earlier.name.suffix):
        summary = f"Renamed {file_name(earlier.path)} to {file_name(file.path)}"
        edit_id, _ = edits.add_edit(tracker, Signature(""), can_be_undone=False)
        edits.add_steps(tracker, edit_id, [Step(Note(), summary, file.experiment_id, source_id)])
    elif file.experiment_id == earlier.experiment_id:
        sources.pass_on_report_mark(tracker, earlier.id, source_id)


def record_unread(tracker: Tracker, file: File, state: str, reason: str) -> str:
    """For a file that is `waiting`, `held` or `failed` without having given a picture.

    Whatever the path held before keeps counting. Returns the reason, which then says so.
    """
    if reason:
        old = measurements.find_measurement(tracker, places.source_at(tracker, file.path))
        reason += " Its earlier measurement still counts." if old and old.counts else ""
    places.note_file(tracker, file, state=state, reason=reason)
    return reason


def record_gone(tracker: Tracker, paths: Iterable[str], is_in_place: IsInPlace) -> list[int]:
    """A file that was measured keeps counting, as itself or as a copy that is still there.

    One that was held needs no more attention. Returns the sources whose facts changed.
    """
    touched = []
    for path in paths:
        source_id = places.source_at(tracker, path)
        places.note_gone(tracker, path)
        old = measurements.find_measurement(tracker, source_id)
        if not old or old.source_id != source_id:
            continue
        [gone] = sources.load_sources(tracker, [old.source_id])
        if heir := _heir(tracker, gone, is_in_place):
            file = File(heir.path, heir.experiment_id, heir.folder, "", 0, 0)
            _succeed(tracker, gone, heir.id, file, heir.name)
        elif old.state == "held":
            sources.end_source(tracker, gone.id)
            places.unlist(tracker, gone.id)
        else:
            continue
        touched.append(gone.id)
    return touched


def _heir(tracker: Tracker, gone: Source, is_in_place: IsInPlace) -> Source | None:
    """Copying a file and deleting the first is moving it."""
    twins = sources.twins_of(tracker, gone.picture_id, gone.path)
    present = [twin.id for twin in twins if twin.id != gone.id and _is_there(twin, is_in_place)]
    # An exclusion of one of its names must not pass to the other.
    decided = [s for s in edits.steps_on(tracker, [gone.id]) if s.source_id == gone.id]
    is_decided = any(not isinstance(step.decision, Note) for step in decided)
    for heir in sources.load_sources(tracker, present):
        same_name = (heir.name.label, heir.experiment_id) == (gone.name.label, gone.experiment_id)
        if same_name or not is_decided or all(step.made < heir.noticed for step in decided):
            return heir
    return None
