"""How sharp a picture is."""

import cv2
import numpy as np

from models.arrays import Array


def detail(pixels: Array) -> float:
    """The mean squared gradient over the squared brightness; it ranks the planes of one stack."""
    values = pixels.astype(np.float32)
    grey = values.mean(axis=2) if values.ndim == 3 else values
    smooth = cv2.GaussianBlur(grey, (0, 0), 1)  # or sensor noise would win
    energy = sum(np.square(np.diff(smooth, axis=axis)).mean() for axis in (0, 1))
    return float(energy / (float(smooth.mean()) ** 2 + 1e-12))


def edge_blur(grey: Array) -> float:
    """The Gaussian width, in pixels, of the picture's strongest edges.

    Blurring a sharp edge flattens it much, and a blurred one little (Zhuo and Sim, 2011).
    """
    near, far = 1.0, 2.5
    values, slopes = grey.astype(np.float32), []
    for sigma in (near, far):
        smooth = cv2.GaussianBlur(values, (0, 0), sigma)
        slopes.append(
            cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)).ravel()
        )
    strongest = np.flatnonzero(slopes[0] >= np.sort(slopes[0][::7])[-slopes[0].size // 350])
    flattening = (slopes[0][strongest].mean() / (slopes[1][strongest].mean() + 1e-9)) ** 2
    if flattening <= 1.01:
        return float(max(grey.shape))
    return float(np.sqrt(max(0.0, (far**2 - flattening * near**2) / (flattening - 1))))
