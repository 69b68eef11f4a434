"""Training and scoring the brightfield cyst classifier."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy.stats import mannwhitneyu

from daemon.errors import UserError
from daemon.learning.labelled_sets import pixels_of, sha256_of
from daemon.learning.training import Task
from daemon.naming.file_names import capture_stems, identify, is_picture
from daemon.tables.cysts import read_verdicts
from daemon.worker import correcting
from models.arrays import Array
from models.cysticity import SIDE, CystClassifier
from models.preview import for_display
from models.runtime import trained_on_metadata
from models.segmenter import Segmenter
from tracker.record.marks import CystMarks
from tracker.store.database import Tracker
from tracker.store.measurements import counting, in_lab
from tracker.store.pictures import original_of


@dataclass(frozen=True)
class MarkedPicture:
    name: str
    organoid: Hashable
    sha256: str
    pixels: Array
    size: float
    cystic: bool


def marked_in_folder(folder: Path) -> list[MarkedPicture]:
    """Size is the share of the frame, since a folder has no calibration."""
    table = next(
        (path for name in ("labels.csv", "labels.xlsx") if (path := folder / name).exists()), None
    )
    if not table or not (folder / "images").is_dir():
        raise UserError(
            f"{folder} needs the folder images/ and a table labels.csv with `img_id` and `cystic`."
        )
    verdicts = read_verdicts(table)
    by_name = {capture_stems(v.picture)[-1]: v.cystic for v in verdicts}
    by_organoid = {(v.organoid, v.day): v.cystic for v in verdicts if v.organoid}
    segmenter, pictures = Segmenter(), []
    for path in sorted(path for path in (folder / "images").iterdir() if is_picture(path.name)):
        label = identify(path.name).label
        if not label:
            raise UserError(
                f"{path.name} does not say which organoid it shows,"
                " so none could be left out whole. Name it like org01_wt_d30_LabA."
            )
        organoid = label.organoid
        cystic = by_name.get(
            capture_stems(path.name)[-1],
            by_organoid.get((organoid, label.day), by_organoid.get((organoid, None))),
        )
        if cystic is not None:
            pixels = pixels_of(path)
            size = float(segmenter.outline(pixels).mask().mean())
            pictures.append(
                MarkedPicture(
                    name=path.stem,
                    organoid=organoid,
                    sha256=sha256_of(path),
                    pixels=for_display(pixels, 2 * SIDE),
                    size=size,
                    cystic=cystic,
                )
            )
    return pictures


def marked_in_tracker(tracker: Tracker, lab: str | None) -> list[MarkedPicture]:
    marks = CystMarks(tracker)
    return [
        MarkedPicture(
            name=one.name,
            organoid=one.organoid_id,
            sha256=one.sha256 or "",
            pixels=for_display(correcting.pixels_of(original_of(tracker, one)), 2 * SIDE),
            size=one.area_um2,
            cystic=cystic,
        )
        for one in in_lab(reversed(counting(tracker)), lab)
        if one.frame and one.area_um2 and (cystic := marks.on(one.organoid_id, one.day)) is not None
    ]


def score_pictures(
    pictures: Sequence[MarkedPicture], model: Path, name: str = "classifier"
) -> pd.DataFrame:
    classifier = CystClassifier(model)
    return pd.DataFrame(
        {
            "picture": picture.name,
            "method": name,
            "cystic": picture.cystic,
            "probability": classifier.probability(picture.pixels),
            "size": picture.size,
            "trained_on": classifier.network.has_seen(picture.sha256),
        }
        for picture in pictures
    )


def auc_lines(scores: pd.DataFrame) -> Iterator[str]:
    if scores.empty or scores.cystic.nunique() < 2:
        raise UserError("A ROC AUC needs both cystic and non-cystic pictures. Mark some of each.")
    for method, own in scores.groupby("method"):
        yield (
            f"ROC AUC of {method}: {_auc(own, 'probability'):.3f}"
            f" ({own.cystic.sum()} of {len(own)} pictures are cystic)"
        )
    yield (
        f"ROC AUC of size alone: {_auc(own, 'size'):.3f}."
        " A classifier that is not well above this may only have learnt size."
    )


def cyst_task(
    pictures: Sequence[MarkedPicture], small: bool, pretrained: bool, steps: int | None
) -> Task:
    from models.training.classifying import train_classifier

    if any(
        len({p.organoid for p in pictures if p.cystic == cystic}) < 2 for cystic in (True, False)
    ):
        raise UserError(
            "Training needs two cystic and two non-cystic organoids at the least."
            " Mark more on the review page or with `import-cysts`."
        )

    def train(places: list[int], out: Path) -> float:
        chosen = [pictures[place] for place in places]
        metadata = trained_on_metadata(picture.sha256 for picture in chosen)
        return train_classifier(
            [p.pixels for p in chosen],
            [p.cystic for p in chosen],
            small,
            pretrained,
            steps,
            out,
            metadata,
        )

    ever_cystic = {picture.organoid for picture in pictures if picture.cystic}
    organoids = [picture.organoid for picture in pictures]
    return Task(
        organoids=organoids,
        strata=[o in ever_cystic for o in organoids],
        train=train,
        score=lambda places, model: score_pictures([pictures[p] for p in places], model),
    )


def _auc(scores: pd.DataFrame, column: str) -> float:
    cystic, other = (scores[column][scores.cystic == mark] for mark in (True, False))
    return float(mannwhitneyu(cystic, other).statistic / (len(cystic) * len(other)))
