"""The page beside the microscope: the latest picture, or the round that is under way."""

import re
import time
from dataclasses import dataclass, replace
from functools import partial

from flask import Blueprint, Response, current_app, render_template, request

from daemon.review.rounds import round_page, startable
from daemon.review.site import site, tracker
from tracker.anomalies.pictures import FLAG_MESSAGES
from tracker.model import RETAKE_FLAGS, Measurement
from tracker.record.roster import Member, roster
from tracker.store import findings, measurements, places, rounds
from tracker.wells import plate_key

blueprint = Blueprint("live", __name__)

LONGEST_WAIT_SECONDS, LOOK_SECONDS = 2, 0.03


@dataclass(frozen=True)
class RollCall:
    expected: list[Member]
    left: list[Member]
    to_retake: set[int]


def roll_call(one: Measurement) -> RollCall:
    """Of its plate. A lab that photographs only some organoids is not asked for the others."""
    members, seen = roster(tracker(), one.experiment_id), measurements.attendance(tracker(), one)
    plate = next((m.plate for m in members if m.organoid_id == one.organoid_id), "")
    has_history = any(state.has_earlier for state in seen.values())
    expected = [
        member
        for member in members
        if plate_key(member.plate) == plate_key(plate)
        and (member.organoid_id in seen or not (has_history and member.organoid_id))
        and (one.day or 0) <= member.last_day
    ]
    done = {key for key, state in seen.items() if state.is_taken and not state.needs_retake}
    left = [member for member in expected if member.organoid_id not in done]
    return RollCall(expected, left, {key for key, state in seen.items() if state.needs_retake})


def likely_name(held: Measurement) -> str:
    """The next organoid that the latest named picture's roll call still lacks."""
    latest = measurements.latest_photograph(tracker(), is_named=True)
    if not (latest and latest.label) or latest.experiment_id != held.experiment_id:
        return ""
    roll = roll_call(latest)
    here = next(
        (at for at, m in enumerate(roll.expected) if m.organoid_id == latest.organoid_id), 0
    )
    onward = [m for m in roll.expected[here:] + roll.expected[:here] if m in roll.left]
    org_id, clone = (
        (onward[0].org_id, onward[0].clone)
        if onward
        else (next_id(latest.label.org_id), latest.label.clone)
    )
    return str(replace(latest.label, org_id=org_id, clone=clone))


def next_id(org_id: str) -> str:
    return re.sub(r"\d+$", lambda number: str(int(number[0]) + 1).zfill(len(number[0])), org_id)


@blueprint.get("/")
def page() -> str:
    if current := rounds.open_round(tracker()):
        return round_page(current)
    one = measurements.latest_photograph(tracker())
    failed = places.latest_unread(tracker(), one.recorded_at if one else "")
    render = partial(
        render_template, "live.html", measurement=one, failed=failed, experiments=startable()
    )
    if not one:
        return render(folders=site().config().watch)
    accepted = findings.accepted_on(tracker(), one.source_id)
    faults = [
        flag
        for flag in one.flags.split(",")
        if flag in RETAKE_FLAGS and flag not in accepted and one.model != "none"
    ]
    return render(
        retake=[FLAG_MESSAGES[flag] for flag in faults] if one.exclusion is None else [],
        warnings=[
            w for w in findings.warnings_on(tracker(), one.source_id) if w.kind not in faults
        ],
        replaced=measurements.replaced_by(tracker(), one),
        roll=roll_call(one) if one.label else None,
    )


@blueprint.get("/version")
def version() -> Response:
    """With `after`, it waits a while for a change, so that the next well is cued at once."""
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while (now := findings.revision(tracker())) == request.args.get(
        "after"
    ) and time.monotonic() < deadline:
        time.sleep(LOOK_SECONDS)
    return Response(now, mimetype="text/plain", headers={"X-Token": current_app.config["TOKEN"]})
