"""Affine poses of the mean shape, on tensors of flat contours ``(..., 2 * S)``.

A pose ``(..., 2, 3)``, or flat ``(..., 6)``, maps ``(x, y, 1)`` of the mean shape to
the frame.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .._constants import Constants
from .._dbn.noise import Noise
from .._typing import Array

MIN_RADIUS = 0.5  # pixels of the frame; keeps a collapsed hypothesis finite


def split(contours: Tensor) -> Tensor:
    """Give contours as a row of x and a row of y, ``(..., 2, S)``."""
    return contours.reshape(*contours.shape[:-1], -1, 2).transpose(-1, -2).contiguous()


def join(points: Tensor) -> Tensor:
    """Undo `split`."""
    return points.transpose(-1, -2).flatten(-2)


class Poser:
    """Least-squares poses of one mean shape."""

    def __init__(self, mean_shape: Array) -> None:
        basis = np.kron(np.c_[mean_shape, np.ones(len(mean_shape))], np.eye(2))
        basis = basis[:, [0, 2, 4, 1, 3, 5]]
        # Similarities are a linear subspace of the poses: cosine, sine, x and y.
        similar = np.zeros((6, 4))
        similar[range(6), [0, 1, 2, 1, 0, 3]] = [1, -1, 1, 1, 1, 1]
        fit_similar = similar @ np.linalg.pinv(basis @ similar)
        centring = np.kron(np.ones((len(mean_shape), 1)), np.eye(2))
        self._fits = Constants(fit_similar.T, np.linalg.pinv(basis).T, basis.T)
        self._centres = Constants(centring / len(mean_shape), centring.T)

    def fit(self, contours: Tensor, stretch: bool = True) -> Tensor:
        """Give the flat poses that bring the mean shape nearest to the contours.

        Without `stretch` they only move, turn and scale it.
        """
        return contours @ self._fits.like(contours)[stretch]

    def place(self, poses: Tensor) -> Tensor:
        """Give the mean shape in these flat poses."""
        return poses @ self._fits.like(poses)[2]

    def centres(self, contours: Tensor) -> Tensor:
        """Give contours with every point at their mean."""
        gather, scatter = self._centres.like(contours)
        return contours @ gather @ scatter

    def radii(self, contours: Tensor) -> Tensor:
        """Give the RMS radii ``(..., 1)``."""
        return rms_length(contours - self.centres(contours)).clamp(min=MIN_RADIUS)


def rms_length(vectors: Tensor) -> Tensor:
    """Give the RMS length ``(..., 1)`` of flat rows of 2-D vectors."""
    norms = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return norms * (2 / vectors.shape[-1]) ** 0.5


def stretches(strength: float, batch: Sequence[int], noise: Noise) -> Tensor:
    """Draw matrices ``(*batch, 2, 2)`` that stretch and shear, but keep the area."""
    stretch, shear = strength * noise.normal(2, *batch)
    x, y, mixed = stretch.exp(), (-stretch).exp(), shear / 2
    return torch.stack([x, mixed, mixed, y], -1).unflatten(-1, (2, 2))


def similarity(angle: Tensor, log_scale: Tensor) -> Tensor:
    """Give matrices ``(..., 2, 2)`` that turn and scale."""
    cos, sin = log_scale.exp() * angle.cos(), log_scale.exp() * angle.sin()
    return torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))


def jitter(contours: Tensor, shift: float, warp: float, noise: Noise) -> Tensor:
    """Move contours by random affine maps of varied strength.

    `shift` is in radii, and `warp` is the relative change of size and shape.
    """
    points, batch = split(contours), contours.shape[:-1]
    centre = points.mean(-1, keepdim=True)
    radius = rms_length((points - centre).flatten(-2))[..., None]
    strength = noise.uniform(*batch, 1, 1, low=0.1, high=1.6)
    angle, log_scale = warp * strength[..., 0, 0] * noise.normal(2, *batch)
    linear = similarity(0.6 * angle, log_scale)
    linear = linear + 0.4 * warp * strength * noise.normal(*batch, 2, 2)
    centre_after = centre + shift * strength * radius * noise.normal(*batch, 2, 1)
    return join(centre_after + linear @ (points - centre))
