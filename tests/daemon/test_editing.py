import io
import shutil

import cv2
import numpy as np
import pytest
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from models.weights import SHIPPED_MODEL
from tests.support import LAB_A_SCALE, about, encoded, needs, pdf_text, rendered, with_comment

NAME = "org01_wt_d02_LabA"
SQUARE = np.zeros((768, 1024), np.uint8)
SQUARE[100:300, 200:500] = 1


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def correct(lab, content, status=0, *options):
    (lab.folder / "outline").write_bytes(content)
    return lab(
        "correct",
        NAME,
        lab.folder / "outline",
        "--by",
        "Kim",
        "--reason",
        "debris",
        *options,
        status=status,
    )


def reprocess_with_another_model(lab):
    """The shipped one under another name, which the tracker takes for a new one."""
    shutil.copy(SHIPPED_MODEL, lab.folder / "newer.onnx")
    lab.configure('[model]\ndefault = "newer.onnx"')
    lab("reprocess")
    assert lab.column("SELECT 1 FROM measurement_history WHERE model LIKE 'newer@%'")


def test_every_form_of_outline_gives_its_area(lab):
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    corners = {"left": 200, "top": 100, "right": 500, "bottom": 300}
    for content, area in [
        (encoded(SQUARE, ".png"), 60_000),
        (encoded(SQUARE * 255, ".bmp"), 60_000),
        (encoded(255 - SQUARE * 255, ".tif"), 60_000),
        (encoded(SQUARE + 1, ".png"), 60_000),
        (encoded(2 - SQUARE, ".png"), 60_000),
        (encoded(255 - np.dstack([SQUARE, SQUARE, SQUARE * 0]) * 255, ".png"), 60_000),
        (encoded(cv2.blur(SQUARE * 255, (5, 5)), ".png"), 60_000),
        (encoded(SQUARE * 255, ".jpg"), 60_000),
        (npy(SQUARE * 0.9), 60_000),
        (npy(SQUARE[..., None].astype(bool)), 60_000),
        (ImagejRoi(roitype=ROI_TYPE.RECT, **corners).tobytes(), 60_000),
        (ImagejRoi(roitype=ROI_TYPE.OVAL, **corners).tobytes(), np.pi * 15_000),
        (ImagejRoi.frompoints([[200, 100], [500, 100], [200, 300]]).tobytes(), 30_000),
    ]:
        correct(lab, content)
        assert lab.areas() == [pytest.approx(area, rel=1e-3)]


