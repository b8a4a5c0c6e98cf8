"""Masks and polygons to corresponding points, and back."""

import os
from pathlib import Path

import numpy as np
import pytest
import shapely
from common import Split
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from skmanifoldseg import geometry
from skmanifoldseg._validation.contours import check_training_set
from skmanifoldseg.geometry import (
    align_contours,
    contours_from_masks,
    contours_to_masks,
    trace_mask,
)

DATA = os.environ.get("SKMANIFOLDSEG_DATA")
TURN = np.arange(120) * np.pi / 60
CIRCLE = np.exp(1j * TURN)
SHAPES = {
    "egg": 1.6 * CIRCLE.real + 1j * CIRCLE.imag * (1 + 0.2 * CIRCLE.real),
    "bean": 2 * CIRCLE.real + 1j * (CIRCLE.imag + 0.4 * CIRCLE.real**2),
    "notched disc": CIRCLE * (1 - 0.3 * np.exp(20 * (CIRCLE.real - 1))),
    "L": np.array([0, 2, 2 + 0.6j, 0.6 + 0.6j, 0.6 + 1.4j, 1.4j]) - 1 - 0.7j,
}
seeds = st.integers(0, 10_000)


def xy(points):
    return np.stack([points.real, points.imag], axis=-1)


def disc(x=30.3, y=24.6, radius=15):
    rows, columns = np.ogrid[:50, :70]
    return np.hypot(columns - x, rows - y) < radius


def dice(a, b):
    return 2 * (a & b).sum() / (a.sum() + b.sum())


@given(seed=seeds)
def test_filling_marks_the_pixel_centres_inside(seed):
    rng = np.random.default_rng(seed)
    contour = xy(CIRCLE[::8] * rng.uniform(3, 25, 15)) + rng.uniform(-5, 35, 2)
    inside = shapely.contains_xy(shapely.Polygon(contour), *np.indices((30, 40))[::-1])
    assert_array_equal(contours_to_masks([contour, contour[::-1]], (30, 40))[0], inside)


def test_filling_odd_contours():
    box = np.array([[2.0, 2], [6, 2], [6, 6], [2, 6]])
    contours = [box, box[[0, 1, 3, 2]] + 0.01, box * np.nan, (box - 4) * 1e12, box - 50]
    assert contours_to_masks(contours, (8, 9)).sum(axis=(1, 2)).tolist() == [
        16,
        8,
        0,
        72,
        0,
    ]
    masks = contours_to_masks([box.ravel(), box[:3]], [(8, 9), (5, 4)])
    assert [mask.shape for mask in masks] == [(8, 9), (5, 4)]


@pytest.mark.parametrize(
    "shape", [(8, 9, 3), (8.5, 9), (0, 4), [(8, 9)] * 2, (10**6,) * 2]
)
def test_bad_shapes_are_refused(shape):
    with pytest.raises(ValueError, match="pixels"):
        contours_to_masks([xy(CIRCLE)], shape)


@given(seed=seeds, blur=st.floats(0.1, 3))
def test_a_trace_fills_back_to_the_same_pixels(seed, blur):
    field = np.random.default_rng(seed).normal(size=(20, 25))
    field = ndimage.gaussian_filter(field, blur)
    pieces, _ = ndimage.label(field > np.median(field), np.ones((3, 3)))
    mask = pieces == np.bincount(pieces[pieces > 0]).argmax()
    filled = contours_to_masks([trace_mask(mask)], mask.shape)[0]
    assert_array_equal(filled, ndimage.binary_fill_holes(mask))


def test_no_half_pixel_bias():
    (contour,) = contours_from_masks([disc()], 64)
    assert_allclose(contour.mean(axis=0), [30.3, 24.6], atol=0.08)
    assert geometry.rms_radius(contour) == pytest.approx(15, abs=0.05)


def test_holes_specks_and_values_change_nothing():
    untidy = disc() & ~disc(radius=8)
    untidy[0, :3] = untidy[45, 60] = True
    clean = trace_mask(disc())
    for mask in (untidy, disc() * 255, disc() * 0.5, disc().tolist()):
        assert_array_equal(trace_mask(mask), clean)
    labels = disc(radius=20) * 2 - disc()
    assert_array_equal(trace_mask(labels, label=1), clean)


