"""Records what became of a file. Call each function within a transaction."""

from collections.abc import Iterable

from tracker import moves
from tracker.database import Row, Tracker, timestamp
from tracker.records import FileName, Reading, SeenFile, Tracing
from tracker.settling import encode_label, settle


def record(
    tracker: Tracker,
    file: SeenFile,
    name: FileName,
    reading: Reading,
    is_in_place: moves.IsInPlace,
    remeasured: bool = False,
) -> tuple[int, bool]:
    """Returns the capture, and whether this was news. Recording a file again adds nothing."""
    known_picture = tracker.value("SELECT id FROM pictures WHERE sha256 = ?", reading.sha256)
    picture_id = known_picture or _add_picture(tracker, reading)
    same = moves.same_file(tracker, picture_id, file.path, is_in_place) if known_picture else None
    moved = same is not None and same["path"] != file.path
    if same and moved and same["file_label"] and not name.label:
        same, moved = None, False  # a name that says nothing is no reason to drop a measurement
    values = _columns(file, name, reading, is_first=not same)
    renamed = same is not None and same["file_label"] != values["file_label"]
    if not same or renamed or remeasured or _has_new_masks(tracker, same, reading):
        values["model_outline_id"] = _outline_for(tracker, picture_id, reading)

    if same:
        if same["state"] != "held" and moves.is_only_archived(tracker, same, file):
            del values["experiment_id"]
        capture_id = same["id"]
        is_news = any(same[column] != value for column, value in values.items())
        if moved:
            moves.note_move(tracker, same, file, renamed)
        if renamed or values.get("experiment_id", same["experiment_id"]) != same["experiment_id"]:
            tracker.mark_stale(same["experiment_id"])
            values["reported_on"] = None
        tracker.update("captures", capture_id, values | {"signature": file.signature})
    else:
        values |= {"picture_id": picture_id, "modality": reading.modality}
        values |= {
            "signature": file.signature,
            "modified": file.modified,
            "recorded_at": timestamp(),
        }
        capture_id, is_news = tracker.insert("captures", values), True
    replaced = moves.retire_overwritten(tracker, file, is_in_place, capture_id, renamed)
    _note_file(tracker, file, None, None, capture_id)
    if is_news or replaced:
        settle(tracker, [*replaced, capture_id])
    return capture_id, is_news


def record_unread(
    tracker: Tracker, file: SeenFile, state: str, reason: str, is_in_place: moves.IsInPlace
) -> None:
    """For a file that is `waiting`, `held` or `failed` without having given a picture."""
    if state != "waiting":
        settle(tracker, moves.retire_overwritten(tracker, file, is_in_place))
    _note_file(tracker, file, state, reason, None)


def needing_attention(tracker: Tracker) -> list[str]:
    """The paths of the files that are waiting, held or failed."""
    return [path for [path] in tracker.execute("SELECT DISTINCT path FROM unsettled_files")]


def forget_missing(tracker: Tracker, paths: Iterable[str]) -> None:
    """A file that is gone needs no more attention. One that was measured keeps counting."""
    for path in paths:
        tracker.execute("DELETE FROM seen_files WHERE path = ? AND state IS NOT NULL", path)
        for held in tracker.rows("SELECT id FROM captures WHERE path = ? AND state = 'held'", path):
            tracker.update("captures", held["id"], {"retired": 1})
            tracker.execute("DELETE FROM seen_files WHERE capture_id = ?", held["id"])
            settle(tracker, [held["id"]])


def add_outline(tracker: Tracker, picture_id: int | None, tracing: Tracing) -> int:
    values: Row = vars(tracing) | {
        "flags": ",".join(tracing.flags),
        "picture_id": picture_id,
        "made_at": timestamp(),
    }
    patch, extras = values.pop("patch_png"), values.pop("extras")
    outline_id = tracker.insert("outlines", values)
    if patch:
        tracker.insert("patches", {"outline_id": outline_id, "png": patch})
    tracker.execute_many("INSERT INTO extras VALUES (?, ?, ?)", [(outline_id, *e) for e in extras])
    return outline_id


def _columns(file: SeenFile, name: FileName, reading: Reading, is_first: bool) -> Row:
    values: Row = {
        "experiment_id": file.experiment_id,
        "path": file.path,
        "file_label": encode_label(name.label),
        "name_problem": name.problem,
        "take": name.take,
        "variant": name.variant,
        "rank": name.rank,
        "retired": 0,
    }
    # What a sidecar said stays true if the picture moves on without it.
    if is_first or reading.stated_time:
        captured = reading.stated_time or file.modified
        values |= {"captured": captured, "captured_at": timestamp(captured)}
        values["time_is_stated"] = reading.stated_time is not None
    if reading.stated_um_per_px:
        values["stated_um_per_px"] = reading.stated_um_per_px
    return values


def _add_picture(tracker: Tracker, reading: Reading) -> int:
    picture = {"sha256": reading.sha256, "width": reading.width, "height": reading.height}
    return tracker.insert("pictures", picture)


def _extras(tracker: Tracker, outline_id: int) -> dict[str, float]:
    return dict(tracker.execute("SELECT name, value FROM extras WHERE outline_id = ?", outline_id))


def _has_new_masks(tracker: Tracker, capture: Row, reading: Reading) -> bool:
    """A scan follows the files beside it, unless some of them have merely gone."""
    if reading.modality != "mri":
        return False
    return (
        not dict(reading.tracing.extras).items()
        < _extras(tracker, capture["model_outline_id"]).items()
    )


def _outline_for(tracker: Tracker, picture_id: int, reading: Reading) -> int:
    """A result that is already stored is not stored again."""
    tracing = reading.tracing
    tracker.execute(
        "INSERT OR REPLACE INTO previews VALUES (?, ?)", picture_id, reading.preview_jpeg
    )
    known: int | None = tracker.value(
        "SELECT max(id) FROM outlines WHERE picture_id = ? AND model = ? AND area_px IS ?"
        " AND flags = ?",
        picture_id,
        tracing.model,
        tracing.area_px,
        ",".join(tracing.flags),
    )
    if known and _extras(tracker, known) == dict(tracing.extras):
        return known
    return add_outline(tracker, picture_id, tracing)


def _note_file(
    tracker: Tracker, file: SeenFile, state: str | None, reason: str | None, capture_id: int | None
) -> None:
    # A second process may have read the file while this one was still waiting for it.
    tracker.execute(
        "INSERT INTO seen_files"
        " (path, experiment_id, signature, seen_at, state, reason, capture_id)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (path) DO UPDATE SET experiment_id = ?2,"
        " signature = ?3, seen_at = ?4, state = ?5, reason = ?6, capture_id = ?7,"
        " reported_on = CASE WHEN reason IS ?6 THEN reported_on END"
        " WHERE ?5 IS NOT 'waiting' OR signature != ?3 OR state IS 'waiting'",
        file.path,
        file.experiment_id,
        file.signature,
        timestamp(),
        state,
        reason,
        capture_id,
    )
