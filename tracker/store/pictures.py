"""Pictures, their previews and their outlines."""

from dataclasses import replace

from xxhash import xxh3_128_hexdigest

from tracker.dishes import dish_mean
from tracker.model import Feature, Measurement, Original, Outline, Picture
from tracker.store.database import Row, Tracker, timestamp

_COLUMNS = ("model", "flags", "confidence", "organoid_count", "blur", "x", "y", "area_px")


AS_A_DISH = "coalesce((SELECT flags FROM outlines WHERE parent_id = o.id AND object = 0), o.flags)"
"""The flags that the outline `o` has once its picture is of a dish."""


def preview_key(width: int, height: int, jpeg: bytes) -> str:
    return f"{width}x{height}:{xxh3_128_hexdigest(jpeg)}"


def find_picture(
    tracker: Tracker, picture: Picture, sha256: str | None, by_preview: bool = True
) -> int | None:
    """By its pixels. One from format 1 is known only by its file's bytes, or by its preview."""
    found: int | None = tracker.value(
        "SELECT coalesce((SELECT id FROM pictures WHERE key = ?),"
        " (SELECT picture_id FROM sources WHERE sha256 = ?),"
        " (SELECT max(id) FROM pictures WHERE preview_key = ?))",
        picture.key,
        sha256,
        preview_key(picture.width, picture.height, picture.preview_jpeg) if by_preview else None,
    )
    return found


def add_picture(tracker: Tracker, picture: Picture, former_key: str | None = None) -> int:
    columns = {key: value for key, value in vars(picture).items() if key != "preview_jpeg"}
    picture_id = tracker.insert("pictures", columns | {"preview_key": former_key})
    tracker.insert("previews", {"picture_id": picture_id, "jpeg": picture.preview_jpeg})
    return picture_id


def set_preview(tracker: Tracker, picture_id: int, jpeg: bytes) -> None:
    tracker.table("previews").insert({"picture_id": picture_id, "jpeg": jpeg}, replace=True)


def preview_of(tracker: Tracker, picture_id: int | None) -> bytes | None:
    jpeg: bytes | None = tracker.value("SELECT jpeg FROM previews WHERE picture_id = ?", picture_id)
    return jpeg


def original_of(tracker: Tracker, one: Measurement) -> Original:
    """Another PC's path may name a share here, and is not ours to open."""
    path = one.path if one.frame and not one.origin else ""
    frame = one.width or 0, one.height or 0
    return Original(path, one.sha256, frame, preview_of(tracker, one.picture_id) or b"")


def outline_ids(tracker: Tracker, picture_id: int | None) -> list[int]:
    """In the order in which they were made."""
    return tracker.column("SELECT id FROM outlines WHERE picture_id = ? ORDER BY id", picture_id)


def load_outline(tracker: Tracker, outline_id: int) -> Outline:
    [row] = tracker.rows(
        f"SELECT {', '.join(_COLUMNS)}, png AS patch_png FROM outlines"
        " LEFT JOIN patches ON outline_id = id WHERE id = ?",
        outline_id,
    )
    features = tracker.execute(
        "SELECT name, unit, value FROM outline_features WHERE outline_id = ? ORDER BY name",
        outline_id,
    )
    row["flags"] = tuple(filter(None, row["flags"].split(",")))
    others = tracker.column(
        "SELECT id FROM outlines WHERE parent_id = ? AND object > 1 ORDER BY object", outline_id
    )
    return Outline(
        **row,
        features=tuple(Feature(*feature) for feature in features),
        others=tuple(load_outline(tracker, other) for other in others),
    )


def add_outline(
    tracker: Tracker, picture_id: int | None, outline: Outline, made_at: str | None = None
) -> int:
    """An outline that the picture already has is not stored again."""
    for known in outline_ids(tracker, picture_id):
        if _comparable(load_outline(tracker, known)) == _comparable(outline):
            return known
    made = {"made_at": made_at or timestamp()}
    outline_id = _insert(tracker, outline, made | {"picture_id": picture_id})
    if outline.others:
        for number, one in [(0, dish_mean(outline)), *enumerate(outline.others, start=2)]:
            _insert(tracker, one, made | {"parent_id": outline_id, "object": number})
    return outline_id


def _insert(tracker: Tracker, outline: Outline, columns: Row) -> int:
    own = {column: getattr(outline, column) for column in _COLUMNS}
    outline_id = tracker.insert("outlines", own | {"flags": ",".join(outline.flags)} | columns)
    if outline.patch_png:
        tracker.insert("patches", {"outline_id": outline_id, "png": outline.patch_png})
    features = ({"outline_id": outline_id, **feature._asdict()} for feature in outline.features)
    tracker.insert("outline_features", *features)
    return outline_id


def _comparable(outline: Outline) -> Outline:
    """Without the last digits, in which two processors may differ. NaN is stored as NULL."""
    features = (
        Feature(name, "", float(f"{value:.6g}"))
        for name, _, value in outline.features
        if value is not None and value == value
    )
    return replace(
        outline,
        confidence=None,
        blur=None,
        patch_png=None,
        features=tuple(sorted(features)),
        others=tuple(map(_comparable, outline.others)),
    )
