"""Layers that can be read as RBMs. All keep their channels on the last axis.

They start at zero, because torch's own layers draw from the global generator.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .._typing import Array


class Dense(nn.Module):
    """An affine map of each run of `n_inputs` values, which gives a row."""

    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.n_inputs = n_inputs
        self.weight = nn.Parameter(torch.zeros(n_outputs, n_inputs))
        self.bias = nn.Parameter(torch.zeros(n_outputs))

    def visible(self, x: Tensor) -> Tensor:
        """Give the rows that `weight` multiplies: the visible units of its RBM."""
        return x.reshape(-1, self.n_inputs)

    def forward(self, x: Tensor) -> Tensor:
        """Apply the map."""
        return F.linear(self.visible(x), self.weight, self.bias)


class Convolution(Dense):
    """The same affine map of each of the `patches` of a grid.

    On grids as small as ours, gathering the patches and multiplying once is quicker
    than torch's convolutions.
    """

    def __init__(self, n_channels: int, n_outputs: int, patches: Array) -> None:
        super().__init__(patches.shape[1] * n_channels, n_outputs)
        self.n_patches = len(patches)
        self.grid_shape = int(patches.max()) + 1, n_channels
        self.cells: Tensor
        self.register_buffer("cells", torch.tensor(patches.ravel()), persistent=False)

    def visible(self, x: Tensor) -> Tensor:
        """Give every patch as a row."""
        grids = x.reshape(-1, *self.grid_shape)
        return super().visible(grids.index_select(1, self.cells))


def grid_patches(rows: Array, columns: Array) -> Array:
    """Give the cells ``(R * C, r * c)`` of patches from their rows and columns.

    `rows` is ``(R, r)`` and `columns` is ``(C, c)``; both reach the grid's last cell.
    """
    cells = rows[:, None, :, None] * (columns.max() + 1) + columns[:, None]
    return cells.reshape(len(rows) * len(columns), -1)


def runs(n: int, length: int, stride: int = 1, padding: int = 0) -> Array:
    """Give the runs of indices along a line of n, whose ends repeat as padding."""
    starts = np.arange(-padding, n + padding - length + stride, stride)
    return (starts[:, None] + np.arange(length)).clip(0, n - 1)


def ring_runs(n: int, gap: int = 1) -> Array:
    """Give each index of a ring of n, between those that are `gap` from it."""
    return (np.arange(n)[:, None] + [-gap, 0, gap]) % n
