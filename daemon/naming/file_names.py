"""What a file's name says: `[org_id]_[clone]_d[day]_[lab]` and an optional suffix."""

import re
import unicodedata

from daemon.naming.optics import objective_named
from daemon.numbers import small_number
from tracker.model import ONE_CHANNEL, Label, Name
from tracker.naming import split_stage

PICTURE_EXTENSIONS = (".jpg", ".jpeg", ".tif", ".tiff", ".png", ".bmp", ".czi", ".lif")
SIDECAR_FOLDERS = {".metadata", "metadata", "leicametadata"}
LAST_DAY = 3650
EXPECTED_FORM = "[org_id]_[clone]_d[day]_[lab], as in org01_wt2D_d02_LabA.jpg"

_SYSTEM_FOLDERS = {"$recycle.bin", "system volume information", "__macosx", "@eadir", "#recycle"}
_EXTENSIONS = re.compile(
    rf"(?:\s*(?:\.ome|\.nii(?:\.gz)?|{'|'.join(map(re.escape, PICTURE_EXTENSIONS))}))+$", re.I
)
_DAY = re.compile(r"d(?:ay)?\s?([0-9]+(?:[.,][0-9]+)?)", re.I)
_COPY_WORDS = "copy|kopie|copie|copia|cópia|kopia|kopi|kopio|копия|副本|コピー|복사본"
_COPY_MARK = re.compile(rf"(?:\s*\((\d+)\)|(?:\s+-\s*|[\s_])(?:{_COPY_WORDS})(?:\s\d+)?)$", re.I)
# ZEN adds the name of the step that made the file, and perhaps that of a channel.
_ZEN_STEP = (
    r"-(?:(?:Image|OME[ -]TIFF|CZI)[ -]Export|Bildexport|Stitching|[^\W\d_]+(?: [^\W\d_]+)+)-\d\d+"
)
_EXPORT_MARK = re.compile(
    rf"(?:{_ZEN_STEP}"
    r"|_(?:ch\d+|(?:[bshvtzm]\d+)*c\d+(?:[-+]\d+)*(?:m\d+)?|z\d+|raw|org|overlay|sv"
    r"|(?:[bshvtzcm]\d+)*x\d+-\d+y\d+-\d+(?:m\d+)?))\Z",
    re.I,
)
_TILE = re.compile(
    r"_m\d+(?:_org|_c\d+)*$|_s\d+(?:_[a-z\d]+)*_ch\d+|_(?:[bshvtzcxy][\d-]+)+m\d+", re.I
)
_COUNTER = re.compile(r"(.*\D)(0\d{2,})")
_WELL_OR_NUMBER = re.compile(r"[a-p]?\d{1,3}", re.I)
_ORGANOID = re.compile(r"org(?:anoid)?[ -]?\d+", re.I)


def is_ignored_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in SIDECAR_FOLDERS | _SYSTEM_FOLDERS


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_EXTENSIONS) and not name.startswith((".", "~"))


def without_extension(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name)


def capture_stems(file_name: str) -> list[str]:
    """The name without its extension, and then with one export mark fewer each time."""
    stems = [without_extension(file_name)]
    while mark := _export_mark(stems[-1]):
        stems.append(stems[-1].removesuffix(mark))
    return stems


def _export_mark(stem: str) -> str:
    """The last one, if any. Whatever word follows ZEN's own mark is a channel's name."""
    found = _EXPORT_MARK.search(stem) or re.search(rf"{_ZEN_STEP}(_[^\W\d_][^_]*)\Z", stem, re.I)
    mark = found[found.lastindex or 0] if found else ""
    return "" if split_stage(mark.lstrip("_"))[0] else mark


def channel_of(file_name: str) -> str:
    return identify(file_name).channel


