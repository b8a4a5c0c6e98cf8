"""The steps among scikit-learn's and skorch's own tools."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from skorch import NeuralNet
from skorch.callbacks import Callback, EarlyStopping, LRScheduler

import skmanifoldseg as sms


@pytest.fixture(scope="module")
def mixed():
    sets = [
        sms.datasets.make_ventricles(4, n_frames=2, image_size=size, random_state=size)
        for size in (48, 64, 80)
    ]
    images = [image[:-5] for images, _ in sets for image in images]
    return images, np.concatenate([contours for _, contours in sets])


def test_grid_search_refit_equals_a_direct_fit(quick, mixed):
    model = quick(manifold=sms.PatchManifold())
    grid = {
        "manifold__n_components": [2, 5],
        "landmarks": [sms.LarsLandmarkSelector(), "passthrough"],
    }
    search = GridSearchCV(model, grid, cv=GroupKFold(3), n_jobs=2, error_score="raise")
    search.fit(*mixed, groups=np.arange(12) // 2)
    direct = clone(model).set_params(**search.best_params_).fit(*mixed)
    assert (search.cv_results_["mean_test_score"] > 0).all()
    assert_array_equal(sms.segment(search, mixed[0]).contours, direct.predict(mixed[0]))


@pytest.mark.parametrize("layout", [(33, 2), (66,)])
def test_cross_val_predict_answers_in_the_layout_of_fit(quick, mixed, layout):
    contours = mixed[1].reshape(12, *layout)
    assert cross_val_predict(quick(), mixed[0], contours, cv=2).shape == contours.shape


def test_memory_caches_the_detector(quick, mixed, tmp_path, capsys):
    expected = quick().fit(*mixed).predict(mixed[0])
    for trains in (True, False):
        model = quick(memory=str(tmp_path), rigid__verbose=True).fit(*mixed)
        assert ("rigid scale 3/3" in capsys.readouterr().err) == trains
        assert_array_equal(model.predict(mixed[0]), expected)


def test_function_transformer_in_front(quick, train):
    images, contours = train
    model = Pipeline([("invert", FunctionTransformer(np.invert)), *quick().steps])
    expected = quick().fit(~images, contours).predict(~images)
    assert_array_equal(sms.segment(model.fit(*train), images).contours, expected)


def test_pandas_output_and_routing_leave_a_state_alone(quick, mixed):
    expected = quick().fit(*mixed).predict(mixed[0])
    table = pd.DataFrame(mixed[1].reshape(12, -1))
    with sklearn.config_context(
        transform_output="pandas", enable_metadata_routing=True
    ):
        model = quick().set_output(transform="pandas").fit(mixed[0], table)
        assert_array_equal(model.predict(mixed[0]), expected.reshape(12, -1))
        assert 0 < model.score(mixed[0], table) < 1


def test_contour_step_refines_the_starts_without_a_detector(train, held_out):
    model = sms.make_segmenter(random_state=0)
    model.set_params(rigid="passthrough", contour__n_steps=300).fit(*train)
    assert model.score(*held_out) > 0.7
    assert sms.segment(model, held_out[0]).rigid_contours is None
    with pytest.raises(ValueError, match="cannot take plain input"):
        model["contour"].predict(held_out[0])


def test_callbacks_are_copied_and_may_stop_training(quick, mixed, capsys):
    stop = EarlyStopping("train_loss", patience=1, threshold=10)
    model = quick(contour__callbacks=[stop], contour__n_steps=500).fit(*mixed)
    net = model["contour"].net_
    assert isinstance(net, NeuralNet)
    assert len(net.history) == 2
    assert stop.misses_ == 0 < dict(net.callbacks_)["EarlyStopping"].misses_
    assert capsys.readouterr() == ("", "")


def test_own_scheduler_sets_the_rate(quick, mixed):
    halve = LRScheduler("ExponentialLR", gamma=0.5)
    model = quick(contour__callbacks=[halve]).fit(*mixed)
    assert model["contour"].net_.optimizer_.param_groups[0]["lr"] == 0.003 / 2


class Interrupt(Callback):
    def on_batch_end(self, net, **kwargs):
        raise KeyboardInterrupt


def test_interrupted_fit_does_not_look_fitted(quick, mixed):
    model = quick(contour__callbacks=[Interrupt()])
    with pytest.raises(KeyboardInterrupt):
        model.fit(*mixed)
    with pytest.raises(NotFittedError):
        model.predict(mixed[0])


@pytest.mark.parametrize("same_contours", [False, True])
def test_interrupted_refit_does_not_mix_two_models(quick, mixed, train, same_contours):
    first = (255 - train[0], train[1]) if same_contours else mixed
    model = quick().fit(*first).set_params(contour__callbacks=[Interrupt()])
    with pytest.raises(KeyboardInterrupt):
        model.fit(*train)
    with pytest.raises(ValueError, match="fit the whole pipeline again"):
        model.predict(train[0])
