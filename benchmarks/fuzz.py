"""Feeds our own parsers damaged input. Each may refuse it, but not crash, hang or talk nonsense.

python -m benchmarks.fuzz [--trials 20000] [--seed 0]
"""

import argparse
import faulthandler
import io
import math
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from roifile import ROI_OPTIONS, ImagejRoi

from daemon.errors import UserError
from daemon.naming.file_names import LAST_DAY, identify
from daemon.naming.patterns import Pattern
from daemon.readers.masks import decode_outline
from daemon.readers.sidecar_names import sidecar_paths
from daemon.readers.sidecars import parse_sidecar
from daemon.tables.samples import read_samples
from daemon.tables.sizes import read_sizes
from daemon.worker.outline import trace_outline
from tracker.errors import TrackerError

LONGEST_SECONDS = 1
ODD = [
    *"_-.,;:/\\ \t\n\0'\"{}*()<>&=#²٣ßİµ\u202e\U0001f9e0",
    "nan", "inf", "1e999", "-1", "0", "9" * 400,
    "_d", "_ch00", "_c1", "-01", "x", "A1-", "{day}", "{date}", "2027-02-30", "\ufeff", " " * 60,
]  # fmt: skip
NAMES = [
    "org01_wt2D_d02_LabA.jpg",
    "B07_TUBA1A_KO_c3_d4.5_LabA_before_embedding_10x (2).tif",
    "Project_org01_wt_d02_LabX-Image Export-01_b0t0z0c0x0-512y0-384_ORG.tif",
]
SHEETS = [
    "organoid,clone,plate,treatment,dose,control\nA1-B12,wt,1,DMSO,0,\nC1,mut,1,drug,0.5 uM,wt\n",
    "organoid;clone;day;lab;area_mm2;dish\n1;wt;2;A;0,5;D1\n2;wt;4,5;A;1,25;D1\n",
]
SIDECARS = [
    "<L><AcquiredDate>2026-12-01T10:00:00+01:00</AcquiredDate><XMetresPerPixel>3E-06"
    "</XMetresPerPixel><NumPixelsX>512</NumPixelsX></L>",
    '<D><DimensionDescription DimID="X" NumberOfElements="512" Length="1,533.00" Unit="µm"/>'
    "<TimeStampList>1d7a3c5e8f90123</TimeStampList></D>",
    "<R><Tags><I0>769</I0><V0>0,15</V0><I1>1047</I1><V1>43000,5</V1></Tags></R>",
]


def damaged(rng, text):
    for _ in range(rng.randint(1, 4)):
        at, new = (
            rng.randrange(len(text) + 1),
            rng.choice([*ODD, "", text[rng.randrange(len(text) + 1) :][:9]]),
        )
        if isinstance(text, bytes):
            new = rng.choice([rng.randbytes(rng.randint(1, 4)), b"\xff\x7f", b"\0\0"])
        text = text[:at] + new + text[at + rng.choice([0, 1, len(new), 6]) :]
    return text


def masks():
    mask, array = cv2.circle(np.zeros((48, 64), np.uint8), (30, 24), 12, 255, -1), io.BytesIO()
    np.save(array, mask.astype(np.float32))
    roi = ImagejRoi.frompoints([[10.5, 10], [50, 12], [45, 40], [12, 38]])
    plain, roi.options = roi.tobytes(), roi.options | ROI_OPTIONS.SPLINE_FIT
    pictures = [cv2.imencode(kind, mask)[1].tobytes() for kind in (".png", ".bmp", ".tif")]
    return [array.getvalue()[:], plain, roi.tobytes(), *pictures]


def name(rng, _):
    text = damaged(rng, rng.choice(NAMES))
    yield text
    found = identify(text)
    sidecar_paths(text)
    assert found.problem or 0 <= found.label.day <= LAST_DAY
    assert found.channel is not None


def pattern(rng, _):
    texts = ["{experiment}/Day {day}/{clone}_*_{organoid}", "b1/Day 2027-01-05/wt_x_A1.jpg"]
    at = rng.randrange(2)
    texts[at] = damaged(rng, texts[at])
    yield texts
    with suppress(ValueError):
        Pattern(texts[0]).match(texts[1])


def sheet(rng, scratch):
    yield (text := damaged(rng, SHEETS[kind := rng.randrange(2)]))
    (path := scratch / "table.csv").write_bytes(text.encode(rng.choice(["utf-8", "utf-16"])))
    if kind:
        assert all(0 < row.area_um2 < math.inf for row in read_sizes(path, None, None).rows)
    else:
        read_samples(path)


def sidecar(rng, _):
    yield (text := damaged(rng, rng.choice(SIDECARS)))
    stated = parse_sidecar(text.encode(), 512)
    assert all(0.01 <= s <= 100 for s in (stated.um_per_px, stated.offered_um_per_px) if s)


def mask(rng, _, samples=masks()):  # noqa: B008
    whole = rng.choice(samples)
    yield (
        content := damaged(rng, whole[:140]) + whole[140:]
        if rng.random() < 0.7
        else damaged(rng, whole)
    )
    grey = np.full((48, 64), 128, np.uint8)
    assert trace_outline(decode_outline(content, (64, 48)), grey, "separate", "fill").area_px > 0


def faults(trials, seed=0):
    """Each kind of fault once, with its count and an input that shows it."""
    counts, examples = Counter(), {}
    with tempfile.TemporaryDirectory() as scratch:
        for parser in (name, pattern, sheet, sidecar, mask):
            rng = random.Random(seed)
            for _ in range(trials):
                steps, started, fault = parser(rng, Path(scratch)), time.process_time(), None
                given = next(steps)
                faulthandler.dump_traceback_later(10 * LONGEST_SECONDS, exit=True)
                try:
                    with suppress(UserError, TrackerError):
                        next(steps, None)
                except Exception as error:
                    own = [
                        f
                        for f in traceback.extract_tb(error.__traceback__)
                        if "site-packages" not in f.filename
                    ]
                    fault = f"{type(error).__name__} in {own[-1].name}, line {own[-1].lineno}"
                if fault := fault or (
                    "slow" if time.process_time() - started > LONGEST_SECONDS else None
                ):
                    counts[key := f"{parser.__name__}: {fault}"] += 1
                    examples.setdefault(key, given)
    faulthandler.cancel_dump_traceback_later()
    return [f"{key}, {count} times, as on {examples[key]!r:.200}" for key, count in counts.items()]


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--trials", type=int, default=20_000)
    options.add_argument("--seed", type=int, default=0)
    found = faults(**vars(options.parse_args()))
    print("\n".join(found) or "No fault.")
    sys.exit(bool(found))
