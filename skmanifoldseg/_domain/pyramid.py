"""Images as grey pyramids, and bilinear samples of them."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .._typing import Array

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
MIN_SIDE = 4


def unit_grey(image: Array) -> Array:
    """Give an image of any dtype and range as grey float32 that spans 0..1."""
    if image.ndim == 3:
        image = image[..., :3] if image.shape[2] > 1 else image[..., 0]
    low, high = float(image.min()), float(image.max())
    # Wide types are shifted before they are rounded, in case their offset is large.
    grey = np.subtract(image, low, dtype=np.result_type(image.dtype, np.float32))
    grey /= (high - low) or 1
    grey = grey.astype(np.float32, copy=False)
    return grey @ LUMA if grey.ndim == 3 else grey


class Pyramid:
    """Images resized to `size`, each beside its halvings on one canvas.

    One canvas lets a single `grid_sample` read every hypothesis at its own level.
    Points are given in the frame, which is `frame_size` large.
    """

    def __init__(
        self,
        images: Sequence[Array] | Array,
        frame_size: Array,
        size: tuple[int, int],
        device: str = "cpu",
    ) -> None:
        width, height = size
        canvas = torch.zeros(len(images), 1, height, width + width // 2, device=device)
        level = canvas[..., :width]
        for slot, image in zip(level, images, strict=True):
            grey = torch.from_numpy(unit_grey(image)).to(device)[None, None]
            if grey.shape[2:] != (height, width):
                grey = F.interpolate(
                    grey, (height, width), mode="bilinear", antialias=True
                )
            slot.copy_(grey[0])

        boxes = [(0, 0, width, height)]
        top = 0
        while min(level.shape[2:]) >= 2 * MIN_SIDE:
            h, w = level.shape[2] // 2, level.shape[3] // 2
            rows = level[:, :, 0 : 2 * h : 2] + level[:, :, 1 : 2 * h : 2]
            level = canvas[:, :, top : top + h, width : width + w]
            torch.add(rows[..., 0 : 2 * w : 2], rows[..., 1 : 2 * w : 2], out=level)
            level *= 0.25
            boxes.append((width, top, w, h))
            top += h

        # For each level, the map from the frame to grid_sample's -1..1, and its bounds.
        corner, extent = np.split(np.array(boxes), 2, axis=1)
        pixel = 2 / np.array(canvas.shape[:1:-1])
        zoom = np.array(size) / frame_size
        gain = pixel * zoom / 2.0 ** np.arange(len(boxes))[:, None]
        start = pixel * corner - 1
        maps = [
            gain,
            start + gain / 2,
            start + pixel / 2,
            start + pixel * (extent - 0.5),
        ]
        self.canvas, self.zoom = canvas, float(zoom.mean())
        self.maps = torch.tensor(np.stack(maps)[..., None]).to(canvas)

    def sample(self, points: Tensor, spacing: Tensor) -> Tensor:
        """Give the values ``(n, K, P)`` at points ``(n, K, 2, P)``.

        Each of the K sets is read from the level whose pixels best match its
        `spacing` ``(n, K)``. Outside an image its border continues.
        """
        level = (spacing * self.zoom).log2().round().clamp(0, self.maps.shape[1] - 1)
        gain, shift, low, high = self.maps[:, level.long()]
        grid = torch.addcmul(shift, points, gain).clamp_(low, high).transpose(2, 3)
        return F.grid_sample(self.canvas, grid, align_corners=False)[:, 0]
