"""The contour stage on images: grey profiles across the outline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .._dbn.networks import BeliefNetwork, LineNetwork, StripNetwork
from .._dbn.noise import Noise
from .._records import Record
from .._typing import Array
from .appearance import standardise, view
from .pose import Poser, centre_and_radius, jitter, join, split
from .pyramid import Pyramid

MIN_NODES, MAX_NODES = 32, 64
ALONG = 0.3  # the outline depends less on offsets along it, so they weigh less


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


@dataclass(frozen=True, eq=False)
class ProfileStage(Record, tag="profiles"):
    """Sees a strip of profiles along the normals, and moves every point."""

    mean_shape: Array
    nodes: Array
    span: float  # to each side of the contour, in radii
    n_samples: int
    reach: float
    sizes: tuple[int, ...]
    activation: str
    lines: bool  # whether each profile is read by itself

    @cached_property
    def _poser(self) -> Poser:
        return Poser(self.mean_shape)

    @cached_property
    def _maps(self) -> list[Tensor]:
        """The matrices from points to nodes, from points to tangents, and back."""
        n_points, n_nodes = len(self.mean_shape), len(self.nodes)
        to_nodes = _interpolation(np.arange(n_points), self.nodes, n_points)
        to_tangents = sum(
            np.roll(to_nodes, -gap, axis=1) - np.roll(to_nodes, gap, axis=1)
            for gap in (1, 2)
        )
        if n_nodes >= n_points:
            to_points = np.linalg.pinv(to_nodes)
        else:
            to_points = _interpolation(self.nodes, np.arange(n_points), n_points)
        matrices = (to_nodes, to_tangents, to_points)
        return [torch.tensor(matrix, dtype=torch.float32) for matrix in matrices]

    def _axes(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Give the nodes' unit normals and tangents, and the contours' radii."""
        centre, radius = centre_and_radius(points)
        tangents = (points - centre) @ self._maps[1].to(points)
        x, y = tangents.unbind(-2)
        length = (x**2 + y**2 + 1e-8).sqrt()[..., None, :]
        return torch.stack([y, -x], -2) / length, tangents / length, radius

    def build_network(self) -> BeliefNetwork:
        if self.lines:
            return LineNetwork(self.n_samples, self.sizes, self.activation)
        span = self.span / self.reach
        return StripNetwork(
            len(self.nodes), self.n_samples, span, self.sizes, self.activation
        )

    def observe(self, data: Pyramid, hypotheses: Tensor, noise: Noise | None) -> Tensor:
        points = split(hypotheses)
        normals, _, radius = self._axes(points)
        nodes = points @ self._maps[0].to(points)
        steps = torch.linspace(-self.span, self.span, self.n_samples).to(points)
        strips = torch.addcmul(nodes[..., None], (radius * normals)[..., None], steps)
        spacing = radius[..., 0, 0] * 2 * self.span / (self.n_samples - 1)
        views = view(data, strips.flatten(-2), spacing, len(self.nodes), noise)
        if self.lines:
            return standardise(views.flatten(0, 1)).view_as(views)
        return standardise(_dim(views, noise) if noise else views)[..., None]

    def aim(self, truths: Tensor) -> Tensor:
        return truths

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        # The first pass meets the posed mean shape, and later ones a shape that is
        # partly right and partly another's.
        poses = self._poser.fit(targets)
        rigid = self._poser.place(poses)
        own, foreign = noise.uniform(2, *targets.shape[:-1], 1, low=-0.7).clamp(min=0)
        detail = split(others - self._poser.place(self._poser.fit(others)))
        detail = poses[..., :2] @ detail / centre_and_radius(split(others))[1]
        shapes = split(rigid.lerp(targets, own)) + 0.7 * foreign[..., None] * detail
        return join(jitter(shapes, self.reach, 0.8 * self.reach, noise))

    def offsets(self, hypotheses: Tensor, aims: Tensor) -> Tensor:
        normals, tangents, radius = self._axes(split(hypotheses))
        moves = (
            split(aims - hypotheses) @ self._maps[0].to(aims) / (self.reach * radius)
        )
        across, along = (moves * normals).sum(-2), (moves * tangents).sum(-2)
        return torch.cat([across, ALONG * along], -1)

    def step(self, hypotheses: Tensor, offsets: Tensor) -> Tensor:
        normals, tangents, radius = self._axes(split(hypotheses))
        across, along = offsets[..., None, :].chunk(2, -1)
        moves = self.reach * radius * (across * normals + along / ALONG * tangents)
        return hypotheses + join(moves @ self._maps[2].to(moves))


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
