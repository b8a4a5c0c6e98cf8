"""The rigid stage on images: a window round the posed mean shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._constants import Constants
from .._dbn.networks import BeliefNetwork, window_network
from .._dbn.noise import Noise
from .._records import Record
from .appearance import random_tone, standardise, tone
from .canvas import Canvas
from .pose import jitter, stretches
from .pyramid import Pyramid

MAX_WARP = 0.3
STRETCH, CLUTTER = 0.1, 0.5
FOREIGN = 0.1  # the share of training hypotheses with another contour's size and angle


@dataclass(frozen=True, eq=False)
class WindowStage(Record, tag="windows"):
    """Sees a square grid of samples round a hypothesis, and steps its affine pose."""

    canvas: Canvas
    margin: float  # round the shape, in radii
    reach: float
    side: int
    n_filters: int
    sizes: tuple[int, ...]
    activation: str
    steps: bool  # whether the network gives offsets, or only a confidence

    n_offsets: ClassVar[int] = 6

    @cached_property
    def _grid(self) -> tuple[Constants, int]:
        """The map from a pose to its samples, and their level."""
        low = self.canvas.mean_shape.min(axis=0) - self.margin
        high = self.canvas.mean_shape.max(axis=0) + self.margin
        x, y = np.meshgrid(*np.linspace(low, high, self.side).T)
        grid = np.stack([x, y, np.ones_like(x)]).reshape(3, -1)
        matrix = np.einsum("ij,kp->ikpj", np.eye(2), grid).reshape(6, -1, 2)
        level = self.canvas.level(np.sqrt(np.prod(high - low)) / (self.side - 1))
        return Constants(*self.canvas.to_grid(matrix)), level

    @cached_property
    def _units(self) -> Constants:
        warp = min(self.reach, MAX_WARP)
        return Constants(np.array([warp, warp, self.reach]))

    def build_network(self) -> BeliefNetwork:
        sizes = [*self.sizes, 1 + self.steps * self.n_offsets]
        return window_network(
            self.side, self.canvas.n_channels, self.n_filters, sizes, self.activation
        )

    def axes(self, hypotheses: Tensor) -> Tensor:
        """Give the windows' poses ``(n, K, 2, 3)``.

        A stepping window does not stretch with its hypothesis, so closed lips do not
        squash the face round them. A classifier can judge a stretch only by seeing it.
        """
        poses = self.canvas.poser.fit(hypotheses, stretch=not self.steps)
        return poses.view(*poses.shape[:2], 2, 3)

    def _sample(self, data: Pyramid, poses: Tensor) -> Tensor:
        constants, level = self._grid
        grid = F.linear(poses.flatten(2), *constants.like(poses))
        values = data.sample(level, grid.view(*poses.shape[:2], self.side**2, 2))
        return values.reshape(-1, self.side**2 * self.canvas.n_channels)

    def observe(self, data: Pyramid, axes: Tensor) -> Tensor:
        return standardise(tone(self._sample(data, axes)))

    def step(self, axes: Tensor, offsets: Tensor) -> Tensor:
        change = offsets.reshape(axes.shape) * self._units.like(axes)[0]
        return self.canvas.poser.place((axes + axes[..., :2] @ change).flatten(2))

    def aim(self, truths: Tensor) -> Tensor:
        return self.canvas.poser.place(self.canvas.poser.fit(truths))

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        centres = self.canvas.poser.centres
        foreign = noise.uniform(*targets.shape[:-1], 1) < FOREIGN
        targets = (others + centres(targets - others)).where(foreign, targets)
        return jitter(targets, self.reach, min(0.7 * self.reach, MAX_WARP), noise)

    def offsets(self, axes: Tensor, aims: Tensor) -> Tensor:
        """Give the offsets ``(n, K, 2, 3)`` for which `step` arrives at the aims."""
        a, b, c, d = axes[..., :2].flatten(2).unbind(-1)
        adjugate = torch.stack([d, -b, -c, a], -1).unflatten(-1, (2, 2))
        area = (a * d - b * c).clamp(min=1e-2)[..., None, None]
        wanted = self.canvas.poser.fit(aims).unflatten(-1, (2, 3))
        return adjugate @ (wanted - axes) / (area * self._units.like(axes)[0])

    def examples(
        self, data: Pyramid, hypotheses: Tensor, aims: Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        # A stretched window sees an image squeezed the other way.
        axes = self.axes(hypotheses)
        axes[..., :2] = axes[..., :2] @ stretches(STRETCH, axes.shape[:2], noise)
        offsets = self.offsets(axes, aims)
        # Half are mirrored. That helps even where no mirror image occurs, as in hearts.
        signs = 2 * noise.index(2, *axes.shape[:2], 1) - 1
        axes[..., 0] *= signs
        offsets[..., 0] *= signs
        offsets[..., 0, :] *= signs
        views = random_tone(self._sample(data, axes), noise, CLUTTER)
        return standardise(views), offsets.flatten(2)
