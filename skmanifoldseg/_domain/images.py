"""The image domain: inputs are pictures, and targets are contours."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from .._dbn.noise import Noise
from .._frame import Frame, image_sizes
from .._records import Record
from .._typing import Array
from .._validation.contours import check_contours
from ..geometry import as_contours, mean_shape, rms_radius
from ..metrics import dice_score
from .base import Stage
from .canvas import Canvas
from .pose import join, rms_length, split
from .profiles import ProfileStage, node_positions
from .pyramid import Pyramid
from .windows import WindowStage

# No stage samples an object of this radius, in pixels, more finely than its pixels.
WORKING_RADIUS = 24
# The scan covers the middle of the frame, with starts so many first reaches apart.
SCAN_EXTENT, SCAN_GAP, MAX_SCAN_SIDE = 0.8, 2.5, 24


def _is_colour(image: Array) -> bool:
    """Whether an image has channels that differ."""
    rows = image[:: max(1, len(image) // 64)]  # enough to tell, and quick
    return image.ndim == 3 and bool(np.any(rows[..., :1] != rows[..., 1:3]))


@dataclass(frozen=True, eq=False)
class ImageDomain(Record, tag="images"):
    """Contours in images. Lengths are in units of the contour's RMS radius."""

    frame: Frame
    canvas: Canvas

    dtype: ClassVar[torch.dtype] = torch.float32
    pace: ClassVar[float] = 1.0

    @classmethod
    def fit(cls, frame: Frame, images: Array, targets: Array) -> Self:
        """Measure the training images and contours."""
        contours = as_contours(targets)
        radius = float(np.median(rms_radius(contours)))
        n_channels = 3 if np.mean([_is_colour(image) for image in images]) > 0.5 else 1
        size, zoom = np.asarray(frame.size), min(1.0, WORKING_RADIUS / radius)
        return cls(frame, Canvas(size, zoom, n_channels, mean_shape(contours), radius))

    def check_colour(self, images: Array) -> None:
        """Warn of images that have lost the colour which the networks rely on."""
        if self.canvas.n_channels == 3 and not all(map(_is_colour, images)):
            warnings.warn(
                "The model was fitted on colour, but some of these images are grey, "
                "which makes their contours less reliable.",
                stacklevel=2,
            )

    def load(self, inputs: Array, device: str) -> Pyramid:
        zoom = None
        if self.frame.padded:
            sizes = image_sizes(inputs)
            zoom = self.frame.extents(sizes) / sizes
        canvas = self.canvas
        return Pyramid.of(inputs, canvas.n_channels, canvas.shape, zoom, device)

    @property
    def row_bytes(self) -> int:
        height, width = self.canvas.shape
        return 6 * height * width * self.canvas.n_channels

    def distance(self, a: Tensor, b: Tensor) -> Tensor:
        radii = self.canvas.poser.radii
        return (rms_length(a - b) * (radii(a) * radii(b)).rsqrt())[..., 0]

    def gaps(self, points: Tensor) -> Tensor:
        # The mean shape has radius 1, so a pose's column is as long as the radius.
        poses = self.canvas.poser.fit(points, stretch=False)
        a, _, x, c, _, y = poses[..., None].unbind(-2)
        squares = sum((v - v.mT).square() for v in (a, c, x, y))
        return (squares / (a * a + c * c + 1e-6)).sqrt()

    @property
    def _first_reach(self) -> float:
        """The first scale looks further for objects that are small in their images."""
        side = np.sqrt(self.canvas.size.prod()) / self.canvas.radius
        return float(np.clip(0.06 * side, 0.3, 1.5))

    def scatter(self, members: Tensor, noise: Noise) -> Tensor:
        batch = members.shape[:-1]
        moves = noise.normal(*batch, 2, 1) * noise.index(2, *batch, 1, 1)
        size = members.new_tensor(self.canvas.size)[:, None]
        return join(split(members) + 0.2 * size * moves)

    def scan(self, members: Tensor, noise: Noise) -> Tensor:
        size, gap = self.canvas.size, SCAN_GAP * self._first_reach * self.canvas.radius
        counts = (SCAN_EXTENT * size / gap).round().clip(2, MAX_SCAN_SIDE)
        cells = np.meshgrid(*((np.arange(n) + 0.5) / n - 0.5 for n in counts))
        places = size * (0.5 + SCAN_EXTENT * np.stack(cells, -1).reshape(-1, 2))
        shapes = members[noise.index(len(members), len(places))]
        shapes = split(shapes - self.canvas.poser.centres(shapes))
        return join(0.9 * shapes + members.new_tensor(places)[..., None])

    def spoil(self, data: Pyramid, targets: Tensor, noise: Noise) -> Pyramid:
        """Make images in which the search may well misplace the targets ``(n, D)``."""
        poser, scale = self.canvas.poser, 2 / targets.new_tensor(self.canvas.size)
        centres = (poser.centres(targets)[:, :2] + 0.5) * scale - 1
        return data.spoil(centres, poser.radii(targets) * scale, noise)

    def effort(self, n_samples: int) -> float:
        return min(1.0, (n_samples / 60) ** 0.5)

    def rigid_stages(
        self, n_filters: int, sizes: tuple[int, ...], activation: str, steps: bool
    ) -> list[Stage]:
        if steps:
            first = self._first_reach
            second = max(0.25, (0.1 * first) ** 0.5)
            scales = [
                (0.4 + 2 * first, first, 16),
                (2.8 * second, second, 16),
                (0.45, 0.1, 16),
            ]
        else:
            # The papers' scales 16, 8 and 4 of a window of 56 pixels.
            scales = [(0.7, 0.25, side) for side in (4, 7, 14)]
        return [
            WindowStage(self.canvas, *scale, n_filters, sizes, activation, steps)
            for scale in scales
        ]

    def contour_stage(
        self, sizes: tuple[int, ...], activation: str, lines: bool
    ) -> Stage:
        nodes = node_positions(self.canvas.mean_shape)
        return ProfileStage(self.canvas, nodes, 0.6, 24, 0.1, sizes, activation, lines)

    def score(self, inputs: Array, y: Any, predicted: Array, weights: Any) -> float:
        return dice_score(check_contours(y, inputs), predicted, sample_weight=weights)
