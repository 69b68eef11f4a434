"""What the sample sheet, and imported tables, say about each organoid."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from tracker.anomalies.expectation import FEWEST_SIBLINGS
from tracker.decisions import Describe
from tracker.grouping import grouped
from tracker.model import Contradiction, Description, Organoid, Sample
from tracker.naming import name_key, organoid_key
from tracker.record.controls import with_controls
from tracker.record.identity import decided
from tracker.store import edits
from tracker.store.database import Tracker
from tracker.treatments import condition_key, is_vehicle, split_dose
from tracker.wells import plate_and_well, plate_key


def imported_samples(tracker: Tracker, experiment_id: int) -> list[Sample]:
    """The latest last."""
    steps = edits.steps_of_kind(tracker, Describe, experiment_id=experiment_id)
    return [sample for _, said in decided(steps, Describe) for sample in said.samples]


class Sheet:
    """Rows that describe a whole condition or clone come before those of one organoid."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._rows = grouped(samples, lambda row: organoid_key(row.organoid))

    def _with_id(self, org_id: str) -> tuple[str, list[Sample]]:
        """The plate in this id, and the rows that name the id on that plate or on any."""
        own, splits = self._rows.get(organoid_key(org_id), []), list(re.finditer("-", org_id))
        for split in splits:
            plate, rest = org_id[: split.start()], org_id[split.end() :]
            is_well = plate_and_well(rest)[1] is not None
            if on_plate := [
                row
                for row in self._rows.get(organoid_key(rest), [])
                if (plate_key(row.plate) == plate_key(plate) if row.plate else is_well)
            ]:
                return plate, on_plate + own
        return plate_and_well(org_id)[0], own

    def about(self, org_id: str, clone: str) -> tuple[list[Sample], Contradiction | None]:
        plate, named = self._with_id(org_id)
        own = [row for row in named if not row.clone or name_key(row.clone) == name_key(clone)]
        contradiction = None
        if named and not own:
            others = tuple(dict.fromkeys(row.clone for row in named))
            contradiction = Contradiction(
                f"The name says {clone}, but the sample sheet has this id as {' or '.join(others)}."
                " Correct the name or the sheet, or accept this to go by the name.",
                others,
            )
        elif len({plate_key(row.plate) for row in own if row.plate}) > 1:
            own, contradiction = (
                [],
                Contradiction(
                    "The sample sheet has this id on several plates, and the picture is on none."
                    " Move it into a folder that has its plate's name."
                ),
            )
        plate = next((row.plate for row in own if row.plate), plate)
        general = [
            row
            for row in self._rows.get("", [])
            if (row.clone or row.plate)
            and name_key(row.clone or clone) == name_key(clone)
            and (not plate or plate_key(row.plate or plate) == plate_key(plate))
            and (plate or row.clone)
        ]
        return sorted(general, key=lambda row: bool(row.plate)) + own, contradiction

    def of_conditions(self) -> dict[str, Sample]:
        """The rows that name a condition alone, to give it a control."""
        rows = (row for row in self._rows.get("", []) if not row.clone and not row.plate)
        return {condition_key(row.condition or row.genotype): row for row in rows}


def describe(
    organoids: Sequence[Organoid], imported: Sheet, sheet: Sheet, control: str | None
) -> tuple[dict[int, Description], dict[int, Contradiction]]:
    """By organoid. The sheet overrules what was imported, value by value."""
    clones = {organoid.clone for organoid in organoids}
    in_name = {clone: _treatment_in_name(clone, clones) for clone in clones}
    of_conditions = sheet.of_conditions()
    described, contradictions = [], {}
    for organoid in organoids:
        rows, contradiction = sheet.about(organoid.org_id, organoid.clone)
        if contradiction:
            contradictions[organoid.id] = contradiction
        rows = imported.about(organoid.org_id, organoid.clone)[0] + rows
        one = _description(organoid, rows, *in_name[organoid.clone])
        if whole := of_conditions.get(condition_key(one.condition)):
            one = _description(organoid, [*rows, whole], *in_name[organoid.clone])
        described.append(one)
    described = _with_siblings(with_controls(_spelt_alike(described), control), organoids)
    return {one.organoid_id: one for one in described}, contradictions


def _treatment_in_name(clone: str, clones: Collection[str]) -> tuple[str, str]:
    """`H9_1uM` is H9 with a dose, provided that there is an `H9_DMSO`."""
    for other in sorted(clones, key=len, reverse=True):
        line, _, ending = other.rpartition("_")
        is_solvent = is_vehicle(*split_dose(ending)) and not re.match("c(on)?t", ending, re.I)
        if line and is_solvent and name_key(clone).startswith(name_key(f"{line}_")):
            return line, clone.split("_", line.count("_") + 1)[-1]
    return clone, ""


def _description(
    organoid: Organoid, rows: Sequence[Sample], line: str, treatment_in_name: str
) -> Description:
    said = Sample(**{part: value for row in rows for part, value in vars(row).items() if value})
    typed = " ".join(filter(None, [said.treatment, said.dose]))
    treatment, dose = split_dose(said.treatment or treatment_in_name)
    if said.dose:
        remainder, dose = split_dose(said.dose)
        treatment = " ".join(filter(None, [treatment, remainder]))
    kind = [said.genotype, treatment_in_name] if said.genotype else [organoid.clone]
    details = {name: value for row in rows for name, value in row.details}
    return Description(
        organoid_id=organoid.id,
        condition=said.condition or " ".join(filter(None, [*kind, typed])),
        control=said.control or None,
        line=line,
        background=said.genotype or line,
        plate=said.plate or plate_and_well(organoid.org_id)[0],
        treatment=treatment,
        dose=dose,
        details=({"genotype": said.genotype} if said.genotype else {}) | details,
    )


def _spelt_alike(described: list[Description]) -> list[Description]:
    """Each condition gets its commonest spelling."""
    spellings = Counter(one.condition for one in described).most_common()
    usual = {condition_key(name): name for name, _ in reversed(spellings)}
    return [replace(one, condition=usual[condition_key(one.condition)]) for one in described]


def _with_siblings(
    described: list[Description], organoids: Sequence[Organoid]
) -> list[Description]:
    """Siblings share a condition. Clones differ, so one that has enough organoids stands alone."""
    clones = [organoid.clone for organoid in organoids]
    sizes = Counter(zip((one.condition for one in described), clones, strict=True))
    per_condition, per_clone = (Counter(pair[side] for pair in sizes) for side in (0, 1))

    def siblings(condition: str, clone: str) -> str:
        if per_condition[condition] == 1 or sizes[condition, clone] < FEWEST_SIBLINGS:
            return condition
        is_unique = per_clone[clone] == 1 and clone not in per_condition
        return clone if is_unique else f"{condition} ({clone})"

    return [
        replace(one, siblings=siblings(one.condition, clone))
        for one, clone in zip(described, clones, strict=True)
    ]
