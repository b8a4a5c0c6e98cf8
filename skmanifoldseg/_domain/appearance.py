"""Standardise grey values, and vary them in training as scanners and light do."""

import torch.nn.functional as F
from torch import Tensor

from .._dbn.noise import Noise

# Keeps a blank view at zero, and does not blow faint noise up to full contrast.
CONTRAST_FLOOR = 0.01
# A root keeps a few bright spots, such as fat in MRI, from drowning a view.
TONE, TONE_SPREAD, TOE = 0.5, 0.35, 0.02
NOISE = 0.25


def standardise(views: Tensor) -> Tensor:
    """Give each row zero mean and unit variance."""
    return F.layer_norm(views, views.shape[-1:], eps=CONTRAST_FLOOR**2)


def tone(views: Tensor) -> Tensor:
    """Compress the bright end of values of about 0..1."""
    return views.abs().add_(TOE).pow_(TONE - 1).mul_(views)


def random_tone(views: Tensor, noise: Noise, clutter: float = 0) -> Tensor:
    """Give each row its own tone curve and noise, and overlay some with another."""
    n = len(views)
    powers = TONE * (TONE_SPREAD * noise.normal(n, 1)).exp()
    views = views.abs().add_(TOE).log_().mul_(powers - 1).exp_().mul_(views)
    if clutter:
        weights = clutter * noise.uniform(n, 1, low=-1).clamp(min=0)
        views.addcmul_(views.roll(n // 2, 0), weights)
    deviation = (views - views.mean(1, keepdim=True)).square_().mean(1).sqrt()
    level = deviation * noise.uniform(n, high=NOISE)
    return views.addcmul_(level[:, None], noise.uniform(*views.shape, low=-1))
