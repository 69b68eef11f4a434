"""Reads who a picture shows from its path, by a pattern such as `Day {day}/{clone}/{organoid}`."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from daemon.naming.file_names import LAST_DAY, capture_stems, identify, without_extension
from daemon.naming.optics import objective_named
from daemon.numbers import small_number
from tracker.naming import without_export_folder

LONGEST_PATTERN, MOST_FIELDS_IN_A_NAME = 300, 7
_DATE = r"\d{4}[-_. ]?\d\d[-_. ]?\d\d|\d{4}[-_.]\d\d?[-_.]\d\d?|\d\d?[-_.]\d\d?[-_.]\d{4}"
_FIELDS = {
    "experiment": "[^/]+",
    "clone": "[^/]+",
    "organoid": "[^/_]+",
    "day": rf"{_DATE}|(?:d(?:ay)?[\s_-]?)?\d{{1,4}}(?:[.,]\d+)?",
    "date": _DATE,
    "lab": "[^/_]+",
    "plate": "[^/]+",
    "stage": "[^/]+",
    "objective": r"[\d.,p]+x?",
}
_OTHER_WORDS = {"well": "organoid", "org_id": "organoid", "batch": "experiment"}
_FREE_TEXT = {"experiment", "clone", "organoid", "lab", "plate", "stage", "*"}


@dataclass(frozen=True)
class Match:
    fields: dict[str, str]
    day: float | date


class Pattern:
    """Raises ValueError with what is wrong. `*` stands for any text within one name."""

    def __init__(self, text: str) -> None:
        self.text = text
        plain = without_extension(unicodedata.normalize("NFC", text).replace("\\", "/").strip(" /"))
        parts = re.split(r"(\{[^{}]*\}|\*)", plain)
        names = [part.strip("{} ").lower() or "*" for part in parts[1::2]]
        self._names = [_OTHER_WORDS.get(name, name) for name in names]
        self._literals = parts[::2]
        self._check(plain)
        self._greedy, self._lazy = (re.compile(self._regex(more), re.I) for more in ("+", "+?"))

    def has(self, field: str) -> bool:
        return field in self._names

    def _check(self, plain: str) -> None:
        crowded = max(part.count("{") + part.count("*") for part in plain.split("/"))
        if len(plain) > LONGEST_PATTERN or crowded > MOST_FIELDS_IN_A_NAME:
            raise ValueError(
                f"is over the limit of {LONGEST_PATTERN} characters, or of"
                f" {MOST_FIELDS_IN_A_NAME} fields in one name"
            )
        if unknown := [name for name in self._names if name not in (*_FIELDS, "*")]:
            raise ValueError(f"has {{{unknown[0]}}}, but the fields are {', '.join(_FIELDS)} and *")
        if any("{" in literal or "}" in literal for literal in self._literals):
            raise ValueError("has a brace that is not closed")
        if not self.has("organoid") or not (self.has("day") or self.has("date")):
            raise ValueError("needs {organoid}, and {day} or {date}")
        for one, between, other in zip(
            self._names, self._literals[1:], self._names[1:], strict=False
        ):
            if not between and {one, other} <= _FREE_TEXT:
                raise ValueError(
                    f"has nothing between {one} and {other} that would tell them apart"
                )

    def _regex(self, more: str) -> str:
        def literal(text: str) -> str:
            if text.isspace():  # all that parts two fields
                return r"\s+"
            pieces = re.split(r"(\d+|\s+)", text)
            return "".join(
                rf"0*{int(piece)}"
                if piece.isdecimal()
                else r"\s*"
                if piece.isspace()
                else re.escape(piece)
                for piece in pieces
            )

        fields = [
            f"({_FIELDS.get(name, '[^/]*').replace(']+', f']{more}')})" for name in self._names
        ]
        return "".join(
            literal(text) + field for text, field in zip(self._literals, [*fields, ""], strict=True)
        )

    def match(self, path: str) -> Match:
        """`path` is below the pattern's folder, with forward slashes. Raises ValueError if not."""
        folder, _, file = unicodedata.normalize("NFC", path).rpartition("/")
        folder = without_export_folder(folder)
        whole_name, plain = without_extension(file), [identify(file).stem, capture_stems(file)[-1]]
        # What looks like an export's mark may be a clone, such as _c1.
        is_export = re.search(r"(?i)export-\d|_ch\d\d", file)
        stems = [*plain, whole_name] if is_export else [whole_name, *plain]
        for whole in (f"{folder}/{stem}".lstrip("/") for stem in stems if stem):
            if (found := self._greedy.fullmatch(whole)) and (other := self._lazy.fullmatch(whole)):
                if (fields := self._fields(found)) != self._fields(other):
                    raise ValueError("it fits the pattern in two ways")
                return Match(fields, _day(fields.get("day") or fields["date"]))
        raise ValueError("it does not fit the pattern")

    def _fields(self, found: re.Match[str]) -> dict[str, str]:
        fields: dict[str, str] = {}
        for name, text in zip(self._names, found.groups(), strict=True):
            value = text.strip()
            if name == "objective":
                value = objective_named(value) or objective_named(f"{value}x") or ""
            if name != "*" and (
                not value or _plain(fields.setdefault(name, value)) != _plain(value)
            ):
                raise ValueError(f"its path gives no single {name}")
        return fields


def _plain(text: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", text.casefold())


def _day(text: str) -> float | date:
    if not re.fullmatch(_DATE, text):
        day = small_number(re.sub(r"^\D+", "", text))
        if day > LAST_DAY:
            raise ValueError(f"{text} is no day of culture")
        return day
    if found := re.fullmatch(r"(\d{4})\D?(\d\d?)\D?(\d\d?)", text):
        readings = [found.groups()]
    else:
        first, second, year = re.split(r"\D", text)
        # With dots the day comes first. With other marks, either may.
        readings = [(year, second, first), *[(year, first, second)] * ("." not in text)]
    dates = set()
    for reading in readings:
        with suppress(ValueError):
            dates.add(date(*map(int, reading)))
    if len(dates) != 1:
        raise ValueError(f"{text} {'could be either of two dates' if dates else 'is no date'}")
    return dates.pop()
