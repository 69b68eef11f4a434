import shutil

import numpy as np
import pandas as pd
import pytest

from tests.phantoms import VOXEL_MM, ball, cyst_picture, phantom, write_nifti, write_series
from tests.support import DATA, encoded, invoke, needs, needs_data, pdf_text, wait_for

pytestmark = needs("nibabel")
NAME = "org01_wt_d20_MRI"
SHAPE = (40, 36, 32)
ORGANOID, CYST = ball(SHAPE, (17, 20, 14), 8), ball(SHAPE, (19, 20, 14), 3)


def scan_with_masks(folder, name, organoid=ORGANOID, cysts=CYST, seed=0):
    write_nifti(folder / f"{name}_mask.nii.gz", organoid)
    write_nifti(folder / f"{name}_cysts.nii.gz", cysts)
    write_nifti(folder / f"{name}.nii", phantom(organoid, cysts, seed))


@needs_data
def test_the_45_real_masks_give_their_volume_as_nifti_and_as_dicom(lab):
    expected = {}
    with np.load(DATA / "mri/organoid_masks.npz") as masks:
        for seed, (scan, mask) in enumerate(masks.items()):
            clone, values = scan.replace("_", "-"), phantom(mask, seed=seed)
            for form in ("nifti", "dicom"):
                write_nifti(lab.inbox / f"o_{clone}_d20_{form}_mask.nii.gz", mask)
                expected[clone, form] = mask.sum() * 0.08**3
            write_nifti(lab.inbox / f"o_{clone}_d20_nifti.nii", values)
            write_series(lab.inbox / f"o_{clone}_d20_dicom", values, ".dcm" * (seed % 2))
    lab.start()
    wait_for(lambda: len(lab.rows("SELECT 1 FROM mri_measurements")) == 90, 300)
    rows = lab.rows(
        "SELECT clone, lab, volume_mm3, compactness, flags FROM mri_measurements ORDER BY 1, 2"
    )
    assert {row[:2]: row[2] for row in rows} == pytest.approx(expected, rel=1e-9)
    assert [row[3:] for row in rows[::2]] == [(row[3], "") for row in rows[1::2]]
    assert lab.areas() == []


def test_compactness_cysts_and_diffusion_in_a_case_to_work_out_by_hand(lab):
    volume, organoid = np.full((10, 9, 10), 100, np.float32), np.zeros((10, 9, 10), bool)
    volume[2:8, :, 2:8] = 1100  # the first and last planes of the organoid are left out,
    volume[2:8, 3:6, 2:8] = 900  # so only this is medium: (900 - 100) / 1000
    organoid[4:6, 2:7, 4:6] = True
    volume[organoid] = 600  # (600 - 100) / 1000
    cysts = np.zeros_like(organoid)
    cysts[4, 2:9, 4] = True  # five of these seven are inside
    for suffix, array in {
        "": volume,
        "_mask": organoid,
        "_cysts": cysts,
        "_FA": np.where(organoid, 0.25, 9),
    }.items():
        write_nifti(lab.inbox / f"{NAME}{suffix}.nii.gz", array)
    lab.ingest()
    assert lab.rows(
        "SELECT compactness, volume_mm3, cyst_volume_mm3, cyst_fraction, mean_fa, mean_trace"
        " FROM mri_measurements"
    ) == [pytest.approx((0.3, 20 * VOXEL_MM**3, 5 * VOXEL_MM**3, 0.25, 0.25, None))]


def test_a_scan_is_held_until_its_mask_comes_and_follows_a_new_mask(lab):
    lab.start()
    write_nifti(lab.inbox / f"{NAME}.nii", phantom(ORGANOID))
    wait_for(lambda: "has no mask" in lab.printed())
    write_nifti(lab.inbox / f"{NAME}_mask.nii", ORGANOID[:-1])
    wait_for(lambda: "has the shape (39, 36, 32)" in lab.printed())
    for mask in (ORGANOID, CYST):
        write_nifti(lab.inbox / f"{NAME}_mask.nii", mask)
        volume = [pytest.approx(mask.sum() * VOXEL_MM**3)]
        wait_for(
            lambda volume=volume: lab.column("SELECT volume_mm3 FROM mri_measurements") == volume
        )
    assert lab.states() == {f"{NAME}.nii": "measured"}


