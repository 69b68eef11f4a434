"""Keeps a small synthetic tracker of today's format, for later releases to open.

    python -m tests.tracker.released.keep NEW_FOLDER

Run it once for each format. NEW_FOLDER's path ends up in the tracker, so choose a plain one.
"""

import json
import os
import sys
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from daemon.opening import current_tracker
from daemon.service.chores import write_due_reports
from daemon.settings.config import load_config
from tests.phantoms import ball, phantom, write_nifti
from tests.support import Lab, encoded
from tracker.decisions import Signature
from tracker.export.tables import VIEWS
from tracker.record import edits
from tracker.store.findings import open_warnings

BY = ("--by", "tester")


def fill(lab):
    lab("experiment", "new", "batch")
    design = 'control = "wt"\nbatch = "one"\n[[event]]\nday = 12\nname = "embedding"\n'
    lab.put("batch/experiment.toml", design.encode())
    for number in (1, 2, 3):
        for day, area in ((2, 30_000), (5, 80_000)):
            lab.photograph(f"batch/org0{number}_wt_d0{day}_LabA.jpg", area + 1000 * number)
    lab.photograph("batch/org01_wt_d05_LabA_2.jpg", 82_000)
    lab.photograph("batch/org04_wt_d02_LabA.jpg", organoids=((0.05, 0.5, 30_000),))
    lab.photograph("org01_Müller_d02_NewLab.jpg")
    lab.photograph("Snap.jpg")
    lab.photograph("Snap2.jpg", 31_000)
    lab.put("org09_wt_d02_LabA.jpg", b"not a picture")
    organoid = ball((30, 30, 30), (15, 15, 15), 6)
    write_nifti(lab.inbox / "batch/org01_wt_d05_MRI_mask.nii.gz", organoid)
    write_nifti(lab.inbox / "batch/org01_wt_d05_MRI.nii.gz", phantom(organoid))
    lab.ingest(status=1)
    rows = [(f"org1{n}", "ko", day, "LabA", day / 10 + n / 50) for n in (1, 2) for day in (2, 5)]
    lab.import_rows(rows, "--experiment", "batch")


def fill_a_plate(lab):
    """A sample sheet, a round, a pattern, a dish, an answer and a merge."""
    lab.put("plate/experiment.toml", b"wells = 6\nprimary_day = 5\npooled_from_day = 20")
    lab.put("plate/samples.csv", b"well,clone,treatment,dose\nA1,H9,DMSO,\nA2,H9,rapamycin,10 nM")
    for number in (1, 2):
        lab.photograph(f"plate/monday/image000{number}.jpg", 20_000 * number)
    lab("round", lab.inbox / "plate/monday", "--experiment", "plate", "--lab", "LabA", "--day", 2)
    lab.photograph("plate/old/Day 5/A1.jpg", 45_000)
    lab("ingest", lab.inbox / "plate/old", "--pattern", "Day {day}/{well}", "--lab", "LabA")
    dish = ((0.3, 0.5, 40_000), (0.72, 0.5, 30_000))
    lab.photograph("plate/A1_H9_d20_LabA.jpg", organoids=dish)
    lab.photograph("plate/A2_H9_d05_LabA_washed.jpg", 50_000)
    lab("ingest", lab.inbox / "plate")
    lab.answer("stage", *BY)
    other = Lab(lab.folder / "other")
    other.photograph("plate/A1_H9_d05_LabB.jpg", 52_000, size=(1388, 1040))
    other.put("plate/experiment.toml", b"")
    other.ingest()
    lab("merge", other.tracker, *BY)


def edit(lab):
    disc = cv2.circle(np.zeros((768, 1024), np.uint8), (512, 384), 101, 255, -1)
    (lab.folder / "disc.png").write_bytes(encoded(disc, ".png"))
    lab("correct", "org02_wt_d02_LabA", lab.folder / "disc.png", *BY)
    lab("exclude", "org03_wt_d05_LabA", "--reason", "bubble", *BY)
    lab.undo(lab("exclude", "org01_wt_d02_LabA", "--reason", "by mistake", *BY))
    lab("relabel", "Snap2.jpg", "org02_Müller_d02_LabA", *BY)
    config, signed = load_config(lab.config), Signature("tester")
    with current_tracker(config) as tracker:
        [cut] = (found for found in open_warnings(tracker) if found.kind == "cut_by_frame")
        edits.accept(tracker, cut.id, signed)
        edits.end(tracker, cut.organoid_id, "lost", signed)
        edits.mark_cysts(tracker, [(cut.organoid_id, 2, True)], signed)
        write_due_reports(tracker, config, datetime.now() + timedelta(1), lambda job: job())


def contents(lab, view, columns=None):
    columns = columns or lab.column("SELECT name FROM pragma_table_info(?)", view)
    rows = lab.rows(f"SELECT {', '.join(columns)} FROM {view}")
    return {"columns": columns, "rows": sorted(map(list, rows), key=repr)}


if __name__ == "__main__":
    os.environ["LOGNAME"] = "tester"
    lab = Lab(Path(sys.argv[1]))
    fill(lab)
    fill_a_plate(lab)
    edit(lab)
    views = {
        view: contents(lab, view) for view in (*VIEWS, "measurement_history", "mri_measurements")
    }
    [version] = lab.column("PRAGMA user_version")
    with zipfile.ZipFile(
        Path(__file__).with_name(f"format-{version}.zip"), "x", zipfile.ZIP_DEFLATED
    ) as kept:
        kept.write(lab("backup").strip(), "tracker.db")
        kept.writestr("views.json", json.dumps(views))
        kept.writestr("history.txt", lab("history"))
