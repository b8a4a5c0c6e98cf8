"""The same code on a CUDA device."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.svm import SVC

import skmanifoldseg as sms
from skmanifoldseg._pipeline import PRESETS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
ON_GPU = {"rigid__device": "cuda", "contour__device": "cuda"}
ON_CPU = dict.fromkeys(ON_GPU, "cpu")


def test_a_model_from_the_cpu_gives_the_same_on_a_gpu(model, held_out):
    there = sms.segment(deepcopy(model).set_params(**ON_GPU), held_out[0])
    here = sms.segment(model, held_out[0])
    for name in ("contours", "confidence", "found", "point_std"):
        assert_allclose(getattr(there, name), getattr(here, name), atol=0.05)


def test_a_fit_on_a_gpu_learns_tracks_and_runs_on_the_cpu(train, held_out):
    model = sms.make_segmenter(random_state=0, device="cuda")
    model.set_params(rigid__n_steps=500, contour__n_steps=600).fit(*train)
    assert model["contour"].net_.module_.head.weight.is_cuda
    assert model.score(*held_out) > 0.9
    frames, truth = sms.datasets.make_beats([12], image_size=96, random_state=1)
    assert sms.metrics.dice_score(truth, sms.track(model, frames).contours) > 0.9
    saved = pickle.dumps(model)
    assert b"torch" not in saved
    laptop = pickle.loads(saved).set_params(**ON_CPU)
    assert_allclose(laptop.predict(held_out[0]), model.predict(held_out[0]), atol=0.05)


@pytest.mark.parametrize(
    ("preset", "params"),
    [
        *((preset, {}) for preset in PRESETS),
        ("default", {"rigid__space": "pose", "rigid__n_starts": 20}),
        ("default", {"rigid": "passthrough"}),
        ("paper", {"rigid__classifier": SVC(), "rigid__n_negatives": 5}),
    ],
)
def test_every_kind_of_model_runs_on_a_gpu(quick, train, preset, params):
    model = quick(preset, **ON_GPU).set_params(**params)
    images, contours = train[0][:12], train[1][:12]
    result = sms.segment(model.fit(images, contours), images)
    assert np.isfinite(result.contours).all()
    tracker = sms.Tracker(model)
    assert all(np.isfinite(tracker.update(x).contours).all() for x in images[:3])


def test_a_table_runs_on_a_gpu(quick):
    table = np.random.default_rng(0).normal(size=(200, 3))
    model = quick(**ON_GPU, rigid__n_steps=200, contour__n_steps=200)
    assert model.fit(table, table[:, 0]).score(table, table[:, 0]) > 0.8
