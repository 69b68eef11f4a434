"""Gathers sources into captures: the files that come from one press of the button."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tracker.decisions import Correct, Exclude, Move, Relabel, Step
from tracker.grouping import grouped
from tracker.model import PHOTO, Label, Name, Source
from tracker.naming import file_name, name_key, without_export_folder
from tracker.record.identity import Rules, decided
from tracker.record.likeness import Likeness

ONE_EXPORT_SECONDS = 60
BORROWED = 200
"""The rank of a file that has its name from a copy."""
_PLANE_MARK = re.compile(r"^[^_.]*(_[^.]*|)\..*$")


@dataclass(eq=False)
class Trail:
    """A source as it is now, after whatever renames, moves and tag edits."""

    source: Source
    selves: list[Source]
    """All that it has been, in the order in which they turned up."""
    steps: list[Step] = field(default_factory=list)
    experiment_id: int = 0
    label: Label | None = None
    """What its name says and, once its capture has been identified, what it shows."""
    suffix_meaning: str | None = None
    exclusion: str | None = None

    @cached_property
    def name(self) -> Name:
        """A new name that says nothing is no reason to drop a measurement."""
        named = [source.name for source in (*self.selves, self.source) if source.name.label]
        return named[-1] if named else self.source.name

    @cached_property
    def folders(self) -> list[str]:
        return [without_export_folder(source.folder) for source in (*self.selves, self.source)]

    @property
    def place(self) -> tuple[str, str]:
        """Where it was first saved."""
        return self.selves[0].origin, self.folders[0]

    @property
    def arrival(self) -> tuple[float, float, float, str]:
        first = self.selves[0]
        return first.merged or first.noticed, first.captured, first.modified, first.path

    @property
    def noticed(self) -> float:
        """On the PC that first had it."""
        return self.selves[0].noticed

    @cached_property
    def former_state(self) -> str | None:
        """What format 1 made of it, for as long as that is about the same name."""
        first = self.selves[0]
        has_returned = first.former_state == "overwritten" and len(self.selves) > 1
        is_renamed = first.name.label not in (None, self.name.label)
        return None if has_returned or is_renamed else first.former_state

    @property
    def former_capture(self) -> str | None:
        return self.selves[0].former_capture if self.former_state else None


def trails_of(sources: Sequence[Source], steps: Sequence[Step], rules: Rules) -> list[Trail]:
    """`sources` are in the order in which they were recorded."""
    before = grouped(sources, lambda source: source.successor_id)
    on_source = grouped(steps, lambda step: step.source_id)
    trails = []
    for source in before.get(None, []):
        selves = [source]
        for later in selves:
            selves += before.get(later.id, [])
        trail = Trail(source, sorted(selves, key=lambda s: (s.noticed, s.id)))
        trail.steps = [step for one in trail.selves for step in on_source.get(one.id, [])]
        trails.append(trail)
    if steps:
        _pass_on_to_copies(trails)
    for trail in trails:
        home = trail.source.experiment_id
        trail.steps.sort(key=lambda step: step.id)
        # Moving the file into another experiment's folder is a later decision.
        trail.steps = [
            s for s in trail.steps if not isinstance(s.decision, Move) or s.home_id == home
        ]
        trail.experiment_id = moved_to(trail.steps) or rules.experiment_for(home, trail.folders)
        trail.label, trail.suffix_meaning = rules.read_suffix(trail.name, trail.experiment_id)
    return trails


def moved_to(steps: Sequence[Step]) -> int | None:
    moves = decided(steps, Move)
    return moves[-1][0].experiment_id if moves else None


def _pass_on_to_copies(trails: list[Trail]) -> None:
    """A copy in another experiment starts with the decisions that had been made by then."""
    with_pictures = (trail for trail in trails if trail.source.picture_id)
    for twins in grouped(with_pictures, lambda t: (t.source.picture_id, t.name.label)).values():
        made = [(trail, step) for trail in twins for step in trail.steps]
        for trail in (twin for twin in twins if not twin.former_state):
            trail.steps += [
                step
                for other, step in made
                if other.source.experiment_id != trail.source.experiment_id
                and isinstance(step.decision, Exclude | Relabel)
                and step.made < trail.noticed
            ]


def gather(trails: Sequence[Trail], likeness: Likeness) -> Iterator[list[Trail]]:
    """The files of each capture, in order of arrival."""
    _lend_names(trails)
    ordered = sorted(trails, key=lambda trail: (trail.source.captured, trail.arrival))
    for namesakes in grouped(ordered, _name_of).values():
        captures: list[list[Trail]] = []
        for trail in namesakes:
            linked = [files for files in captures if _belongs_to(trail, files, likeness)]
            if not linked:
                captures.append([trail])
                continue
            linked.sort(key=lambda files: not any(is_copy(trail, other) for other in files))
            linked[0].append(trail)
            for files in linked[1:]:  # it links a capture's original with its later channels
                if not any(_are_two_captures(a, b, likeness) for a in files for b in linked[0]):
                    linked[0] += files
                    captures.remove(files)
        yield from (sorted(files, key=lambda trail: trail.arrival) for files in captures)


def _lend_names(trails: Sequence[Trail]) -> None:
    """A copy under a name that says nothing is a copy, and needs no naming."""
    with_pictures = (t for t in trails if t.source.picture_id and not t.source.is_withdrawn)
    for twins in grouped(with_pictures, lambda t: (t.source.picture_id, t.experiment_id)).values():
        if len(twins) > 1:
            first = min(twins, key=lambda trail: (trail.label is None, trail.arrival))
            for trail in twins:
                if not (trail.label or trail.former_state or decided(trail.steps, Relabel)):
                    trail.name = replace(first.name, variant=trail.name.variant, rank=BORROWED)
                    trail.label, trail.suffix_meaning = first.label, first.suffix_meaning
                    trail.folders = first.folders


def _name_of(trail: Trail) -> tuple[object, ...]:
    source, label = trail.source, trail.label
    if source.is_withdrawn or source.is_mask or source.picture_id is None:
        return (source.id,)
    named = (
        (label.slot, label.objective) if label else (trail.folders[-1], name_key(trail.name.stem))
    )
    return source.experiment_id, source.modality, named, trail.suffix_meaning in (None, "exclude")


def is_copy(one: Trail, other: Trail) -> bool:
    """The same pixels, or the same row of a table."""
    if one.former_capture and other.former_capture:
        return one.former_capture == other.former_capture
    first, second = one.source, other.source
    if first.picture_id or second.picture_id:
        return first.picture_id == second.picture_id
    areas = [(first.area_px, second.area_px), (first.stated_area_um2, second.stated_area_um2)]
    return same_areas(areas)


def same_areas(pairs: Sequence[tuple[float | None, float | None]]) -> bool:
    """Allows for the digits that a spreadsheet drops when it saves."""
    shared = [(one, other) for one, other in pairs if one and other]
    return bool(shared) and all(math.isclose(*pair, rel_tol=1e-4) for pair in shared)


def _belongs_to(trail: Trail, files: list[Trail], likeness: Likeness) -> bool:
    # Format 1 named each file by itself, so its captures are put together once they are named.
    if trail.former_state and any(other.former_state for other in files):
        return False
    if any(len({moved_to(trail.steps), moved_to(f.steps)} - {None}) > 1 for f in files):
        return False
    if any(is_copy(trail, other) for other in files):
        return True
    return any(_is_export(trail, other, likeness) for other in files) and not any(
        _are_two_captures(trail, other, likeness) for other in files
    )


def _form(trail: Trail) -> tuple[object, ...]:
    name, source = trail.name, trail.source
    variant = name.variant.replace(".jpeg", ".jpg").replace(".tiff", ".tif")
    return name.suffix.lower(), variant, source.width, source.height


def _are_two_captures(one: Trail, other: Trail, likeness: Likeness) -> bool:
    """One press of the button gives one file of each form."""
    if one.former_state and other.former_state:
        return True
    is_same_form = _form(one) == _form(other)
    return is_same_form and not is_copy(one, other) and not _is_resaved(one, other, likeness)


def _is_resaved(one: Trail, other: Trail, likeness: Likeness) -> bool:
    """Otherwise it would pass for a retake, and shed what a person had decided about it."""
    earlier, later = sorted((one, other), key=lambda trail: trail.arrival)
    return (
        any(
            isinstance(step.decision, Exclude | Relabel | Correct) and step.made < later.noticed
            for step in earlier.steps
        )
        and one.place == other.place
        and likeness.resaved(one.source, other.source)
    )


def _is_export(one: Trail, other: Trail, likeness: Likeness) -> bool:
    """Another format, size or channel of the same capture."""
    if one.name.take != other.name.take:
        return False
    first, second = one.source, other.source
    at_once = (
        one.place == other.place and abs(first.captured - second.captured) <= ONE_EXPORT_SECONDS
    )
    if first.modality != PHOTO:
        return at_once and file_name(first.path) != file_name(second.path)
    # Channels and focus planes look unlike each other, so only their time can link them.
    planes = {_PLANE_MARK.sub(r"\1", trail.name.variant) for trail in (one, other)}
    return (at_once and len(planes) > 1) or likeness.same_view(first, second)
