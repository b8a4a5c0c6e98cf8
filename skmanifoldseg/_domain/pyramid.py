"""Images as grey pyramids, and bilinear samples of them."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._typing import Array

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
MIN_SIDE = 4


def _grey(image: Array) -> tuple[Array, float, float]:
    """Give grey values that float32 can hold, their black level and their span."""
    if image.ndim == 3:
        image = image[..., :3] if image.shape[2] > 1 else image[..., 0]
    # The tails are left out, or one hot pixel would make all else look flat.
    values = image[:: image.shape[0] // 48 + 1, :: image.shape[1] // 48 + 1].flatten()
    tail = len(values) // 100
    low, high = np.sort(values.astype(np.float64))[[tail, -1 - tail]].tolist()
    if low == high:
        low, high = float(image.min()), float(image.max())
    span = high - low or 1.0
    if image.itemsize > 2:
        # The offset or the scale of a wide type may be beyond float32.
        image, low, span = ((image - low) / span).clip(-1e4, 1e4), 0.0, 1.0
    return image @ LUMA if image.ndim == 3 else image, low, span


def _write(grey: Array, slot: Tensor) -> None:
    """Copy an image into a slot ``(H, W)``, resized to fit."""
    if grey.shape == slot.shape:
        slot.numpy()[:] = grey
    else:
        source = torch.from_numpy(grey.astype(np.float32, order="C"))[None, None]
        slot[:] = F.interpolate(source, slot.shape, mode="bilinear", antialias=True)[
            0, 0
        ]


class Pyramid:
    """Images padded by `margins` and resized to `size`, each beside its halvings.

    One canvas lets a single `grid_sample` read every hypothesis at its own level.
    Points are given in the frame, which is `frame_size` large. Values are scaled to
    about 0..1 as they are read, because far fewer are read than stored.
    """

    def __init__(
        self,
        images: Sequence[Array] | Array,
        margins: Array,
        frame_size: Array,
        size: tuple[int, int],
        device: str = "cpu",
    ) -> None:
        width, height = size
        canvas = torch.zeros(
            len(images), height, width + width // 2, dtype=torch.float32
        )
        ranges = np.empty((2, len(images), 1, 1))
        for i, (image, (x, y)) in enumerate(zip(images, margins, strict=True)):
            grey, ranges[0, i], ranges[1, i] = _grey(image)
            if x or y:
                grey = np.pad(grey, ((y, y), (x, x)), mode="edge")
            _write(grey, canvas[i, :, :width])
        canvas = canvas.to(device)

        # Each level holds the sums, not the means, of the four pixels under it.
        level, boxes, top = canvas[..., :width], [(0, 0, width, height)], 0
        while min(level.shape[1:]) >= 2 * MIN_SIDE:
            h, w = level.shape[1] // 2, level.shape[2] // 2
            rows = level[:, 0 : 2 * h : 2] + level[:, 1 : 2 * h : 2]
            level = canvas[:, top : top + h, width : width + w]
            torch.add(rows[..., 0 : 2 * w : 2], rows[..., 1 : 2 * w : 2], out=level)
            boxes.append((width, top, w, h))
            top += h

        # For each level, the map from the frame to grid_sample's -1..1, and its bounds.
        corner, extent = np.split(np.array(boxes), 2, axis=1)
        pixel = 2 / np.array(canvas.shape[:0:-1])
        zoom = np.array(size) / frame_size
        gain = pixel * zoom / 2.0 ** np.arange(len(boxes))[:, None]
        start = pixel * corner - 1
        maps = [
            gain,
            start + gain / 2,
            start + pixel / 2,
            start + pixel * (extent - 0.5),
        ]
        self.canvas, self.zoom = canvas[:, None], float(zoom.mean())
        self.maps = canvas.new_tensor(np.stack(maps)[..., None])
        self.black, self.span = canvas.new_tensor(ranges)

    def sample(self, points: Tensor, spacing: Tensor) -> Tensor:
        """Give the values ``(n, K, P)`` at points ``(n, K, 2, P)``, overwriting those.

        Each of the K sets is read from the level whose pixels best match its
        `spacing` ``(n, K)``. Outside an image its border continues.
        """
        level = (spacing * self.zoom).log2().round().nan_to_num()
        level = level.clamp(0, self.maps.shape[1] - 1)
        gain, shift, low, high = self.maps[:, level.long()]
        grid = points.mul_(gain).add_(shift).clamp_(low, high).transpose(2, 3)
        sums = F.grid_sample(self.canvas, grid, align_corners=False)[:, 0]
        return sums.div_(4 ** level[..., None] * self.span).sub_(self.black / self.span)
