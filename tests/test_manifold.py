"""The atlas and the landmarks, against known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll

from skmanifoldseg import LarsLandmarkSelector, PatchManifold
from skmanifoldseg._atlas.kernels import rbf, spread
from skmanifoldseg._atlas.lars import noise_variance, patch_landmarks, risk
from skmanifoldseg._atlas.tangents import intrinsic_dimension, principal_angles

seeds = st.integers(0, 10_000)


def sphere(n, seed, dimension=2):
    points = np.random.default_rng(seed).normal(size=(n, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def swiss_roll(n, seed):
    return make_swiss_roll(n, random_state=seed)[0]


@pytest.mark.parametrize("surface", [sphere, swiss_roll])
def test_dimension_and_round_trip_of_new_points(surface):
    manifold = PatchManifold().fit(surface(1500, 0))
    new = surface(300, 1)
    errors = np.linalg.norm(
        manifold.inverse_transform(manifold.transform(new)) - new, axis=1
    )
    assert manifold.n_components_ == 2
    assert errors.mean() < 0.005 * spread(new)
    assert errors.max() < 0.1 * spread(new)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_dimension_of_spheres_in_a_larger_space(dimension):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(12, dimension + 1)))[0]
    points = sphere(800, 0, dimension) @ basis.T
    assert PatchManifold().fit(points).n_components_ == dimension


def test_dimension_rules():
    spectra = np.array([[10, 9, 3, 2, 0.1]])
    assert intrinsic_dimension(spectra, "drop") == 2
    assert intrinsic_dimension(spectra, "variance") == 3


def test_patches_cover_overlap_and_respect_the_angle():
    points = sphere(1000, 0)
    wide, narrow = (PatchManifold(max_angle=a).fit(points) for a in (1.0, 0.5))
    assert narrow.n_patches_ > wide.n_patches_ > 1
    members = np.hstack(wide.patches_)
    assert set(members) == set(range(1000))
    assert len(members) > 1000
    # On a sphere the angle between tangent planes is the angle between the points.
    angles = np.hstack(
        [np.arccos((points[p] @ points[p[0]]).clip(-1, 1)) for p in wide.patches_]
    )
    assert np.mean(angles < 1.05) > 0.95


@given(seed=seeds, ambient=st.integers(4, 9), dimension=st.integers(1, 3))
def test_principal_angles_match_scipy(seed, ambient, dimension):
    a, b = np.linalg.qr(
        np.random.default_rng(seed).normal(size=(2, ambient, dimension))
    )[0]
    assert_allclose(principal_angles(a.T, b.T), subspace_angles(a, b)[::-1], atol=1e-6)


@given(seed=seeds, n=st.integers(2, 60), width=st.integers(1, 6))
def test_a_chart_undoes_its_parameterisation(seed, n, width):
    rng = np.random.default_rng(seed)
    atlas = PatchManifold().fit(rng.normal(size=(n, width)))._atlas
    back = atlas.charts.coordinates(atlas.patches, atlas.member_points)
    assert_allclose(back, atlas.coordinates, atol=1e-7)


def test_contours_alone_keep_their_layout(train):
    contours = train[1]
    manifold = PatchManifold(8).fit(contours)
    restored = manifold.inverse_transform(manifold.transform(contours))
    assert np.abs(restored - contours).mean() < 0.3
    assert (
        manifold.set_output(transform="pandas").transform(contours).columns[0]
        == "patch"
    )


def test_inverse_transform_names_faults():
    manifold = PatchManifold().fit(sphere(100, 0))
    with pytest.raises(ValueError, match="Row 1 names patch -1"):
        manifold.inverse_transform([[0, 0, 0], [-1, 0, 0]])
    with pytest.raises(ValueError, match="2 chart coordinates"):
        manifold.inverse_transform([[0, 0]])


def test_risk_is_mallows_cp():
    path = np.array([[0, 1, 1], [0, 0, 2], [0, 0, 0]])
    # Squared errors of 14, 13 and 9; over 2, less 3, plus twice the columns in use.
    assert_allclose(risk(np.eye(3), np.array([1, 2, 3]), path, 2), [4, 5.5, 5.5])


def test_noise_variance_of_a_smooth_function():
    rng = np.random.default_rng(0)
    t = rng.uniform(-1, 1, (500, 1))
    noisy = np.sin(2 * t[:, 0]) + rng.normal(0, 0.1, 500)
    assert noise_variance(rbf(t, t, 0.3), noisy) == pytest.approx(0.01, rel=0.2)


def test_lars_finds_planted_kernels():
    rng = np.random.default_rng(0)
    t = rng.uniform(-1, 1, (200, 2))
    planted = np.array([[-0.6, -0.6], [0.6, 0.5]])
    angles = rbf(t, planted, spread(t) / 2).sum(axis=1) + rng.normal(0, 0.02, 200)
    gaps = cdist(t[patch_landmarks(t, angles, 4)], planted)
    assert gaps.min(axis=0).max() < 0.15
    assert gaps.min(axis=1).max() < spread(t) / 2  # the kernels' width


@given(seed=seeds, n=st.integers(2, 150), limit=st.integers(1, 20))
def test_landmarks_are_few_distinct_and_in_every_patch(seed, n, limit):
    selector = LarsLandmarkSelector(limit).fit(sphere(n, seed))
    patches = selector.manifold_.patches_
    pairs = set(
        zip(selector.landmark_patches_, selector.landmark_indices_, strict=True)
    )
    assert len(pairs) == selector.n_landmarks_ <= max(limit, len(patches))
    assert {patch for patch, _ in pairs} == set(range(len(patches)))
    assert all(row in patches[patch] for patch, row in pairs)


def test_landmarks_cover_the_set_and_transform_to_distances():
    points = sphere(600, 0)
    selector = LarsLandmarkSelector(100, coverage=0.4).fit(points)
    distances = selector.transform(points)
    assert_array_equal(distances, cdist(points, selector.landmarks_))
    assert distances.min(axis=1).max() < 0.42
    assert selector.n_landmarks_ < 100
