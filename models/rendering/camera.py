"""What the optics, the sensor and the vendor's software do to the light."""

import cv2
import numpy as np

from models.arrays import Array
from models.framing import resized
from models.rendering.canvas import Canvas, blur


def photograph(canvas: Canvas, light: Array, plain: bool = False) -> Array:
    """An 8-bit grey picture. A `plain` one is sharp and well exposed."""
    defocus = canvas.log_between(0.8, 2.5) if not plain and canvas.chance(0.2) else 0.0
    light = blur(light, canvas.unit * max(defocus, canvas.between(0, 0.7)))
    if canvas.chance(0.2):
        light = light + canvas.between(0.3, 1.2) * (light - blur(light, canvas.between(0.8, 2.5)))
    overexposed = not plain and canvas.chance(0.3)
    gain = canvas.between(1, 1.45) if overexposed else canvas.between(0.6 if plain else 0.4, 0.95)
    level = float(np.quantile(light[::4, ::4], 0.8)) + 1e-3
    image = np.clip(light * (gain / level), 0, 1) ** canvas.log_between(0.7, 1.45)
    if not plain and canvas.chance(0.2):
        image += (float(image.mean()) - image) * canvas.between(0, 0.5)
    image += canvas.noise(1) * canvas.log_between(0.001, 0.018)
    if not plain and canvas.chance(0.15):  # a close look at a small organoid has few pixels
        few = np.divide(image.shape[::-1], canvas.log_between(1.5, 4.5)).astype(int).tolist()
        image = resized(resized(image, few), image.shape[::-1])
    picture: Array = (np.clip(image, 0, 1) * 255 + 0.5).astype(np.uint8)
    if not plain and canvas.chance(0.15):
        burn_scale_bar(canvas, picture)
    return picture


def burn_scale_bar(canvas: Canvas, picture: Array) -> None:
    length = int(canvas.width * canvas.between(0.08, 0.25))
    x = canvas.width - length - 6 if canvas.chance(0.7) else 6
    y = canvas.height - canvas.count(5, 14) if canvas.chance(0.8) else length // 3 + 4
    ink = 0 if canvas.chance(0.5) else 255
    if canvas.chance(0.4):
        cv2.rectangle(picture, (x - 4, y - length // 3), (x + length + 4, y + 5), 255 - ink, -1)
    cv2.rectangle(picture, (x, y), (x + length, y + canvas.count(0, 3)), ink, -1)
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, "500 um", (x, y - 3), font, length / 130, ink, 1, cv2.LINE_AA)
