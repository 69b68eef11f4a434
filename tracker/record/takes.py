"""A capture with its identity: one take of an organoid, or a picture that still needs a name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tracker.decisions import Approve, Correct, Exclude, Relabel, Replace, Step
from tracker.grouping import grouped
from tracker.model import ONE_CHANNEL, RETAKE_FLAGS, Design, Doubt, Label, Source
from tracker.naming import file_name, name_key, stage_named
from tracker.record.captures import BORROWED, Trail, is_copy, moved_to
from tracker.record.channels import is_settled, possible_channels
from tracker.record.identity import Rules, decided, in_force
from tracker.record.scales import FROM_FILE, Scales
from tracker.wells import with_plate

SITTING_SECONDS = 4 * 3600
ASK = "Say what it is on the review page, or with `organoid-watch answer`."
StepsByPicture = Mapping[int | None, Sequence[Step]]


@dataclass(frozen=True)
class Hold:
    reason: str
    question: str | None = None
    """Its kind, a colon, and what the files that one answer settles have in common."""
    rival: "Take | None" = None


@dataclass(eq=False)
class Take:
    files: list[Trail]
    """In order of arrival."""
    experiment_id: int
    label: Label | None
    steps: list[Step]
    exclusion: str | None = None
    hold: Hold | None = None
    """Why it cannot count, whatever other takes there are."""
    doubts: list[Doubt] = field(default_factory=list)
    open_question: str | None = None
    is_of_a_dish: bool = False
    best: Trail = field(init=False)

    @property
    def source(self) -> Source:
        """The file that is measured."""
        return self.best.source

    @property
    def day(self) -> float:
        return self.label.day if self.label else 0

    @property
    def lab(self) -> str:
        return name_key(self.label.lab) if self.label else ""

    @property
    def slot(self) -> object:
        """Of all takes that share it, one counts."""
        return self.files[0].source.modality, self.label and self.label.slot

    @property
    def place(self) -> tuple[str, str]:
        return self.files[0].place

    @property
    def arrival(self) -> tuple[float, float, float, str]:
        return self.files[0].arrival

    @cached_property
    def captured(self) -> float:
        return min(file.source.captured for file in self.files)

    @cached_property
    def keys(self) -> set[str]:
        return {source.key for file in self.files for source in file.selves}

    @property
    def is_picture(self) -> bool:
        return self.source.picture_id is not None

    @property
    def is_faulty(self) -> bool:
        flags = self.source.flags_as_a_dish if self.is_of_a_dish else self.source.flags
        return not {*RETAKE_FLAGS, "several_organoids"}.isdisjoint(flags.split(","))

    @cached_property
    def is_former(self) -> bool:
        """Format 1 took it without a question."""
        return any(file.former_state not in (None, "held") for file in self.files)

    @property
    def is_confirmed(self) -> bool:
        """A person has vouched for its name."""
        by_hand = any(rule.by != "pattern" for _, rule in decided(self.steps, Relabel))
        return self.is_former or by_hand or bool(decided(self.steps, Replace))


def takes_of(
    captures: Iterator[list[Trail]], rules: Rules, scales: Scales, on_picture: StepsByPicture
) -> list[Take]:
    named = [_identified(files, rules, on_picture) for files in captures]
    _ask_for_plates(named, rules)
    for take in named:
        if take.label and not (take.is_former or decided(take.steps, Relabel)):
            take.label = replace(take.label, lab=scales.without_counter(take.label.lab))
        for file in take.files:
            file.label, file.exclusion = take.label, take.exclusion
    takes = []
    for namesakes in grouped(named, _where_it_counts).values():
        merged: list[Take] = []
        for take in sorted(namesakes, key=lambda take: take.arrival):
            # Copies can also meet under a name that a person gave to one of them.
            pairs = ((t, a, b) for t in merged for a in t.files for b in take.files)
            if first := next((t for t, one, other in pairs if is_copy(one, other)), None):
                first.files += take.files
                first.steps += take.steps
                first.exclusion = first.exclusion or take.exclusion
            else:
                merged.append(take)
        takes += merged
    for take in takes:
        answered = rules.brightfield(take.lab, {file.name.channel for file in take.files})
        possible = possible_channels(take.files, answered)
        _choose_file(take, scales, on_picture, possible)
        if not is_settled(take.files, possible):
            _ask_for_channel(take)
        take.is_of_a_dish = rules.designs.get(take.experiment_id, Design()).is_pooled(take.day)
    return takes


def _where_it_counts(take: Take) -> object:
    source = take.files[0].source
    if not take.label or take.hold or source.is_withdrawn:
        return source.id
    objective = "" if any(file.former_state for file in take.files) else take.label.objective
    return take.experiment_id, take.slot, objective


def _identified(files: list[Trail], rules: Rules, on_picture: StepsByPicture) -> Take:
    first = files[0]
    steps = sorted((step for file in files for step in file.steps), key=lambda step: step.id)
    take = Take(files, moved_to(steps) or first.experiment_id, first.label, steps)
    take.exclusion = next((rule.reason for _, rule in reversed(decided(steps, Exclude))), None)
    relabels = in_force(steps, Relabel)
    if relabels:
        _relabel(take, *relabels[-1], rules)
    elif not first.label:
        take.hold = Hold(first.name.problem)
    else:
        _read_name(take, first.label, rules)
    if first.source.is_mask:
        reason = f"It is a mask or a drawing, and not a photograph. {ASK}"
        take.label, take.hold = None, Hold(reason, "mask:")
    corrections = [
        {step.outline_id for step, _ in in_force(on_picture.get(f.source.picture_id, ()), Correct)}
        for f in files
    ]
    labels = {(rule.label.slot, rule.label.objective) for _, rule in relabels}
    if len(labels) > 1 or max(map(len, corrections)) > 1:
        what = "given different names" if len(labels) > 1 else "outlined differently"
        take.hold = Hold(f"It was {what} on two PCs. Undo one of the edits, or make it once more.")
    return take


def _relabel(take: Take, step: Step, rule: Relabel, rules: Rules) -> None:
    first = take.files[0]
    take.label = label = rule.label
    # A plate that was declared afterwards was not yet part of the name that the person typed.
    plate = rules.plate_for(take.experiment_id, first.folders, since=step.made)
    if plate and not label.org_id.startswith(with_plate("", plate)):
        take.label = replace(label, org_id=with_plate(label.org_id, plate))
    then = next((s.name.label for s in first.selves if s.id == step.source_id), first.name.label)
    now = first.name.label
    if now and now.slot not in (then and then.slot, label.slot):
        message = (
            f"It was relabelled {label}, and its file was later renamed"
            f" {file_name(first.source.path)}. If the file's name is right, undo the relabelling."
        )
        take.doubts.append(Doubt("renamed_since", message))


def _read_name(take: Take, label: Label, rules: Rules) -> None:
    first = take.files[0]
    if plate := rules.plate_for(take.experiment_id, first.folders):
        label = replace(label, org_id=with_plate(label.org_id, plate))
    if first.name.take.isdecimal() and rules.is_numbered(take.experiment_id, label):
        label = replace(label, org_id=f"{label.org_id}-{first.name.take}")
    take.label = label
    suffix = first.name.suffix
    if first.suffix_meaning == "exclude":
        take.label, take.exclusion = None, take.exclusion or f"its name has _{suffix}"
    elif first.suffix_meaning is None and any(file.former_state for file in take.files):
        message = (
            f"Names with _{suffix.lower()} count as a time point of their own, at the usual scale,"
            f" although nobody has declared that a stage. {ASK}"
        )
        take.doubts.append(Doubt("unclear_suffix", message))
        take.open_question = f"suffix:{stage_named(suffix)}"
    elif first.suffix_meaning is None:
        reason = (
            f"_{suffix} is no part of [org_id]_[clone]_d[day]_[lab], and could be a stage,"
            f" an objective or a treatment. {ASK}"
        )
        take.label, take.hold = None, Hold(reason, f"suffix:{stage_named(suffix)}")


def _ask_for_plates(takes: list[Take], rules: Rules) -> None:
    """Once a well is known on several plates, a picture of it must say which."""
    by_well = grouped(takes, lambda t: (t.experiment_id, (n := t.files[0].label) and n.organoid))
    for (experiment_id, well), alike in by_well.items():
        plates = [rules.plate_for(experiment_id, take.files[0].folders) for take in alike]
        for take, plate in zip(alike, plates, strict=True):
            if well and any(plates) and plate is None and not (take.hold or take.is_confirmed):
                reason = f"This id is on several plates, and its folder is none of them. {ASK}"
                folder = take.files[0].folders[-1].rpartition("/")[2]
                take.label, take.hold = None, Hold(reason, f"plate:{folder}")


def _ask_for_channel(take: Take) -> None:
    if take.hold or not take.label or decided(take.steps, Correct):
        return
    channels = sorted({f.name.channel for f in take.files if f.source.light != "other"} - {""})
    question = f"channel:{take.lab} {','.join(channels)}" if channels else None
    reason = (
        f"Nothing says which of its channels is brightfield. {ASK}"
        if channels
        else "It is a fluorescence channel. Export the brightfield one beside it."
    )
    if take.is_former:
        take.doubts.append(Doubt("unclear_channel", reason))
        take.open_question = take.open_question or question
    else:
        take.hold = Hold(reason, question)


def outline_in_force(source: Source, on_picture: StepsByPicture) -> int:
    """One that a person drew, or else one that a person approved, or else the model's latest."""
    steps = on_picture.get(source.picture_id, ()) if source.picture_id else ()
    chosen = [step.outline_id for step, _ in (*decided(steps, Approve), *in_force(steps, Correct))]
    return (chosen[-1] if chosen else None) or source.outline_id


