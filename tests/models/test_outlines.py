import cv2
import numpy as np
import pytest

from models.outline import dice
from models.rendering.scenes import plain_scene
from models.weights import SHIPPED_MODEL
from tests.support import DATA, encoded, invoke, needs_data, rendered


def segment(tmp_path, pictures):
    """Each picture's mask and printed line."""
    for name, pixels in pictures.items():
        (tmp_path / f"{name}.png").write_bytes(encoded(pixels, ".png"))
    lines = invoke("segment", tmp_path, "--out", tmp_path / "masks").splitlines()
    masks = {name: cv2.imread(str(tmp_path / "masks" / f"{name}.png"), -1) for name in pictures}
    return masks, dict(line.split(".png: ") for line in lines)


def test_the_model_is_small_and_names_no_path():
    contents = [path.read_bytes() for path in SHIPPED_MODEL.parent.glob("*.onnx")]
    assert sum(map(len, contents)) < 40_000_000
    assert not any(b"site-packages" in content for content in contents)


@pytest.mark.parametrize("size", [(1024, 768), (300, 900), (1600, 400), (151, 149)])
def test_a_mask_has_the_pictures_size_whatever_its_proportions(tmp_path, size):
    scene = plain_scene(3, size, [(0.5, 0.5, min(size) ** 2 / 5)])
    masks, _ = segment(tmp_path, {"any name": scene.picture})
    assert set(np.unique(masks["any name"])) == {0, 255}
    assert dice(masks["any name"] > 0, scene.coverage > 0.5) > 0.97


def test_empty_frames_hold_no_organoid(tmp_path):
    bubble = cv2.circle(rendered(organoids=()).copy(), (500, 400), 130, 15, 30)
    frames = {"well": rendered(organoids=()), "bubble": cv2.GaussianBlur(bubble, (0, 0), 2)}
    frames |= {str(level): np.full((480, 640), level, np.uint8) for level in (0, 128, 255)}
    masks, lines = segment(tmp_path, frames)
    assert not any(mask.any() for mask in masks.values())
    assert all("no organoid" in line for line in lines.values())


def test_each_fault_gets_its_flag(tmp_path):
    pictures = {
        "good": rendered(),
        "several organoids": rendered(organoids=((0.3, 0.5, 50_000), (0.75, 0.5, 30_000))),
        "cut by frame": rendered(organoids=((0.08, 0.5, 60_000),)),
        "out of focus": cv2.GaussianBlur(rendered(), (0, 0), 14),
        "bad exposure": rendered() // 12,
    }
    _, lines = segment(tmp_path, pictures)
    assert "CHECK" not in lines.pop("good")
    assert [flag for flag, line in lines.items() if flag not in line] == []


def test_masks_never_overwrite_pictures_or_each_other(tmp_path):
    for name in ("a.png", "a.jpg"):
        (tmp_path / name).write_bytes(encoded(rendered(), name[1:]))
    assert "overwrite" in invoke("segment", tmp_path / "a.png", "--out", tmp_path, status=1)
    assert "share one mask" in invoke("segment", tmp_path, "--out", tmp_path / "out", status=1)


@needs_data
def test_brain_organoids_of_a_lab_never_trained_on_keep_their_area_when_changed(tmp_path):
    changes = {
        "same": lambda p: p,
        "turned": lambda p: np.rot90(p),
        "mirrored": lambda p: p[:, ::-1],
        "deep": lambda p: p.astype(np.uint16) * 16,
        "half": lambda p: cv2.pyrDown(p),
        "dim": lambda p: p // 2,
    }
    originals = {p.stem: cv2.imread(str(p)) for p in (DATA / "other-labs/brain/images").iterdir()}
    pictures = {
        f"{name} {how}": change(p)
        for name, p in originals.items()
        for how, change in changes.items()
    }
    masks, _ = segment(tmp_path, pictures)
    truths = {
        name: cv2.imread(str(DATA / f"other-labs/brain/masks/{name}.png"), 0) for name in originals
    }
    assert (
        np.mean([dice(masks[f"{name} same"] > 0, truths[name] > 0) for name in originals]) >= 0.97
    )
    moves = [
        abs(mask.mean() / masks[f"{name.split()[0]} same"].mean() - 1)
        for name, mask in masks.items()
    ]
    assert np.median(moves) < 0.02
    assert max(moves) < 0.05


@needs_data
def test_every_hard_picture_is_warned_about_and_few_good_ones(tmp_path):
    hard = invoke("segment", DATA / "other-labs/hard", "--out", tmp_path).splitlines()
    assert [line for line in hard if "CHECK" not in line] == []
    good = invoke("segment", *DATA.glob("*/*/images"), "--out", tmp_path).splitlines()
    assert len(good) == 37
    assert sum("CHECK" in line for line in good) <= 3
