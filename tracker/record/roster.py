"""The organoids that an experiment has or expects, and the order in which to photograph them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tracker.errors import RefusedChangeError
from tracker.model import Organoid
from tracker.naming import listing, name_key, natural_order, organoid_key
from tracker.record.marks import fates
from tracker.record.samples import Sheet, describe, imported_samples
from tracker.store import experiments, measurements
from tracker.store.database import Tracker
from tracker.wells import Well, plate_and_well, plate_key, plate_name, with_plate

Order = Literal["rows", "columns", "snake"]


@dataclass(frozen=True)
class Member:
    org_id: str
    clone: str
    plate: str
    well: Well | None
    condition: str
    organoid_id: int | None
    """None until it has a measurement."""
    last_day: float = float("inf")
    """After which it is lost, fused or harvested."""


def roster(tracker: Tracker, experiment_id: int) -> list[Member]:
    """Those of the sample sheet in its order, and then any others that have been measured."""
    design, known = (
        experiments.design_of(tracker, experiment_id),
        measurements.organoids_in(tracker, experiment_id),
    )
    by_id = {(organoid_key(one.org_id), name_key(one.clone)): one for one in known}
    clones_of: dict[str, list[str]] = {}
    for one in known:
        clones_of.setdefault(organoid_key(one.org_id), []).append(one.clone)
    whole_clones = {row.clone for row in design.samples if row.clone and not row.organoid}
    has_plates = len(set(map(plate_key, design.plates))) > 1
    listed: dict[tuple[str, str], Organoid] = {}
    for row in sorted(design.samples, key=lambda row: not row.clone):
        org_id = with_plate(row.organoid, plate_name(row.plate) if has_plates else "")
        key = organoid_key(org_id)
        if not row.organoid or (not row.clone and any(key == own for own, _ in listed)):
            continue
        only = list(whole_clones) if len(whole_clones) == 1 else [row.genotype or row.condition]
        for clone in filter(None, [row.clone] if row.clone else clones_of.get(key, only)):
            planned = Organoid(-1 - len(listed), org_id, clone, experiment_id, "")
            listed.setdefault((key, name_key(clone)), by_id.get((key, name_key(clone)), planned))
    organoids = list(listed.values())
    if not organoids:
        organoids = sorted(known, key=lambda one: (natural_order(one.org_id), one.clone))
        if any(len(clones) > 1 for clones in clones_of.values()):
            organoids.sort(key=lambda one: natural_order(one.clone))
    else:
        ids = {key for key, _ in listed}
        organoids += [one for one in known if organoid_key(one.org_id) not in ids]
    imported, ended = Sheet(imported_samples(tracker, experiment_id)), fates(tracker)
    described = describe(organoids, imported, Sheet(design.samples), design.control)[0]
    return [
        Member(
            one.org_id,
            one.clone,
            described[one.id].plate,
            plate_and_well(one.org_id)[1],
            described[one.id].condition,
            one.id if one.id > 0 else None,
            ended[one.id].day if one.id in ended else float("inf"),
        )
        for one in organoids
    ]


def plates_of(members: Sequence[Member]) -> list[str]:
    return sorted({plate_key(m.plate): m.plate for m in members}.values(), key=natural_order)


def on_plate(members: Sequence[Member], plate: str | None) -> list[Member]:
    plates = plates_of(members)
    if not members:
        raise RefusedChangeError(
            "This experiment has no organoids yet. Give its wells their clones, on its page or in"
            " samples.csv."
        )
    if plate is None and len(plates) > 1:
        raise RefusedChangeError(f"Say which plate it is: {listing(plates, 30)}.")
    chosen = [m for m in members if plate is None or plate_key(m.plate) == plate_key(plate)]
    if not chosen and plates != [""]:
        raise RefusedChangeError(
            f"There is no plate {plate}. The experiment has {listing(plates, 30)}."
        )
    return chosen or list(members)


def in_order(members: Sequence[Member], order: Order, day: float) -> list[Member]:
    """Without those that are gone by that day. A plain list keeps its own order.

    A snake starts at the left of the first row that is in use, and turns at each further one.
    """
    wells = [member.well for member in members if member.well]
    if len(set(wells)) == len(members):
        turns = {row: place % 2 for place, row in enumerate(sorted({well.row for well in wells}))}

        def place(well: Well) -> tuple[int, int]:
            is_backwards = order == "snake" and turns[well.row]
            return (
                well[::-1]
                if order == "columns"
                else (well.row, well.column * (-1 if is_backwards else 1))
            )

        members = [
            m for _, m in sorted(zip(map(place, wells), members, strict=True), key=lambda p: p[0])
        ]
    return [member for member in members if day <= member.last_day]
