"""Pictures for people to look at."""

import cv2
import numpy as np

from models.arrays import Array
from models.framing import resized

THUMBNAIL_SIDE, THUMBNAIL_BYTES = 320, 13_000


def for_display(pixels: Array, longest_side: int) -> Array:
    """8-bit and no larger than `longest_side`."""
    height, width = pixels.shape[:2]
    shrink = max(1.0, max(height, width) / longest_side)
    size = (max(1, round(width / shrink)), max(1, round(height / shrink)))
    small = resized(pixels, size)
    if small.dtype == np.uint8:
        return small
    return cv2.convertScaleAbs(
        small, alpha=250 / max(1.0, float(np.quantile(small[::4, ::4], 0.99)))
    )


def jpeg(pixels: Array, longest_side: int, quality: int) -> bytes:
    shown = for_display(pixels, longest_side)
    if shown.ndim == 3:
        shown = cv2.cvtColor(shown, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def thumbnail(pixels: Array) -> bytes:
    """What the tracker keeps of a picture. A grainy one gets a lower quality, not more space."""
    small = for_display(pixels, THUMBNAIL_SIDE)
    content = jpeg(small, THUMBNAIL_SIDE, 70)
    return content if len(content) <= THUMBNAIL_BYTES else jpeg(small, THUMBNAIL_SIDE, 40)
