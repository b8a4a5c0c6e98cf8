"""The ONNX graph against the model that it came from."""

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import skmanifoldseg as sms


def test_the_graph_agrees_on_any_size_and_batch(model, held_out, tmp_path):
    before = model.predict(held_out[0])
    sms.export_onnx(model, tmp_path / "model.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]
    assert_array_equal(model.predict(held_out[0]), before)
    # A graph may be shared, so it must not name the folders of whoever made it.
    assert sms.__path__[0].encode() not in (tmp_path / "model.onnx").read_bytes()

    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    images = held_out[0]
    for batch in (images, images[:1] / 255, images[:3].repeat(5, 1).repeat(2, 2)):
        found = session.run(None, {"images": batch[..., None].astype(np.float32)})
        expected = sms.segment(model, batch)
        for output, values in zip(session.get_outputs(), found, strict=True):
            assert_allclose(values, getattr(expected, output.name), atol=0.1)


def test_steps_without_an_onnx_form_are_named(model, quick, train, tmp_path):
    inverted = Pipeline([("invert", FunctionTransformer(np.invert)), *model.steps])
    with pytest.raises(ValueError, match="FunctionTransformer has no ONNX form"):
        sms.export_onnx(inverted, tmp_path / "model.onnx")
    shallow = quick("paper", rigid__classifier=RidgeClassifier(), rigid__n_negatives=5)
    with pytest.raises(ValueError, match="classifier has no ONNX form"):
        sms.export_onnx(shallow.fit(train[0][:8], train[1][:8]), tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())
