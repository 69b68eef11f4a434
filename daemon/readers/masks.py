"""Outlines made elsewhere: mask pictures, NumPy arrays and ImageJ ROIs."""

import io
import logging

import numpy as np

from daemon.errors import UserError
from daemon.readers.files import decode
from daemon.readers.picture import check_size
from models.arrays import Array, Mask
from models.objects import apart

LEAST_FLAT_SHARE, LARGEST_SHARE_OF_BORDER = 0.9, 0.4

logging.getLogger("roifile").disabled = True


def decode_outline(content: bytes, frame: tuple[int, int]) -> Mask:
    """`frame` is the width and height of the picture that it belongs to."""
    if content.startswith(b"Iout"):
        return _from_roi(content, frame)
    if content.startswith(b"PK"):
        raise UserError("That is a set of ROIs. Save the one outline as a .roi file.")
    is_array = content.startswith(b"\x93NUMPY")
    pixels = _from_npy(content) if is_array else decode(content, is_mask=True).pixels
    if pixels.shape[1::-1] != frame:
        raise UserError(
            f"The mask is {pixels.shape[1]} x {pixels.shape[0]},"
            f" but its picture is {frame[0]} x {frame[1]}. Save it at the picture's size."
        )
    return _drawn_in(np.atleast_3d(np.nan_to_num(pixels.astype(np.float32))))


def _from_npy(content: bytes) -> Array:
    try:
        array: Array = np.load(io.BytesIO(content), allow_pickle=False).squeeze()
    except Exception as error:  # NumPy raises anything on a damaged header
        raise UserError(
            "The .npy file is damaged or holds no plain array. Save it again."
        ) from error
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise UserError(
            f"The mask has shape {array.shape}, where rows and columns of numbers are needed."
        )
    check_size(array.shape[1], array.shape[0])
    return array


def _drawn_in(values: Array) -> Mask:
    """Whatever differs from the background, which is the colour along most of the border.

    So it can be white on black, black or red on white, or numbered, and have soft or JPEG edges.
    """
    border = np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])
    ground = np.quantile(border, 0.5, axis=0, method="lower").astype(np.float32)
    distance = np.abs(values - ground).max(axis=2)
    if not (top := float(distance.max())) and ground.any():
        raise UserError("The mask is blank: it is one colour throughout.")
    is_flat = np.mean(distance[:, 1:] == distance[:, :-1]) > LEAST_FLAT_SHARE
    is_between = (distance > 0.15 * top) & (distance < 0.85 * top)
    # Labels meet at sharp steps, whereas a soft edge or a photograph changes from pixel to pixel.
    is_soft = distance[:, 1:] != distance[:, :-1]
    steps = np.count_nonzero(is_soft & (distance[:, 1:] > 0) & (distance[:, :-1] > 0))
    if is_flat and steps < np.count_nonzero(is_soft) / 2 and not (distance % 1).any():
        drawn = apart(distance)
    elif is_between.mean() < 0.05 and np.mean(distance > top / 2) > is_between.mean():
        drawn = distance > top / 2
    elif top:
        raise UserError(
            "That is a picture with many grey levels, not a mask. Give a black and white one."
        )
    else:
        drawn = distance > 0
    on_border = np.concatenate([drawn[0], drawn[-1], drawn[:, 0], drawn[:, -1]]).mean()
    if ground.any() and on_border > LARGEST_SHARE_OF_BORDER:
        raise UserError(
            "It is unclear which colour of the mask is the organoid. Save it as white on black."
        )
    return drawn


def _from_roi(content: bytes, frame: tuple[int, int]) -> Mask:
    from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi
    from skimage.draw import polygon2mask

    try:
        roi = ImagejRoi.frombytes(content)
        rings = [] if roi.roitype == ROI_TYPE.OVAL else roi.coordinates(multi=True)
        if not all(len(ring) > 1 and np.abs(ring).max() < 10 * max(frame) for ring in rings):
            raise ValueError("a ring without points, or with wild ones")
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
    if roi.options & ROI_OPTIONS.SPLINE_FIT:
        rings = [_spline_through(np.asarray(ring, float)) for ring in rings]
    mask = np.zeros(frame[::-1], bool)
    for ring in rings:  # ImageJ counts from pixel corners, and holes are rings within rings
        mask ^= polygon2mask(mask.shape, np.asarray(ring, float)[:, ::-1] - (0.5, 0.499))
    return mask


def _spline_through(knots: Array) -> Array:
    """With Fit Spline on, ImageJ saves only the knots, spaced by the root of their distances."""
    from scipy.interpolate import CubicSpline

    ring = np.vstack([knots, knots[:1]])
    places = np.r_[0, np.linalg.norm(np.diff(ring, axis=0), axis=1).clip(1e-3) ** 0.5].cumsum()
    curve: Array = CubicSpline(places, ring, bc_type="periodic")(np.linspace(0, places[-1], 1000))
    return curve
