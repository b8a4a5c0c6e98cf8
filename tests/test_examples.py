import os
import re
import runpy
import subprocess
import sys
from functools import wraps
from pathlib import Path
from unittest import mock

import joblib
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example.py"])


def shorten_fits(monkeypatch, most_steps):
    """Cap the training that an example asks for."""
    fit = Pipeline.fit

    @wraps(fit)
    def short_fit(model, *args, **kwargs):
        for step in (model["rigid"], model["contour"]):
            step.set_params(n_steps=min(step.n_steps, most_steps))
        return fit(model, *args, **kwargs)

    monkeypatch.setattr(Pipeline, "fit", short_fit)


def run_example(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")


# What each example must print, between which bounds, and the picture it writes.
EXAMPLES = {
    "quick_start": (r"Held-out Dice: (\S+)", 0.8, 1, "quick_start.png"),
    "grid_search": (r"32}: Dice (\S+)", 0.6, 1, None),
    "own_object_from_masks": (r"masks: (\S+)", 0.9, 1, "own_object.png"),
    "manifold_alone": (r"shapes: (\S+)", 0.9, 1, "manifold.png"),
    "ejection_fraction": (r"error of EF: (\S+)", 0, 8, "ejection_fraction.png"),
}
MOST_STEPS = {"ejection_fraction": 200}  # it needs good contours at end-systole


@pytest.mark.parametrize(
    "name", sorted({p.stem for p in ROOT.glob("examples/*.py")} - {"on_a_cluster"})
)
def test_example(name, capsys, monkeypatch):
    pattern, low, high, picture = EXAMPLES[name]
    shorten_fits(monkeypatch, MOST_STEPS.get(name, 60))
    run_example(name)
    printed = capsys.readouterr()
    assert low < float(re.search(pattern, printed.out)[1]) < high
    assert ("100%" in printed.err) == (name == "quick_start")
    if picture:
        assert Path(picture).read_bytes().startswith(b"\x89PNG")


@pytest.fixture
def _no_thread_limits():
    """Unset the limits, and undo what Dask sets in this process for its workers."""
    with mock.patch.dict(os.environ):
        for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
            del os.environ[name]
        yield


@pytest.fixture
def _one_thread():
    """Sum in the order that a worker does."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.mark.usefixtures("_no_thread_limits", "_one_thread")
def test_a_cluster_gives_the_local_results():
    ran = run_example("on_a_cluster")
    assert list(ran["threads"].values()) == [1, 1]
    assert sum(ran["n_tasks"].values()) >= 2

    remote, patients = ran["search"], ran["patients"]
    local = clone(remote).set_params(n_jobs=None)
    local.fit(ran["images"], ran["contours"], groups=patients, rigid__groups=patients)
    for fold in ("split0_test_score", "split1_test_score"):
        assert_allclose(remote.cv_results_[fold], local.cv_results_[fold], atol=1e-6)
    assert_allclose(ran["found"], local.predict(ran["new_images"]), atol=1e-3)


@pytest.mark.usefixtures("_no_thread_limits")
def test_two_jobs_share_the_cores(quick, train):
    images, contours = (part[:12] for part in train)

    def count_threads(model, images, contours):
        model.predict(images)
        return torch.get_num_threads()

    threads = cross_val_score(
        quick("fast"), images, contours, cv=2, n_jobs=2, scoring=count_threads
    )
    assert threads.sum() <= max(2, joblib.cpu_count())


def test_shapes_alone_do_not_import_torch():
    script = (
        "import sys, skmanifoldseg as s; "
        "s.LarsLandmarkSelector, s.metrics, s.datasets, s.measure, s.plotting, s.io; "
        "print({'torch', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.strip() == "set()"
