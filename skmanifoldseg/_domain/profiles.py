"""The contour stage on images: grey profiles across the outline."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._constants import Constants
from .._dbn.networks import BeliefNetwork, LineNetwork, StripNetwork
from .._dbn.noise import Noise
from .._records import Record
from .._typing import Array
from .appearance import random_tone, standardise, tone
from .canvas import Canvas
from .pose import jitter, join, rms_length, split, stretches
from .pyramid import Pyramid

MIN_NODES, MAX_NODES = 32, 64
ALONG = 0.3  # the outline depends less on offsets along it, so they weigh less
STRETCH = 0.07


def node_positions(mean_shape: Array) -> Array:
    """Say where to read profiles, as fractional indices of the contour's points."""
    n_points = len(mean_shape)
    if n_points > MAX_NODES:
        return np.linspace(0, n_points, MAX_NODES, endpoint=False)
    edges = np.linalg.norm(np.roll(mean_shape, -1, axis=0) - mean_shape, axis=1)
    counts = np.round(MIN_NODES * edges / edges.sum()).clip(min=1).astype(int)
    return np.hstack([i + np.arange(count) / count for i, count in enumerate(counts)])


def _interpolation(known: Array, wanted: Array, period: int) -> Array:
    """Give the matrix that takes rows of values round a ring to other positions."""
    return np.stack(
        [np.interp(wanted, known, row, period=period) for row in np.eye(len(known))]
    )


class Nodes(NamedTuple):
    """N places round each of the contours ``(n, K, D)``."""

    contours: Tensor
    places: Tensor  # (n, K, N, 2)
    directions: Tensor  # (n, K, N, 2, 2) across and along the contour, a radius long


