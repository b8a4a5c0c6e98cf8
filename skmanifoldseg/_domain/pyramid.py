"""Images as pyramids of one size, and bilinear samples of them."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._dbn.noise import Noise
from .._typing import Array

LUMA = (0.299, 0.587, 0.114)
# Plain bilinear resizing is several times quicker, and aliases little up to this.
MAX_SHRINKING = 2.5
N_PROBES, N_OUTLIERS = 24, 6  # a side; and the 1% at each end that may be hot pixels


def as_tensor(image: Array) -> Tensor:
    """Give an image as float32 ``(1, H, W)`` or ``(1, H, W, channels)``."""
    if image.itemsize > 2:
        # The offset or the scale of a wide type may be beyond float32.
        image = image[..., :3] if image.ndim == 3 else image
        image = image - np.median(image[:: len(image) // 4])
        image = image / (np.abs(image).max() or 1)
    return torch.from_numpy(image.astype(np.float32, order="C")[None])


def resize(images: Tensor, n_channels: int, shape: tuple[int, int]) -> Tensor:
    """Bring images ``(n, H, W[, channels])`` to ``(n, n_channels, *shape)``."""
    if images.ndim == 3:
        planes = images[:, None]
    elif n_channels == 1 and images.shape[3] > 1:
        planes = (images[..., :3] @ images.new_tensor(LUMA))[:, None]
    else:
        planes = images[..., :3].permute(0, 3, 1, 2)
    most = [round(MAX_SHRINKING * side) for side in shape]
    # An exported graph has no branches; for small images these steps change nothing.
    always = torch.compiler.is_exporting()
    if always or planes.shape[2] > most[0] or planes.shape[3] > most[1]:
        smaller = list(map(torch.sym_min, planes.shape[2:], most))
        planes = F.interpolate(planes, smaller, mode="bilinear", antialias=True)
    if always or planes.shape[2:] != shape:
        planes = F.interpolate(planes, shape, mode="bilinear")
    return planes if n_channels == 1 else planes.expand(-1, n_channels, -1, -1)


def halve(planes: Tensor) -> Tensor:
    """Give planes ``(n, channels, H, W)`` at half their size."""
    height, width = planes.shape[2:]
    if height % 2 or width % 2:
        return F.interpolate(planes, (-(-height // 2), -(-width // 2)), mode="bilinear")
    rows = planes[:, :, ::2] + planes[:, :, 1::2]  # the same, in half the time
    return (rows[..., ::2] + rows[..., 1::2]).mul_(0.25)


def _are_level(low: Tensor, high: Tensor) -> Tensor:
    """Say where two values differ by no more than the rounding errors of resizing."""
    return high - low <= 1e-5 * high.abs()


class Pyramid:
    """A batch of images ``(n, channels, H, W)``, with the halvings that are read.

    `zoom` ``(n, 2)`` is how much larger than each image its padded frame is. `blank`
    ``(n,)`` marks the images of one value.
    """

    def __init__(self, base: Tensor, zoom: Tensor | None = None) -> None:
        self._levels, self._zoom = {0: base}, zoom
        probes = F.interpolate(base, (N_PROBES, N_PROBES)).flatten(1)
        low, high = (
            probes.topk(N_OUTLIERS, largest=largest).values[:, -1, None, None, None]
            for largest in (False, True)
        )
        flat = _are_level(low, high)
        if torch.compiler.is_exporting() or flat.any():
            # An object too small for the probes, on a flat ground, sets the range.
            whole = base.amax((1, 2, 3), True) - base.amin((1, 2, 3), True)
            high = (low + whole).where(flat, high)
            flat = _are_level(low, high)
        self.blank = flat.flatten()
        # The floor keeps the rounding errors of a flat image from becoming contrast.
        self._gain = 1 / (high - low + 1e-4 * high.abs() + 1e-12)
        self._offset = -low * self._gain

    @classmethod
    def of(
        cls,
        images: Sequence[Array] | Array,
        n_channels: int,
        shape: tuple[int, int],
        zoom: Any = None,
        device: str = "cpu",
    ) -> Self:
        """Resize images of any sizes and types to `shape`."""
        parts: Iterable[Tensor]
        if all(image.shape == shape and image.itemsize <= 2 for image in images):
            parts = [torch.from_numpy(np.stack(list(images), dtype=np.float32))]
        else:
            parts = map(as_tensor, images)
        first, *rest = (resize(part, n_channels, shape) for part in parts)
        base = (torch.cat([first, *rest]) if rest else first).to(device)
        return cls(base, None if zoom is None else base.new_tensor(zoom))

    def level(self, level: int) -> Tensor:
        """Give the images halved so many times."""
        if level not in self._levels:
            self._levels[level] = halve(self.level(level - 1))
        return self._levels[level]

    def lattices(self, origins: Sequence[tuple[int, int]], side: int) -> Tensor:
        """Give the pixels ``(n, channels, K, P)`` of one lattice, from K origins.

        It spans the image with at most `side` pixels each way. Values are scaled as by
        `sample`.
        """
        base, reach = self._levels[0], max(map(max, origins))
        height, width = (length - reach for length in base.shape[2:])
        down, across = -(-height // side), -(-width // side)
        parts = [
            base[..., y : y + height : down, x : x + width : across] for y, x in origins
        ]
        return torch.stack(parts, 2).flatten(3).mul_(self._gain).add_(self._offset)

    def spoil(self, centres: Tensor, radii: Tensor, noise: Noise) -> "Pyramid":
        """Hide more or less of each object, under noise or another part of its image.

        `centres` and `radii` ``(n, 2)`` are on the scale of `sample`.
        """
        base = self._levels[0]
        n, _, height, width = base.shape
        if self._zoom is not None:
            centres, radii = centres * self._zoom, radii * self._zoom
        grid = F.affine_grid(
            torch.eye(2, 3).to(base).expand(n, 2, 3), list(base.shape), False
        )
        gaps = ((grid - centres[:, None, None]) / radii[:, None, None]).square().sum(-1)
        extent, strength, grain = noise.uniform(3, n, 1, 1, 1)
        cover = (-gaps[:, None] / (1.5 + 3 * extent) ** 2).exp() * (0.5 + 2 * strength)
        other = base.roll((height // 3, width // 3), (2, 3)).flip(2)
        static = noise.uniform(*base.shape) / self._gain - self._offset / self._gain
        hidden = base.lerp(other, cover.clamp(max=1))
        return Pyramid(hidden.lerp(static, (4 * grain - 2.6).clamp(0, 1)), self._zoom)

    def sample(self, level: int, grid: Tensor) -> Tensor:
        """Give the values ``(n, K, P, channels)`` at points ``(n, K, P, 2)``.

        The frame spans -1..1, and outside an image its border continues. Values are
        scaled to about 0..1 as they are read, because far fewer are read than stored.
        """
        if self._zoom is not None:
            grid = grid * self._zoom[:, None, None]
        values = F.grid_sample(
            self.level(level), grid, padding_mode="border", align_corners=False
        )
        return values.mul_(self._gain).add_(self._offset).permute(0, 2, 3, 1)
