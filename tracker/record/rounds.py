"""A round names its pictures once their number fits its wells, or a person confirms it."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tracker.decisions import Note, Replace, Signature, Step
from tracker.errors import RefusedChangeError
from tracker.model import Label
from tracker.naming import counted, file_name, organoid_key
from tracker.record.bulk_naming import naming_steps
from tracker.record.edits import make, on, undo
from tracker.record.progress import Progress, progress_of, up_to_the_awaited
from tracker.record.roster import Order, in_order, on_plate, roster
from tracker.record.slips import forecast_from, slips
from tracker.store import experiments, measurements, rounds
from tracker.store.database import Tracker
from tracker.store.rounds import Action, Event, Named, Plan, Round, Shot
from tracker.wells import ids_in, plate_and_well, well_named

BY_THE_ROUND = "the round itself"


@dataclass(frozen=True)
class Suspicion:
    """A likely slip. Shifting the pictures from `well` on by `remedy` would mend it."""

    well: int
    remedy: Action
    message: str
    suspect: str
    """The well that was missed, or the file that is one too many."""


@dataclass(frozen=True)
class Standing:
    round: Round
    progress: Progress
    suspicions: list[Suspicion]
    last_pictures: dict[int, int]
    """By well: the source of that organoid's last measurement."""

    @property
    def may_count(self) -> bool:
        return self.progress.is_confirmed or (self.progress.fits and not self.suspicions)

    @property
    def counts(self) -> bool:
        return bool(self.round.named) and not self.round.is_undone


def well_of(label: Label) -> str:
    return str(plate_and_well(label.org_id)[1] or label.org_id)


def plan_for(
    tracker: Tracker, experiment_id: int, when: Label, plate: str | None, order: Order
) -> Plan:
    """`when` has the day, lab and stage."""
    members = in_order(on_plate(roster(tracker, experiment_id), plate), order, when.day)
    if not members:
        raise RefusedChangeError("Every organoid there is marked lost, fused or harvested.")
    wells = tuple(replace(when, org_id=member.org_id, clone=member.clone) for member in members)
    return Plan(wells, members[0].plate)


def without(plan: Plan, skipped: Sequence[str]) -> tuple[Label, ...]:
    """Each of `skipped` is an id, a well or a block of wells."""
    try:
        unwanted = {organoid_key(org_id): org_id for text in skipped for org_id in ids_in(text)}
    except ValueError as error:
        raise RefusedChangeError(f"{error}.") from error
    names = [{organoid_key(label.org_id), organoid_key(well_of(label))} for label in plan.wells]
    if strangers := [
        typed
        for key, typed in unwanted.items()
        if not well_named(typed) and not any(key in own for own in names)
    ]:
        raise RefusedChangeError(
            f"{strangers[0]} is not in this round. Lost organoids need no skipping."
        )
    if not (
        left := [w for w, own in zip(plan.wells, names, strict=True) if own.isdisjoint(unwanted)]
    ):
        raise RefusedChangeError("That skips every well.")
    return tuple(left)


def start(tracker: Tracker, experiment_id: int, plan: Plan, author: str) -> int:
    with tracker.transaction():
        if earlier := rounds.open_round(tracker):
            finish(tracker, earlier)
        return rounds.add_round(tracker, experiment_id, plan, author)


def finish(tracker: Tracker, one: Round) -> None:
    with tracker.transaction():
        rounds.end_round(tracker, one.id, one.ended or time.time())
        follow_rounds(tracker)


def act(
    tracker: Tracker, one: Round, action: Action, well: int | None, signature: Signature
) -> int | None:
    """A shift is an edit, whose number is returned."""
    number = None
    if action in ("jump", "later", "earlier") and (
        well is None or not 0 <= well <= len(one.plan.wells)
    ):
        raise RefusedChangeError("That well is not part of this round.")
    with tracker.transaction():
        if well is not None and action in ("later", "earlier"):
            name = well_of(one.plan.wells[well]) if well < len(one.plan.wells) else "the end"
            summary = (
                f"Shifted the pictures of {title_of(one.plan)} one well {action}, from {name} on"
            )
            number = make(tracker, [Step(Note(), summary, one.experiment_id)], signature)
        rounds.add_event(tracker, one.id, Event(time.time(), action, well), number)
        if action == "confirm" and one.is_undone:
            rounds.note_followed(tracker, one, {}, None)
            rounds.add_event(tracker, one.id, Event(time.time(), action), None)
        follow_rounds(tracker)
    return number


def title_of(plan: Plan) -> str:
    first = plan.wells[0]
    plate = f"{'plate ' * plan.plate.isdecimal()}{plan.plate}, " * bool(plan.plate)
    return f"the round of {plate}day {first.day:g}"


