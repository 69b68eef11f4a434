import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from models.evaluation import folds_by_organoid
from models.rendering.scenes import plain_scene
from tests.support import DATA, encoded, invoke, needs, needs_data


def labelled_set(folder, count, look=lambda picture: picture, zenodo=False, halo=0):
    images, masks = (
        folder / name for name in (("data/imgs", "data/labels") if zenodo else ("images", "masks"))
    )
    images.mkdir(parents=True)
    masks.mkdir()
    for number in range(count):
        scene = plain_scene(number, (256, 192), [(0.5, 0.5, 4000 + 300 * number)], roughness=0.12)
        name = f"org{number // 2}_{'ab'[number // 2 % 2]}_d{2 + number % 2}_LabA"
        (images / f"{name}.png").write_bytes(encoded(look(scene.picture), ".png"))
        truth = (distance_transform_edt(scene.coverage <= 0.5) <= halo).astype(np.uint8)
        if zenodo:
            np.save(masks / f"{name}.npy", truth)
        else:
            (masks / f"{name}.png").write_bytes(encoded(truth * 255, ".png"))
    return folder


def test_evaluate_reads_the_zenodo_layout_and_scores_other_tools(tmp_path):
    labelled_set(tmp_path, 4, zenodo=True)
    (tmp_path / "other").mkdir()
    for label in (tmp_path / "data/labels").iterdir():
        mask = np.load(label)
        if "_d3_" in label.name:  # exactly half of it is left
            mask.ravel()[np.flatnonzero(mask)[: mask.sum() // 2]] = 0
        (tmp_path / "other" / f"{label.stem}.png").write_bytes(encoded(mask, ".png"))
    output = invoke(
        "evaluate",
        tmp_path,
        "--predictions",
        tmp_path / "other",
        *("--baseline", "cellprofiler", "--baseline", "organoseg"),
        "--out",
        tmp_path / "out",
    )
    scores = pd.read_csv(tmp_path / "out/scores.csv")
    other = (
        scores[scores.method.str.endswith("other")].groupby("day")[["dice", "size_error"]].mean()
    )
    assert other.to_numpy().ravel() == pytest.approx([1, 0, 2 / 3, -0.5], abs=1e-3)
    assert "LabA   3    -50.0%" in output
    means = scores.groupby("method").dice.mean()
    assert means["shipped"] > 0.95
    assert means[["cellprofiler", "organoseg"]].min() > 0.4
    assert cv2.imread(str(tmp_path / "out/worst.png")).std() > 10


@needs("sklearn")
def test_the_usual_baselines_include_a_trained_one(tmp_path):
    invoke("evaluate", labelled_set(tmp_path, 4), "--baselines", "--out", tmp_path / "out")
    means = pd.read_csv(tmp_path / "out/scores.csv").groupby("method").dice.mean()
    assert means[["cellprofiler", "organoseg", "morgana-mlp-watershed"]].min() > 0.4


def test_a_missing_or_ill_fitting_mask_is_named(tmp_path):
    mask = labelled_set(tmp_path, 2) / "masks/org0_a_d3_LabA.png"
    mask.write_bytes(encoded(np.zeros((20, 30), np.uint8), ".png"))
    assert "30 x 20, but its picture is 256 x 192" in invoke("evaluate", tmp_path, status=1)
    mask.unlink()
    assert "no mask for org0_a_d3_LabA" in invoke("evaluate", tmp_path, status=1)


@needs_data
def test_evaluate_says_when_the_model_trained_on_the_pictures(tmp_path):
    assert "trained on 19 of these" in invoke(
        "evaluate", DATA / "other-labs/spheroids", "--out", tmp_path
    )
    assert "CAUTION" not in invoke("evaluate", DATA / "other-labs/brain", "--out", tmp_path)


@given(
    st.lists(st.integers(0, 30), min_size=20).filter(lambda o: len(set(o)) >= 5), st.integers(2, 5)
)
def test_folds_keep_organoids_whole_and_clones_even(organoids, count):
    folds = folds_by_organoid(organoids, [organoid % 3 for organoid in organoids], count)
    placed = set(zip(organoids, folds, strict=True))
    assert len(placed) == len(set(organoids))
    for clone in range(3):
        sizes = [sum(o % 3 == clone and f == fold for o, f in placed) for fold in range(count)]
        assert max(sizes) - min(sizes) <= 1


@needs("torch")
def test_fine_tuning_learns_a_labs_ways_and_reprocess_keeps_the_earlier_value(lab, tmp_path):
    """This lab photographs in dark field, and outlines a halo too."""

    def dark_field(picture):
        return (255 * (1 - picture / 255) ** 3).astype(np.uint8)

    labelled_set(tmp_path / "set", 16, dark_field, halo=6)
    invoke("train", tmp_path / "set", "--steps", 60, "--out", lab.folder / "own.onnx")
    scores = pd.read_csv(lab.folder / "own.scores.csv")
    means = scores.groupby("method").dice.mean()
    assert means["after"] > max(0.9, means["before"] + 0.05)
    assert not scores.trained_on.any()

    picture = dark_field(plain_scene(99, (256, 192), [(0.5, 0.5, 5000)]).picture)
    for name in ("org1_a_d2_LabA.png", "org2_a_d2_LabC.png"):
        lab.put(name, encoded(picture, ".png") + name.encode())
    lab.ingest()
    lab.configure('[model]\nlabs = { labc = "own.onnx" }')
    lab("reprocess")
    models = lab.column("SELECT model FROM measurements ORDER BY lab")
    assert [model.split("@")[0] for model in models] == ["organoid", "own"]
    # So short a training goes part of the way from the body's area to the halo's.
    shipped, own = lab.areas()
    assert 1.1 * max(shipped, 5000) < own < np.pi * (np.sqrt(5000 / np.pi) + 6) ** 2
    assert lab.column(
        "SELECT counts FROM measurement_history WHERE lab = 'LabC' ORDER BY counts"
    ) == [0, 1]


@needs("transformers")
def test_segformer_is_scored_out_of_fold(tmp_path):
    options = ["--architecture", "segformer-b0", "--from-scratch", "--folds", 2, "--steps", 2]
    invoke("train", labelled_set(tmp_path, 4), *options, "--out", tmp_path / "s.onnx")
    scores = pd.read_csv(tmp_path / "s.scores.csv").query("method == 'after'")
    assert len(scores) == 4
    assert scores.groupby(scores.picture.str[:4]).fold.nunique().tolist() == [1, 1]


def test_an_unsuitable_model_is_refused_at_start(lab):
    (lab.folder / "bad.onnx").write_text("not a model")
    lab.configure('[model]\nlabs = { LabA = "bad.onnx" }')
    assert lab.start(wait=False).wait(60) == 1
    assert "bad.onnx is not an ONNX file" in lab.printed()
    assert "Traceback" not in lab.printed()


@needs("torch")
@pytest.mark.parametrize(
    ("fault", "message"), [("classes", "not one map"), ("sigmoid", "not logits")]
)
def test_a_model_with_the_wrong_output_is_refused(lab, fault, message):
    import torch

    from models.training.export import export

    last = torch.nn.Sigmoid() if fault == "sigmoid" else torch.nn.Conv2d(1, 2, 1)
    export(
        torch.nn.Sequential(torch.nn.Conv2d(1, 1, 1), last),
        torch.randn(1, 1, 64, 64),
        lab.folder / "m.onnx",
        {},
    )
    lab.configure('[model]\ndefault = "m.onnx"')
    lab.photograph("org01_wt_d02_LabA.jpg")
    assert message in lab.ingest(status=1)
