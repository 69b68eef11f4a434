"""One picture on a page."""

import numpy as np
from matplotlib.collections import LineCollection
from PIL import Image

from tracker.report.sheets import Sheets
from tracker.report.style import OUTLINE
from tracker.store.thumbnails import Thumbnail

_BAR_LENGTHS_UM = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000)


def draw_picture(sheets: Sheets, thumbnail: Thumbnail, x: float, y: float, width: float) -> None:
    """Fitted into a 4:3 box, with its outline and a scale bar."""
    zoom = min(width / thumbnail.width, 0.75 * width / thumbnail.height)
    right, bottom = x + thumbnail.width * zoom, y + thumbnail.height * zoom
    image = Image.fromarray(thumbnail.pixels())
    image.thumbnail((round(width * 2.3), round(width * 2.3)))
    # With a palette, the PDF takes a third of the space.
    pixels = np.asarray(
        image.quantize(128, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE).convert("RGB")
    )
    sheets.page.imshow(pixels, extent=(x, right, bottom, y), aspect="auto", interpolation="none")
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
