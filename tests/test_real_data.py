"""Real images, from the folder that SKMANIFOLDSEG_DATA names."""

import os
from pathlib import Path

import numpy as np
import pytest
from common import SETS, Split, read_splits

import skmanifoldseg as sms

DATA = os.environ.get("SKMANIFOLDSEG_DATA")

pytestmark = pytest.mark.skipif(not DATA, reason="SKMANIFOLDSEG_DATA is not set")


@pytest.mark.parametrize("name", SETS)
def test_annotations_are_accepted_until_their_starts_are_shuffled(name):
    data = Split.read(Path(DATA, name), "train")
    rng = np.random.default_rng(0)
    for size in [5] * 20 + [20] * 5 + [len(data.images)]:
        rows = rng.choice(len(data.images), size, replace=False)
        images = [data.images[i] for i in rows]
        assert sms.LarsLandmarkSelector().fit(images, data.contours[rows]).n_landmarks_
    shuffled = [np.roll(c, rng.integers(len(c)), axis=0) for c in data.contours]
    with pytest.raises(ValueError, match="do not correspond"):
        sms.PatchManifold().fit(data.images, shuffled)


@pytest.mark.parametrize(("name", "floor"), [("echo-4ch", 0.9), ("lips-london", 0.87)])
def test_a_short_fit_finds_the_object(name, floor):
    train, test = read_splits(Path(DATA, name))
    model = sms.make_segmenter(random_state=0)
    model.set_params(rigid__n_steps=700, contour__n_steps=700)
    model.fit(train.images, train.contours)
    assert test.dice(model.predict(test.images)).mean() > floor
