import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skmanifoldseg.datasets import make_beats, make_leaves, make_ventricles
from skmanifoldseg.geometry import contours_to_masks, signed_area, to_polygons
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


def test_beats_differ_in_length_and_depth():
    frames, contours = make_beats([10, 15, 8], image_size=48, random_state=0)
    areas = np.abs(signed_area(contours))
    assert_allclose(areas[[0, 10, 25, 33]], areas.max())
    troughs = np.flatnonzero(np.diff(np.sign(np.diff(areas))) > 0) + 1
    assert troughs.tolist() == [4, 16, 28]
    assert np.ptp(areas[troughs]) > 0.02 * areas.max()
    assert 0.1 < np.abs(contours[0] - contours[10]).max() < 2  # the drift
    masks = contours_to_masks(contours, (48, 48)) > 0
    assert frames[masks].mean() < 0.8 * frames[~masks & (frames > 0)].mean()


@given(st.lists(st.integers(4, 6), min_size=2, max_size=3), *[st.floats(0, 1)] * 2)
def test_a_shorter_clip_is_a_part_of_the_whole(periods, start, stop):
    whole, part = (
        make_beats(periods, image_size=32, random_state=0, **ends)[1]
        for ends in ({}, {"start": start, "stop": stop})
    )
    first, unused = round(start * periods[0]), periods[-1] - round(stop * periods[-1])
    assert_array_equal(part, whole[first : len(whole) - unused])


@pytest.mark.parametrize(
    "bad", [{"periods": []}, {"periods": [3]}, {"periods": [9], "stop": 0.1}]
)
def test_bad_beats(bad):
    with pytest.raises(ValueError, match=list(bad)[-1]):
        make_beats(start=0.5, **bad)


def test_leaves_show_in_colour_alone_and_lie_anywhere_at_any_angle():
    images, contours = make_leaves(60, image_size=64, random_state=0)
    masks = contours_to_masks(contours, (64, 64)) > 0
    edges = masks[:, 1:].astype(int) - masks[:, :-1]
    steps = (np.diff(images.astype(float), axis=1) * edges[..., None])[edges != 0]
    assert abs(steps.mean(axis=0) @ [0.299, 0.587, 0.114]) < 1
    assert steps.mean(axis=0) @ [-1, 1, 0] > 20

    assert shapely.is_valid(shapely.polygons(contours)).all()
    assert 0 < contours.min() < 3 < 60 < contours.max() < 63
    axes = (contours[:, 16] - contours[:, 0]) @ [1, 1j]
    assert np.histogram(np.angle(axes), 6, (-np.pi, np.pi))[0].min() > 3
    assert 0.2 < np.abs(axes).min() / 64 < np.abs(axes).max() / 64 < 0.36
