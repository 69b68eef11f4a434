"""One picture on a page."""

from typing import Any

import cv2
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from tracker.report.sheets import Sheets
from tracker.report.style import OUTLINE
from tracker.store.thumbnails import Thumbnail

_BAR_LENGTHS_UM = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)


def _with_palette(pixels: NDArray[Any]) -> NDArray[Any]:
    """Each of 128 greys gets its mean colour. The PDF then takes a third of the space."""
    greys = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).view(np.uint8) >> 1
    sums = [np.bincount(greys.ravel(), plane.ravel(), 256) for plane in cv2.split(pixels)]
    palette = np.transpose(sums / np.bincount(greys.ravel(), minlength=256).clip(1))
    reduced: NDArray[Any] = np.take(palette.astype(np.uint8), greys, axis=0)
    return reduced


def draw_picture(sheets: Sheets, thumbnail: Thumbnail, x: float, y: float, width: float) -> None:
    """Fitted into a 4:3 box, with its outline and a scale bar."""
    zoom = min(width / thumbnail.width, 0.75 * width / thumbnail.height)
    right, bottom = x + thumbnail.width * zoom, y + thumbnail.height * zoom
    whole = thumbnail.pixels()
    shrink = min(1, 2.3 * width / max(whole.shape))
    pixels = _with_palette(
        cv2.resize(whole, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    )
    shown = AxesImage(sheets.page, extent=(x, right, bottom, y), interpolation="none")
    shown.set_data(pixels)
    sheets.page.add_image(shown)
    rings = [np.vstack([contour, contour[:1]]) * zoom + (x, y) for contour in thumbnail.contours]
    for colour, thickness in (("black", 1.1), (OUTLINE, 0.6)):
        sheets.page.add_collection(
            LineCollection(rings, colors=colour, linewidths=thickness), autolim=False
        )
    if thumbnail.um_per_px:
        fitting = [um for um in _BAR_LENGTHS_UM if um < 0.3 * thumbnail.width * thumbnail.um_per_px]
        um = max(fitting, default=1)
        length = um / thumbnail.um_per_px * zoom
        sheets.box(
            right - max(length, 21) - 4,
            bottom - 11,
            max(length, 21) + 4,
            11,
            "white",
            alpha=0.8,
            zorder=2.5,
        )
        sheets.box(right - length - 2, bottom - 3.2, length, 1.3, "black", zorder=3)
        sheets.text(
            right - 2, bottom - 9.5, f"{um} µm" if um < 1000 else f"{um // 1000} mm", 5, ha="right"
        )
