"""Treatments and doses, as people write them."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from tracker.naming import name_key

_VEHICLE = re.compile(
    r"dmso|veh(?:icle)?|untreated|mock|ctrl|ctl|control|pbs|etoh|ethanol|water|h2o|solvent", re.I
)
_DOSE = re.compile(
    r"(?:^|(?<=[\s_]))(\d+(?:[.,p]\d+)?(?:e[-+]?\d+)?)\s*"
    r"(?:([pnu\u00b5\u03bcm]?)(M|g\s*(?:/|per)?\s*m?l)|(%|Gy|I?U/ml))?$",
    re.I,
)
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0}


class Dose(NamedTuple):
    amount: float
    """In `unit`."""
    unit: str
    """`M`, `g/ml`, `g/l` or another without a prefix, so that 1 µM and 100 nM can be ordered."""

    def __str__(self) -> str:
        if self.unit not in ("M", "g/ml", "g/l") or not self.amount:
            return f"{self.amount:.3g} {self.unit}".strip()
        fitting = [p for p, size in _PREFIXES.items() if self.amount >= 0.9995 * size] or ["p"]
        prefix = fitting[-1]
        return f"{self.amount / _PREFIXES[prefix]:.3g} {prefix.replace('u', 'µ')}{self.unit}"


def split_dose(text: str) -> tuple[str, Dose | None]:
    """`rapamycin 10 nM` is a treatment and a dose. After a name, a number needs a unit."""
    found = _DOSE.search(text)
    if not found or (found.start() and not (found[3] or found[4])):
        return text, None
    amount = float(re.sub("[,pP]", ".", found[1]))
    prefix = re.sub("[\u00b5\u03bc]", "u", (found[2] or "").lower())
    unit = found[4] or found[3] or ""
    if found[3]:
        unit = "M" if len(unit) == 1 else "g/ml" if unit.lower().endswith("ml") else "g/l"
    dose = Dose(float(f"{amount * _PREFIXES[prefix]:.9g}"), unit)
    return text[: found.start()].strip(" _"), dose


def is_vehicle(treatment: str, dose: Dose | None) -> bool:
    """Whether this is what a treatment is compared with: nothing, a solvent, or a dose of 0."""
    names_a_solvent = all(map(_VEHICLE.fullmatch, re.findall(r"[^\s_()]+", treatment)))
    return not dose.amount or (bool(treatment) and names_a_solvent) if dose else names_a_solvent


@lru_cache(maxsize=4096)
def condition_key(name: str) -> str:
    """The same for `H9 0,1 µM` and `h9_0.1uM`."""
    plain = unicodedata.normalize("NFKC", name).replace("\u03bc", "u")
    rest, dose = split_dose(re.sub(r"[\s_]+", " ", plain).strip())
    return name_key(rest) + (f" {dose.amount:g}{dose.unit.lower()}" if dose else "")
