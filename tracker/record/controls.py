"""Which condition each one is compared with. Without a single evident control there is none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from tracker.grouping import grouped
from tracker.model import Description
from tracker.naming import name_key
from tracker.treatments import condition_key, is_vehicle

_CONTROL_NAME = re.compile(r"(.*[\s_-])?(?:wt|wild[\s_-]?type|ctrl|ctl|control)(?![a-z])", re.I)
_YES, _NO = (
    {"yes", "y", "x", "true", "1", "ja", "wahr"},
    {"no", "n", "false", "0", "nein", "falsch"},
)
_NOTHING_ADDED = {"", "untreated", "ctrl", "ctl", "control"}
Members = Sequence[Description]


def with_controls(described: Members, named: str | None) -> list[Description]:
    """`named` is the control in `experiment.toml`. A condition that is a control has itself.

    A control that names no condition is kept as it was typed, so that the report can say so.
    """
    conditions = grouped(described, lambda one: one.condition)
    declared = {
        name: sorted({_declared(one, conditions) for one in members} - {""})
        for name, members in conditions.items()
    }
    marked = [name for name, controls in declared.items() if controls == [name]]
    is_paired_off = any(controls not in ([], [name]) for name, controls in declared.items())
    if not named and len(marked) == 1 and not is_paired_off:
        named = marked[0]
    evident = None if named or any(declared.values()) else _evident(conditions)
    serving = {control for controls in declared.values() for control in controls}
    chosen = {
        name: name if name in serving else _default(name, conditions, named or evident)
        for name in conditions
    }
    return [
        replace(
            one,
            control=_declared(one, conditions)
            or next(iter(declared[one.condition]), chosen[one.condition]),
            is_control_assumed=not (declared[one.condition] or named or one.condition in serving),
        )
        for one in described
    ]


def _declared(one: Description, conditions: dict[str, list[Description]]) -> str:
    if not one.control:
        return ""
    if found := _called(one.control, conditions, one):
        return found
    answer = one.control.casefold()
    return one.condition if answer in _YES else "" if answer in _NO else one.control


def _only(
    conditions: dict[str, list[Description]], test: Callable[[Description], bool]
) -> str | None:
    found = [name for name, members in conditions.items() if any(map(test, members))]
    return found[0] if len(found) == 1 else None


def _is_vehicle(one: Description) -> bool:
    return is_vehicle(one.treatment, one.dose)


def _own_vehicle(one: Description, conditions: dict[str, list[Description]]) -> str | None:
    """Of its own cells: a dose of 0 of its own drug, or else the solvent, or else nothing added."""
    tests: list[Callable[[Description], bool]] = [
        lambda other: bool(other.dose) and name_key(other.treatment) == name_key(one.treatment),
        lambda other: (
            other.treatment.casefold() not in _NOTHING_ADDED
            and not (other.dose and not other.dose.amount)
        ),
        lambda other: True,
    ]
    own = [
        other
        for members in conditions.values()
        for other in members
        if other.background == one.background and _is_vehicle(other)
    ]
    for test in tests:
        if names := {other.condition for other in own if test(other)}:
            return names.pop() if len(names) == 1 else None
    return None


def _called(name: str, conditions: dict[str, list[Description]], one: Description) -> str | None:
    """The condition that `name` means for `one`: it may be a condition, a treatment or a clone."""
    key = condition_key(name)

    def is_that_treatment(other: Description) -> bool:
        return key in (condition_key(other.treatment), condition_key(str(other.dose)))

    def is_that_clone(other: Description) -> bool:
        return key in (condition_key(other.line), condition_key(other.background))

    return (
        next((known for known in conditions if condition_key(known) == key), None)
        or _only(conditions, lambda o: is_that_treatment(o) and o.background == one.background)
        or _only(
            conditions,
            lambda o: is_that_clone(o) and (o.treatment, o.dose) == (one.treatment, one.dose),
        )
        or _only(conditions, lambda o: is_that_clone(o) and _is_vehicle(o))
        or _only(conditions, is_that_clone)
    )


def _default(name: str, conditions: dict[str, list[Description]], named: str | None) -> str | None:
    """A treatment is compared with its own vehicle, and anything else with the named control."""
    one = conditions[name][0]
    control = _called(named, conditions, one) if named else None
    is_named_outright = (
        control
        and condition_key(control) == condition_key(named or "")
        and not _is_vehicle(conditions[control][0])
    )
    if not _is_vehicle(one) and not is_named_outright and (own := _own_vehicle(one, conditions)):
        return own
    return control or named


def _evident(conditions: dict[str, list[Description]]) -> str | None:
    """The one clone or condition that is called wt or control, unless others are another line's."""
    untreated = [members[0] for members in conditions.values() if _is_vehicle(members[0])]
    names = {one.background if one.treatment or one.dose else one.condition for one in untreated}
    if len(called := [found for name in names if (found := _CONTROL_NAME.match(name))]) == 1:
        line = name_key(called[0][1] or "")
        return called[0].string if all(name_key(name).startswith(line) for name in names) else None
    solvents = [name for name in names if is_vehicle(name, None)]
    return solvents[0] if len(solvents) == 1 and not called else None
