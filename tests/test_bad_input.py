"""Faulty input is refused by name; odd but valid input fits."""

from copy import deepcopy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import skmanifoldseg as sms


def with_row(array, i, change):
    rows = [row.astype(float) for row in array]
    rows[i] = change(rows[i])
    return rows


def rolled(contours, seed=0):
    rng = np.random.default_rng(seed)
    return np.array([np.roll(c, rng.integers(len(c)), axis=0) for c in contours])


def circles(n, seed=0):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    return 48 + rng.uniform(5, 20, (n, 1, 1)) * (ring + rng.normal(0, 0.03, (n, 24, 2)))


FAULTS = {
    "Image 3 contains NaN": lambda X, y: (with_row(X, 3, lambda x: x * np.nan), y),
    "Image 2 has shape": lambda X, y: (with_row(X, 2, np.ravel), y),
    "Image 0 must hold real": lambda X, y: (X * 1j, y),
    "Contour 4 contains NaN": lambda X, y: (X, with_row(y, 4, lambda c: c * np.nan)),
    "no images": lambda X, y: ([], []),
    "set is empty": lambda X, y: (X[:0], y[:0]),
    "no contours": lambda X, y: (X, []),
    "60 images but 59 contours": lambda X, y: (X, y[1:]),
    "at least 3 points": lambda X, y: (X, y[:, :2]),
    "Contour 7 .* same number": lambda X, y: (X, with_row(y, 7, lambda c: c[1:])),
    "Contour 5 has collinear": lambda X, y: (X, with_row(y, 5, lambda c: c[:, [0, 0]])),
    "Contour 6 lies mostly outside": lambda X, y: (X, with_row(y, 6, lambda c: c + 90)),
    r"Contour 0 .* within 0\.\.1": lambda X, y: (X, y / 96),
    r"-1\.\.1": lambda X, y: (X, y / 48 - 1),
    "Contour 0 .like 7 more. is numbered": lambda X, y: (
        X,
        np.r_[np.roll(y[:8], 16, 1), y[8:]],
    ),
    "seems to hold flattened": lambda X, y: (X.reshape(60, -1), y / 96),
    "Contour 8 runs the other way": lambda X, y: (X, with_row(y, 8, np.flipud)),
    "do not correspond": lambda X, y: (X, rolled(y)),
    "numbered unlike": lambda X, y: (X, rolled(circles(60))),
    "without its batch axis": lambda X, y: (X[0], y[0]),
    r"pass \[image\]": lambda X, y: (X[0], y[:1]),
    "one image": lambda X, y: (np.dstack([X[0]] * 3), y[:1]),
    "Too few samples: got 2": lambda X, y: (X[:2], y[:2]),
    "flattened images": lambda X, y: (X.reshape(60, -1), y.reshape(60, -1)),
    r"X\.reshape": lambda X, y: (X.reshape(60, -1), y),
    "holds contours": lambda X, y: (y, y),
    "Images need their contours": lambda X, y: (X, None),
    r"must have shape \(n, S, 2\)": lambda X, y: (X, X > 100),
}


@pytest.mark.parametrize("message", FAULTS)
def test_fault_is_named_and_the_model_survives(model, train, message):
    survivor = deepcopy(model)
    with pytest.raises(ValueError, match=message):
        survivor.fit(*FAULTS[message](*train))
    assert_array_equal(survivor.predict(train[0][:2]), model.predict(train[0][:2]))


@pytest.mark.parametrize(
    "step",
    [
        sms.PatchManifold,
        sms.LarsLandmarkSelector,
        sms.DBNRigidDetector,
        sms.DBNContourRegressor,
    ],
)
@pytest.mark.parametrize(
    "message", ["Contour 4 contains NaN", "without its batch axis", "flattened images"]
)
def test_each_step_alone_names_faults(step, train, message):
    with pytest.raises(ValueError, match=message):
        step().fit(*FAULTS[message](*train))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X[0], "without its batch axis"),
        (lambda X: np.dstack([X[0]] * 3), "without its batch axis"),
        (lambda X: with_row(X, 1, lambda x: x + np.inf), "Image 1 contains NaN"),
        (lambda X: [], "no images"),
        (lambda X: ["scan.png"], "Image 0 must hold real numbers"),
        (lambda X: "scans/", "array or list of images"),
    ],
)
def test_predict_names_faults(model, train, spoil, message):
    with pytest.raises(ValueError, match=message):
        model.predict(spoil(train[0]))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rigid__device": "cuda:7"}, "not available"),
        ({"rigid__device": "graphics"}, "not available"),
        ({"rigid__hidden_layer_sizes": (8, 0)}, "positive integers"),
        ({"contour__hidden_layer_sizes": (8,)}, "two widths"),
        ({"rigid__n_steps": 0}, "n_steps"),
        ({"rigid__learning_rate": 1e30}, "diverged"),
    ],
)
def test_bad_parameters(quick, train, params, message):
    with pytest.raises(ValueError, match=message):
        quick(**params).fit(*train)


