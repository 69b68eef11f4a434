"""Which of an organoid's takes count, and why the others do not.

A take replaces another unasked only when it is plainly a retake: it was saved in the same folder
in the same sitting, and the earlier one was faulty or shows the same organoid. Otherwise the one
that arrived first keeps counting, and the newcomer is held.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tracker.decisions import Relabel, Replace
from tracker.grouping import grouped
from tracker.model import PHOTO, Doubt
from tracker.naming import file_name, name_key
from tracker.record.batches import of_another_batch
from tracker.record.identity import decided
from tracker.record.likeness import Likeness
from tracker.record.scales import Scales
from tracker.record.takes import ASK, SITTING_SECONDS, Hold, Take
from tracker.store.database import timestamp

LARGEST_ROW_GAP = 0.02
Series = list[Take]
"""A take and its retakes, the one to count last."""


@dataclass(frozen=True)
class Outcome:
    state: str
    reason: str | None = None
    counts: bool = False
    question: str | None = None
    rival: Take | None = None
    doubt: Doubt | None = None


def held(hold: Hold) -> Outcome:
    return Outcome("held", hold.reason, question=hold.question, rival=hold.rival)


def excluded(take: Take) -> Outcome:
    return Outcome("measured", f"Excluded: {take.exclusion}")


def which_counts(takes: Sequence[Take], likeness: Likeness, scales: Scales) -> dict[Take, Outcome]:
    """`takes` are those of one organoid of one experiment, in any order."""
    holds = of_another_batch(takes)

    def decide() -> dict[Take, Outcome]:
        slots = grouped((take for take in takes if take not in holds), lambda take: take.slot)
        return {
            take: outcome
            for rivals in slots.values()
            for take, outcome in _among(rivals, likeness, scales).items()
        }

    outcomes = decide()
    if followers := _from_held_folders(outcomes):
        holds |= followers
        outcomes = decide()
    return outcomes | {take: held(hold) for take, hold in holds.items()}


def _among(takes: list[Take], likeness: Likeness, scales: Scales) -> dict[Take, Outcome]:
    if len(takes) == 1:
        [take] = takes
        return {
            take: Outcome("measured", counts=True) if take.exclusion is None else excluded(take)
        }
    all_series, unasked = _retakes(takes, likeness, scales)
    _apply_replacements(takes, all_series)
    passed_over = {
        key for t in takes for _, rule in decided(t.steps, Relabel) for key in rule.ahead_of
    }
    leading = min(
        all_series,
        key=lambda series: (
            not all(passed_over.isdisjoint(take.keys) for take in series),
            min(take.arrival for take in series),
        ),
    )
    has_successor = any(not _was_overwritten(take) for take in leading)
    eligible = [
        take
        for take in leading
        if take.exclusion is None and not (has_successor and _was_overwritten(take))
    ]
    winner = max(reversed(eligible), key=lambda take: take.is_picture, default=None)
    outcomes = {}
    for take in takes:
        if take.exclusion is not None:
            outcomes[take] = excluded(take)
        elif take not in leading:
            outcomes[take] = held(_clash(take, winner or leading[-1]))
        else:
            outcomes[take] = _in_series(take, winner, leading[-1], unasked)
    return outcomes


def _was_overwritten(take: Take) -> bool:
    """Format 1 never went back to what a path had held before."""
    return take.best.former_state == "overwritten" and not decided(take.steps, Replace)


def _in_series(take: Take, winner: Take | None, last: Take, unasked: dict[Take, Take]) -> Outcome:
    earlier = None if decided(take.steps, Replace) else unasked.get(take)
    question = _clash(take, earlier).question if earlier else None
    if take is not winner:
        name = file_name((winner or last).source.path)
        is_worse_retake = winner and take.captured > winner.captured and take.is_faulty
        reason = (
            f"A faulty retake, so {name} still counts."
            if is_worse_retake
            else f"Retaken as {name}."
        )
        return Outcome("superseded", reason, question=question, rival=earlier or winner)
    doubt = None
    if earlier:
        message = (
            f"It replaced {_called(earlier)} before the upgrade, although it is not plainly a"
            f" retake: it {_difference(take, earlier)[1]}. {ASK}"
        )
        doubt = Doubt("replaced_unasked", message)
    return Outcome("measured", counts=True, question=question, rival=earlier, doubt=doubt)


def _order_taken(take: Take) -> tuple[object, ...]:
    number = int(take.best.name.take) if take.best.name.take.isdecimal() else 0
    standing = {"overwritten": 0, "superseded": 1}.get(take.best.former_state or "", 2)
    first = take.best.selves[0]
    return (
        take.is_picture,
        standing,
        take.captured,
        number,
        first.modified,
        first.noticed,
        first.id,
    )


def _retakes(
    takes: list[Take], likeness: Likeness, scales: Scales
) -> tuple[list[Series], dict[Take, Take]]:
    """The series, and each take that replaced another in format 1 without being its retake."""
    all_series: list[Series] = []
    unasked = {}
    for take in sorted(takes, key=_order_taken):
        alike = [s for s in all_series if any(_same_organoid(take, t, likeness, scales) for t in s)]
        mended = [s for s in all_series if _mends(take, s[-1])]
        former = [s for s in all_series if take.is_former and any(t.is_former for t in s)]
        series = next(iter(former + alike + mended[::-1]), None)
        if series is None:
            all_series.append([take])
            continue
        counted = [earlier for earlier in series if earlier.exclusion is None]
        if former and counted and series not in alike + mended:
            unasked[take] = counted[-1]
        spoils = take.is_faulty and counted and not counted[-1].is_faulty and not former
        series.insert(0 if spoils else len(series), take)
    return all_series, unasked


def _same_sitting(one: Take, other: Take) -> bool:
    return (
        one.is_picture
        and other.is_picture
        and one.place == other.place
        and abs(one.captured - other.captured) <= SITTING_SECONDS
    )


def _mends(take: Take, earlier: Take) -> bool:
    return _same_sitting(take, earlier) and (earlier.is_faulty or earlier.exclusion is not None)


def _same_organoid(take: Take, earlier: Take, likeness: Likeness, scales: Scales) -> bool:
    if take.is_picture and not earlier.is_picture:  # the picture that the row was measured on
        row, picture = earlier.source, take.source
        scale = take.label and scales.of(picture, take.label)
        zoom = 1 if row.area_px else scale and scale.um_per_px**2
        known = row.area_px or row.stated_area_um2
        return bool(
            known
            and zoom
            and picture.area_px
            and abs(picture.area_px * zoom / known - 1) <= LARGEST_ROW_GAP
        )
    return (
        _same_sitting(take, earlier)
        and take.source.modality == PHOTO
        and likeness.same_organoid(take.source, earlier.source)
    )


def _apply_replacements(takes: list[Take], all_series: list[Series]) -> None:
    """What a person called a retake goes, with its own retakes, after what it replaces."""
    replacements = [
        (s.id, take, rule) for take in takes for s, rule in decided(take.steps, Replace)
    ]
    for _, take, rule in sorted(replacements, key=lambda replacement: replacement[0]):
        for other in takes:
            if other is take or other.keys.isdisjoint(rule.over):
                continue
            own, theirs = (next(s for s in all_series if one in s) for one in (take, other))
            if own is not theirs:
                theirs += own
                all_series.remove(own)
            elif own.index(other) > own.index(take):
                own.remove(other)
                own.insert(own.index(take), other)


def _called(take: Take) -> str:
    folder = take.place[1].rpartition("/")[2] if take.is_picture else ""
    return "/".join(filter(None, [folder, file_name(take.source.path)]))


def own_folder(folder: str, other: str) -> str:
    """The name that tells a folder from another: `plate2` of `d02/plate2` and `d02/plate1`.

    Empty if the other lies within it.
    """
    others = set(map(name_key, other.split("/")))
    return next((part for part in folder.split("/") if name_key(part) not in others), "")


def _difference(take: Take, rival: Take) -> tuple[str, str]:
    """The question to ask about a take, and why it is no plain retake of its rival."""
    if not take.is_picture or not rival.is_picture:
        table = take if not take.is_picture else rival
        return f"table:{file_name(table.source.path)}", "gives another size"
    if take.place[0] != rival.place[0]:
        return "merged:", "comes from another PC"
    if take.place != rival.place:
        return f"folder:{own_folder(take.place[1], rival.place[1])}", "is in another folder"
    when = f"{timestamp(take.captured)[:10]}, day {take.day:g}, {take.lab}"
    if not _same_sitting(take, rival):
        hours = abs(take.captured - rival.captured) / 3600
        gap = f"{hours:.0f} hours" if hours < 48 else f"{hours / 24:.0f} days"
        side = "later" if take.captured > rival.captured else "earlier"
        return f"sitting:{when}", f"was taken {gap} {side}"
    return f"look:{when}", "does not look like the same organoid"


def _clash(take: Take, rival: Take) -> Hold:
    question, difference = _difference(take, rival)
    return Hold(
        f"{_called(rival)} already has this name, and this one {difference}. {ASK}", question, rival
    )


def _from_held_folders(outcomes: dict[Take, Outcome]) -> dict[Take, Hold]:
    """A folder that has a second picture of one day may hold another organoid on every day."""
    clashes = [
        (take, outcome.rival, outcome.question)
        for take, outcome in outcomes.items()
        if outcome.state == "held"
        and outcome.rival
        and (outcome.question or "").startswith("folder:")
    ]
    followers: dict[Take, Hold] = {}
    first_folders: set[str] = set()
    for stranger, rival, question in sorted(clashes, key=lambda clash: clash[1].arrival):
        folder = name_key(own_folder(stranger.place[1], rival.place[1]))
        if not folder or folder in first_folders:
            continue
        first_folders.add(name_key(own_folder(rival.place[1], stranger.place[1])))
        reason = (
            f"Its folder also has a second picture for {_called(rival)}, so it may show another"
            f" organoid. {ASK}"
        )
        for take in outcomes:
            is_inside = folder in map(name_key, take.place[1].split("/"))
            is_open = take.exclusion is None and not take.is_confirmed
            if is_inside and is_open and take.arrival > rival.arrival and take.slot != rival.slot:
                is_clash = any(take is other for other, _, _ in clashes)
                followers[take] = (
                    _clash(take, outcomes[take].rival or rival)
                    if is_clash
                    else Hold(reason, question, rival)
                )
    return followers
