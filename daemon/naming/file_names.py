"""What a file's name says: `[org_id]_[clone]_d[day]_[lab]` and an optional suffix."""

import re
import unicodedata

from daemon.naming.optics import objective_named
from tracker.model import Label, Name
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
_EXPORT_MARK = re.compile(
    r"(?:-(?:Image Export|Bildexport|OME[ -]TIFF[ -]Export)-\d+"
    r"|_(?:ch\d+|(?:z\d+)?c\d+(?:[-+]\d+)*|z\d+|raw|org|overlay|(?:[bhvzc]\d+)*x\d+-\d+y\d+-\d+))$",
    re.I,
)


def is_ignored_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in SIDECAR_FOLDERS | _SYSTEM_FOLDERS


def is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_EXTENSIONS) and not name.startswith((".", "~"))


def without_extension(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name)


def capture_stem(file_name: str) -> str:
    """The name without extension and export marks, which a capture's sidecars share."""
    stem = without_extension(file_name)
    while mark := re.search(r"_(?:ch\d+|c\d+(?:[-+]\d+)*|z\d+|raw|org|overlay)$", stem, re.I):
        stem = stem[: mark.start()]
    return stem


def identify(file_name: str) -> Name:
    """What a file's name, or a name that a person typed, says. Every way in comes through here."""
    name = unicodedata.normalize("NFC", file_name).strip()
    stem, take, export_marks = name, "", ""
    while True:
        stem = _EXTENSIONS.sub("", stem).rstrip()
        if mark := _COPY_MARK.search(stem):
            take = take or mark[1] or "copy"
        elif mark := _EXPORT_MARK.search(stem):
            export_marks = mark[0].lower() + export_marks
        else:
            break
        stem = stem[: mark.start()]
    parts = [part.strip() for part in stem.split("_") if part.strip()]
    if export_marks and parts and _DAY.fullmatch(parts[-1]) and export_marks.startswith("_"):
        # What looked like an export mark is the lab, as in ..._d02_C1.
        parts.append(name[len(stem) :].split("_")[1].split(".")[0].strip())
    day_positions = [i for i, part in enumerate(parts) if _DAY.fullmatch(part)]
    extension = name.rpartition(".")[2].lower()
    variant, rank = f"{export_marks}.{extension}", _rank(export_marks, extension)
    if problem := _problem(parts, day_positions):
        problem = f"The name {problem}. Rename it to {EXPECTED_FORM}."
        return Name(None, "", take, variant, rank, stem, problem)
    at = _day_position(parts, day_positions)
    objectives = {named for word in parts[at + 2 :] if (named := objective_named(word))}
    objective = objectives.pop() if len(objectives) == 1 else ""
    words = [word for word in parts[at + 2 :] if not (objective and objective_named(word))]
    if words and words[-1].isdecimal():
        take = str(int(words.pop()))
    stage, suffix = split_stage(" ".join(words))
    label = Label(parts[0], "_".join(parts[1:at]), _day(parts[at]), parts[at + 1], stage, objective)
    return Name(label, suffix, take, variant, rank)


def day_from(text: str) -> float:
    """A day as a table or a person gives it. Raises ValueError with what is wrong."""
    found = re.fullmatch(
        r"(?:d(?:ay)?\s?)?([0-9]+(?:[.,][0-9]+)?(?:e[-+]\d\d)?)", text, re.IGNORECASE
    )
    if not found or (day := float(found[1].replace(",", "."))) > LAST_DAY:
        raise ValueError(f"the day {text!r} is not a day of culture, such as 12")
    return day


def _day(part: str) -> float:
    return float(re.sub(r"[^0-9.,]", "", part).replace(",", "."))


def _day_position(parts: list[str], positions: list[int]) -> int:
    """A clone may be called H9_D2, so the day is the last candidate that has a lab after it."""
    with_lab = [i for i in positions if i + 1 < len(parts) and i + 1 not in positions]
    return (with_lab or positions)[-1]


def _problem(parts: list[str], day_positions: list[int]) -> str | None:
    if not day_positions:
        return "has no day, such as d02, between underscores"
    at = _day_position(parts, day_positions)
    if at < 2:
        return "needs both an organoid and a clone before the day"
    if at + 1 == len(parts) or objective_named(parts[at + 1]):
        return "has no lab after the day"
    if parts[at + 1].isdecimal() and at + 2 < len(parts):
        return "has a number between the day and the lab (write half days as d4.5)"
    if _day(parts[at]) > LAST_DAY:
        return f"has a day beyond {LAST_DAY}, where the day of culture belongs"
    return None


def _rank(export_marks: str, extension: str) -> int:
    """The vendor's own file, a plain export, a merged one, the first channel, the others."""
    if not export_marks:
        return 0 if extension in ("czi", "lif") else 1
    if re.search(r"overlay|c\d+[-+]\d", export_marks):
        return 4
    channel = re.search(r"ch(\d+)|c(\d+)", export_marks)
    later_channel = int(channel[1] or 0) + max(0, int(channel[2] or 1) - 1) if channel else 0
    return (
        4 + min(later_channel, 99)
        if later_channel
        else 3 - bool(re.search("raw|org", export_marks))
    )
