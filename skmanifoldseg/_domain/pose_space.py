"""The five-dimensional pose space, which the papers' baseline searches."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from .._records import Record
from .._typing import Array
from .pose import Poser, join


def pose_coordinates(mean_shape: Array, targets: Array) -> Array:
    """Give x, y, angle and the two scales (3) that pose the mean shape on contours."""
    poses = Poser(mean_shape).fit(torch.tensor(targets)).numpy()
    a, b, x, c, d, y = poses.T
    angle = np.arctan2(c - b, a + d)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.c_[x, y, angle, cos * a + sin * c, cos * d - sin * b]


@dataclass(frozen=True, eq=False)
class PoseSpace(Record, tag="poses"):
    """Poses of the mean shape: a `Space` of one patch that constrains nothing."""

    mean_shape: Any  # (S, 2)
    low: Any  # (1, 5), with `high` the box round the training poses
    high: Any
    starts: Any  # (K, 5)

    @classmethod
    def fit(cls, mean_shape: Array, poses: Array, normal: Array) -> Self:
        """Turn standard normal draws ``(K, 5)`` into starts that vary as `poses` do."""
        values, vectors = np.linalg.eigh(np.cov(poses.T))
        starts = poses.mean(axis=0) + normal * values.clip(min=0) ** 0.5 @ vectors.T
        low, high = poses.min(axis=0)[None], poses.max(axis=0)[None]
        return cls(mean_shape, low, high, starts.clip(low, high))

    def points(self, patch: Tensor, coordinates: Tensor, xp: Any) -> Tensor:
        """Give the mean shape in the poses ``(..., 5)``."""
        x, y, angle, x_scale, y_scale = coordinates[..., None].unbind(-2)
        u, v = x_scale * self.mean_shape[:, 0], y_scale * self.mean_shape[:, 1]
        cos, sin = angle.cos(), angle.sin()
        return join(torch.stack([x + cos * u - sin * v, y + sin * u + cos * v], -2))
