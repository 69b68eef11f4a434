import csv
import math

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from models.features.shape import measure_shape
from models.outline import Outline
from tests.support import DATA, ROOT, needs, needs_data

KEPT = ROOT / "tests/models/pyradiomics_shapes.csv"
PYRADIOMICS_NAMES = {
    "Elongation": "elongation",
    "MajorAxisLength": "major_axis",
    "MaximumDiameter": "max_diameter",
    "MeshSurface": "mesh_area",
    "MinorAxisLength": "minor_axis",
    "Perimeter": "perimeter",
    "PixelSurface": "area",
    "Sphericity": "sphericity",
}
masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)).filter(np.any)


def nine(shape):
    eight = {name: getattr(shape, attribute) for name, attribute in PYRADIOMICS_NAMES.items()}
    return eight | {"PerimeterSurfaceRatio": shape.perimeter / shape.mesh_area}


@needs_data
def test_equals_pyradiomics_on_all_of_the_studys_outlines():
    with (DATA / "study/outlines_shape2d.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 1407
    for row in rows:
        mask = cv2.imread(str(DATA / "study/outlines" / f"{row.pop('img_id')}.png"), 0)
        expected = {name: float(value) for name, value in row.items()}
        assert nine(
            measure_shape(Outline.from_patch(mask, 0, 0, mask.shape[::-1]).patch)
        ) == pytest.approx(expected, rel=1e-6)


def by_pyradiomics(mask, pixel_size):
    import SimpleITK
    from radiomics.shape2D import RadiomicsShape2D

    image = SimpleITK.GetImageFromArray(mask.astype(np.uint8))
    image.SetSpacing(pixel_size)
    return {name: float(value) for name, value in RadiomicsShape2D(image, image).execute().items()}


def kept_cases():
    """Rendered masks, with what PyRadiomics 3.0.1 measured on them."""
    stack = tifffile.imread(KEPT.with_suffix(".tif"))
    table = pd.read_csv(KEPT, index_col=["page", "pixel_width", "pixel_height"])
    assert len(table) == 2 * len(stack) == 12
    return [(stack[page], size, row.to_dict()) for (page, *size), row in table.iterrows()]


def test_equals_pyradiomics_on_rendered_masks():
    for mask, pixel_size, expected in kept_cases():
        assert nine(measure_shape(mask, tuple(pixel_size))) == pytest.approx(expected, rel=1e-6)


@needs("radiomics")
@pytest.mark.filterwarnings("ignore")
def test_the_kept_values_are_the_librarys():
    for mask, pixel_size, expected in kept_cases():
        assert by_pyradiomics(mask, pixel_size) == pytest.approx(expected, rel=1e-9)


@needs("radiomics")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pixel_size", [(1.0, 1.0), (3.16, 3.16), (0.7, 2.9), (4.0, 1.5)])
def test_equals_the_library_itself_on_ragged_masks(pixel_size):
    for seed in range(12):
        noise = np.random.default_rng(seed).random((40, 55))
        mask = cv2.GaussianBlur(noise, (0, 0), 0.3 + seed / 4) > 0.5
        expected = by_pyradiomics(mask, pixel_size)
        assert nine(measure_shape(mask, pixel_size)) == pytest.approx(expected, rel=1e-6)


def test_an_empty_mask_has_no_shape():
    assert measure_shape(np.zeros((5, 5), bool)) is None


def test_a_single_pixel_is_a_diamond():
    shape = measure_shape(np.ones((1, 1), bool))
    assert (shape.area, shape.mesh_area, shape.max_diameter, shape.solidity) == (1, 0.5, 1, 1)
    assert shape.perimeter == pytest.approx(2 * math.sqrt(2))


@given(masks)
def test_ratios_stay_within_their_range(mask):
    shape = measure_shape(mask)
    assert 0 < shape.sphericity < 1
    assert 0 < shape.solidity <= 1
    assert 0 <= shape.elongation <= 1


@given(masks, st.floats(0.1, 10), st.floats(0.1, 10))
def test_turning_the_mask_with_its_pixels_changes_nothing(mask, width, height):
    turned = vars(measure_shape(np.rot90(mask), (height, width)))
    assert turned == pytest.approx(vars(measure_shape(mask, (width, height))), abs=1e-4)


@given(masks)
def test_an_outline_gives_its_mask_back(mask):
    assert np.array_equal(
        Outline.from_patch(mask.astype(np.uint8) * 255, 0, 0, mask.shape[::-1]).mask(), mask
    )