@pytest.mark.parametrize("mask", [disc(x=2), np.ones((40, 40), dtype=bool)])
def test_objects_cut_by_the_border(mask):
    contours = contours_from_masks([mask])
    assert contours.min() >= -0.5
    assert dice(contours_to_masks(contours, mask.shape)[0], mask) > 0.99


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (np.zeros((5, 5)), "is empty"),
        (disc(15, radius=9) | disc(50, radius=7), "holds 2 separate objects"),
        (disc() + 2 * disc(radius=5), "holds the values 1, 3"),
        (np.where(disc(), 1, np.nan), "holds the values 1, nan"),
        (np.ones((5, 5, 3)), "must be a 2-D array"),
    ],
)
def test_faulty_masks_are_named(mask, cause):
    with pytest.raises(ValueError, match=f"Mask 1 {cause}"):
        contours_from_masks(iter([disc(), mask]))


@pytest.mark.parametrize(
    ("polygons", "n_points", "cause"),
    [
        ([], None, "empty"),
        (xy(CIRCLE), None, r"\[contour\]"),
        ([xy(CIRCLE), xy(CIRCLE) * [1, 0]], None, "Contour 1 encloses nothing"),
        ([xy(CIRCLE) * np.nan], None, "Contour 0 contains NaN"),
        *[([xy(CIRCLE)], n, "n_points") for n in (2, 8.0, 10**9)],
    ],
)
def test_faulty_polygons_are_refused(polygons, n_points, cause):
    with pytest.raises(ValueError, match=cause):
        align_contours(polygons, n_points)


@given(seed=seeds, n_points=st.integers(3, 70))
def test_start_direction_and_count_are_forgotten(train, seed, n_points):
    rng, polygons = np.random.default_rng(seed), train[1][:5]
    mixed = [np.roll(p, rng.integers(33), 0)[:: rng.choice([1, -1])] for p in polygons]
    mixed = [np.vstack([p, (p[0] + p[-1]) / 2, p[0]]) for p in mixed]
    aligned = align_contours(mixed, n_points)
    assert aligned.shape == (5, n_points, 2)
    assert_allclose(aligned, align_contours(polygons, n_points), atol=1e-6)


def test_hinges_keep_their_index(train):
    true = train[1]
    contours = contours_from_masks(contours_to_masks(true, (96, 96)))
    for hinge in (true[:, :1], true[:, -1:]):
        assert np.linalg.norm(contours - hinge, axis=2).max(axis=0).min() < 2


@pytest.mark.parametrize("name", SHAPES)
def test_objects_at_any_angle_are_numbered_by_shape(name):
    rng = np.random.default_rng(0)
    poses = rng.uniform(15, 25, (30, 1)) * np.exp(1j * rng.uniform(0, 7, (30, 1)))
    masks = contours_to_masks(xy(SHAPES[name] * poses) + 60, (120, 120))
    contours = contours_from_masks(masks)
    check_training_set(contours)
    upright = (contours - 60) @ [1, 1j] / poses
    assert np.abs(upright - upright.mean(axis=0)).max() < 0.25


@pytest.mark.parametrize("lumps", [0, 0.03, 0.1])
def test_round_outlines_start_to_the_right(lumps):
    rng = np.random.default_rng(0)
    waves = np.outer([2, 3, 4], TURN) + rng.uniform(0, 7, (40, 3, 1))
    radii = 1 + (rng.normal(0, lumps, (40, 3, 1)) * np.cos(waves)).sum(axis=1)
    contours = align_contours(
        xy(CIRCLE * radii * np.exp(1j * rng.uniform(0, 7, (40, 1))))
    )
    check_training_set(contours)
    assert np.abs(np.angle(contours[:, 0] @ [1, 1j])).max() < 0.05 + 3 * lumps


def test_intricate_shapes_get_more_points():
    flower = xy(CIRCLE * (1 + 0.4 * np.cos(9 * TURN)))
    assert align_contours([xy(CIRCLE)]).shape[1] == 32
    assert align_contours([flower]).shape[1] > 32


@pytest.mark.skipif(not DATA, reason="SKMANIFOLDSEG_DATA is not set")
@pytest.mark.parametrize(
    ("name", "corners"),
    [
        ("echo-4ch", [0, 32]),
        ("echo-2ch", [0, 32]),
        ("mri-sunnybrook", [0]),
        ("lips-imm", [0, 4]),
        ("lips-london", [0, 6]),
    ],
)
def test_real_masks(name, corners):
    data = Split.read(Path(DATA, name), "train")
    contours = contours_from_masks(data.masks)
    check_training_set(contours)
    filled = contours_to_masks(contours, [mask.shape for mask in data.masks])
    assert data.mask_dice(filled).mean() > 0.99
    for corner in corners:
        nearest = np.linalg.norm(contours - data.contours[:, [corner]], axis=2).argmin(
            1
        )
        assert np.bincount(nearest).max() > 0.9 * len(nearest)
