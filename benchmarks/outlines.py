"""Scores outlines and warnings on real pictures that the scoring model never saw.

    python -m benchmarks.outlines WORK

WORK is the folder that `python -m models.training.rebuild` wrote. A picture that the shipped model
trained on is scored by the fold model that did not. Needs the `train` extra.
"""

import argparse
import os
from collections import Counter
from functools import cache
from itertools import cycle, product
from pathlib import Path

import cv2
import numpy as np

from daemon.readers.files import read_picture
from daemon.worker.photo import outline_of
from models.framing import resized, to_grey
from models.outline import dice
from models.rendering import vessel
from models.rendering.camera import photograph
from models.rendering.canvas import Canvas
from models.rendering.dishes import dish
from models.rendering.scenes import Scene
from models.segmenter import Segmenter
from models.training.rebuild import real_pictures
from tracker.grouping import grouped

DATA = Path(os.environ.get("ORGANOID_WATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
SETS = ("study/photos", "other-labs/brain", "other-labs/spheroids")


def with_scale_bar(pixels):
    height, width = pixels.shape[:2]
    marked, left, top = pixels.copy(), int(width * 0.78), int(height * 0.9)
    marked[top:, left:] = 255
    marked[int(height * 0.97) : int(height * 0.985), left + 4 : -4] = 0
    cv2.putText(marked, "500 um", (left + 4, int(height * 0.955)), 0, width / 900, (0, 0, 0), 1)
    return marked


def zoomed(pixels, factor):
    return resized(pixels, (round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)))


HARMLESS = {
    "turned": lambda p: np.ascontiguousarray(np.rot90(p)),
    "mirrored": lambda p: np.ascontiguousarray(p[:, ::-1]),
    "grey": lambda p: p.mean(axis=2).astype(np.uint8) if p.ndim == 3 else p,
    "12-bit in 16": lambda p: p.astype(np.uint16) * 16,
    "half size": lambda p: zoomed(p, 0.5),
    "double size": lambda p: zoomed(p, 2),
    "half as bright": lambda p: p // 2,
    "scale bar": with_scale_bar,
}


def degraded(pixels, truth, seed):
    """Each bad version of a picture, with the area in its pixels that would be right."""
    grey, area = to_grey(pixels).astype(np.float32), truth.sum()
    rng, radius = np.random.default_rng(seed), float(area / np.pi) ** 0.5
    centre = tuple(np.argwhere(truth).mean(axis=0)[::-1].tolist())
    canvas = Canvas(rng, *grey.shape)
    versions = [cv2.GaussianBlur(grey, (0, 0), radius * share) for share in (0.05, 0.1, 0.2)]
    versions += [grey * gain for gain in (2, 3.5, 6)]
    versions += [grey * gain + rng.normal(0, 1.5, grey.shape) for gain in (0.1, 0.03)]
    versions += [grey + rng.normal(0, spread, grey.shape) for spread in (30, 70)]
    versions += [grey[:, round(centre[0] - radius * share) :] for share in (0.6, 0.2)]
    versions += [grey * vessel.well_rim(canvas, centre, radius) for _ in range(2)]
    versions += [grey * vessel.shadow(canvas, centre, radius)]
    versions += [grey * vessel.bubble(canvas, canvas.away_from(centre, radius), radius * 0.6)]
    return [(np.ascontiguousarray(v.clip(0, 255).astype(np.uint8)), area) for v in versions]


def empty_fields():
    for seed in range(200):
        canvas = Canvas(np.random.default_rng(10**6 + seed), 384, 512)
        centre, radius = canvas.anywhere(), canvas.between(30, 90)
        light = vessel.litter(canvas, vessel.illumination(canvas, centre, radius), radius)
        if seed % 2:
            light = light * vessel.bubble(canvas, canvas.anywhere(), radius)
        yield "rendered wells, rims and bubbles", photograph(canvas, light)
    for level in (0, 3, 128, 250, 255):
        for noise in (0, 2):
            frame = np.random.default_rng(level).normal(level, noise, (768, 1024))
            yield "black, grey and white frames", frame.clip(0, 255).astype(np.uint8)


def beside_the_organoid(pixels, truth):
    """The real strips of a picture that hold none of its organoid."""
    x, y, width, height = cv2.boundingRect(truth.view(np.uint8))
    gap = max(width, height) // 5
    strips = [pixels[:, : max(0, x - gap)], pixels[:, x + width + gap :]]
    strips += [pixels[: max(0, y - gap)], pixels[y + height + gap :]]
    return [np.ascontiguousarray(s) for s in strips if min(s.shape[:2]) > min(truth.shape) / 4]


def judge(segmenter, pixels):
    segmentation = segmenter.segment(pixels)
    return segmentation.outline, outline_of(segmentation, "")


def dishes(segmenter_for, count=100):
    """Composites of 2 to 40 real organoids that the model never saw, a third of them touching."""
    unseen = grouped(
        (path for folder in SETS for path in sorted((DATA / folder / "images").iterdir())),
        segmenter_for,
    )
    right, errors = [], []
    for seed, (segmenter, paths) in zip(range(count), cycle(unseen.items()), strict=False):
        rng = np.random.default_rng(6000 + seed)
        real = [Scene(to_grey(read_picture(path).pixels), truth_of(path)) for path in paths]
        wanted = int(rng.integers(2, 41))
        radius = min(130, (0.2 * 768 * 1024 / wanted / np.pi) ** 0.5) * rng.uniform(0.7, 1)
        made = dish(Canvas(rng, 768, 1024), wanted, radius, real, touching=0.3, plain=True)
        found = [one.outline for one in segmenter.segment(made.picture).objects]
        areas = np.bincount(made.labels.ravel())
        right.append(len(found) == made.labels.max())
        for one in found:
            number = np.bincount(one.box.cut(made.labels)[one.patch]).argmax()
            errors.append(abs(one.area_px / areas[number] - 1))
    print(
        f"dishes: count right in {sum(right)} of {count}; median area error {np.median(errors):.1%}"
    )


def in_every_orientation(segmenter_for):
    """Whether a flag holds, or hangs on how the picture happens to lie."""
    verdicts = []
    for folder, order, turns in product(SETS, (1, -1), range(4)):
        for path in sorted((DATA / folder / "images").iterdir()):
            pixels = np.ascontiguousarray(np.rot90(read_picture(path).pixels[:, ::order], turns))
            outline, quality = judge(segmenter_for(path), pixels)
            is_off = abs(outline.area_px / truth_of(path).sum() - 1) > 0.1
            verdicts.append((path.stem, is_off, bool(quality.flags)))
    off = Counter(verdict[::2] for verdict in verdicts if verdict[1])
    others = [is_flagged for _, is_off, is_flagged in verdicts if not is_off]
    print(f"in 8 orientations, over 10% off, by name and whether flagged: {dict(off)}")
    print(f"of the other {len(others)}, {sum(others)} are flagged")


def truth_of(path):
    return cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}.png"), 0) > 0


