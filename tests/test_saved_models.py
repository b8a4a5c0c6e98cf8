"""Models saved by a release must open in every later one, and predict the same.

Never replace the files in ``saved``. For a new format, run this file to add a folder.
"""

from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

import skmanifoldseg as sms
from skmanifoldseg._base import FORMAT
from skmanifoldseg._pipeline import PRESETS
from skmanifoldseg._records import Record

SAVED = Path(__file__).with_name("saved")
TOLERANCES = {"contours": 0.1, "confidence": 0.02, "found": 0, "point_std": 0.05}


def narrow(preset="default", **params):
    """Build a preset with narrow layers, to keep its file small."""
    model = sms.make_segmenter(preset, random_state=0)
    for step in model["rigid"], model["contour"]:
        sizes = tuple(max(4, size // 8) for size in step.hidden_layer_sizes)
        step.set_params(hidden_layer_sizes=sizes, n_steps=400)
    return model.set_params(**params)


def examples():
    """Yield a name, a model, its training data and new input, for each kind."""
    images, contours = sms.datasets.make_ventricles(43, image_size=64, random_state=0)
    grey = (images[:40], contours[:40]), np.r_[images[40:], 0 * images[:1]]
    for preset in PRESETS:
        yield preset, narrow(preset), *grey
    yield "no_detector", narrow(rigid="passthrough"), *grey
    yield "detector_alone", narrow("fast")["rigid"], *grey
    poses = {"space": "pose", "n_starts": 20, "classifier": GaussianNB()}
    yield (
        "poses",
        narrow("paper", **{f"rigid__{k}": v for k, v in poses.items()}),
        *grey,
    )

    images, contours = sms.datasets.make_leaves(43, image_size=64, random_state=0)
    wider = [np.pad(x, [(0, 0), (0, i % 3 * 32), (0, 0)]) for i, x in enumerate(images)]
    yield "colour_padded", narrow(), (wider[:40], contours[:40]), images[40:]

    table = np.random.default_rng(0).normal(size=(43, 3))
    yield "table", narrow(), (table[:40], table[:40, :2]), table[40:]


def results(model, inputs):
    if inputs.ndim == 2:
        return {"contours": model.predict(inputs)}
    result = sms.segment(model, inputs)
    return {name: getattr(result, name) for name in TOLERANCES}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.joblib")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_a_saved_model_gives_its_saved_results(path):
    model = joblib.load(path)
    clone(model)  # needs every parameter of today's constructors
    with np.load(path.with_suffix(".npz")) as expected:
        for name, values in results(model, expected["inputs"]).items():
            # Where nothing is found, rounding errors decide the contour.
            rows = ... if name == "found" else expected.get("found", ...)
            assert_allclose(values[rows], expected[name][rows], atol=TOLERANCES[name])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_every_preset_and_every_record_is_saved_in_this_format(monkeypatch):
    class Watched(dict):
        def __getitem__(self, tag):
            unseen.discard(tag)
            return super().__getitem__(tag)

    unseen = set(Record._classes)
    monkeypatch.setattr(Record, "_classes", Watched(Record._classes))
    names = {p.stem for p in SAVED.glob(f"format-{FORMAT}/*.joblib") if joblib.load(p)}
    assert names >= set(PRESETS)
    assert not unseen


if __name__ == "__main__":
    folder = SAVED / f"format-{FORMAT}"
    folder.mkdir()
    for name, model, data, inputs in examples():
        joblib.dump(model.fit(*data), folder / f"{name}.joblib", compress=9)
        np.savez_compressed(folder / name, inputs=inputs, **results(model, inputs))
