"""Which conditions there are across batches, and what each is compared with."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from tracker.naming import listing, natural_order
from tracker.statistics.comparison import Pair
from tracker.treatments import Dose, condition_key, is_vehicle


@dataclass(frozen=True)
class Plan:
    conditions: list[str]
    """Each control, followed by what is compared with it."""
    pairs: list[Pair]
    treated: pd.DataFrame
    """The pairs whose condition has a treatment, with its background, treatment and dose."""
    assumed: list[str]
    """The controls that only their names declare."""
    requests: list[str]
    """What a person must say before more can be compared."""


def spelt_alike(rows: pd.DataFrame) -> pd.DataFrame:
    """Batches may spell one condition or clone differently."""
    columns: dict[str, pd.Series[str]] = {}
    for names in (["condition", "control"], ["line"], ["background"]):
        typed = Counter(name for column in names for name in rows[column].dropna().tolist())
        usual = {condition_key(name): name for name, _ in reversed(typed.most_common())}
        spellings = {name: usual[condition_key(name)] for name in typed}
        columns |= {column: rows[column].map(spellings) for column in names}
    return rows.assign(**columns)


def plan_of(rows: pd.DataFrame) -> Plan:
    kinds = rows.drop_duplicates(["condition", "control", "is_control_assumed"])
    order = {
        row.condition: (
            natural_order(row.background if row.dose > 0 else row.condition),
            natural_order(row.treatment),
            row.dose if row.dose > 0 else 0,
            row.condition,
        )
        for row in kinds.itertuples()
    }
    named = kinds.dropna(subset="control")
    declared = set(named.condition[~named.is_control_assumed])
    named = named[~(named.is_control_assumed & named.condition.isin(declared))]
    compared = named[named.condition != named.control].drop_duplicates(["condition", "control"])
    absent = sorted(set(compared.control) - order.keys())
    compared = compared[~compared.control.isin(absent)]
    pairs = sorted(
        zip(compared.condition, compared.control, strict=True),
        key=lambda pair: (pair[1] in set(compared.condition), order[pair[1]], order[pair[0]]),
    )
    lone = sorted(order.keys() - {*named.condition, *named.control}, key=order.__getitem__)
    requests = [
        f"The control {name} has no measurements, so nothing is compared with it."
        for name in absent
    ]
    if lone and len(order) > 1:
        requests.append(
            f"No control is named{f' for {listing(lone)}' if pairs else ''}, so"
            f" {'that is not' if pairs else 'nothing is'} compared. Name one in experiment.toml,"
            " or each condition's own in samples.csv."
        )
    is_treated = [
        not is_vehicle(row.treatment, Dose(row.dose, "") if row.dose == row.dose else None)
        for row in compared.itertuples()
    ]
    controls = set(compared.control)
    in_pairs = [name for own, control in pairs for name in (control, *{own} - controls)]
    return Plan(
        list(dict.fromkeys([*in_pairs, *sorted(order, key=order.__getitem__)])),
        pairs,
        compared.loc[is_treated],
        sorted(set(compared.control[compared.is_control_assumed]), key=natural_order),
        requests + _undescribed(rows),
    )


def _undescribed(rows: pd.DataFrame) -> list[str]:
    """A sample sheet that one batch lacks would quietly leave that batch out."""
    kinds = rows.drop_duplicates(["experiment", "clone", "condition"])
    is_bare = kinds.condition.map(condition_key) == kinds.clone.map(condition_key)
    grouped_elsewhere = kinds[~is_bare & (kinds.treatment == "") & kinds.dose.isna()]
    bare = kinds[
        is_bare
        & kinds.line.isin(grouped_elsewhere.line)
        & ~kinds.experiment.isin(grouped_elsewhere.experiment)
    ]
    return [
        f"In {listing(sorted(set(bare.experiment)))}, the clones {listing(sorted(set(bare.clone)))}"
        " lack the conditions that they have in other batches. Add a samples.csv there."
    ] * (not bare.empty)
