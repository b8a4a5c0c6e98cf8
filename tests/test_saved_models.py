"""Models saved by a release must open in every later one, and predict the same.

Never replace the files in ``saved``. For a new format, run this file to add a folder.
"""

from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

import skmanifoldseg as sms
from skmanifoldseg._base import FORMAT
from skmanifoldseg._pipeline import PRESETS

SAVED = Path(__file__).with_name("saved")
TOLERANCES = {"contours": 0.1, "confidence": 0.02, "found": 0, "point_std": 0.05}


def save_examples(folder):
    """Fit each preset on phantoms, with narrow layers to keep the files small."""
    folder.mkdir(parents=True)
    images, contours = sms.datasets.make_ventricles(43, image_size=64, random_state=0)
    np.save(folder / "images.npy", images[40:])
    for preset in PRESETS:
        model = sms.make_segmenter(preset, random_state=0)
        for step in model["rigid"], model["contour"]:
            sizes = tuple(max(4, size // 8) for size in step.hidden_layer_sizes)
            step.set_params(hidden_layer_sizes=sizes, n_steps=400)
        model.fit(images[:40], contours[:40])
        joblib.dump(model, folder / f"{preset}.joblib", compress=9)
        result = sms.segment(model, images[40:])
        np.savez(
            folder / preset, **{name: getattr(result, name) for name in TOLERANCES}
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.joblib")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_a_saved_model_gives_its_saved_results(path):
    result = sms.segment(joblib.load(path), np.load(path.with_name("images.npy")))
    with np.load(path.with_suffix(".npz")) as expected:
        for name, tolerance in TOLERANCES.items():
            assert_allclose(getattr(result, name), expected[name], atol=tolerance)


def test_every_preset_is_saved_in_this_format():
    assert {p.stem for p in SAVED.glob(f"format-{FORMAT}/*.joblib")} == set(PRESETS)


if __name__ == "__main__":
    save_examples(SAVED / f"format-{FORMAT}")