@pytest.mark.parametrize("lost", [0, 10, -1])
def test_an_incomplete_series_is_held(lab, lost):
    write_nifti(lab.inbox / f"{NAME}_mask.nii", ORGANOID)
    write_series(lab.inbox / NAME, phantom(ORGANOID))[lost].unlink()
    assert ("copy the rest" if lost != 10 else "series is incomplete") in lab.ingest()
    assert lab.states() == {NAME: "held"}


def test_a_voxel_size_is_never_guessed_and_a_mask_without_a_position_is_a_warning(lab):
    write_nifti(lab.inbox / f"{NAME}_mask.nii", ORGANOID, np.eye(4))
    write_nifti(lab.inbox / f"{NAME}.nii", phantom(ORGANOID), np.eye(4))
    assert "placeholder" in lab.ingest()
    write_nifti(lab.inbox / f"{NAME}.nii", phantom(ORGANOID))
    lab.ingest()
    assert lab.warnings() == [("org01", 20, "mask_geometry")]
    assert "voxel by voxel" in pdf_text(lab("report").strip())


def test_archiving_a_scan_piece_by_piece_loses_nothing(lab):
    scan_with_masks(lab.inbox, NAME)
    lab.ingest()
    before = lab.rows("SELECT * FROM mri_measurements")
    assert len(before) == 1
    for piece in ("_cysts.nii.gz", "_mask.nii.gz", ".nii"):
        (lab.inbox / f"{NAME}{piece}").unlink()
        lab.ingest()
        assert lab.rows("SELECT * FROM mri_measurements") == before
    assert lab.states() == {}


def test_three_tubes_become_three_organoids(lab):
    masks = [ball(SHAPE, (20, 18, 16), radius) for radius in (4, 6, 5)]
    write_nifti(lab.folder / "three.nii", np.concatenate([phantom(mask) for mask in masks]))
    write_nifti(lab.folder / "three_mask.nii", np.concatenate(masks))
    names = [f"org0{number}_wt_d20_MRI" for number in (1, 2, 3)]
    assert "2 separate tubes" in invoke(
        "split-scan", lab.folder / "three.nii", *names[:2], "--out", lab.inbox, status=1
    )
    invoke("split-scan", lab.folder / "three.nii", *names, "--out", lab.inbox)
    lab.ingest()
    assert lab.column("SELECT volume_mm3 FROM mri_measurements ORDER BY org_id") == pytest.approx(
        [m.sum() * VOXEL_MM**3 for m in masks]
    )


def test_the_report_has_mri_pages_only_with_scans(lab):
    lab.import_rows([(number, "wt", 21, "LabA", 1 + number / 50) for number in range(1, 5)])
    assert "MRI" not in pdf_text(lab("report").strip())
    for number in range(1, 5):
        scan_with_masks(lab.inbox, f"org0{number}_wt_d20_Bruker", seed=number)
        write_nifti(
            lab.inbox / f"org0{number}_wt_d20_Bruker_trace.nii", np.full(SHAPE, number / 1000)
        )
    lab.ingest()
    (lab.folder / "c.csv").write_text("organoid;clone;cystic\n1;wt;no\n2;wt;0\n3;wt;Yes\n4;wt;TRUE")
    lab("import-cysts", lab.folder / "c.csv")
    text = pdf_text(lab("report").strip())
    for part in (
        "Cyst fraction",
        "MRI volume",
        "org04 wt, day 20",
        "trace 2 / 2 0.0035 0.0015 1.00",
        "not independent",
    ):
        assert part in text


@needs_data
def test_the_studys_diffusion_result():
    row = (
        invoke("evaluate", "--task", "diffusion", DATA / "mri/diffusion.csv")
        .splitlines()[1]
        .split()
    )
    assert (round(float(row[5]), 2), f"{float(row[6]):.0e}") == (0.91, "5e-07")