def standing_of(tracker: Tracker, one: Round, shots: Sequence[Shot] | None = None) -> Standing:
    if shots is None:
        awaited = rounds.awaited_files(tracker, one)  # first, so that no file is in neither list
        shots = up_to_the_awaited(rounds.shots_of(tracker, one), awaited)
    if is_pooled := experiments.design_of(tracker, one.experiment_id).is_pooled(
        one.plan.wells[0].day
    ):
        shots = [replace(shot, flags=shot.flags_as_a_dish) for shot in shots]
    progress = progress_of(one.plan, one.started, shots, rounds.events_of(tracker, one.id))
    known = rounds.earlier_sizes(tracker, one.experiment_id, one.plan.wells[0])
    histories = [known.get(label.organoid, {}) for label in one.plan.wells]
    last_pictures = {well: own[max(own)][0] for well, own in enumerate(histories) if own}
    attendance = Counter(when for own in histories for when in own)
    times = sorted(when for when, count in attendance.items() if 2 * count > len(last_pictures))
    recent = [when for when in times if when[-1] == times[-1][-1] and not is_pooled][-2:]
    sizes = forecast_from(
        [[math.log(own[t][1]) if t in own else None for t in recent] for own in histories]
    )
    conditions = measurements.conditions_in(tracker, one.experiment_id)
    groups = [conditions.get(label.organoid, label.clone) for label in one.plan.wells]
    is_over = one.ended is not None or not progress.open_wells
    return Standing(one, progress, _suspicions(progress, sizes, groups, is_over), last_pictures)


def _suspicions(
    progress: Progress, sizes: Sequence[float | None], groups: Sequence[str], is_over: bool
) -> list[Suspicion]:
    """Wells that were left empty before the last picture are known gaps, and no slips."""
    best, plan = progress.best, progress.plan
    furthest = max(best, default=0)
    wells = [
        w
        for w in range(len(plan.wells))
        if w in best or (w > furthest and w not in progress.skipped)
    ]
    places = [
        place for place, shot in best.items() if place < len(plan.wells) or shot in progress.extra
    ]
    found = slips(
        tuple(math.log(area) if (area := best[place].area_px) else None for place in places),
        tuple(sizes[well] for well in wells),
        tuple(groups[well] for well in wells),
        is_over,
    )
    suspicions = []
    for slip in found:
        name = well_of(plan.wells[wells[slip.well]])
        if slip.picture >= len(places):
            suspicions.append(
                Suspicion(wells[slip.well], "skip", f"Probably {name} was missed.", name)
            )
            continue
        file = file_name(best[places[slip.picture]].path)
        what = (
            f"{name} was missed, just before {file}"
            if slip.is_missed
            else f"{name} was photographed twice, the second time as {file}"
        )
        remedy: Action = "later" if slip.is_missed else "earlier"
        message = f"By the sizes, probably {what}."
        suspicions.append(
            Suspicion(places[slip.picture], remedy, message, name if slip.is_missed else file)
        )
    return suspicions


def _wanted(standing: Standing) -> Named:
    progress, wells = standing.progress, standing.round.plan.wells
    best = progress.best
    return {
        shot.source_id: (
            wells[place],
            tuple(
                s.source_id for s in progress.shots_at(place) if s != shot and shot == best[place]
            ),
        )
        for shot, place in progress.placed.items()
        if place < len(wells) and standing.may_count
    }


def follow_rounds(tracker: Tracker) -> None:
    """Brings the names in line with each round as it now stands."""
    for seen in rounds.rounds_to_follow(tracker):
        standing = standing_of(tracker, seen)
        is_due = seen.ended is None and time.time() > standing.progress.closes_at
        if _wanted(standing) == seen.named and not is_due and rounds.is_followed(tracker, seen):
            continue
        with tracker.transaction():
            if is_due:
                rounds.end_round(tracker, seen.id, standing.progress.closes_at)
            if one := rounds.find_round(tracker, seen.id):  # as it is now that we have the lock
                _name(tracker, one, _wanted(standing_of(tracker, one)))


def _name(tracker: Tracker, one: Round, wanted: Named) -> None:
    number = one.edit_number
    if wanted != one.named:
        if number and not one.is_undone:
            undo(tracker, number, BY_THE_ROUND)
        pictures = {key: measurements.measurement(tracker, key) for key in wanted}
        summary = f"Named {counted(len(wanted), 'picture')} in {title_of(one.plan)}"
        named = [(pictures[key], label, one.experiment_id) for key, (label, _) in wanted.items()]
        steps = naming_steps(tracker, named, "round", summary)
        steps += [
            on(pictures[key], Replace(tuple(pictures[other].key for other in earlier)), summary)
            for key, (_, earlier) in wanted.items()
            if earlier
        ]
        number = make(tracker, steps, Signature(one.author)) if steps else None
    rounds.note_followed(tracker, one, wanted, number)


def name_afterwards(
    tracker: Tracker,
    experiment_id: int,
    plan: Plan,
    shots: Sequence[Shot],
    author: str,
    confirmed: bool,
) -> Standing:
    """`shots` are in the order taken. Nothing is kept unless the round may count."""
    plan = replace(plan, pictures=tuple(shot.source_id for shot in shots))
    trials = [
        standing_of(tracker, Round(0, experiment_id, one, author, 0, 1, 0, {}, None), shots)
        for one in (plan, replace(plan, expects_retakes=False))
    ]
    # Of the two readings of a faulty picture, the one that comes nearer to the number of wells.
    standing = min(trials, key=lambda s: len(s.progress.open_wells) + len(s.progress.extra))
    if not (standing.may_count or (confirmed and standing.progress.fits)):
        return standing
    with tracker.transaction():
        round_id = rounds.add_round(tracker, experiment_id, standing.round.plan, author)
        rounds.end_round(tracker, round_id, time.time())
        rounds.add_event(tracker, round_id, Event(time.time(), "confirm"), None)
        follow_rounds(tracker)
        return replace(standing, round=rounds.find_round(tracker, round_id) or standing.round)