@dataclass(frozen=True, eq=False)
class ProfileStage(Record, tag="profiles"):
    """Sees a strip of profiles along the normals, and moves every point."""

    canvas: Canvas
    nodes: Array
    span: float  # to each side of the contour, in radii
    n_samples: int
    reach: float
    sizes: tuple[int, ...]
    activation: str
    lines: bool  # whether each profile is read by itself

    @property
    def n_offsets(self) -> int:
        return 2 * len(self.nodes)

    @cached_property
    def _maps(self) -> Constants:
        """The matrices from points to nodes, to their directions, and back."""
        n_points, n_nodes = len(self.canvas.mean_shape), len(self.nodes)
        to_nodes = _interpolation(np.arange(n_points), self.nodes, n_points)
        to_tangents = sum(
            np.roll(to_nodes, -gap, axis=1) - np.roll(to_nodes, gap, axis=1)
            for gap in (1, 2)
        )
        if n_nodes >= n_points:
            to_points = np.linalg.pinv(to_nodes)
        else:
            to_points = _interpolation(self.nodes, np.arange(n_points), n_points)
        same = np.eye(2)
        return Constants(
            np.kron(to_nodes, same),
            np.kron(to_tangents, np.c_[[[0, -1], [1, 0]], same]),
            np.kron(to_points, self.reach * np.r_[same, same / ALONG]),
            _interpolation(self.nodes, np.arange(n_points), n_points),
        )

    @cached_property
    def _grid(self) -> tuple[Constants, int]:
        """The map from a node's place and normal to its samples, and their level."""
        steps = np.linspace(-self.span, self.span, self.n_samples)
        matrix = np.kron([np.ones_like(steps), steps], np.eye(2)).reshape(4, -1, 2)
        level = self.canvas.level(steps[1] - steps[0])
        return Constants(*self.canvas.to_grid(matrix)), level

    @cached_property
    def _mirror(self) -> Array:
        """The node that takes each one's place when the mean shape is mirrored."""
        shape = self.canvas.mean_shape
        nodes = _interpolation(np.arange(len(shape)), self.nodes, len(shape)).T @ shape
        nodes = nodes @ [1, 1j]
        orders = (np.arange(len(nodes))[:, None] - np.arange(len(nodes))) % len(nodes)
        match = (nodes[orders] * nodes).sum(axis=1)
        # Of axes that fit alike, as in a circle, the upright one is taken.
        return orders[(np.abs(match) - 0.1 * match.real).argmax()]

    def build_network(self) -> BeliefNetwork:
        n_channels = self.canvas.n_channels
        if self.lines:
            return LineNetwork(self.n_samples * n_channels, self.sizes, self.activation)
        shape = len(self.nodes), self.n_samples, n_channels
        return StripNetwork(shape, self.span / self.reach, self.sizes, self.activation)

    def axes(self, hypotheses: Tensor) -> Nodes:
        to_nodes, to_directions, *_ = self._maps.like(hypotheses)
        shape = *hypotheses.shape[:2], len(self.nodes), 2
        directions = (hypotheses @ to_directions).view(*shape[:3], 4)
        lengths = rms_length(directions).clamp(min=1e-4)
        directions *= self.canvas.poser.radii(hypotheses)[..., None] / lengths
        places = (hypotheses @ to_nodes).view(shape)
        return Nodes(hypotheses, places, directions.view(*shape, 2))

    def _sample(self, data: Pyramid, axes: Nodes) -> Tensor:
        constants, level = self._grid
        lines = torch.cat([axes.places, axes.directions[..., 0, :]], -1)
        grid = F.linear(lines, *constants.like(lines))
        n_values = len(self.nodes) * self.n_samples
        values = data.sample(level, grid.view(*lines.shape[:2], n_values, 2))
        return values.reshape(-1, n_values * self.canvas.n_channels)

    def _as_input(self, strips: Tensor) -> Tensor:
        shape = -1, len(self.nodes), self.n_samples * self.canvas.n_channels
        if self.lines:
            return standardise(strips.view(shape))
        return standardise(strips).view(shape)

    def observe(self, data: Pyramid, axes: Nodes) -> Tensor:
        return self._as_input(tone(self._sample(data, axes)))

    def step(self, axes: Nodes, offsets: Tensor) -> Tensor:
        moves = axes.directions * offsets.reshape(*axes.places.shape, 1)
        return axes.contours + moves.flatten(2) @ self._maps.like(moves)[2]

    def errors(self, log_errors: Tensor) -> Tensor:
        """Give the errors ``(n, K, S)`` that points are expected to keep, in radii."""
        across = log_errors[..., ::2].exp()
        return self.reach * across @ self._maps.like(across)[3]

    def aim(self, truths: Tensor) -> Tensor:
        return truths

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        # The first pass meets the posed mean shape, and later ones a shape that is
        # partly right and partly another's.
        poser = self.canvas.poser
        poses = poser.fit(targets)
        own, foreign = noise.uniform(2, *targets.shape[:-1], 1, low=-0.7).clamp(min=0)
        detail = (others - poser.place(poser.fit(others))) / poser.radii(others)
        detail = join(poses.unflatten(-1, (2, 3))[..., :2] @ split(detail))
        shapes = poser.place(poses).lerp(targets, own) + 0.7 * foreign * detail
        return jitter(shapes, self.reach, 0.8 * self.reach, noise)

    def offsets(self, axes: Nodes, aims: Tensor) -> Tensor:
        """Give the offsets ``(n, K, N, 2)`` for which `step` arrives at the aims."""
        moves = (aims - axes.contours) @ self._maps.like(aims)[0]
        x, y = moves.view_as(axes.places).unbind(-1)
        a, b, c, d = axes.directions.flatten(-2).unbind(-1)
        area = self.reach * (a * d - b * c).clamp(min=1e-3)
        return torch.stack([(x * d - y * c) / area, ALONG * (y * a - x * b) / area], -1)

    def examples(
        self, data: Pyramid, hypotheses: Tensor, aims: Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        # Reading along stretched normals is reading an image squeezed the other way.
        axes = self.axes(hypotheses)
        stretch = stretches(STRETCH, hypotheses.shape[:2], noise)
        directions = axes.directions.flatten(2, 3) @ stretch
        axes = axes._replace(directions=directions.view_as(axes.directions))
        offsets = self.offsets(axes, aims).flatten(0, 1)
        strips = random_tone(self._sample(data, axes), noise)
        strips = strips.view(len(strips), len(self.nodes), -1)
        if not self.lines:
            strips = _dim(strips, noise)
        strips[::2] = strips[::2, self._mirror]
        offsets[::2] = offsets[::2, self._mirror] * offsets.new_tensor([1, -1])
        offsets = offsets.view(*hypotheses.shape[:2], -1)
        return self._as_input(strips.flatten(1)), offsets


def _dim(strips: Tensor, noise: Noise) -> Tensor:
    """Fade a stretch of some strips, so that the network learns to bridge gaps."""
    n, n_nodes, _ = strips.shape
    turn = torch.arange(n_nodes).to(strips) / n_nodes - noise.uniform(n, 1)
    closeness = (torch.cos(2 * torch.pi * turn) - 1) * noise.uniform(
        n, 1, low=3, high=20
    )
    fade = noise.uniform(n, 1, low=-1).clamp(min=0) * closeness.exp()
    level = strips.mean((1, 2), keepdim=True) * noise.uniform(
        n, 1, 1, low=0.3, high=1.2
    )
    return strips.lerp(level, fade[..., None])