@needs("torch")
def test_a_3d_u_net_beats_multi_otsu_and_runs_in_the_daemon(lab):
    for number in range(4):
        organoid = ball(SHAPE, (18 + number, 18, 16), 7 + number % 3)
        scan_with_masks(
            lab.folder / "set",
            f"org{number}_wt_d20_MRI",
            organoid,
            ball(SHAPE, (22, 18, 16), 5),
            number,
        )
    invoke(
        "train",
        lab.folder / "set",
        "--task",
        "mri-organoid",
        "--folds",
        2,
        "--steps",
        100,
        "--out",
        lab.folder / "m.onnx",
    )
    dice = pd.read_csv(lab.folder / "m.scores.csv").groupby("method").dice.mean()
    assert dice["3D U-Net"] > max(0.85, dice["multi-Otsu"])
    lab("evaluate", lab.folder / "set", "--task", "mri-organoid", "--out", lab.folder / "scores")
    alone = pd.read_csv(lab.folder / "scores/scores.csv").dice.mean()
    assert alone == pytest.approx(dice["multi-Otsu"])
    lab.start()
    write_nifti(lab.inbox / f"{NAME}.nii", phantom(ORGANOID, seed=9))
    lab.wait_for_state(lab.inbox / f"{NAME}.nii", "held")
    lab.configure('[model]\nmri_organoid = "m.onnx"')
    assert wait_for(lambda: lab.column("SELECT volume_mm3 FROM mri_measurements")) == [
        pytest.approx(ORGANOID.sum() * VOXEL_MM**3, rel=0.2)
    ]


@needs("torch")
def test_the_cyst_classifier_learns_from_marks_and_warns(lab):
    lab.configure('[[calibration]]\nlab = "C"\nimage_size = [256, 192]\num_per_px = 12')
    for number in range(24):
        lab.put(f"org{number}_wt_d30_C.png", encoded(cyst_picture(number, number % 2), ".png"))
    lab.ingest()
    (lab.folder / "c.csv").write_text(
        "img_id,cystic\n" + "".join(f"org{n}_wt_d30_C,{n % 2}\n" for n in range(24))
    )
    lab("import-cysts", lab.folder / "c.csv")
    options = ["--task", "cysts", "--architecture", "small", "--folds", 2, "--steps", 30]
    output = lab("train", "--reviewed", *options, "--out", lab.folder / "c.onnx")
    aucs = [
        float(line.split(": ")[1][:5]) for line in output.splitlines() if line.startswith("ROC AUC")
    ]
    assert aucs[0] > max(0.85, aucs[1])
    shutil.copytree(lab.inbox, lab.folder / "set/images")
    shutil.copy(lab.folder / "c.csv", lab.folder / "set/labels.csv")
    scoring = ["--task", "cysts", "--model", lab.folder / "c.onnx", "--out", lab.folder / "scores"]
    [sized] = lab.column("SELECT count(area_um2) FROM measurements")
    assert f"trained on {sized} of these" in lab("evaluate", lab.folder / "set", *scoring)
    lab.configure('[model]\ncysts = "c.onnx"')
    for number in (100, 101):
        lab.put(f"org{number}_new_d30_C.png", encoded(cyst_picture(number, number % 2), ".png"))
    lab.ingest()
    assert lab.column(
        "SELECT cyst_probability > 0.5 FROM measurements WHERE clone = 'new' ORDER BY org_id"
    ) == [0, 1]
    assert lab.column("SELECT org_id FROM anomalies WHERE message LIKE '%for cystic%'") == [
        "org101"
    ]
    (lab.folder / "c.csv").write_text("img_id,cystic\norg101_new_d30_C,no")
    lab("import-cysts", lab.folder / "c.csv")
    assert lab.column("SELECT severity FROM anomalies WHERE message LIKE '%for cystic%'") == [
        "note"
    ]
