"""`evaluate`: several ways of outlining, side by side on pictures with true outlines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from daemon.learning.labelled_sets import Example, MaskFolder
from models import evaluation
from models.arrays import Array, Mask
from models.evaluation import folds_by_organoid
from models.segmenter import Segmenter

MOST_BASELINE_FOLDS, MOST_BASELINE_PICTURES = 5, 60
_SHARES = ("mean_error", "median_abs_error", "over_10_percent", "deviation")


@dataclass(frozen=True)
class Method:
    name: str
    outline: Callable[[Example, Array], Mask]
    has_seen: Callable[[str], bool] = lambda sha256: False


def model_method(model: Path | None, name: str | None = None) -> Method:
    segmenter = Segmenter(model)
    return Method(
        name or (str(model) if model else "shipped"),
        lambda _, pixels: segmenter.outline(pixels).mask(),
        segmenter.network.has_seen,
    )


def predictions_method(folder: Path, examples: Sequence[Example]) -> Method:
    masks = MaskFolder(folder)
    for example in examples:
        masks.path_for(example.name)
    return Method(str(folder), lambda example, pixels: masks.read(example.name, pixels))


def baseline_method(name: str, examples: Sequence[Example]) -> Method:
    from models import baselines

    if not name.startswith("morgana"):
        recipe = {"cellprofiler": baselines.cellprofiler, "organoseg": baselines.organoseg}[name]
        return Method(name, lambda _, pixels: recipe(pixels))
    organoids = [example.organoid for example in examples]
    folds = folds_by_organoid(
        organoids, [e.clone for e in examples], min(MOST_BASELINE_FOLDS, len(set(organoids)))
    )
    fold_of = dict(zip(organoids, folds, strict=True))

    @cache
    def trained_without(fold: int) -> baselines.PixelClassifier:
        others = [example for example in examples if fold_of[example.organoid] != fold]
        sample = others[:: 1 + len(others) // MOST_BASELINE_PICTURES]
        return baselines.PixelClassifier(
            (e.load() for e in sample), "mlp" in name, "watershed" in name
        )

    return Method(name, lambda example, pixels: trained_without(fold_of[example.organoid])(pixels))


def score_all(examples: Sequence[Example], methods: Sequence[Method]) -> pd.DataFrame:
    rows = []
    for example in tqdm(examples, "Scoring", unit=" pictures", leave=False, disable=None):
        pixels, truth = example.load()
        label, sha256 = example.label, example.sha256()
        for method in methods:
            about = {
                "picture": example.name,
                "lab": label and label.lab,
                "day": label and label.day,
                "method": method.name,
            }
            scored = asdict(evaluation.score(method.outline(example, pixels), truth))
            rows.append(about | scored | {"trained_on": method.has_seen(sha256)})
    return pd.DataFrame(rows)


def as_text(table: pd.DataFrame) -> str:
    formats: dict[str, Callable[[float], str]] = dict.fromkeys(_SHARES, "{:.1%}".format)
    formats |= {"day": "{:g}".format, "mean_error": "{:+.1%}".format, "deviation": "{:+.1%}".format}
    text: str = table.to_string(
        index=False, formatters=formats, float_format="{:.3f}".format, na_rep="-"
    )
    return text


def summary_lines(scores: pd.DataFrame) -> Iterator[str]:
    tables = {"All (errors are of the size)": evaluation.summarise(scores, [])}
    if "lab" in scores and scores.lab.notna().any():
        tables["By lab"] = evaluation.summarise(scores, ["lab"])
        tables["By day"] = evaluation.summarise(scores, ["day"])
        tables["Largest deviation of a day's mean size"] = evaluation.largest_daily_deviation(
            scores
        )
    for title, table in tables.items():
        yield from (title, *as_text(table).splitlines(), "")


def cautions(scores: pd.DataFrame) -> Iterator[str]:
    for method, count in scores[scores.trained_on].groupby("method").size().items():
        yield (
            f"CAUTION: {method} was trained on {count} of these pictures,"
            " so its score is too good and must not be quoted."
        )
