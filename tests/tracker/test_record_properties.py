"""Seeded histories of arrivals, renames and edits, through the real intake and store."""

import hashlib
import os
import random
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from daemon import editing
from daemon.errors import UserError
from daemon.ingest.batch import find_pictures
from daemon.ingest.intake import missing_from, store, store_gone
from daemon.opening import bring_up_to_date, current_tracker
from daemon.settings.config import load_config
from daemon.worker.jobs import Measure
from daemon.worker.networks import Networks
from tests.support import DAY, Lab, encoded, rendered
from tests.tracker.released.keep import contents
from tracker.decisions import Signature
from tracker.errors import RefusedChangeError
from tracker.record import edits
from tracker.record.questions import open_questions
from tracker.record.rebuild import rebuild
from tracker.store import measurements
from tracker.store.places import known_signatures

VIEWS = ("measurements", "measurement_history", "growth", "anomalies", "files")
START = time.time() - 10 * DAY
SIGNED = Signature("tester")


@cache
def reading_of(seed, blur):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "picture.png"
        path.write_bytes(encoded(rendered(12_000, (512, 384), seed=seed, blur=blur), ".png"))
        return Measure(str(path), Networks(None, False, None, None, None))()


def look(lab):
    """`ingest`, where a file's content only says which reading it gives."""
    config = load_config(lab.config)
    with current_tracker(config) as tracker:
        known, results = known_signatures(tracker), []
        for file in find_pictures([lab.inbox], config):
            if known.get(file.path) != file.signature:
                content = Path(file.path).read_text()
                seed, blur, pixels = content.split()[:3]
                reading = reading_of(int(seed), int(blur))
                sha256 = hashlib.sha256(content.encode()).hexdigest()
                picture = replace(reading.picture, key=f"{seed} {blur} {pixels}")
                results.append(
                    (
                        file._replace(noticed=time.time()),
                        replace(reading, sha256=sha256, picture=picture),
                    )
                )
        store(tracker, config, results)
        store_gone(tracker, missing_from(tracker, [lab.inbox]))


def some_name(rng):
    folder = rng.choice(["", "", "", "plate2/"])
    ending = rng.choice(["", "", "", "_2", "_3", "_washed"]) + rng.choice([".jpg", ".jpg", ".tif"])
    return f"{folder}org{rng.randint(1, 3)}_wt_d{rng.choice([2, 3])}_LabA{ending}"


def some_picture(rng):
    when = START + rng.choice([0, 0, 0, DAY]) + rng.uniform(0, 3000)
    return f"{rng.choice([1, 2, 4])} {rng.choice([0, 0, 8])} {rng.random()}", when


def save(lab, name, content, when):
    os.utime(lab.put(name, content.encode()), (when, when))


def happen(lab, rng):
    files = sorted(lab.inbox.rglob("*.[jt]??"))
    kind = rng.choice(["new", "new", "new", "rename", "copy", "tag", "delete"]) if files else "new"
    name = some_name(rng) if rng.random() < 0.9 else f"Snap-{rng.randint(1, 2)}.jpg"
    (target := lab.inbox / name).parent.mkdir(exist_ok=True)
    if kind == "new":
        return save(lab, name, *some_picture(rng))
    if (file := rng.choice(files)) == target:
        return None
    actions = {
        "rename": lambda: file.replace(target),
        "copy": lambda: shutil.copy2(file, target),
        "tag": lambda: file.write_text(file.read_text() + " tag"),
        "delete": file.unlink,
    }
    return actions[kind]()


