"""The one splitter. No organoid is ever on both sides."""

import random
from collections.abc import Hashable, Sequence

from models.errors import ModelError


def folds_by_organoid(
    organoids: Sequence[Hashable], strata: Sequence[Hashable], folds: int
) -> list[int]:
    """Each example's fold. The organoids of each stratum, such as a clone, are dealt out evenly."""
    stratum_of = dict(zip(organoids, map(repr, strata), strict=True))
    if len(stratum_of) < max(2, folds):
        raise ModelError(
            f"Scoring on organoids that were not trained on needs {max(2, folds)} of them or more,"
            f" and there are {len(stratum_of)}. Add some, or ask for fewer folds."
        )
    dealt = sorted(stratum_of, key=repr)
    random.Random(0).shuffle(dealt)
    dealt.sort(key=stratum_of.__getitem__)
    fold_of = {organoid: place % folds for place, organoid in enumerate(dealt)}
    return [fold_of[organoid] for organoid in organoids]
