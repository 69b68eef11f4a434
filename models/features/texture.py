"""PyRadiomics' first-order and GLCM features, for those who have installed it."""

import logging

import numpy as np
import SimpleITK
from radiomics import firstorder, glcm

from models.arrays import Array
from models.framing import to_grey
from models.outline import Outline

GREY_LEVELS = 32

logging.getLogger("radiomics").setLevel(logging.ERROR)


def measure_texture(pixels: Array, outline: Outline) -> dict[str, float]:
    """Of the grey values inside the outline, in the picture's own units."""
    grey = SimpleITK.GetImageFromArray(outline.box.cut(to_grey(pixels)).astype(np.float64))
    mask = SimpleITK.GetImageFromArray(outline.patch.astype(np.uint8))
    families = {"firstorder": firstorder.RadiomicsFirstOrder, "glcm": glcm.RadiomicsGLCM}
    return {
        f"{family}_{name}": float(value)
        for family, features in families.items()
        for name, value in features(grey, mask, binCount=GREY_LEVELS).execute().items()
    }
