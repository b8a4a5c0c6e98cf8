"""Layers that can be read as RBMs. All keep their channels on the last axis.

They start at zero, because torch's own layers draw from the global generator.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Dense(nn.Module):
    """An affine map of the last axis."""

    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(n_outputs, n_inputs))
        self.bias = nn.Parameter(torch.zeros(n_outputs))

    def visible(self, x: Tensor) -> Tensor:
        """Give the rows that `weight` multiplies: the visible units of its RBM."""
        return x.reshape(-1, self.weight.shape[1])

    def forward(self, x: Tensor) -> Tensor:
        """Apply the map."""
        return F.linear(x, self.weight, self.bias)


class Convolution(Dense):
    """The same affine map of every patch of ``(batch, rows, columns, channels)``.

    With `ring`, the last row neighbours the first, as along a closed contour.
    """

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        kernel: tuple[int, int],
        *,
        stride: tuple[int, int] = (1, 1),
        padding: tuple[int, int] = (0, 0),
        ring: bool = False,
    ) -> None:
        super().__init__(kernel[0] * kernel[1] * n_inputs, n_outputs)
        self.kernel, self.stride, self.padding = kernel, stride, padding
        self.wrap = kernel[0] // 2 if ring else 0

    def _planes(self, x: Tensor) -> Tensor:
        if self.wrap:
            x = torch.cat([x[:, -self.wrap :], x, x[:, : self.wrap]], dim=1)
        return x.permute(0, 3, 1, 2)

    def visible(self, x: Tensor) -> Tensor:
        """Give every patch as a row."""
        patches = F.unfold(self._planes(x), self.kernel, 1, self.padding, self.stride)
        return super().visible(patches.unflatten(1, (x.shape[3], -1)).transpose(1, 3))

    def forward(self, x: Tensor) -> Tensor:
        """Apply the map."""
        weight = self.weight.unflatten(1, (*self.kernel, -1)).permute(0, 3, 1, 2)
        y = F.conv2d(self._planes(x), weight, self.bias, self.stride, self.padding)
        return y.permute(0, 2, 3, 1)
