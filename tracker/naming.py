"""Names: when two are the same, and how they sort."""

import re
import unicodedata
from dataclasses import dataclass


def name_key(name: str) -> str:
    """What is left of a name without letter case and leading zeros."""
    return re.sub(r"(?<![\d.])0+(?=\d)", "", unicodedata.normalize("NFKC", name).casefold())


def organoid_key(org_id: str) -> str:
    """Tables often number the organoids that file names call org01, org02 and so on."""
    return name_key(f"org{org_id}" if org_id.isdecimal() else org_id)


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts org2 before org10."""
    return [
        (int(part), "") if part.isdecimal() else (-1, part)
        for part in re.split(r"(\d+)", name.casefold())
    ]


def file_safe(name: str) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|[. ]$', "_", name)[:200] or "_"


def in_words(identifier: str) -> str:
    """A kind, flag or stage as a person would write it."""
    return identifier.replace("_", " ")


def stage_order(stage: str) -> int:
    """Within a day, before_... comes first and after_... last."""
    if re.match(r"before|pre(?![a-z])|pre_?embed", stage):
        return -1
    return 1 if re.match(r"after|post", stage) else 0


@dataclass(frozen=True)
class Label:
    """What a picture shows, spelt as the user typed it."""

    org_id: str
    clone: str
    day: float
    lab: str
    stage: str = ""
    objective: str = ""

    @property
    def organoid(self) -> tuple[str, str]:
        """The same for every spelling of one organoid of an experiment."""
        return name_key(self.clone), organoid_key(self.org_id)

    @property
    def slot(self) -> tuple[str, str, float, str, str]:
        """Organoid, day, lab and stage: of all labels that share these, one measurement counts."""
        return *self.organoid, self.day, name_key(self.lab), self.stage

    def __str__(self) -> str:
        parts = (self.org_id, self.clone, f"d{self.day:02g}", self.lab, self.stage, self.objective)
        return "_".join(filter(None, parts))
