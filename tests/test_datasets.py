import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal

from skmanifoldseg.datasets import make_ventricles
from skmanifoldseg.geometry import signed_area, to_polygons
from skmanifoldseg.metrics import dice_score


def test_seeded():
    first, longer, other = (
        make_ventricles(n, random_state=seed)[0] for n, seed in [(2, 0), (3, 0), (2, 1)]
    )
    assert_array_equal(first, longer[:2])
    assert not np.array_equal(first, other)


def test_mean_contour_fails(train):
    contours = train[1]
    assert dice_score(contours, np.broadcast_to(contours.mean(0), contours.shape)) < 0.6


def test_contours_are_simple_and_lie_between_blood_and_wall(train):
    y, x = np.mgrid[:96, :96]
    assert shapely.is_valid(shapely.polygons(train[1])).all()
    for image, region in zip(train[0], to_polygons(train[1]), strict=True):
        inner, outer = (
            image[shapely.contains_xy(band, x, y)].mean()
            for band in (region - region.buffer(-2), region.buffer(2) - region)
        )
        assert outer > 1.3 * inner


def test_sequences_beat():
    _, contours = make_ventricles(20, n_frames=10, image_size=48, random_state=0)
    areas = np.abs(signed_area(contours)).reshape(2, 10)
    assert_array_equal(areas.argmax(axis=1), 0)
    assert_array_equal(areas.argmin(axis=1), 4)
    assert (areas.min(axis=1) < 0.8 * areas.max(axis=1)).all()


@pytest.mark.parametrize("name", ["n_samples", "n_frames", "image_size", "n_points"])
def test_bad_sizes(name):
    with pytest.raises(ValueError, match=name):
        make_ventricles(**{name: 0})
