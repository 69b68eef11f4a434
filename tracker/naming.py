"""Names: when two are the same, how they sort, and how they are written in a sentence."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

_EXPORT_FOLDER = re.compile(r"[^/]*(?:export-\d+|\.tiff?_files)$", re.IGNORECASE)
_STAGE_WORD = re.compile(r"before|after|pre|post", re.IGNORECASE)
_NO_PART_OF_A_STAGE = re.compile(
    r"obj.*|mag.*\d.*|.*\dx|x\d.*|masks?|labels?|seg|segmentation", re.I
)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a name without letter case and leading zeros."""
    return re.sub(r"(?<![\d.])0+(?=\d)", "", unicodedata.normalize("NFKC", name).casefold())


def organoid_key(org_id: str) -> str:
    """Tables often number the organoids that file names call org01, org02 and so on."""
    return name_key(f"org{org_id}" if org_id.isdecimal() else org_id)


def usual_org_id(typed: str) -> str:
    """`1`, `ORG1` and `org001` are all shown as `org01`."""
    numbered = re.fullmatch(r"(?:org)?(\d+)", typed, re.IGNORECASE)
    return f"org{int(numbered[1]):02}" if numbered else typed


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts org2 before org10."""
    return [
        (int(part), "") if part.isdecimal() else (-1, part)
        for part in re.split(r"(\d+)", name.casefold())
    ]


def file_name(path: str) -> str:
    """The last part of a path, which may have been written on another system."""
    return path.replace("\\", "/").rpartition("/")[2]


def without_export_folder(folder: str) -> str:
    """ZEN makes a folder for each export, which says nothing about where it was saved."""
    return _EXPORT_FOLDER.sub("", folder).rstrip("/") if folder else ""


def unnamed_family(folder: str, stem: str) -> str:
    """The same for all files that may be of one capture, where no name says its organoid."""
    return f"|{without_export_folder(folder)}/{name_key(stem)}"


def file_safe(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', "_", name)[:200] or "_"


def in_words(identifier: str) -> str:
    """A kind, flag or stage as a person would write it."""
    return identifier.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('ch', 'sh')) else 's'}"


def listing(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = [*names[: most - 1], f"{len(names) - most + 1} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def stage_named(text: str) -> str:
    """`After Embedding` and `after-embedding` both give `after_embedding`."""
    return re.sub(r"[\s_-]+", "_", text.lower()).strip("_")


@lru_cache(maxsize=256)
def stage_order(stage: str) -> int:
    """-1 for a stage that comes first within its day, 1 for one that comes last, otherwise 0."""
    if re.match(r"before|pre(?![a-z])|preembed", stage):
        return -1
    return 1 if re.match(r"after|post", stage) else 0


def marks_event(stage: str) -> bool:
    """Whether it is just before or after a step of the protocol, as `afternoon` is not."""
    return bool(stage_order(stage)) and not re.match(r"afternoon|poster|beforehand", stage)


def split_stage(words: str) -> tuple[str, str]:
    """The stage, in lower case, and the suffix that remains, as typed. Either may be empty.

    A stage starts with the whole word before, after, pre or post. It ends at a word that looks
    like an objective or a mask or, from its third word on, like a treatment (DMSO, 10uM).
    """
    parts = [part for part in re.split(r"[\s_-]+", words) if part]
    length = 1 if parts and _STAGE_WORD.fullmatch(parts[0]) else 0
    while 0 < length < len(parts) and not _NO_PART_OF_A_STAGE.fullmatch(part := parts[length]):
        if length > 1 and not (part.isalpha() and part.isupper() == parts[0].isupper()):
            break
        length += 1
    return "_".join(parts[:length]).lower(), "_".join(parts[length:])
