"""The rigid stage on images: a window round the posed mean shape."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .._dbn.networks import BeliefNetwork, dense_network
from .._dbn.noise import Noise
from .._records import Record
from .._typing import Array
from .appearance import standardise, view
from .pose import Poser, jitter, join, split
from .pyramid import Pyramid

MAX_WARP = 0.3


@dataclass(frozen=True, eq=False)
class WindowStage(Record, tag="windows"):
    """Sees a square grid of samples round a hypothesis, and steps its affine pose."""

    mean_shape: Array
    margin: float  # round the shape, in radii
    reach: float
    side: int
    sizes: tuple[int, ...]
    activation: str
    steps: bool  # whether the network gives offsets, or only a confidence

    @cached_property
    def _poser(self) -> Poser:
        return Poser(self.mean_shape)

    @cached_property
    def _grid(self) -> tuple[Tensor, float]:
        """The samples ``(3, side²)`` in the mean shape's plane, and their spacing."""
        low = self.mean_shape.min(axis=0) - self.margin
        high = self.mean_shape.max(axis=0) + self.margin
        x, y = np.meshgrid(*np.linspace(low, high, self.side).T)
        grid = np.stack([x, y, np.ones_like(x)]).reshape(3, -1)
        spacing = np.sqrt(np.prod(high - low)) / (self.side - 1)
        return torch.tensor(grid, dtype=torch.float32), float(spacing)

    def _units(self, like: Tensor) -> Tensor:
        warp = min(self.reach, MAX_WARP)
        return like.new_tensor([warp, warp, self.reach])

    def _windows(self, hypotheses: Tensor) -> Tensor:
        """Give the windows' poses.

        A stepping window does not stretch with its hypothesis, so closed lips do not
        squash the face round them. A classifier can judge a stretch only by seeing it.
        """
        return self._poser.fit(hypotheses, stretch=not self.steps)

    def build_network(self) -> BeliefNetwork:
        n_outputs = 7 if self.steps else 1
        return dense_network([self.side**2, *self.sizes, n_outputs], self.activation)

    def observe(self, data: Pyramid, hypotheses: Tensor, noise: Noise | None) -> Tensor:
        poses = self._windows(hypotheses)
        size = poses[..., :2].square().sum((-1, -2)).div(2).sqrt()
        grid, spacing = self._grid
        views = view(data, poses @ grid.to(poses), size * spacing, self.side, noise)
        return standardise(views).flatten(1)

    def aim(self, truths: Tensor) -> Tensor:
        return self._poser.place(self._poser.fit(truths))

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        warp = min(0.7 * self.reach, MAX_WARP)
        return join(jitter(split(targets), self.reach, warp, noise))

    def offsets(self, hypotheses: Tensor, aims: Tensor) -> Tensor:
        poses = self._windows(hypotheses)
        # A similarity's inverse is its transpose, over its squared size.
        squared = poses[..., :1].square().sum(-2, keepdim=True).clamp(min=1e-2)
        change = poses[..., :2].mT @ (self._poser.fit(aims) - poses) / squared
        return (change / self._units(poses)).flatten(-2)

    def step(self, hypotheses: Tensor, offsets: Tensor) -> Tensor:
        poses = self._windows(hypotheses)
        change = offsets.reshape(poses.shape) * self._units(poses)
        return self._poser.place(poses + poses[..., :2] @ change)
