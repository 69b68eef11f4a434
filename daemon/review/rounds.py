"""Starts and guides a round, and shows its pictures beside the last ones."""

from dataclasses import dataclass
from datetime import date
from typing import get_args

from flask import Blueprint, abort, render_template, request, url_for
from werkzeug import Response

from daemon.editing import moment_typed
from daemon.errors import UserError
from daemon.ingest.experiment_folders import follow_designs, notice_folders
from daemon.review.calibrating import lab_here
from daemon.review.forms import changed, done, signed
from daemon.review.site import site, tracker
from tracker.anomalies.pictures import FLAG_MESSAGES
from tracker.model import RETAKE_FLAGS, Label, Measurement
from tracker.record import rounds
from tracker.record.progress import is_faulty
from tracker.record.roster import Order, plates_of, roster
from tracker.record.scales import scale_if_named
from tracker.store import experiments, measurements, places
from tracker.store import rounds as stored
from tracker.store.database import timestamp
from tracker.store.rounds import Action, Round
from tracker.wells import Well, plate_and_well, smallest_plate

blueprint = Blueprint("rounds", __name__)

MOST_EARLIER_ROUNDS = 8


@dataclass(frozen=True)
class Spot:
    """One well of a round, or one picture too many."""

    place: int
    name: str
    label: Label | None
    state: str
    """`done`, `faulty`, `skipped`, `open` or `extra`."""
    new: int | None
    last: int | None


def startable() -> dict[int, str]:
    """The latest first."""
    return dict(sorted(experiments.all_experiments(tracker()).items(), reverse=True))


def _spots(standing: rounds.Standing) -> list[Spot]:
    progress, wells = standing.progress, standing.round.plan.wells
    best, spots = progress.best, []
    for place in sorted({*range(len(wells)), *best}):
        shot, label = best.get(place), wells[place] if place < len(wells) else None
        state = "skipped" if place in progress.skipped else "open"
        if shot:
            state = "extra" if not label else "faulty" if is_faulty(shot) else "done"
        name = rounds.well_of(label) if label else "Extra"
        spots.append(
            Spot(
                place,
                name,
                label,
                state,
                shot.source_id if shot else None,
                standing.last_pictures.get(place),
            )
        )
    return spots


def _plate_map(spots: list[Spot], experiment_id: int) -> list[list[Spot | None]]:
    """Empty for a plain list."""
    own = [spot for spot in spots if spot.label]
    placed = {well: s for s in own if s.label and (well := plate_and_well(s.label.org_id)[1])}
    if len(placed) < len(own):
        return []
    rows, columns = smallest_plate(
        list(placed), experiments.design_of(tracker(), experiment_id).wells
    )
    return [[placed.get(Well(row, column)) for column in range(columns)] for row in range(rows)]


def round_page(one: Round) -> str:
    standing = rounds.standing_of(tracker(), one)
    progress, spots = standing.progress, _spots(standing)
    shot = next(reversed(progress.placed), None)
    latest = measurements.find_measurement(tracker(), shot.source_id if shot else None)
    upcoming = next((spot for spot in spots if spot.place == progress.next and spot.label), None)
    is_retake = bool(shot and upcoming and progress.placed[shot] == progress.next)
    faults = [FLAG_MESSAGES[f] for f in shot.flags.split(",") if f in RETAKE_FLAGS] if shot else []
    failed = places.latest_unread(
        tracker(), latest.recorded_at if latest else timestamp(one.started)
    )
    return render_template(
        "round.html",
        **_about(standing, spots),
        plate=_plate_map(spots, one.experiment_id),
        upcoming=upcoming,
        last=measurements.find_measurement(tracker(), upcoming.last if upcoming else None),
        latest=latest,
        latest_spot=next((s for s in spots if shot and s.place == progress.placed[shot]), None),
        latest_mm2=latest and _area_mm2(latest, one),
        retake=faults if is_retake else [],
        failed=failed,
    )


def _about(standing: rounds.Standing, spots: list[Spot]) -> dict[str, object]:
    one = standing.round
    return {
        "standing": standing,
        "progress": standing.progress,
        "spots": spots,
        "title": rounds.title_of(one.plan).removeprefix("the "),
        "experiment": experiments.experiment_name(tracker(), one.experiment_id),
        "turn": stored.count_events(tracker(), one.id),
    }


def _area_mm2(latest: Measurement, one: Round) -> float | None:
    scale = scale_if_named(tracker(), latest, one.plan.wells[0].lab, one.plan.wells[0].day)
    return (latest.area_px or 0) * scale.um_per_px**2 / 1e6 if scale else None


def _round_or_404(round_id: int) -> Round:
    return stored.find_round(tracker(), round_id) or abort(404)


@blueprint.get("/round/new")
def new() -> str:
    notice_folders(tracker(), site().config())
    known, earlier = startable(), stored.latest_rounds(tracker(), MOST_EARLIER_ROUNDS)
    usual = earlier[0].experiment_id if earlier else max(known, default=0)
    chosen = request.args.get("experiment", usual, int)
    seeded = experiments.design_of(tracker(), chosen).seeded
    members = roster(tracker(), chosen)
    return render_template(
        "start.html",
        experiments=known,
        chosen=chosen,
        members=members,
        plates=[plate for plate in plates_of(members) if plate],
        day=(date.today() - seeded).days if seeded and seeded <= date.today() else "",
        seeded=seeded,
        lab=lab_here(),
        order=tracker().setting("order") or "rows",
        earlier=[(one, rounds.title_of(one.plan).removeprefix("the ")) for one in earlier],
    )


@blueprint.post("/round/new")
def start() -> Response:
    form = request.form
    experiment_id, order = form.get("experiment", 0, int), form.get("order", "rows")
    if experiment_id not in startable() or order not in get_args(Order):
        abort(400)
    follow_designs(tracker(), site().config())  # a sheet may have been saved a moment ago
    # The page may have stood open for days, so the day that it offered is worked out anew.
    day = form.get("day") if form.get("day") != form.get("offered_day") else None
    lab, stage = form.get("lab"), form.get("stage", "")
    when = moment_typed(tracker(), experiment_id, day, lab, stage, date.today())
    plan = rounds.plan_for(tracker(), experiment_id, when, form.get("plate"), order)  # type: ignore[arg-type]
    rounds.start(tracker(), experiment_id, plan, signed().author)
    tracker().set_setting("order", order)
    return done(then=url_for("live.page"))


@blueprint.get("/round/<int:round_id>")
def grid(round_id: int) -> str:
    standing = rounds.standing_of(tracker(), _round_or_404(round_id))
    return render_template("grid.html", **_about(standing, _spots(standing)))


@blueprint.post("/round/<int:round_id>")
def act(round_id: int) -> Response:
    one, (action, _, well) = _round_or_404(round_id), request.form["action"].partition(" ")
    turn = stored.count_events(tracker(), one.id)
    if action in ("later", "earlier") and request.form.get("turn", turn, int) != turn:
        raise UserError("This round has changed since the page was drawn. Look at it again.")
    if action in ("end", "count"):
        if action == "count":
            rounds.act(tracker(), one, "confirm", None, signed())
        rounds.finish(tracker(), one)
        after = _round_or_404(round_id)
        if after.edit_number and not after.is_undone:
            return changed(after.edit_number)
        return done("The round has ended without counting. Its pictures are under To check.")
    if action not in get_args(Action) or not (well.isdecimal() or not well):
        abort(400)
    number = rounds.act(tracker(), one, action, int(well) if well else None, signed())  # type: ignore[arg-type]
    return changed(number) if number else done()
