"""Image versions of scikit-learn's checks, on each step alone and on the pipeline."""

import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import skmanifoldseg as sms

pytestmark = pytest.mark.usefixtures("short_hidden_detector")

SHORT = {"n_steps": 10, "batch_size": 16, "random_state": 0}
ESTIMATORS = {
    "manifold": lambda quick: sms.PatchManifold(),
    "landmarks": lambda quick: sms.LarsLandmarkSelector(),
    "rigid": lambda quick: sms.DBNRigidDetector(**SHORT),
    "contour": lambda quick: sms.DBNContourRegressor(**SHORT),
    "pipeline": lambda quick: quick(),
    "paper": lambda quick: quick("paper"),
}


def output(estimator, images):
    return np.asarray(estimator.transform(images))


@pytest.fixture(scope="module")
def data(train):
    return train[0][:5], train[1][:5]


@pytest.fixture(scope="module", params=ESTIMATORS)
def fitted(request, quick, data):
    return ESTIMATORS[request.param](quick).fit(*data)


def test_clone_is_unfitted(fitted, data):
    with pytest.raises(NotFittedError):
        clone(fitted).transform(data[0])


def test_pickle(fitted, held_out):
    restored = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(output(restored, held_out[0]), output(fitted, held_out[0]))


def test_subset_and_order_invariance(fitted, held_out):
    images = held_out[0]
    whole = output(fitted, images)
    order = np.random.default_rng(0).permutation(len(images))
    assert_allclose(output(fitted, images[order]), whole[order], atol=0.01)
    singly = [output(fitted, [image])[0] for image in images]
    assert_allclose(singly, whole, atol=0.01)


def test_refit_on_memory_maps_forgets_and_changes_nothing(fitted, data, tmp_path):
    rng = np.random.default_rng(0)
    refitted = clone(fitted).fit(rng.normal(size=(10, 3)), rng.normal(size=10))
    mapped = []
    for i, array in enumerate(data):
        np.save(tmp_path / f"{i}.npy", array)
        mapped.append(np.load(tmp_path / f"{i}.npy", mmap_mode="r"))
    numpy_state, torch_state = np.random.get_state(), torch.get_rng_state()  # noqa: NPY002

    refitted.fit(*mapped)

    assert_array_equal(output(refitted, mapped[0]), output(fitted, data[0]))
    assert not hasattr(refitted, "n_features_in_")
    np.testing.assert_equal(np.random.get_state(), numpy_state)  # noqa: NPY002
    assert torch.equal(torch.get_rng_state(), torch_state)


def test_input_is_left_unchanged(quick, data):
    images, contours = data[0].astype(np.float32), data[1].copy()
    quick().fit(images, contours).predict(images)
    assert_array_equal(images, data[0])
    assert_array_equal(contours, data[1])


def test_seeds_matter_and_none_leaves_global_generators_alone(quick, data):
    def predict(seed):
        model = quick(rigid__random_state=seed, contour__random_state=seed)
        return model.fit(*data).predict(data[0])

    before = np.random.get_state()  # noqa: NPY002
    assert not np.allclose(predict(None), predict(None))
    assert not np.allclose(predict(1), predict(2))
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
