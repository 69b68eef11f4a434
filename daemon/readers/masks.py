"""Outlines made elsewhere: mask pictures, NumPy arrays and ImageJ ROIs."""

import io

import numpy as np

from daemon.errors import UserError
from daemon.readers.files import decode
from daemon.readers.picture import check_size
from models.arrays import Array, Mask


def decode_outline(content: bytes, frame: tuple[int, int]) -> Mask:
    """`frame` is the width and height of the picture that it belongs to."""
    if content.startswith(b"Iout"):
        return _from_roi(content, frame)
    if content.startswith(b"PK"):
        raise UserError("That is a set of ROIs. Save the one outline as a .roi file.")
    mask = _two_valued(
        _from_npy(content)
        if content.startswith(b"\x93NUMPY")
        else decode(content, is_mask=True).pixels
    )
    if mask.shape[::-1] != frame:
        raise UserError(
            f"The mask is {mask.shape[1]} x {mask.shape[0]},"
            f" but its picture is {frame[0]} x {frame[1]}. Save it at the picture's size."
        )
    # ImageJ often shows and saves a mask as black on white.
    edge = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    inverted = mask[[0, 0, -1, -1], [0, -1, 0, -1]].all() and edge.mean() > 0.8 and not mask.all()
    return ~mask if inverted else mask


def _from_npy(content: bytes) -> Array:
    try:
        array: Array = np.load(io.BytesIO(content), allow_pickle=False).squeeze()
    except (ValueError, EOFError, MemoryError) as error:
        raise UserError(
            "The .npy file is damaged or holds no plain array. Save it again."
        ) from error
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise UserError(
            f"The mask has shape {array.shape}, where rows and columns of numbers are needed."
        )
    check_size(array.shape[1], array.shape[0])
    return array


def _two_valued(pixels: Array) -> Mask:
    """0/1, 0/255 and numbered objects are all masks, and so is one with soft or JPEG edges."""
    values = pixels.max(axis=2) if pixels.ndim == 3 else pixels
    top = float(values.max())
    if values.dtype.kind != "f" and top < 64:
        numbered: Mask = values > 0
        return numbered
    low = float(values.min()) if values.min() < top else 0.0
    if np.mean((values > low + 0.15 * (top - low)) & (values < low + 0.85 * (top - low))) > 0.05:
        raise UserError(
            "That is a picture with many grey levels, not a mask. Give a black and white one."
        )
    bright: Mask = values > (low + top) / 2
    return bright


def _from_roi(content: bytes, frame: tuple[int, int]) -> Mask:
    from roifile import ROI_TYPE, ImagejRoi
    from skimage.draw import polygon2mask

    try:
        roi = ImagejRoi.frombytes(content)
        rings = [] if roi.roitype == ROI_TYPE.OVAL else roi.coordinates(multi=True)
    except Exception as error:  # roifile raises anything on a damaged file
        raise UserError("The ROI file is damaged. Save it again from ImageJ.") from error
    areas = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED, ROI_TYPE.RECT, ROI_TYPE.OVAL)
    if roi.roitype not in areas:
        raise UserError(
            "The ROI is a line or a point. Draw a closed selection around the organoid."
        )
    if (
        roi.left < -frame[0] / 50
        or roi.top < -frame[1] / 50
        or roi.right > frame[0] * 1.02
        or roi.bottom > frame[1] * 1.02
    ):
        raise UserError(
            "The ROI reaches beyond the picture. Was it drawn on this one, at full size?"
        )
    if roi.roitype == ROI_TYPE.OVAL:
        turn = np.linspace(0, 2 * np.pi, 720)
        corner, far = np.array([roi.left, roi.top]), np.array([roi.right, roi.bottom])
        rings = [
            (corner + far) / 2 + (far - corner) / 2 * np.column_stack([np.cos(turn), np.sin(turn)])
        ]
    mask = np.zeros(frame[::-1], bool)
    for ring in rings:  # ImageJ counts from pixel corners, and holes are rings within rings
        mask ^= polygon2mask(mask.shape, np.asarray(ring, float)[:, ::-1] - (0.5, 0.499))
    return mask
