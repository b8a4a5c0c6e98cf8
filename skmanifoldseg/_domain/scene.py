"""What kind of picture an image is, wherever its object may be."""

import torch
from torch import Tensor

from .appearance import tone
from .pyramid import Pyramid

N_PLACES, N_BINS = 24, 8  # a side; and of the histogram
NEIGHBOURS = ((0, 1), (1, 0), (0, 4), (4, 0))  # in rows and columns


def describe_scene(data: Pyramid) -> Tensor:
    """Give each image a row of logarithms: its histogram, and its grain at two scales.

    They tell ultrasound, MRI and photographs apart, which a small window cannot.
    """
    values = tone(data.lattices([(0, 0), *NEIGHBOURS], N_PLACES))
    centres = values[:, :, :1]
    grain = (values[:, :, 1:] - centres).abs().mean(-1)
    bins = torch.arange(N_BINS, device=values.device)[:, None]
    shares = (1 - (centres * (N_BINS - 1) - bins).abs()).relu().mean(-1)
    # The floors are the least that counts as more than nothing.
    return torch.cat([shares + 0.02, grain + 0.003], -1).log().flatten(1)
