"""Times `ingest` beside the reference study's pipeline, on the same pictures and cores.

    python -m benchmarks.speed [--pictures 1400] [--real WORK]

Needs the `train` extra and PyRadiomics. Ours is the whole process, start-up and storing included.
The reference is timed only once it is warm, and stores nothing. `--real` times the labelled real
pictures, each by a model from WORK that never saw it, since a model is surer of those that it has.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from daemon.worker.pool import usable_cores
from models.rendering.scenes import plain_scene

DAYS = {2: 0.3, 5: 0.9, 8: 0.8, 10: 0.85, 12: 0.6, 16: 0.9, 19: 1.2, 22: 1.5, 25: 1.8, 30: 2.4}
LABS = {"LabA": ((1024, 768), 500 / 158, ".jpg"), "LabB": ((1388, 1040), 500 / 167, ".tif")}
LOOKS = 4


def write_pictures(folder, count):
    """Synthetic: half colour JPEG as LAS EZ saves it, half uncompressed RGB TIFF as ZEN does."""
    rng, scenes = np.random.default_rng(0), {}
    for number in range(count):
        organoid, rest = divmod(number, len(DAYS) * len(LABS))
        (day, mm2), lab = list(DAYS.items())[rest // 2], list(LABS)[rest % 2]
        size, scale, suffix = LABS[lab]
        if (key := (rest, organoid % LOOKS)) not in scenes:
            grey = plain_scene(number, size, [(0.5, 0.5, mm2 * 1e6 / scale**2)]).picture
            noisy = np.clip(
                grey[..., None] * [0.9, 0.93, 1] + rng.normal(0, 1.5, (*grey.shape, 3)), 0, 255
            )
            scenes[key] = noisy.astype(np.uint8)
        scenes[key][:8, :64] = rng.integers(90, 160, (64, 1))  # other bytes, the same look
        path = folder / f"org{organoid:02}_clone{organoid % 4}_d{day:02}_{lab}{suffix}"
        options = [cv2.IMWRITE_TIFF_COMPRESSION, 1] if suffix == ".tif" else []
        path.write_bytes(cv2.imencode(suffix, scenes[key], options)[1].tobytes())


def write_real_pictures(folder, count, work):
    """Enlarged to the same two sizes and formats. Returns the config's lines for the models."""
    from benchmarks.outlines import DATA, SETS
    from models.training.rebuild import real_pictures

    folds = {picture.path: f"fold-{picture.fold}" for picture in real_pictures(DATA)}
    paths = [path for name in SETS for path in sorted((DATA / name / "images").iterdir())]
    for number, path in zip(range(count), cycle(paths), strict=False):
        size, _, suffix = list(LABS.values())[number % 2]
        pixels = cv2.imread(str(path))
        zoom = (size[0] * size[1] / pixels[..., 0].size) ** 0.5
        pixels = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        pixels[0, :16, 0] = list(number.to_bytes(2)) * 8
        pixels[1:4, number % 500] ^= 8
        name = f"org{number}_real_d10_{folds.get(path, 'organoid')}{suffix}"
        cv2.imwrite(
            str(folder / name), pixels, [cv2.IMWRITE_TIFF_COMPRESSION, 1] * (suffix == ".tif")
        )
    models = (f"{name} = '{work.absolute() / name}.onnx'" for name in {*folds.values(), "organoid"})
    return "\n[model.labs]\n" + "\n".join(models)


def reference(paths, threads, ready):
    """Decode, SegFormer-B0 at 256 x 192, enlarge, PyRadiomics shape2D. Returns the seconds."""
    import SimpleITK
    import torch
    from radiomics.shape2D import RadiomicsShape2D

    from models.training.segformer import SegFormerB0

    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    network = SegFormerB0(pretrained=False).eval()
    # Random weights cost the same but give noise, which would slow PyRadiomics unfairly.
    organoid = torch.from_numpy(
        cv2.circle(np.full((48, 64), -1e3, np.float32), (32, 24), 12, 1e3, -1)
    )

    def measure(path):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        small = cv2.resize(image, (256, 192)).astype(np.float32)
        with torch.inference_mode():
            logits = network(torch.from_numpy((small - small.mean()) / small.std())[None, None])
        mask = cv2.resize((logits[0, 0] + organoid).numpy(), image.shape[::-1]) > 0
        label = SimpleITK.GetImageFromArray(mask.astype(np.uint8))
        return RadiomicsShape2D(SimpleITK.GetImageFromArray(image), label).execute()

    measure(paths[0])
    ready.wait()
    started = time.perf_counter()
    for path in paths:
        measure(path)
    return time.perf_counter() - started


def cache(paths):
    """So that neither side waits for the disk."""
    for path in paths:
        path.read_bytes()


def reference_rate(paths, processes, threads):
    cache(paths)
    context = multiprocessing.get_context("spawn")
    shares = [share.tolist() for share in np.array_split(paths, processes)]
    with context.Manager() as manager, context.Pool(processes) as pool:
        ready = manager.Barrier(processes)
        return len(paths) / max(pool.starmap(reference, [(s, threads, ready) for s in shares], 1))


def timed(folder, *arguments):
    started = time.perf_counter()
    command = [sys.executable, "-m", "daemon", "--config", folder / "config.toml", *arguments]
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    return time.perf_counter() - started


def time_each(folder, *commands):
    for command in commands:
        print(f"{command}: {timed(folder, *command.split()):.2f} s")


def main(pictures, real):
    cores = usable_cores()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        timed(folder, "init")
        timed(folder, "calibrate", "--reference-study")
        if real:
            with (folder / "config.toml").open("a", encoding="utf-8") as config:
                config.write(write_real_pictures(folder / "inbox", pictures, real))
        else:
            write_pictures(folder / "inbox", pictures)
        if hasattr(os, "sync"):
            os.sync()
        sample = sorted((folder / "inbox").iterdir())[:200]
        rates = {
            f"{processes} processes of {threads} threads": reference_rate(
                sample, processes, threads
            )
            for processes, threads in {(cores, 1), (1, cores)}
        }
        for way, rate in rates.items():
            print(f"reference, {way}: {rate:.1f} pictures/s")
        cache((folder / "inbox").iterdir())
        ours = pictures / timed(folder, "ingest", folder / "inbox")
        print(
            f"ingest: {ours:.1f} pictures/s, {ours / max(rates.values()):.1f} times the reference"
        )
        if real:
            return
        print(
            f"tracker: {(folder / 'tracker.db').stat().st_size / pictures / 1e3:.1f} kB a picture"
        )
        seconds = timed(folder, "report", "--out", folder / "report.pdf")
        print(f"report: {seconds:.1f} s, {(folder / 'report.pdf').stat().st_size / 1e6:.1f} MB")
        time_each(folder, "--help", *["status"] * 3, "backup", "export", "reprocess", "demo demo")
        time_each(folder, "segment inbox --out masks", f"segment inbox/{sample[0].name} --out one")
        (folder / "inbox").rename(folder / "images")
        time_each(folder, "evaluate .", f"ingest images/{sample[0].name}")
        time_each(folder, "import-table export/inbox/measurements.csv --experiment again")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pictures", type=int, default=1400)
    parser.add_argument("--real", type=Path, metavar="WORK")
    main(**vars(parser.parse_args()))