def test_unknown_preset():
    with pytest.raises(ValueError, match="preset must be one of"):
        sms.make_segmenter("best")


ODDITIES = {
    "five images": lambda X, y: (X[:5], y[:5]),
    "anticlockwise": lambda X, y: (X, y[:, ::-1]),
    "tiny contours": lambda X, y: (X, 40 + y / 30),
    "self-crossings": lambda X, y: (X, y[:, [1, 0, *range(2, 33)]]),
    "one contour repeated": lambda X, y: (X, y[[0] * len(y)]),
    "duplicates": lambda X, y: (X, y[np.arange(len(y)) % 2]),
    "blank images": lambda X, y: (0 * X, y),
    "triangles": lambda X, y: (X, y[:, ::16]),
    "round": lambda X, y: (X, circles(len(X))),
    "integer points": lambda X, y: (X, y.round().astype(int)),
    "many points": lambda X, y: sms.datasets.make_ventricles(
        6, n_points=300, random_state=0
    ),
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("name", ODDITIES)
def test_odd_input_fits_without_warning_or_nan(quick, train, name, preset):
    images, contours = ODDITIES[name](train[0][:20], train[1][:20])
    found = quick(preset).fit(images, contours).predict([*images, np.zeros((30, 40))])
    assert found.shape[1:] == contours.shape[1:]
    assert np.isfinite(found).all()


@given(seed=st.integers(0, 1000), n=st.integers(5, 60))
def test_objects_at_any_angle_correspond(train, seed, n):
    images, contours = train[0][:n], train[1][:n]
    points = (contours - contours.mean(axis=1, keepdims=True)) @ [1, 1j]
    points *= np.exp(1j * np.random.default_rng(seed).uniform(0, 7, (n, 1)))
    turned = 48 + np.stack([points.real, points.imag], axis=-1)
    assert sms.PatchManifold().fit(images, turned).n_patches_ >= 1


def test_a_lone_stray_is_named_in_a_warning(train):
    with pytest.warns(UserWarning, match="Contour 9 is numbered unlike"):
        sms.PatchManifold().fit(
            train[0], with_row(train[1], 9, lambda c: np.roll(c, 9, 0))
        )


def test_tilted_ellipses_sampled_on_fixed_rays_correspond(train):
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    tilted = angles - np.random.default_rng(0).uniform(-1.5, 1.5, (60, 1))
    radii = 10 / np.hypot(np.cos(tilted) / 2, np.sin(tilted))
    contours = 48 + radii[..., None] * np.c_[np.cos(angles), np.sin(angles)]
    assert sms.PatchManifold().fit(train[0], contours).fit_on_ == "y"


def test_a_wide_table_is_not_taken_for_images():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 300)), rng.uniform(2, 9, (50, 6))
    assert sms.DBNRigidDetector().fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.broadcast_to(np.float32(0), (1, 10**5, 10**5)), "67,108,864 pixels"),
        (np.broadcast_to(np.float32(0), (10**8, 64, 64)), "1,000,000 a call"),
    ],
)
def test_images_past_the_limits_are_refused_before_they_are_read(
    model, images, message
):
    with pytest.raises(ValueError, match=message):
        model.predict(images)


def test_contours_past_the_limit_are_refused_before_they_are_read(quick, train):
    with pytest.raises(ValueError, match="over the limit of 2,000"):
        quick().fit(train[0], np.broadcast_to(5.0, (60, 10**9, 2)))
