"""The image domain: inputs are pictures, and targets are contours."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from .._frame import Frame
from .._records import Record
from .._typing import Array
from .._validation.contours import check_contours
from ..geometry import as_contours, mean_shape, rms_radius
from ..metrics import dice_score
from .base import Stage
from .pose import centre_and_radius, join, split
from .profiles import ProfileStage, node_positions
from .pyramid import Pyramid
from .windows import WindowStage

# No stage samples an object of this radius, in pixels, more finely than its pixels.
WORKING_RADIUS = 24


@dataclass(frozen=True, eq=False)
class ImageDomain(Record, tag="images"):
    """Contours in images. Lengths are in units of the contour's RMS radius."""

    frame: Frame
    size: tuple[int, int]  # the width and height that images are resized to
    mean_shape: Array
    spread: float  # of the training contours' positions

    dtype: ClassVar[torch.dtype] = torch.float32
    pace: ClassVar[float] = 1.0

    @classmethod
    def fit(cls, frame: Frame, targets: Array) -> Self:
        """Measure the training contours."""
        contours = as_contours(targets)
        radius = np.median(rms_radius(contours))
        spread = rms_radius(contours.mean(axis=1)) / radius
        size = (
            (np.asarray(frame.size) * min(1, WORKING_RADIUS / radius))
            .round()
            .clip(min=8)
        )
        return cls(
            frame,
            (int(size[0]), int(size[1])),
            mean_shape(contours),
            float(spread),
        )

    def load(self, inputs: Array, device: str) -> Pyramid:
        frame = self.frame
        return Pyramid(
            inputs, frame.margins(inputs), np.asarray(frame.size), self.size, device
        )

    @property
    def row_bytes(self) -> int:
        return 6 * self.size[0] * self.size[1]

    def distance(self, a: Tensor, b: Tensor) -> Tensor:
        radii = centre_and_radius(split(a))[1] * centre_and_radius(split(b))[1]
        return (2 * (a - b).square().mean(-1) / radii[..., 0, 0]).sqrt()

    def restore(self, projected: Tensor, original: Tensor) -> Tensor:
        # The object may lie further out, or be larger, than any in training.
        points = split(projected)
        centre, radius = centre_and_radius(points)
        true_centre, true_radius = centre_and_radius(split(original))
        return join(true_centre + (points - centre) * (true_radius / radius))

    def effort(self, n_samples: int) -> float:
        return min(1.0, (n_samples / 150) ** 0.5)

    def rigid_stages(
        self, sizes: tuple[int, ...], activation: str, steps: bool
    ) -> list[Stage]:
        if not steps:
            # The papers' scales 16, 8 and 4 of a window of 56 pixels.
            return [
                WindowStage(self.mean_shape, 0.7, 0.25, side, sizes, activation, False)
                for side in (4, 7, 14)
            ]
        # The first scale must reach from a start to wherever the object may be.
        margins = (0.4 + 1.2 * self.spread, 0.7, 0.45)
        reaches = (max(0.3, 0.6 * self.spread), 0.25, 0.1)
        return [
            WindowStage(self.mean_shape, margin, reach, 16, sizes, activation, True)
            for margin, reach in zip(margins, reaches, strict=True)
        ]

    def contour_stage(
        self, sizes: tuple[int, ...], activation: str, lines: bool
    ) -> Stage:
        nodes = node_positions(self.mean_shape)
        return ProfileStage(
            self.mean_shape, nodes, 0.6, 24, 0.1, sizes, activation, lines
        )

    def score(self, inputs: Array, y: Any, predicted: Array, weights: Any) -> float:
        return dice_score(check_contours(y, inputs), predicted, sample_weight=weights)
