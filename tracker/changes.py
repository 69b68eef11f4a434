"""What people can do to the record."""

import json
from collections.abc import Sequence
from dataclasses import replace

from tracker.anomalies.finding import ABOUT_SET_UP, Kind
from tracker.captures import capture_row, label_of, name_of
from tracker.database import Row, Tracker
from tracker.errors import RefusedChangeError
from tracker.journal import Change, Signature, make
from tracker.naming import Label, in_words
from tracker.recording import add_outline
from tracker.records import Tracing
from tracker.settling import encode_label

FATES = ("lost", "fused", "harvested")


def exclude(tracker: Tracker, capture_ids: Sequence[int], signature: Signature) -> int:
    if not signature.reason.strip():
        raise RefusedChangeError("Give a reason for the exclusion; the report's methods list it.")
    captures = [capture_row(tracker, capture_id) for capture_id in capture_ids]
    if all(capture["exclusion"] is not None for capture in captures):
        raise RefusedChangeError(f"{name_of(captures[0])} is already excluded.")
    changes = [
        _to(c, "exclude", signature.reason.strip(), f"Excluded {name_of(c)}") for c in captures
    ]
    return make(tracker, changes, signature)


def relabel(tracker: Tracker, capture_id: int, label: Label, signature: Signature) -> int:
    return make(tracker, _relabelled(tracker, capture_row(tracker, capture_id), label), signature)


def swap(tracker: Tracker, one_id: int, other_id: int, signature: Signature) -> int:
    """The two pictures exchange organoids. Each keeps its own day, lab and objective."""
    one, other = capture_row(tracker, one_id), capture_row(tracker, other_id)
    first, second = label_of(one), label_of(other)
    if (
        not first
        or not second
        or one["organoid_id"] == other["organoid_id"]
        or one["experiment_id"] != other["experiment_id"]
    ):
        raise RefusedChangeError(
            "A swap needs pictures of two different organoids of one experiment."
        )
    changes = _relabelled(tracker, one, replace(first, org_id=second.org_id, clone=second.clone))
    changes += _relabelled(tracker, other, replace(second, org_id=first.org_id, clone=first.clone))
    return make(tracker, changes, signature)


def _relabelled(tracker: Tracker, capture: Row, label: Label) -> list[Change]:
    """Its copies and exports go with it, or one of them would count under the old name."""
    twins = tracker.rows(
        "SELECT * FROM capture_details WHERE capture_id IN"
        " (SELECT id FROM captures WHERE organoid_id = ? AND shot_id ="
        " (SELECT shot_id FROM captures WHERE id = ?2) AND id != ?2 AND NOT retired)",
        capture["organoid_id"],
        capture["capture_id"],
    )
    summary = f"Relabelled {name_of(capture)} as {label}"
    return [_to(each, "relabel", encode_label(label) or "", summary) for each in (capture, *twins)]


def correct(tracker: Tracker, capture_id: int, tracing: Tracing, signature: Signature) -> int:
    capture = capture_row(tracker, capture_id)
    with tracker.transaction():
        outline_id = add_outline(tracker, capture["picture_id"], tracing)
        summary = (
            f"Corrected the outline of {name_of(capture)} from {capture['area_px'] or 0:.0f}"
            f" to {tracing.area_px or 0:.0f} px"
        )
        return make(tracker, [_to(capture, "correct", str(outline_id), summary)], signature)


def accept(tracker: Tracker, finding_ids: Sequence[int], signature: Signature) -> int:
    """Accepting a warning about an outline or a size also approves that outline."""
    changes = []
    for finding_id in finding_ids:
        if not (
            found := tracker.row(
                "SELECT * FROM findings WHERE id = ? AND severity = 'warning'", finding_id
            )
        ):
            continue
        capture = found["capture_id"] and capture_row(tracker, found["capture_id"])
        where = name_of(capture) if capture else found["clone"] or "all clones"
        summary = f"Accepted the warning {in_words(found['kind'])} on {where}"
        ids = (found[key] for key in ("experiment_id", "capture_id", "organoid_id"))
        changes.append(Change("accept", found["key"], summary, *ids))
        if (
            capture
            and capture["area_px"]
            and found["kind"] not in {*ABOUT_SET_UP, Kind.several_organoids}
        ):
            changes.append(_to(capture, "approve", str(capture["outline_id"]), summary))
    if not changes:
        raise RefusedChangeError("That warning is no longer open.")
    return make(tracker, changes, signature)


def approve(tracker: Tracker, capture_id: int, signature: Signature) -> int:
    """Says that the outline is right, so that `train` may learn from it."""
    capture = capture_row(tracker, capture_id)
    change = _to(
        capture,
        "approve",
        str(capture["outline_id"]),
        f"Approved the outline of {name_of(capture)}",
    )
    return make(tracker, [change], signature)


def end(tracker: Tracker, organoid_id: int, fate: str, signature: Signature) -> int:
    """From its last picture on, the organoid is no longer expected."""
    last = tracker.row(
        "SELECT * FROM capture_details WHERE organoid_id = ? ORDER BY counts DESC, day DESC",
        organoid_id,
    )
    if fate not in FATES or not last:
        raise RefusedChangeError(
            f"Only an organoid with a picture can be marked {', '.join(FATES)}."
        )
    value = json.dumps({"fate": fate, "day": last["day"]})
    summary = f"Marked {last['org_id']} ({last['clone']}) {fate} after day {last['day']:g}"
    return make(
        tracker,
        [Change("end", value, summary, last["experiment_id"], None, organoid_id)],
        signature,
    )


def _to(capture: Row, action: str, value: str, summary: str) -> Change:
    return Change(
        action=action,
        value=value,
        summary=summary,
        experiment_id=capture["experiment_id"],
        capture_id=capture["capture_id"],
        organoid_id=capture["organoid_id"],
    )