def test_a_bad_outline_changes_nothing(lab):
    photo = lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    before = lab.areas()
    assert "picture's size" in correct(lab, encoded(SQUARE[:500], ".png"), 1)
    assert "empty" in correct(lab, encoded(SQUARE * 0, ".png"), 1)
    assert "not a mask" in correct(lab, photo.read_bytes(), 1)
    assert "not a mask" in correct(lab, encoded(rendered() // 12, ".png"), 1)
    assert "blank" in correct(lab, encoded(SQUARE * 0 + 255, ".png"), 1)
    ring = cv2.circle(SQUARE * 0, (500, 400), 150, 255, 12)
    assert "--holes" in correct(lab, encoded(ring, ".png"), 1)
    assert "not closed" in correct(
        lab, encoded(ring * (np.arange(1024) < 600).astype("u1"), ".png"), 1
    )
    assert "--pieces" in correct(
        lab, encoded(cv2.circle(SQUARE.copy(), (900, 90), 5, 1, -1), ".png"), 1
    )
    assert lab.areas() == before


def test_a_black_mask_that_covers_a_corner_is_not_read_inside_out(lab):
    lab.photograph(f"{NAME}.jpg", organoids=((0.08, 0.1, 90_000),))
    lab.ingest()
    mask = cv2.circle(SQUARE * 0 + 255, (80, 75), 170, 0, -1)
    correct(lab, encoded(mask, ".png"))
    assert lab.rows("SELECT area_px, flags FROM measurements") == [
        ((mask == 0).sum(), "cut_by_frame")
    ]


def test_pieces_and_holes_are_settled_as_asked(lab):
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    labels = SQUARE.copy()
    labels[150:160, 250:260], labels[100:200, 500:600] = 0, 2
    correct(lab, encoded(labels, ".png"), 0, "--pieces", "separate", "--holes", "keep")
    assert lab.column("SELECT area_px FROM objects ORDER BY object") == [59_800, 10_000]
    correct(lab, encoded(labels, ".png"), 0, "--pieces", "largest", "--holes", "fill")
    assert lab.column("SELECT area_px FROM objects") == [59_900]


def test_a_spline_roi_is_the_curve_and_not_its_knots(lab):
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    turn = np.arange(8) * np.pi / 4
    roi = ImagejRoi.frompoints(400 + 150 * np.column_stack([np.cos(turn), np.sin(turn)]))
    roi.options |= ROI_OPTIONS.SPLINE_FIT
    correct(lab, roi.tobytes())
    assert lab.areas() == [pytest.approx(np.pi * 150**2, rel=0.005)]


def test_a_correction_survives_reprocess_and_renaming_and_can_be_undone(lab):
    photo = lab.photograph(f"{NAME}.jpg", 90_000)
    lab.ingest()
    before = lab.areas()
    correct(lab, encoded(SQUARE, ".png"))
    reprocess_with_another_model(lab)
    photo.rename(lab.inbox / "org02_wt_d02_LabA.jpg")
    lab.ingest()
    assert lab.rows("SELECT org_id, area_um2, model FROM measurements") == [
        ("org02", pytest.approx(60_000 * LAB_A_SCALE**2), "manual")
    ]
    assert "Outlines corrected by hand: 1" in pdf_text(lab("report").strip())
    assert "Kim; debris" in lab("history")
    lab("undo", 1)
    assert lab.areas() == before


def test_excluding_a_file_brings_back_the_earlier_take_and_a_name_covers_both(lab):
    lab.photograph(f"{NAME}.jpg", 40_000, days_ago=0.1, blur=14)
    lab.photograph(f"{NAME}_2.jpg")
    lab.ingest()
    assert f"{NAME}.jpg counts in its place" in lab(
        "exclude", f"{NAME}_2.jpg", "--reason", "bubble"
    )
    assert lab.areas() == pytest.approx([40_000], rel=0.15)
    lab("undo", 1)
    lab("exclude", "ORG1_wt_d2_laba", "--reason", "mould")
    assert lab.areas() == []
    assert "mould" in pdf_text(lab("report").strip())


def test_relabelling_takes_copies_along_and_leaves_the_file_alone(lab):
    photo = lab.photograph(f"{NAME}.jpg")
    lab.put(f"{NAME} - Copy.jpg", photo.read_bytes())
    lab.ingest()
    lab("relabel", photo, "org07_ko_d03_LabA")
    reprocess_with_another_model(lab)
    assert lab.rows("SELECT org_id, clone, day, substr(model, 1, 5) FROM measurements") == [
        ("org07", "ko", 3, "newer")
    ]
    assert photo.exists()


def test_a_name_given_to_a_held_file_does_not_pass_to_the_next_one_saved_over_it(lab):
    lab.photograph("Snap.jpg", 40_000)
    lab.ingest()
    lab("relabel", "Snap.jpg", NAME)
    lab.photograph("Snap.jpg", 90_000)
    lab.ingest()
    assert lab.states() == {"Snap.jpg": "held"}
    assert lab.areas() == pytest.approx([40_000], rel=0.04)


def retag(photo):
    photo.write_bytes(with_comment(photo.read_bytes()))


def compress_again(photo):
    pixels = cv2.imdecode(np.fromfile(photo, np.uint8), 0)
    photo.write_bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes())


def export_smaller(photo):
    pixels = cv2.imdecode(np.fromfile(photo, np.uint8), 0)
    photo.with_suffix(".png").write_bytes(encoded(cv2.resize(pixels, (512, 384)), ".png"))


def copy_and_delete(photo):
    (photo.parent / "sorted").mkdir(exist_ok=True)
    (photo.parent / "sorted" / photo.name).write_bytes(photo.read_bytes())
    photo.unlink()


def lose_the_name(photo):
    photo.rename(photo.with_name(f"Snap-{photo.name[3:5]}.jpg"))


@pytest.mark.parametrize(
    "change", [retag, compress_again, export_smaller, copy_and_delete, lose_the_name]
)
def test_decisions_outlive_what_happens_to_the_file(lab, change):
    photos = [lab.photograph(f"org0{n}_wt_d02_LabA.jpg", 50_000, seed=n) for n in (1, 2, 3)]
    lab.ingest()
    correct(lab, encoded(SQUARE, ".png"))
    lab("exclude", photos[1], "--reason", "bubble")
    lab("relabel", photos[2], "org03_ko_d02_LabA")
    select = "SELECT org_id, clone, area_px, area_mm2, model FROM measurements ORDER BY 1"
    before = lab.rows(select)
    for photo in photos:
        change(photo)
    lab.ingest()
    assert lab.rows(select) == before
    assert [row[:2] for row in before] == [("org01", "wt"), ("org03", "ko")]
    assert "held" not in lab.states().values()


def test_a_relabelling_outlives_a_new_file_name_with_a_warning(lab):
    photo = lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    said = lab("relabel", photo, "org02_wt_d02_LabA")
    photo.rename(lab.inbox / "org03_wt_d02_LabA.jpg")
    lab.ingest()
    assert lab.warnings() == [("org02", 2, "renamed_since")]
    lab.undo(said)
    assert (lab.column("SELECT org_id FROM measurements"), lab.warnings()) == (["org03"], [])


def test_a_swap_takes_retakes_along_and_leaves_held_pictures_held(lab):
    lab.photograph(f"{NAME}.jpg", 40_000, days_ago=0.02, blur=14)
    lab.photograph(f"{NAME}_2.jpg", 40_000, days_ago=0.01)
    lab.photograph(f"other/{NAME}.jpg", 90_000, days_ago=0.005)
    lab.ingest()
    lab.photograph("org02_wt_d02_LabA.jpg", 70_000)
    lab.ingest()
    said = lab("relabel", NAME, "--swap", "org02_wt_d02_LabA")
    assert list(dict(sorted(lab.counted().items())).values()) == [
        "org02_wt_d02_LabA.jpg",
        f"{NAME}_2.jpg",
    ]
    assert lab.areas() == about(70_000, 40_000)
    lab.undo(said)
    assert lab.areas() == about(40_000, 70_000)


def test_the_sharp_retake_of_a_picture_that_was_named_by_hand_counts(lab):
    lab.photograph("Snap-1.jpg", blur=14)
    lab.ingest()
    lab("relabel", "Snap-1.jpg", NAME)
    lab.photograph(f"{NAME}.jpg")
    assert "in place of Snap-1.jpg" in lab.ingest()
    assert lab.states() == {"Snap-1.jpg": "superseded", f"{NAME}.jpg": "measured"}


def test_a_name_that_is_in_use_is_given_only_on_confirmation(lab):
    lab.photograph("Snap-1.jpg", 40_000, days_ago=1)
    lab.photograph(f"{NAME}.jpg")
    lab.ingest()
    assert f"{NAME}.jpg already counts" in lab("relabel", "Snap-1.jpg", NAME, status=1)
    assert lab.areas() == about(60_000)
    said = lab("relabel", "Snap-1.jpg", NAME, "--replace")
    assert (lab.areas(), lab.states()[f"{NAME}.jpg"]) == (about(40_000), "superseded")
    lab.undo(said)
    assert (lab.areas(), lab.states()["Snap-1.jpg"]) == (about(60_000), "held")


@needs("torch")
def test_train_learns_from_corrected_outlines_even_without_the_originals(lab):
    (lab.folder / "mask.png").write_bytes(encoded(SQUARE, ".png"))
    photos = [lab.photograph(f"org{number}_wt_d02_LabA.jpg") for number in range(3)]
    lab.ingest()
    for photo in photos[:2]:
        lab("correct", photo, lab.folder / "mask.png")
        photo.unlink()
    assert "Wrote" in lab(
        "train", "--reviewed", "--steps", 1, "--folds", 2, "--out", lab.folder / "m.onnx"
    )
    assert len((lab.folder / "m.scores.csv").read_text().splitlines()) == 1 + 2 * 2
