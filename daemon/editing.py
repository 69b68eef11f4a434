"""Turns what a person typed or drew into a change, for the shell and the page alike."""

import getpass
import os
from collections.abc import Callable
from pathlib import Path, PurePath

from daemon.errors import UserError
from daemon.ingest.jobs import TraceOutline
from daemon.mri.names import is_nifti
from daemon.names import is_picture, parse_name
from daemon.paths import absolute
from tracker import changes, journal
from tracker.captures import capture_row, name_of
from tracker.database import Tracker
from tracker.experiments import experiment_named
from tracker.records import Tracing


def signature(author: str | None, reason: str) -> journal.Signature:
    try:
        return journal.Signature((author or "").strip() or getpass.getuser(), reason.strip())
    except (OSError, KeyError, ImportError):  # an account without a name
        return journal.Signature("unknown", reason.strip())


def find_captures(tracker: Tracker, wanted: str, experiment: str | None) -> list[int]:
    """A file gives one capture. A name gives all its takes, the one that counts first."""
    within = experiment_named(tracker, experiment) if experiment else None
    select = (
        "SELECT id, experiment_id, path FROM captures WHERE NOT retired"
        " AND experiment_id = coalesce(?, experiment_id)"
    )
    name = PurePath(wanted).name
    if is_picture(name) or is_nifti(name) or os.path.isdir(wanted):
        exact = str(absolute(Path(wanted).parent) / name)
        found = tracker.rows(f"{select} AND path = ? ORDER BY id DESC LIMIT 1", within, exact)
        ending = os.path.join(os.sep, os.path.normpath(wanted))
        found = found or tracker.rows(
            f"{select} AND substr(path, -length(?2)) = ?2 COLLATE NOCASE"
            " AND id IN (SELECT capture_id FROM seen_files)",
            within,
            ending,
        )
        if len(found) > 1:
            raise UserError(
                f"{len(found)} files are called {name}."
                f" Give the whole path, such as {found[0]['path']}."
            )
    elif label := parse_name(wanted).label:
        found = tracker.rows(
            f"{select} AND organoid_id IN (SELECT g.id FROM organoids g"
            " JOIN clones k ON k.id = clone_id WHERE k.key = ? AND g.key = ?)"
            " AND day = ? AND lab_id IN (SELECT id FROM labs WHERE key = ?) AND stage = ?"
            " AND state != 'held' ORDER BY counts DESC, id DESC",
            within,
            *label.slot,
        )
        if len({row["experiment_id"] for row in found}) > 1:
            raise UserError(f"Several experiments have {label}. Say which with --experiment.")
    else:
        found = []
    if not found:
        raise UserError(
            f"The tracker has no picture {wanted}."
            " Give its file name, or a name such as org01_wt2D_d02_LabA."
        )
    return [row["id"] for row in found]


def still_counting(tracker: Tracker, capture_id: int) -> str:
    """Excluding a retake brings the take before it back, which the user should hear."""
    path = tracker.value(
        "SELECT other.path FROM captures own"
        " JOIN captures other USING (organoid_id, day, lab_id, stage, modality)"
        " WHERE own.id = ? AND other.counts",
        capture_id,
    )
    return f"The earlier {PurePath(path).name} counts in its place." if path else ""


def relabel_as(
    tracker: Tracker, capture_id: int, name: str | None, signed: journal.Signature
) -> int:
    capture = capture_row(tracker, capture_id)
    parsed = parse_name(name or name_of(capture))
    if not parsed.label:
        raise UserError(parsed.problem.replace("Rename it to", "Give a name of the form"))
    return changes.relabel(tracker, capture_id, parsed.label, signed)


def correct_outline(
    tracker: Tracker,
    capture_id: int,
    content: bytes,
    signed: journal.Signature,
    run: Callable[[TraceOutline], Tracing] = TraceOutline.__call__,
) -> int:
    capture = capture_row(tracker, capture_id)
    if capture["picture_id"] is None or capture["modality"] != "photo":
        raise UserError(f"{name_of(capture)} is not a photograph, so it has no outline to correct.")
    tracing = run(TraceOutline(content, (capture["width"], capture["height"])))
    return changes.correct(tracker, capture_id, tracing, signed)
