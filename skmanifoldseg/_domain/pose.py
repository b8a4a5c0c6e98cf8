"""Affine poses of the mean shape, on tensors of flat contours ``(..., 2 * S)``.

A pose ``(..., 2, 3)`` maps ``(x, y, 1)`` of the mean shape to the frame.
"""

import numpy as np
import torch
from torch import Tensor

from .._dbn.noise import Noise
from .._typing import Array

MIN_RADIUS = 0.5  # pixels of the frame; keeps a collapsed hypothesis finite


def split(contours: Tensor) -> Tensor:
    """Give contours as a row of x and a row of y, ``(..., 2, S)``."""
    return contours.reshape(*contours.shape[:-1], -1, 2).transpose(-1, -2).contiguous()


def join(points: Tensor) -> Tensor:
    """Undo `split`."""
    return points.transpose(-1, -2).flatten(-2)


def centre_and_radius(points: Tensor) -> tuple[Tensor, Tensor]:
    """Give the means ``(..., 2, 1)`` and RMS radii ``(..., 1, 1)`` of split points."""
    centre = points.mean(-1, keepdim=True)
    variance = (points - centre).square().mean((-1, -2), keepdim=True)
    return centre, (2 * variance).sqrt().clamp(min=MIN_RADIUS)


class Poser:
    """Least-squares poses of one mean shape."""

    def __init__(self, mean_shape: Array) -> None:
        basis = np.kron(np.c_[mean_shape, np.ones(len(mean_shape))], np.eye(2))
        basis = basis[:, [0, 2, 4, 1, 3, 5]]
        # Similarities are a linear subspace of the poses: cosine, sine, x and y.
        similar = np.zeros((6, 4))
        similar[range(6), [0, 1, 2, 1, 0, 3]] = [1, -1, 1, 1, 1, 1]
        fit_similar = similar @ np.linalg.pinv(basis @ similar)
        self._fit_similar = torch.tensor(fit_similar.T, dtype=torch.float32)
        self._place = torch.tensor(basis.T, dtype=torch.float32)
        self._fit = torch.tensor(np.linalg.pinv(basis).T, dtype=torch.float32)

    def fit(self, contours: Tensor, stretch: bool = True) -> Tensor:
        """Give the poses that bring the mean shape nearest to the contours.

        Without `stretch` they only move, turn and scale it.
        """
        matrix = self._fit if stretch else self._fit_similar
        return (contours @ matrix.to(contours)).view(*contours.shape[:-1], 2, 3)

    def place(self, poses: Tensor) -> Tensor:
        """Give the mean shape in these poses."""
        return poses.flatten(-2) @ self._place.to(poses)


def similarity(angle: Tensor, log_scale: Tensor) -> Tensor:
    """Give matrices ``(..., 2, 2)`` that turn and scale."""
    cos, sin = log_scale.exp() * angle.cos(), log_scale.exp() * angle.sin()
    return torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))


def jitter(points: Tensor, shift: float, warp: float, noise: Noise) -> Tensor:
    """Move split contours by random affine maps of varied strength.

    `shift` is in radii, and `warp` is the relative change of size and shape.
    """
    batch = points.shape[:-2]
    centre, radius = centre_and_radius(points)
    strength = noise.uniform(*batch, 1, 1, low=0.1, high=1.6)
    angle, log_scale = warp * strength[..., 0, 0] * noise.normal(2, *batch)
    linear = similarity(0.6 * angle, log_scale)
    linear = linear + 0.4 * warp * strength * noise.normal(*batch, 2, 2)
    centre_after = centre + shift * strength * radius * noise.normal(*batch, 2, 1)
    return centre_after + linear @ (points - centre)
