"""The pickle is a file format."""

import io
import pickle
import subprocess
import sys
from copy import deepcopy

import joblib
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import skmanifoldseg as sms

HOMES = {
    f"skmanifoldseg.{m}" for m in ("manifold", "landmarks", "detector", "regressor")
}


def modules_named(model):
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(module)
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(model))).load()
    return {name for name in names if not name.startswith("numpy")}


def test_new_process_predicts_the_same(model, held_out, tmp_path):
    joblib.dump(model, tmp_path / "model.joblib")
    np.save(tmp_path / "images.npy", held_out[0])
    script = (
        "import joblib, numpy as np; "
        "model = joblib.load('model.joblib'); "
        "np.save('found.npy', model.predict(np.load('images.npy')))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_allclose(
        np.load(tmp_path / "found.npy"), model.predict(held_out[0]), atol=1e-3
    )
    assert (tmp_path / "model.joblib").stat().st_size < 5e6


def test_file_names_only_public_classes_and_holds_no_image(model, train):
    assert modules_named(model) == HOMES | {"sklearn.pipeline"}
    assert train[0][0, 48].tobytes() not in pickle.dumps(model)


@pytest.mark.usefixtures("short_hidden_detector")
def test_hidden_steps_are_saved_as_plainly(train):
    alone = sms.DBNContourRegressor(n_steps=2).fit(train[0][:3], train[1][:3])
    assert modules_named(alone) == HOMES


def test_loading_rebuilds_the_skorch_net(model):
    before = torch.get_rng_state()
    old, new = model["contour"].net_, deepcopy(model)["contour"].net_
    assert new.history[:, "train_loss"] == old.history[:, "train_loss"]
    torch.testing.assert_close(new.module_.state_dict(), old.module_.state_dict())
    assert torch.equal(torch.get_rng_state(), before)


def test_parameters_set_after_fit_do_not_spoil_the_file(model, held_out):
    changed = deepcopy(model).set_params(rigid__hidden_layer_sizes=(3,))
    assert_array_equal(
        deepcopy(changed).predict(held_out[0]), model.predict(held_out[0])
    )


def test_model_from_a_missing_device_runs_on_the_cpu(model, held_out):
    moved = deepcopy(model).set_params(rigid__device="cuda:7", contour__device="cuda:7")
    assert_array_equal(deepcopy(moved).predict(held_out[0]), model.predict(held_out[0]))


def test_newer_format_is_refused(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("skmanifoldseg._base.FORMAT", 99)
        saved = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"format 99.*upgrade"):
        pickle.loads(saved)
