"""dlib's ensemble of regression trees, with the whole image as its box."""

from typing import Self

import dlib
import numpy as np
import torch

OPTIONS = {
    "cascade_depth": 12,
    "num_trees_per_cascade_level": 500,
    "tree_depth": 4,
    "nu": 0.05,
    "oversampling_amount": 20,
    "feature_pool_size": 600,
    "feature_pool_region_padding": 0.1,
}


def _box(image: np.ndarray) -> dlib.rectangle:
    return dlib.rectangle(0, 0, image.shape[1] - 1, image.shape[0] - 1)


class DlibPeer:
    """Learns from the contours of uint8 images. dlib's points are whole pixels."""

    def fit(self, images: list[np.ndarray], contours: np.ndarray) -> Self:
        """Train the cascade."""
        options = dlib.shape_predictor_training_options()
        for name, value in {**OPTIONS, "num_threads": torch.get_num_threads()}.items():
            setattr(options, name, value)
        shapes = [
            [dlib.full_object_detection(_box(image), [dlib.point(*p) for p in points])]
            for image, points in zip(
                images, contours.round().astype(int).tolist(), strict=True
            )
        ]
        self.predictor = dlib.train_shape_predictor(images, shapes, options)
        return self

    def predict(self, images: list[np.ndarray]) -> np.ndarray:
        """Give the contour in each image."""
        shapes = (self.predictor(image, _box(image)).parts() for image in images)
        return np.array([[(p.x, p.y) for p in shape] for shape in shapes], dtype=float)
