"""`train`: holds organoids out, trains, and scores the exported file on them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from daemon.learning.evaluating import model_method, score_all
from daemon.learning.labelled_sets import Example
from models.evaluation import folds_by_organoid
from models.runtime import Network, trained_on_metadata
from models.weights import SHIPPED_MODEL

HELD_OUT_ONE_IN = 4


@dataclass(frozen=True)
class Task:
    organoids: Sequence[Hashable]
    strata: Sequence[Hashable]
    train: Callable[[list[int], Path], float]
    """Trains on these examples, writes the model, and returns its difference from PyTorch."""
    score: Callable[[list[int], Path], pd.DataFrame]


def train_and_score(task: Task, folds: int | None, out: Path) -> tuple[pd.DataFrame, float]:
    """With `folds`, every example is scored out of fold and `out` is then trained on all.

    Without, a quarter of the organoids is held out, and `out` is the very model that was scored.
    """
    places = range(len(task.organoids))
    fold_of = folds_by_organoid(
        task.organoids, task.strata, folds or min(HELD_OUT_ONE_IN, len(set(task.organoids)))
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    scores = []
    # A daemon may be using `out`, so it appears whole or not at all.
    with TemporaryDirectory(dir=out.parent, prefix=".training-") as folder:
        model = Path(folder) / out.name
        for fold in range(folds or 1):
            difference = task.train([place for place in places if fold_of[place] != fold], model)
            scores.append(
                task.score([place for place in places if fold_of[place] == fold], model).assign(
                    fold=fold
                )
            )
        if folds:
            difference = task.train(list(places), model)
        model.replace(out)
    return pd.concat(scores), difference


def outline_task(
    examples: Sequence[Example],
    segformer: bool,
    start: Path | None,
    steps: int | None,
    from_scratch: bool,
) -> Task:
    from models.training import outlining

    inherited = Network(start or SHIPPED_MODEL).trained_on
    scenes = [outlining.as_scene(*example.load()) for example in examples]

    def train(places: list[int], out: Path) -> float:
        chosen = [scenes[place] for place in places]
        seen = [examples[place].sha256() for place in places]
        if segformer:
            return outlining.train_segformer(
                chosen, not from_scratch, steps, out, trained_on_metadata(seen)
            )
        return outlining.fine_tune(
            chosen, start, steps, out, trained_on_metadata([*seen, *inherited])
        )

    def score(places: list[int], model: Path) -> pd.DataFrame:
        return score_all(
            [examples[place] for place in places],
            [model_method(start, "before"), model_method(model, "after")],
        )

    return Task([e.organoid for e in examples], [e.clone for e in examples], train, score)
