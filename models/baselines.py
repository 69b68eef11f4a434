"""Our versions of the recipes that the reference study compared. They are not those programs."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from scipy import ndimage
from skimage import feature, filters, segmentation
from skimage.morphology import closing, disk, opening

from models.arrays import Array, Mask
from models.framing import resized, standardised, to_grey
from models.outline import largest_object

STUDY_WIDTH = 1024
FEATURE_WIDTH = 256
_BACKGROUND, _BODY, _EDGE = 0, 1, 2
_PIXELS_PER_CLASS = 400


def _at_width(pixels: Array, width: int) -> Array:
    return resized(
        to_grey(pixels), (width, max(1, round(pixels.shape[0] * width / pixels.shape[1])))
    )


def _at_study_size(pixels: Array) -> Array:
    """The recipes count in the study's pixels, so a smaller picture is enlarged."""
    return _at_width(pixels, max(STUDY_WIDTH, pixels.shape[1]))


def _back_to(pixels: Array, mask: Array) -> Mask:
    inside: Mask = cv2.resize(mask.astype(np.float32), pixels.shape[1::-1]) > 0.5
    return inside


def cellprofiler(pixels: Array) -> Mask:
    """Opening and closing with a 25 px disc, inversion, global Otsu, the largest object."""
    disc = disk(25, decomposition="crosses")
    smooth = closing(opening(_at_study_size(pixels), disc), disc)
    inverted = smooth.max() - smooth
    return _back_to(pixels, largest_object(inverted > filters.threshold_otsu(inverted)))


def organoseg(pixels: Array) -> Mask:
    """An adaptive threshold with a window of 500; the largest object, if of 5,000 px or more."""
    grey = _at_study_size(pixels).astype(np.float32)
    body = largest_object(grey < 0.9 * filters.threshold_local(grey, 501, method="mean"))
    return _back_to(pixels, body & (body.sum() >= 5000))


class PixelClassifier:
    """In MOrgAna's style: multi-scale features, and a classifier for background, body and edge."""

    def __init__(self, examples: Iterable[tuple[Array, Mask]], mlp: bool, watershed: bool) -> None:
        # Only this baseline needs the `train` extra.
        from sklearn.linear_model import LogisticRegression
        from sklearn.neural_network import MLPClassifier
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        rng = np.random.default_rng(0)
        samples, classes = [], []
        for pixels, truth in examples:
            features = self._features(pixels)
            inside = resized(truth.astype(np.float32), features.shape[1::-1]) > 0.5
            kinds = np.where(segmentation.find_boundaries(inside), _EDGE, inside.astype(int))
            for kind in np.unique(kinds):
                samples.append(rng.choice(features[kinds == kind], _PIXELS_PER_CLASS))
                classes.append(np.full(_PIXELS_PER_CLASS, kind))
        learner = (
            MLPClassifier((64, 32), early_stopping=True, random_state=0)
            if mlp
            else LogisticRegression(max_iter=2000)
        )
        self._model: Any = make_pipeline(StandardScaler(), learner).fit(
            np.concatenate(samples), np.concatenate(classes)
        )
        self._watershed = watershed

    @staticmethod
    def _features(pixels: Array) -> Array:
        small = standardised(_at_width(pixels, FEATURE_WIDTH))
        features: Array = feature.multiscale_basic_features(
            small, sigma_min=1, sigma_max=16, texture=False
        )
        return features

    def __call__(self, pixels: Array) -> Mask:
        features = self._features(pixels)
        beliefs = self._model.predict_proba(features.reshape(-1, features.shape[2])).reshape(
            *features.shape[:2], -1
        )
        body = largest_object(beliefs[..., _BODY] + beliefs[..., _EDGE] / 2 > 0.5)
        if self._watershed and body.any():
            depth = ndimage.distance_transform_edt(body)
            seeds = np.where(depth > 0.6 * depth.max(), 2, beliefs[..., _BACKGROUND] > 0.9)
            body = largest_object(segmentation.watershed(beliefs[..., _EDGE], seeds) == 2)
        return _back_to(pixels, body)