def decide(lab, rng):
    config = load_config(lab.config)
    with current_tracker(config) as tracker, suppress(RefusedChangeError, UserError):
        found = [m for key in (1, 2) for m in measurements.in_experiment(tracker, key)]
        one, other = rng.choice(found), rng.choice(found)
        kind = rng.choice(["exclude", "relabel", "swap", "undo", "answer", "answer"])
        if kind == "exclude":
            edits.exclude(tracker, [one], Signature("tester", "why not"))
        elif kind == "relabel":
            label = editing.label_typed(tracker, one, os.path.basename(some_name(rng)))
            edits.relabel(tracker, [one], label, SIGNED, rng.random() < 0.5)
        elif kind == "swap":
            edits.swap(tracker, one, other, SIGNED)
        elif kind == "undo":
            editing.undo(tracker, config, rng.randint(1, 6), "tester")
        elif questions := open_questions(tracker):
            choice = rng.choice((question := rng.choice(questions)).answers)
            value = (
                {"day": "4", "objective": "4x"}.get(choice, "B")
                if question.value_for(choice)
                else ""
            )
            editing.answer(tracker, config, question, choice, value, SIGNED)


def live(lab, seed, events=30):
    rng = random.Random(seed)
    save(lab, "org1_wt_d2_LabA.jpg", *some_picture(rng))
    look(lab)
    for _ in range(events):
        happen(lab, rng)
        if rng.random() < 0.7:
            look(lab)
        if rng.random() < 0.4:
            decide(lab, rng)
    look(lab)


def views(lab, names=VIEWS):
    return {view: contents(lab, view) for view in names}


@pytest.mark.parametrize("seed", range(12))
def test_a_rebuild_equals_the_running_state_and_no_key_counts_twice(lab, seed):
    live(lab, seed)
    running, config = views(lab), load_config(lab.config)
    keys = [tuple(row[:6]) for row in running["measurements"]["rows"]]
    assert len(set(keys)) == len(keys) > 0
    with current_tracker(config) as tracker:
        rebuild(tracker)
        assert lab.rows("SELECT * FROM growth") == []
        bring_up_to_date(tracker, config)
    assert views(lab) == running
    for file in lab.inbox.rglob("*.[jt]??"):
        file.touch()
    look(lab)
    assert views(lab) == running


@pytest.mark.parametrize("seed", range(8))
def test_merging_carries_everything_over_and_is_idempotent(lab, tmp_path, seed):
    live(lab, seed, 15)
    empty, busy = Lab(tmp_path.resolve() / "empty"), Lab(tmp_path.resolve() / "busy")
    empty("merge", lab.tracker)
    live(lab, seed + 100, 10)
    empty("merge", lab.tracker)
    assert views(empty, ["measurements", "growth"]) == views(lab, ["measurements", "growth"])
    live(busy, seed + 200, 10)
    own = set(busy.column("SELECT sha256 FROM measurements"))
    busy("merge", lab.tracker)
    once = views(busy)
    assert "Nothing was new" in busy("merge", lab.tracker)
    assert views(busy) == once
    if "_washed" not in lab("history") and "Said" not in lab("history"):
        assert own <= set(busy.column("SELECT sha256 FROM measurements"))


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_arrival_and_renaming_counts_the_same_rows_or_holds(tmp_path, seed):
    rng = random.Random(seed)
    files = list({some_name(rng): some_picture(rng) for _ in range(12)}.items())
    counted, asked = [], set()
    for order in range(3):
        lab = Lab(tmp_path.resolve() / str(order))
        for name, picture in rng.sample(files, len(files)):
            if rng.random() < 0.3:  # it first has a wrong name, or none
                wrong = os.path.join(
                    os.path.dirname(name), rng.choice(["Snap.jpg", "org9_wt_d2_LabA.jpg"])
                )
                save(lab, wrong, *picture)
                look(lab)
                (lab.inbox / wrong).rename(lab.inbox / name)
            else:
                save(lab, name, *picture)
            if rng.random() < 0.7:
                look(lab)
        look(lab)
        counted.append(set(lab.rows("SELECT org_id, day, sha256 FROM measurements")))
        held = lab.column(
            "SELECT path FROM files WHERE state = 'held' AND path NOT LIKE '%washed%'"
        )
        asked |= {(order, f"org0{Path(path).name[3]}") for path in held}
    for order in (1, 2):
        differing = {organoid for organoid, _, _ in counted[0] ^ counted[order]}
        assert all({(0, organoid), (order, organoid)} <= asked for organoid in differing)