def _choose_file(
    take: Take, scales: Scales, on_picture: StepsByPicture, channels: list[str]
) -> None:
    """The original: not a copy, a later conversion, a smaller export or another channel."""
    take.best = take.files[0]
    if len(take.files) == 1:
        return

    def preference(file: Trail) -> tuple[object, ...]:
        source = file.source
        scale = file.label and scales.of(source, file.label)
        return (
            not decided(on_picture.get(source.picture_id, ()), Correct),
            file.name.rank >= ONE_CHANNEL and file.name.channel not in channels,
            source.area_px is None,
            not scale or scale.calibration == FROM_FILE,
            source.captured - take.captured > SITTING_SECONDS,
            -(source.width or 0),
            file.name.rank,
            (source.blur or 0) if "z" in file.name.variant.partition(".")[0] else 0,
            source.captured,
            file.arrival,
        )

    def first_copies(files: list[Trail]) -> list[Trail]:
        by_picture = grouped(files, lambda file: file.source.picture_id).values()
        return [
            min(copies, key=lambda f: (f.name.rank == BORROWED, f.arrival)) for copies in by_picture
        ]

    original = take.best = min(first_copies(take.files), key=preference)
    own_keys = {source.key for file in take.files for source in file.selves}
    chosen = [
        file
        for file in take.files
        if any(own_keys.intersection(rule.over) for _, rule in decided(file.steps, Replace))
    ]
    former = [f for f in take.files if f.former_state not in (None, "duplicate", "held")]
    if chosen:
        take.best = max(chosen, key=lambda file: decided(file.steps, Replace)[-1][0].id)
    elif former and _is_other_channel(former[0], original, channels):
        pass  # format 1 took the first channel, whatever it showed
    elif former and not (decided(original.steps, Correct) and not original.former_state):
        take.best = former[0]
        if take.best.source.picture_id != original.source.picture_id and take.label:
            _doubt_export(take, original, scales)


def _is_other_channel(file: Trail, original: Trail, channels: list[str]) -> bool:
    return [original.name.channel] == channels and file.name.channel not in ("", *channels)


def _doubt_export(take: Take, original: Trail, scales: Scales) -> None:
    """Format 1 measured a capture's latest file, which could be a mask or a smaller export."""
    sizes = [
        (file.source.area_px or 0)
        * (scale.um_per_px if (scale := file.label and scales.of(file.source, file.label)) else 1)
        ** 2
        for file in (take.best, original)
    ]
    if abs(sizes[0] - sizes[1]) > 0.03 * sizes[1]:
        name = file_name(original.source.path)
        message = (
            f"It counts in place of {name}, which looks like the original and gives another size."
            " To count that one, relabel its file with the name that it has, and confirm."
        )
        take.doubts.append(Doubt("replaced_unasked", message))
