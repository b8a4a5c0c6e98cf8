import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skmanifoldseg import geometry

SQUARE = np.array([[0.0, 0], [2, 0], [2, 2], [0, 2]])


def test_square():
    assert geometry.signed_area(SQUARE) == 4
    assert geometry.signed_area(SQUARE[::-1]) == -4
    assert geometry.rms_radius(SQUARE) == pytest.approx(2**0.5)
    assert_allclose(geometry.as_contours([SQUARE.ravel()]), [SQUARE])


def test_regions_of_faulty_contours():
    faulty = [SQUARE[[0, 1, 3, 2]], SQUARE * np.nan, SQUARE * [1, 0]]
    assert_allclose(shapely.area(geometry.to_polygons(faulty)), [2, 0, 0])


@given(seed=st.integers(0, 1000), angle=st.floats(-3, 3))
def test_mean_shape_of_moved_copies_is_the_shape(seed, angle):
    rng = np.random.default_rng(seed)
    shape = rng.normal(size=(7, 2))
    shape = (shape - shape.mean(axis=0)) / geometry.rms_radius(shape) @ [1, 1j]
    turns = np.exp(1j * (angle + np.array([[-0.4], [0], [0.4]])))
    copies = shape * turns * rng.uniform(1, 9, (3, 1)) + rng.normal(size=(3, 1))
    mean = geometry.mean_shape(np.stack([copies.real, copies.imag], axis=-1))
    assert_allclose(mean @ [1, 1j], shape * np.exp(1j * angle), atol=1e-9)


def test_functions_that_check_no_input_are_not_public():
    unchecked = {"signed_area", "rms_radius", "mean_shape", "points_along"}
    assert unchecked.isdisjoint(geometry.__all__)


def test_several_labels_are_outlined_as_one():
    mask = np.zeros((20, 30), int)
    mask[5:15, 5:10], mask[5:15, 10:20], mask[5:15, 20:25] = 1, 2, 3
    assert_allclose(
        geometry.contours_from_masks([mask], label=[1, 2]),
        geometry.contours_from_masks([(mask == 1) | (mask == 2)]),
    )
