"""Three orthogonal slices through the organoid, with outlines, as one picture."""

import cv2
import numpy as np

from models.arrays import Array, Mask

SIDE = 200
_ORGANOID_RGB, _CYST_RGB = (255, 213, 0), (0, 183, 255)


def orthogonal_slices(volume: Array, voxel_mm: Array, organoid: Mask, cysts: Mask | None) -> Array:
    """Sagittal, coronal and axial, each true to scale and of the same width in mm."""
    inside = np.argwhere(organoid) if organoid.any() else np.array([[0, 0, 0], volume.shape]) * 0.99
    centre = inside.mean(axis=0)
    span_mm = max(3.0, 1.5 * float((np.ptp(inside, axis=0) * voxel_mm).max()))
    low, high = np.percentile(volume[::2, ::2, ::2], [0.5, 99.8])
    panels = []
    for axis in range(3):
        across, up = (other for other in range(3) if other != axis)
        step_across, step_up = span_mm / SIDE / voxel_mm[[across, up]]
        to_plane = np.array(
            [
                [0, -step_up, centre[up] + step_up * SIDE / 2],
                [step_across, 0, centre[across] - step_across * SIDE / 2],
            ]
        )

        def cut(array: Array, axis: int = axis, to_plane: Array = to_plane) -> Array:
            plane = array.take(round(centre[axis]), axis).astype(np.float32)
            return cv2.warpAffine(
                plane, to_plane, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            )

        grey = (np.clip((cut(volume) - low) / (high - low or 1), 0, 1) * 255).astype(np.uint8)
        panel = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        for mask, colour in ((cysts, _CYST_RGB), (organoid, _ORGANOID_RGB)):
            if mask is not None:
                contours, _ = cv2.findContours(
                    (cut(mask) > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
                )
                cv2.polylines(panel, contours, True, colour, 1, cv2.LINE_AA)
        panel[:, -1] = 255
        panels.append(panel)
    montage = np.hstack(panels)
    cv2.rectangle(montage, (8, SIDE - 8), (8 + round(SIDE / span_mm), SIDE - 7), _ORGANOID_RGB, -1)
    cv2.putText(
        montage,
        "1 mm",
        (8, SIDE - 12),
        cv2.FONT_HERSHEY_SIMPLEX,
        0.4,
        _ORGANOID_RGB,
        1,
        cv2.LINE_AA,
    )
    return montage
