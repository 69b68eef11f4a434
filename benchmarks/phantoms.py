"""Short trainings on synthetic data: MRI phantoms around the study's masks, and rendered cysts.

    python -m benchmarks.phantoms

It shows that the training works. It says nothing about real scans or photographs.
"""

import tempfile
from pathlib import Path

import numpy as np

from tests.phantoms import cyst_picture, phantom, write_nifti
from tests.support import DATA, encoded, invoke

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cysts = dict(np.load(DATA / "mri/cyst_masks.npz"))
        for seed, (name, mask) in enumerate(np.load(DATA / "mri/organoid_masks.npz").items()):
            low, high = np.argwhere(mask).min(axis=0), np.argwhere(mask).max(axis=0)
            near = tuple(slice(max(0, a - 16), b + 16) for a, b in zip(low, high, strict=True))
            own = (cysts.get(name, False) & mask)[near]
            for suffix, array in {
                "": phantom(mask[near], own, seed),
                "_mask": mask[near],
                "_cysts": own,
            }.items():
                write_nifti(folder / f"{name}{suffix}.nii", array)
        (folder / "images").mkdir()
        (folder / "labels.csv").write_text(
            "organoid,clone,cystic\n" + "".join(f"{n},wt,{n % 2}\n" for n in range(40))
        )
        for number in range(40):
            (folder / f"images/org{number}_wt_d30_Lab.png").write_bytes(
                encoded(cyst_picture(number, number % 2), ".png")
            )
        for task, steps in (("mri-organoid", 150), ("mri-cysts", 200), ("cysts", 15)):
            output = invoke(
                "train",
                folder,
                "--task",
                task,
                "--folds",
                2,
                "--steps",
                steps,
                "--out",
                folder / f"{task}.onnx",
            )
            print(task, output[output.index("Scored on") :])
