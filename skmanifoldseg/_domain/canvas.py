"""What every image stage knows of the frame, its images and its object."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._records import Record
from .._typing import Array
from .pose import Poser


@dataclass(frozen=True, eq=False)
class Canvas(Record, tag="canvas"):
    """The typical image, in the frame, and how finely it is kept."""

    size: Array  # the frame's width and height
    zoom: float  # the pixels kept for each of the frame's
    n_channels: int
    mean_shape: Array
    radius: float  # the median, in the frame

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The height and width that images are resized to."""
        width, height = (self.size * self.zoom).round().clip(min=8)
        return int(height), int(width)

    @cached_property
    def poser(self) -> Poser:
        """The poses of the mean shape."""
        return Poser(self.mean_shape)

    def level(self, spacing: float) -> int:
        """Give the coarsest level whose pixels are finer than a spacing in radii."""
        return int(np.log2(max(1, spacing * self.radius * self.zoom)))

    def to_grid(self, matrix: Array) -> tuple[Array, Array]:
        """Turn a map ``(k, P, 2)`` to frame points into weights and a bias to -1..1."""
        bias = np.tile(1 / self.size - 1, matrix.shape[1])
        return (2 * matrix / self.size).reshape(len(matrix), -1).T, bias
