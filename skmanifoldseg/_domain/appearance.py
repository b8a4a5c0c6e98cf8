"""Standardise grey values, and vary them in training as scanners and light do."""

import torch.nn.functional as F
from torch import Tensor

from .._dbn.noise import Noise
from .pyramid import Pyramid

# Keeps a blank view at zero, and does not blow faint noise up to full contrast.
CONTRAST_FLOOR = 0.01


def standardise(views: Tensor) -> Tensor:
    """Give each view of a batch zero mean and unit variance."""
    return F.layer_norm(views, views.shape[1:], eps=CONTRAST_FLOOR**2)


def vary(views: Tensor, noise: Noise) -> Tensor:
    """Give views of values of about 0..1 a random tone curve and noise."""
    n = len(views)
    lifted = views + (0.01 - views.amin((1, 2), keepdim=True).clamp(max=0))
    toned = lifted.log().mul_((0.25 * noise.normal(n, 1, 1)).exp()).exp_()
    # Keep the brightness, or a steep curve would push dark views under the floor.
    toned *= lifted.mean((1, 2), keepdim=True) / toned.mean((1, 2), keepdim=True)
    centred = toned - toned.mean((1, 2), keepdim=True)
    deviation = centred.square_().mean((1, 2), keepdim=True).sqrt()
    level = deviation * noise.uniform(n, 1, 1, high=0.25)
    return toned.addcmul_(level, noise.uniform(*views.shape, low=-1))


def view(
    pyramid: Pyramid, points: Tensor, spacing: Tensor, rows: int, noise: Noise | None
) -> Tensor:
    """Give the values at points ``(n, K, 2, P)`` as views ``(n * K, rows, -1)``."""
    if noise:
        spacing = spacing * (0.2 * noise.normal(*spacing.shape)).exp()
    views = pyramid.sample(points, spacing).reshape(spacing.numel(), rows, -1)
    return vary(views, noise) if noise else views