def main(work):
    folds = {picture.path: picture.fold for picture in real_pictures(DATA)}
    load = cache(lambda name: Segmenter(work / name))

    def segmenter_for(path):
        return load(f"fold-{folds[path]}.onnx" if path in folds else "organoid.onnx")

    moves, warned_good, errors, empties = {name: [] for name in HARMLESS}, [], [], {}
    for folder in SETS:
        scores = []
        for seed, path in enumerate(sorted((DATA / folder / "images").iterdir())):
            segmenter, pixels, truth = (
                segmenter_for(path),
                read_picture(path).pixels,
                truth_of(path),
            )
            outline, quality = judge(segmenter, pixels)
            scores.append((dice(outline.mask(), truth), outline.area_px / truth.sum() - 1))
            warned_good.append((f"{path.stem} {scores[-1][1]:+.0%}", quality.flags))
            for name, change in HARMLESS.items():
                other = segmenter.outline(change(pixels)).mask()
                moves[name].append(abs(other.mean() / outline.mask().mean() - 1))
            for version, area in degraded(pixels, truth, seed):
                found, verdict = judge(segmenter, version)
                errors.append((abs(found.area_px / area - 1) > 0.1, bool(verdict.flags)))
            for strip in beside_the_organoid(pixels, truth):
                found = segmenter.outline(strip).area_px
                empties.setdefault("real strips beside the organoid", []).append(found == 0)
        overlap, error = np.array(scores).T
        print(
            f"{folder}: n {len(scores)}, mean Dice {overlap.mean():.3f},"
            f" lowest {overlap.min():.3f}, median area error {np.median(error):+.1%}, over 10%:"
            f" {(abs(error) > 0.1).sum()}"
        )
    for name, shifts in moves.items():
        print(f"{name}: area moves {np.median(shifts):.1%} (median), {max(shifts):.1%} (worst)")
    for name, pixels in empty_fields():
        empties.setdefault(name, []).append(load("organoid.onnx").outline(pixels).area_px == 0)
    for name, right in empties.items():
        print(f"{name}: no organoid in {sum(right)} of {len(right)}")
    hard = sorted((DATA / "other-labs" / "hard").iterdir())
    missed = [
        p.stem for p in hard if not judge(load("organoid.onnx"), read_picture(p).pixels)[1].flags
    ]
    print(f"hard pictures warned: {len(hard) - len(missed)} of {len(hard)}", *missed)
    warned = [f"{name} ({', '.join(flags)})" for name, flags in warned_good if flags]
    print(f"labelled pictures warned: {len(warned)} of {len(warned_good)}", *warned)
    wrong, flagged = np.array(errors).T
    print(
        f"degraded pictures: {wrong.sum()} of {len(wrong)} are over 10% off,"
        f" and {flagged[wrong].mean():.0%} of those are flagged;"
        f" so are {flagged[~wrong].mean():.0%} of the rest"
    )
    in_every_orientation(segmenter_for)
    dishes(segmenter_for)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    main(**vars(parser.parse_args()))
