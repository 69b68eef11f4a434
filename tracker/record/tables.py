"""Earlier measurements, which come as numbers without pictures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tracker.decisions import Describe, Note, Replace, Signature, Step
from tracker.errors import RefusedChangeError
from tracker.grouping import grouped
from tracker.model import IMPORTED, PHOTO, Design, Feature, Measurement, Outline, Source, TableRow
from tracker.naming import counted, file_name, stage_named
from tracker.record.captures import same_areas
from tracker.record.edits import take_effect
from tracker.record.samples import imported_samples
from tracker.record.table_samples import samples_in, told_apart, varying_columns
from tracker.store import edits, experiments, measurements, pictures, sources
from tracker.store.database import Tracker


@dataclass(frozen=True)
class Table:
    path: str
    rows: Sequence[TableRow]
    remarks: Sequence[str] = ()
    """What in it was not used."""
    further_columns: Sequence[str] = ()


@dataclass(frozen=True)
class Imported:
    number: int | None
    """None if there was nothing new."""
    added: list[Measurement]
    remarks: list[str]


def import_table(
    tracker: Tracker,
    table: Table,
    experiment_ids: Mapping[str, int],
    signature: Signature,
    is_placed: bool,
    may_replace: bool,
) -> Imported:
    """All rows or none, each into the experiment that `experiment_ids` has for its batch.

    `is_placed` if a person has said that they belong there.
    """
    with tracker.transaction():
        parts = {}
        for key, rows in grouped(table.rows, lambda row: experiment_ids[row.experiment]).items():
            known = sources.load_sources(tracker, sources.ids_in(tracker, key))
            known = [source for source in known if not source.is_withdrawn]
            organoids = {source.name.label.organoid for source in known if source.name.label}
            earlier = grouped((source for source in known if not source.picture_id), _slot)
            design = experiments.design_of(tracker, key)
            parts[key] = (
                _as_dishes(told_apart(_named_by_dish(rows, design), organoids), design),
                earlier,
            )
        varying = {title for rows, _ in parts.values() for title in varying_columns(rows)}
        remarks = [*table.remarks, *_about_columns(table, varying)]
        edit: tuple[int, int] | None = None
        steps, added = [], []
        for key, (rows, earlier) in parts.items():
            new = _new_rows(tracker, rows, earlier, may_replace)
            if not is_placed and len(new) == len(_distinct(rows)):
                _check_batch(tracker, key, table, new, may_replace)
            latest = {(s.organoid, s.clone): s for s in imported_samples(tracker, key)}
            samples = [
                s for s in samples_in(rows, varying) if latest.get((s.organoid, s.clone)) != s
            ]
            if not (new or samples):
                continue
            edit = edit or edits.add_edit(tracker, signature)
            summary = f"Imported {counted(len(new), 'measurement')} from {file_name(table.path)}"
            said = Describe(tuple(samples)) if samples else Note()
            steps.append(Step(said, ". ".join([summary, *remarks]), key))
            for row in new:
                added.append(source_id := _add(tracker, key, edit[0], table.path, row))
                if replaced := tuple(source.key for source in earlier.get(_slot(row), ())):
                    summary = "It replaced values that were imported earlier"
                    steps.append(Step(Replace(replaced), summary, key, source_id))
        if edit:
            edits.add_steps(tracker, edit[0], steps)
            take_effect(tracker, steps, added)
    return Imported(edit[1] if edit else None, measurements.measurements(tracker, added), remarks)


def _about_columns(table: Table, varying: set[str]) -> list[str]:
    kept = {title for row in table.rows for title, _ in row.sample.details} - varying
    return [
        f"{what}: {', '.join(titles)}"
        for what, titles in (
            ("Columns kept with each organoid", sorted(kept)),
            ("Columns not used", [title for title in table.further_columns if title not in kept]),
        )
        if titles
    ]


def _slot(row: TableRow | Source) -> object:
    name = row.name
    return name.label and name.label.slot, stage_named(name.suffix), name.take


def _named_by_dish(rows: Sequence[TableRow], design: Design) -> list[TableRow]:
    return [
        replace(row, name=replace(row.name, label=replace(label, org_id=row.dish)))
        if (label := row.name.label) and row.dish and design.is_pooled(label.day)
        else row
        for row in rows
    ]


def _as_dishes(rows: Sequence[TableRow], design: Design) -> list[TableRow]:
    """Once organoids are pooled, the rows of one id and day are the objects of one dish."""
    dishes = []
    for alike in grouped(rows, _slot).values():
        if (label := alike[0].name.label) and design.is_pooled(label.day):
            if len({(row.area_um2 is None, row.area_px is None) for row in alike}) > 1:
                raise RefusedChangeError(
                    f"The rows of {label} give their areas in different ways, from"
                    f" {alike[0].place} on. Use one unit. Nothing was imported."
                )
            first, *others = sorted(alike, key=lambda row: -(row.area_um2 or row.area_px or 0))
            alike = [replace(first, others=tuple(others))]
        dishes += alike
    return dishes


def _distinct(rows: Sequence[TableRow]) -> list[TableRow]:
    distinct = []
    for first, *others in grouped(rows, _slot).values():
        for row in others:
            if not same_areas([(row.area_px, first.area_px), (row.area_um2, first.area_um2)]):
                raise RefusedChangeError(
                    f"{first.place} and {row.place} give different areas for {row.name.label}."
                    " Delete one, or tell them apart in a `stage` column. If they are organoids of"
                    " one dish, first set the experiment's pooled_from_day. Nothing was imported."
                )
        distinct.append(first)
    return distinct


def _new_rows(
    tracker: Tracker,
    rows: Sequence[TableRow],
    earlier: dict[object, list[Source]],
    may_replace: bool,
) -> list[TableRow]:
    new = []
    for row in _distinct(rows):
        if not (known := earlier.get(_slot(row))):
            new.append(row)
        elif not same_areas(
            [(row.area_px, known[-1].area_px), (row.area_um2, known[-1].stated_area_um2)]
        ) or _dish_differs(tracker, row, known[-1]):
            if not may_replace:
                raise RefusedChangeError(
                    f"{row.place}: another area for {row.name.label} was imported earlier."
                    " For another batch use --experiment NAME; for corrected values use --replace."
                    " Nothing was imported."
                )
            new.append(row)
    return new


def _dish_differs(tracker: Tracker, row: TableRow, known: Source) -> bool:
    if not row.others and "several_organoids" not in known.flags:
        return False
    areas = [
        [(one.area_px, sorted(one.features)) for one in outline.others]
        for outline in (_outline_of(row), pictures.load_outline(tracker, known.outline_id))
    ]
    return areas[0] != areas[1]


def _check_batch(
    tracker: Tracker, experiment_id: int, table: Table, rows: list[TableRow], may_replace: bool
) -> None:
    """Every batch has an org01, so a shared id is no proof of a shared organoid."""
    named = {row.name.label.organoid for row in rows if row.name.label}
    shared = {
        one.label.organoid
        for one in measurements.counting(tracker, experiment_id)
        if one.label and one.modality == PHOTO and (one.picture_id or not may_replace)
    } & named
    if shared:
        name = experiments.experiment_name(tracker, experiment_id)
        raise RefusedChangeError(
            f"{name} already has {counted(len(shared), 'organoid')} with the ids in"
            f" {file_name(table.path)}. If they are the very same organoids, give --experiment"
            f" {name}; for another batch, give --experiment NAME. Nothing was imported."
        )


def _outline_of(row: TableRow) -> Outline:
    """A lone organoid's area in µm² is kept with its source, and a dish's with each object."""

    def of_object(one: TableRow) -> Outline:
        stated = one.area_um2 if row.others else None
        sizes = (
            ("equivalent_diameter", "px", sources.diameter_of(one.area_px)),
            ("stated_area", "um2", stated),
            ("stated_diameter", "um", sources.diameter_of(stated)),
        )
        features = tuple(Feature(name, unit, value) for name, unit, value in sizes if value)
        return Outline(IMPORTED, area_px=one.area_px, features=features)

    first, *others = map(of_object, (row, *row.others))
    return first.among(others) if others else first


def _add(tracker: Tracker, experiment_id: int, edit_id: int, path: str, row: TableRow) -> int:
    outline = _outline_of(row)
    um_per_px = math.sqrt(row.area_um2 / row.area_px) if row.area_um2 and row.area_px else None
    source_id = sources.add_row(tracker, experiment_id, edit_id, path, row)
    sources.add_reading(tracker, source_id, pictures.add_outline(tracker, None, outline), um_per_px)
    return source_id