def identify(file_name: str) -> Name:
    """What a file's name, or a name that a person typed, says. Every way in comes through here."""
    name = unicodedata.normalize("NFC", file_name).strip()
    stem, take, export_marks = name, "", ""
    while True:
        stem = _EXTENSIONS.sub("", stem).rstrip()
        if copy := _COPY_MARK.search(stem):
            take, stem = take or copy[1] or "copy", stem[: copy.start()]
        elif mark := _export_mark(stem):
            export_marks, stem = mark.lower() + export_marks, stem.removesuffix(mark)
        else:
            break
    parts = [part.strip() for part in stem.split("_") if part.strip()]
    if export_marks and parts and _DAY.fullmatch(parts[-1]) and export_marks.startswith("_"):
        # What looked like an export mark is the lab, as in ..._d02_C1.
        parts.append(name[len(stem) :].split("_")[1].split(".")[0].strip())
    if len(parts) > 4 and _ORGANOID.fullmatch(parts[1]) and not _is_an_id(parts[0]):
        del parts[0]  # LAS X puts its project's name first
    day_positions = [i for i, part in enumerate(parts) if _DAY.fullmatch(part)]
    extension = name.rpartition(".")[2].lower()
    variant, rank = f"{export_marks}.{extension}", _rank(export_marks, extension)
    if _TILE.search(without_extension(name)):
        advice = "Stitch the tiles in ZEN or LAS X, and export the whole picture."
        return Name(None, "", take, variant, rank, stem, f"It is one tile of a mosaic. {advice}")
    if problem := _problem(parts, day_positions, is_from_las_x="_ch" in export_marks):
        problem = f"The name {problem}. Name it on the page, or rename it to {EXPECTED_FORM}."
        return Name(None, "", take, variant, rank, stem, problem)
    at = _day_position(parts, day_positions)
    objectives = {named for word in parts[at + 2 :] if (named := objective_named(word))}
    objective = objectives.pop() if len(objectives) == 1 else ""
    words = [word for word in parts[at + 2 :] if not (objective and objective_named(word))]
    if words and words[-1].isdecimal():
        take = str(int(words.pop()))
    elif counter := _COUNTER.fullmatch(parts[at + 1]):
        parts[at + 1], take = counter[1].rstrip(" -"), str(int(counter[2]))
    stage, suffix = split_stage(" ".join(words))
    label = Label(parts[0], "_".join(parts[1:at]), _day(parts[at]), parts[at + 1], stage, objective)
    return Name(label, suffix, take, variant, rank)


def day_from(text: str) -> float:
    """A day as a table or a person gives it. Raises ValueError with what is wrong."""
    found = re.fullmatch(
        r"(?:d(?:ay)?\s?)?([0-9]+(?:[.,][0-9]+)?(?:e[-+]\d\d)?)", text, re.IGNORECASE
    )
    if not found or (day := small_number(found[1])) > LAST_DAY:
        raise ValueError(f"the day {text!r} is not a day of culture, such as 12")
    return day


def _day(part: str) -> float:
    return small_number(re.sub(r"[^0-9.,]", "", part))


def _day_position(parts: list[str], positions: list[int]) -> int:
    """A clone may be called H9_D2, so the day is the last candidate that has a lab after it."""
    with_lab = [i for i in positions if i + 1 < len(parts) and i + 1 not in positions]
    return (with_lab or positions)[-1]


def _is_an_id(part: str) -> bool:
    return bool(_ORGANOID.fullmatch(part) or _WELL_OR_NUMBER.fullmatch(part))


def _problem(parts: list[str], day_positions: list[int], is_from_las_x: bool) -> str | None:
    if not day_positions:
        return "has no day, such as d02, between underscores"
    at = _day_position(parts, day_positions)
    if at < 2:
        return "needs both an organoid and a clone before the day"
    ids = [*map(_is_an_id if is_from_las_x else _ORGANOID.fullmatch, parts[1 : at - 1])]
    if any(ids) and not _is_an_id(parts[0]):
        return "seems to start with a project's name, before the organoid"
    if at + 1 == len(parts) or objective_named(parts[at + 1]):
        return "has no lab after the day"
    if parts[at + 1].isdecimal() and at + 2 < len(parts):
        return "has a number between the day and the lab (write half days as d4.5)"
    if _day(parts[at]) > LAST_DAY:
        return f"has a day beyond {LAST_DAY}, where the day of culture belongs"
    return None


def _rank(export_marks: str, extension: str) -> int:
    """The vendor's own file, a plain export, a raw channel, a processed one, a merged one."""
    if not export_marks:
        return 0 if extension in ("czi", "lif") else 1
    if re.search(r"overlay|c\d+[-+]\d", export_marks):
        return ONE_CHANNEL + 2
    return ONE_CHANNEL + (not re.search("raw|org", export_marks))
