"""Training and scoring on a folder of scans with masks."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from daemon.errors import UserError
from daemon.learning.training import Task
from daemon.naming.file_names import identify
from daemon.naming.scans import companions_of, is_scan, scan_stem
from daemon.worker.mri import read_scan
from models.arrays import Array, Mask
from models.evaluation import score
from models.mri.segmentation import ORGANOID_TASK, VolumeSegmenter, multi_otsu
from models.runtime import trained_on_metadata


@dataclass(frozen=True)
class LabelledScan:
    name: str
    organoid: str
    sha256: str
    values: Array
    truth: Mask


def labelled_scans(folder: Path, task: str) -> list[LabelledScan]:
    kind = "mask" if task == ORGANOID_TASK else "cysts"
    scans = []
    for path in sorted(folder.iterdir()):
        if is_scan(str(path)) and kind in companions_of(str(path)):
            scan, label = read_scan(path), identify(path.name).label
            organoid = label.organoid if label else f"|{path.name.split('_')[0]}"
            scans.append(
                LabelledScan(
                    name=scan_stem(path.name),
                    organoid=organoid,
                    sha256=scan.volume.sha256,
                    values=scan.values,
                    truth=scan.companions[kind] > 0,
                )
            )
    if not scans:
        raise UserError(f"{folder} has no scan with a _{kind} file beside it.")
    return scans


def score_scans(scans: Sequence[LabelledScan], task: str, models: dict[str, Path]) -> pd.DataFrame:
    segmenters = {name: VolumeSegmenter(model, task) for name, model in models.items()}
    methods: dict[str, Callable[[Array], Mask]] = {
        **segmenters,
        "multi-Otsu": partial(multi_otsu, task=task),
    }
    rows = []
    for scan in scans:
        for name, method in methods.items():
            seen = name in segmenters and segmenters[name].network.has_seen(scan.sha256)
            rows.append(
                {"picture": scan.name, "method": name, "trained_on": seen}
                | asdict(score(method(scan.values), scan.truth))
            )
    return pd.DataFrame(rows)


def scan_task(folder: Path, task: str, steps: int | None) -> Task:
    from models.training import volumes

    least = 0 if task == ORGANOID_TASK else volumes.FEWEST_CYST_VOXELS
    scans = [scan for scan in labelled_scans(folder, task) if scan.truth.sum() >= least]

    def train(places: list[int], out: Path) -> float:
        chosen = [scans[place] for place in places]
        metadata = trained_on_metadata(scan.sha256 for scan in chosen)
        return volumes.train_volumes(
            [(scan.values, scan.truth) for scan in chosen], task, steps, out, metadata
        )

    def score_held_out(places: list[int], model: Path) -> pd.DataFrame:
        return score_scans([scans[place] for place in places], task, {"3D U-Net": model})

    return Task(
        organoids=[scan.organoid for scan in scans],
        strata=[scan.organoid.partition("|")[0] for scan in scans],
        train=train,
        score=score_held_out,
    )
