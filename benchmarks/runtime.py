"""An exported model behind `predict`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnxruntime

import skmanifoldseg as sms


class Exported:
    """Runs a grey model's ONNX graph on one core, an image at a time."""

    def __init__(self, model: Any) -> None:
        with TemporaryDirectory() as folder:
            sms.export_onnx(model, path := Path(folder, "model.onnx"))
            self.graph = path.read_bytes()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(self.graph, options)

    def predict(self, images: list[np.ndarray]) -> np.ndarray:
        """Give the contour in each image."""
        feeds = ({"images": x[None, ..., None].astype(np.float32)} for x in images)
        return np.concatenate([self.session.run(["contours"], x)[0] for x in feeds])
