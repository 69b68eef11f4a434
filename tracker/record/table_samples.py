"""Who the rows of an imported table are, and what it says about each organoid."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from tracker.errors import RefusedChangeError
from tracker.grouping import grouped
from tracker.model import Label, Sample, TableRow
from tracker.treatments import condition_key
from tracker.wells import plate_name, with_plate

_PARTS = ("plate", "condition", "control", "genotype", "treatment", "dose")


def _label(row: TableRow) -> Label:
    assert row.name.label
    return row.name.label


def _line(row: TableRow) -> str:
    lines = (
        value for title, value in row.sample.details if re.fullmatch(r"(?i)(cell.?)?line", title)
    )
    return next(lines, "")


def _within_clone(label: Label, line: str) -> Label:
    return replace(label, clone=f"{line}_{label.clone}")


def _within_id(label: Label, group: str) -> Label:
    return replace(label, org_id=with_plate(label.org_id, group.replace(" ", "")))


_SEPARATORS: list[tuple[Callable[[TableRow], str], Callable[[Label, str], Label]]] = [
    (_line, _within_clone),
    (lambda row: row.sample.genotype, _within_clone),
    (lambda row: plate_name(row.sample.plate), _within_id),
    (lambda row: row.sample.treatment + row.sample.dose, _within_id),
    (lambda row: row.sample.condition, _within_id),
]


def told_apart(rows: Sequence[TableRow], known: Collection[str]) -> list[TableRow]:
    """Every line has a clone c1 and every plate a well A1. Where that would make two organoids one,
    the line becomes part of the clone's name, or the plate or treatment part of the id.

    It does too where the experiment already knows such a name, among the organoids in `known`.
    """
    told = list(rows)
    for value_of, within in _SEPARATORS:
        if not any(map(value_of, told)):
            continue
        labels = [within(_label(r), value_of(r)) if value_of(r) else _label(r) for r in told]
        is_of_clones = within is _within_clone
        values = {
            (
                condition_key(_label(row).clone) if is_of_clones else _place(row),
                condition_key(value),
            )
            for row in told
            if (value := value_of(row)) or not is_of_clones
        }
        clash = len(values) > len({place for place, _ in values})
        if clash or any(
            label.organoid in known and label != _label(row)
            for label, row in zip(labels, told, strict=True)
        ):
            told = [
                replace(row, name=replace(row.name, label=label))
                for row, label in zip(told, labels, strict=True)
            ]
    return told


def _place(row: TableRow) -> object:
    return _label(row).slot, row.name.suffix, row.name.take


def varying_columns(rows: Sequence[TableRow]) -> set[str]:
    """The further columns that do not describe an organoid, since one has several values there."""
    values = {(_label(row).organoid, *detail) for row in rows for detail in row.sample.details}
    return {title for (_, title), count in Counter(v[:2] for v in values).items() if count > 1}


def samples_in(rows: Sequence[TableRow], unused: Collection[str]) -> tuple[Sample, ...]:
    """One for each organoid that the table describes. Its rows may leave a value out."""
    samples = []
    for own in grouped(rows, lambda row: _label(row).organoid).values():
        label, said = _label(own[0]), dict[str, str]()
        for part in _PARTS:
            giving = {condition_key(v): row for row in own if (v := getattr(row.sample, part))}
            if len(giving) > 1:
                one, other, *_ = giving.values()
                raise RefusedChangeError(
                    f"{one.place} and {other.place} give {label.org_id} ({label.clone}) a different"
                    f" {part}. If these are two organoids, give each its own id. Nothing was"
                    " imported."
                )
            for row in giving.values():
                said[part] = getattr(row.sample, part)
        details = {t: value for row in own for t, value in row.sample.details if t not in unused}
        if said or details:
            samples.append(
                Sample(label.org_id, label.clone, **said, details=tuple(details.items()))
            )
    return tuple(samples)
