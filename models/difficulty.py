"""Whether an organoid is plainly easy to outline, judged without the strong network."""

import math

import cv2
import numpy as np

from models.arrays import Array, Mask
from models.framing import resized
from models.looks import View
from models.objects import lobes
from models.outline import largest_object

SIDE = 96
"""Of the grid on which it is judged."""
EASY_DOUBT, HARD_DOUBT = 0.023, 0.035
WELL_SEEN_SHARE = 0.1
EASY_CLUTTER, HARD_CLUTTER = 1.5, 2.2


def clutter(grey: Array, inside: Mask) -> float:
    """How uneven the organoid's surroundings are, as a share of the contrast at its edge.

    A pale lobe, a cuff, a halo of debris and a well's rim all lie just outside the first outline.
    """
    radius = math.sqrt(np.count_nonzero(inside) / math.pi)
    gap = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3)
    around = np.sort(grey[(gap > 1 + 0.04 * radius) & (gap < 2 + 0.35 * radius)]).astype(float)
    if len(around) < 20 or radius < 3:
        return math.inf
    low, middle, high = around[[len(around) // 40, len(around) // 2, -len(around) // 10]]
    return float((high - low) / max(1e-6, middle - np.median(grey[inside])))


def difficulty(view: View, confidence: float, share: float) -> float:
    """0 if it is plainly easy, rising steadily to 1, so that no area jumps at the border.

    `share` is of the frame. The overview sees a small organoid coarsely, which is no doubt.
    """
    doubt = (1 - confidence) * math.sqrt(min(1, share / WELL_SEEN_SHARE))
    grey, logits = (resized(values, (SIDE, SIDE)) for values in (view.grey, view.logits))
    if lobes(inside := largest_object(logits > 0)) > 1:
        return 1
    ramps = (
        np.interp(doubt, (EASY_DOUBT, HARD_DOUBT), (0, 1)),
        np.interp(clutter(grey, inside), (EASY_CLUTTER, HARD_CLUTTER), (0, 1)),
    )
    return float(max(ramps))
