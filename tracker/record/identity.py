"""Who a picture shows: what its name says, under the answers that people have given."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from tracker.decisions import Brightfield, Decision, MoveFolder, Numbered, Plate, Step, Suffix
from tracker.model import Design, Label, Name
from tracker.naming import name_key, stage_named
from tracker.wells import plate_key, plate_name

Kind = TypeVar("Kind", bound=Decision)


def decided(steps: Sequence[Step], kind: type[Kind]) -> list[tuple[Step, Kind]]:
    """The steps of one kind, in the order in which they were made."""
    return [(step, step.decision) for step in steps if isinstance(step.decision, kind)]


def in_force(steps: Sequence[Step], kind: type[Kind]) -> list[tuple[Step, Kind]]:
    """Those that no other overrules. There are several only if two PCs each decided."""
    alike = decided(steps, kind)
    overruled = {edit for step, _ in alike for edit in step.knew}
    return [(step, decision) for step, decision in alike if step.edit not in overruled]


def _parts(folders: Sequence[str]) -> Iterator[str]:
    """The names of the folders that a file is in, and then of those that it was in."""
    return (part for folder in reversed(folders) for part in reversed(folder.split("/")) if part)


def _series(folder: str) -> str | None:
    """`plate` for `Plate3`: what is left of a numbered folder's name."""
    numbered = re.fullmatch(r"(\D+)\d+", folder)
    return name_key(numbered[1]) if numbered else None


@dataclass(frozen=True)
class Rules:
    """The answers that stand for every file like the one asked about, and each design."""

    steps: Sequence[Step]
    designs: Mapping[int, Design]

    @cached_property
    def _plates_in_sheets(self) -> dict[int, dict[str, str]]:
        return {
            experiment_id: {plate_key(plate): plate_name(plate) for plate in design.plates[::-1]}
            for experiment_id, design in self.designs.items()
        }

    def _of(self, kind: type[Kind], experiment_id: int) -> list[tuple[Step, Kind]]:
        """The latest first."""
        alike = reversed(decided(self.steps, kind))
        return [(step, rule) for step, rule in alike if step.experiment_id == experiment_id]

    def experiment_for(self, home_id: int, folders: Sequence[str]) -> int:
        for step, rule in reversed(decided(self.steps, MoveFolder)):
            is_inside = name_key(rule.folder) in map(name_key, _parts(folders))
            if step.home_id == home_id and is_inside and step.experiment_id:
                return step.experiment_id
        return home_id

    def read_suffix(self, name: Name, experiment_id: int) -> tuple[Label | None, str | None]:
        """The label with its suffix worked in, and what that means; None if nobody has said."""
        label, suffix = name.label, stage_named(name.suffix)
        if not label or not suffix:
            return label, "nothing"
        staged = replace(label, stage=stage_named(f"{label.stage} {suffix}"))
        if {suffix, staged.stage} & set(self.designs.get(experiment_id, Design()).stages):
            return staged, "stage"
        # A lab's habits hold across its experiments, unless this one has an answer of its own.
        answers = self._of(Suffix, experiment_id) + decided(self.steps, Suffix)[::-1]
        answer = next((rule for _, rule in answers if rule.suffix == suffix), None)
        if not answer:
            return staged, None
        return {
            "stage": staged,
            "objective": replace(label, objective=answer.objective),
            "clone": replace(label, clone=f"{label.clone}_{name.suffix}"),
            "organoid": replace(label, org_id=f"{label.org_id}-{name.suffix.replace('_', '-')}"),
        }.get(answer.meaning, label), answer.meaning

    def plate_for(self, experiment_id: int, folders: Sequence[str], since: float = 0) -> str | None:
        """None unless an answer given after `since`, or a sheet of several plates, covers these."""
        plates = [rule for step, rule in self._of(Plate, experiment_id) if step.made > since]
        in_sheet = {} if since else self._plates_in_sheets.get(experiment_id, {})
        if not plates and len(in_sheet) < 2:
            return None
        for part in _parts(folders):
            for plate in plates:
                if name_key(plate.folder) == name_key(part):
                    return plate.name
            if plate_key(part) in in_sheet:
                return in_sheet[plate_key(part)]
            if _series(part) and _series(part) in {_series(plate.folder) for plate in plates}:
                return part
        return "" if any(not plate.folder for plate in plates) else None

    def is_numbered(self, experiment_id: int, label: Label) -> bool:
        return any(
            label.organoid in rule.organoids and label.day >= rule.first_day
            for _, rule in self._of(Numbered, experiment_id)
        )

    def brightfield(self, lab: str, channels: set[str]) -> str | None:
        """The one of these that a person last named for this lab."""
        said = (rule for _, rule in reversed(decided(self.steps, Brightfield)))
        return next((r.channel for r in said if r.lab == lab and r.channel in channels), None)
