"""The coordinates that all targets share, whatever the size of their images."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ._records import Record
from ._typing import Array
from .geometry import as_contours, mean_shape, unit_shapes


def image_sizes(images: Array) -> Array:
    """Give the ``(width, height)`` of each image."""
    return np.array([image.shape[1::-1] for image in images]).reshape(-1, 2)


def _shape_variance(contours: Array) -> float:
    """Give the share of the contours that moving, turning and scaling leave open."""
    mean = unit_shapes(mean_shape(contours))
    match = np.abs((unit_shapes(contours) * mean.conj()).mean(axis=1))
    return float(1 - np.mean(match**2))


@dataclass(frozen=True, eq=False)
class Frame(Record, tag="frame"):
    """Each axis of an image is stretched to `size`, the median training size.

    That absorbs non-square pixels, but distorts images that are only cropped
    differently; with `padded`, images are first padded to the frame's proportions.
    Tables have no size, and their targets stay as they are.
    """

    size: Array | None
    layout: tuple[int, ...]  # the shape of one target as `fit` got it
    padded: bool = False

    @classmethod
    def fit(cls, images: Array, contours: Array, layout: tuple[int, ...]) -> Self:
        """Pad if that leaves the contours clearly more alike than stretching does."""
        size = np.median(image_sizes(images), axis=0).round()
        stretched, padded = (
            _shape_variance(as_contours(cls(size, layout, p).enter(images, contours)))
            for p in (False, True)
        )
        return cls(size, layout, padded < 0.9 * stretched - 1e-6)

    def extents(self, sizes: Any, xp: Any = np) -> Any:
        """Give the sizes ``(n, 2)`` of images once they are padded."""
        if not self.padded:
            return sizes
        size = xp.asarray(self.size)
        return size * xp.amax(sizes / size, 1)[:, None]

    def mapping(self, sizes: Any, xp: Any = np) -> tuple[Any, Any]:
        """Give the gain and the shift from the pixels of images to the frame."""
        extents = self.extents(sizes, xp)
        gain = xp.asarray(self.size) / extents
        # Images line up at their edges, half a pixel before the first centre.
        return gain[:, None], ((extents - sizes + 1) / 2 * gain - 0.5)[:, None]

    def enter(self, inputs: Array, targets: Array) -> Array:
        """Map targets ``(n, ...)`` from their images' pixels to the frame, flat."""
        if self.size is not None:
            gain, shift = self.mapping(image_sizes(inputs))
            targets = targets.reshape(len(inputs), -1, 2) * gain + shift
        return targets.reshape(len(inputs), -1).astype(np.float64)

    def leave(self, inputs: Array, targets: Array) -> Array:
        """Map targets ``(n, ..., D)`` back, in the layout of `fit`."""
        if self.size is not None:
            return self.to_pixels(image_sizes(inputs), targets)
        return np.array(targets).reshape(targets.shape[:-1] + self.layout)

    def to_pixels(self, sizes: Any, targets: Any, xp: Any = np) -> Any:
        """Do as `leave`, given the sizes of the images."""
        gain, shift = self.mapping(sizes, xp)
        points = (targets.reshape(targets.shape[0], -1, 2) - shift) / gain
        return points.reshape(*targets.shape[:-1], *self.layout)

    def lengths_to_pixels(self, sizes: Any, lengths: Any, xp: Any = np) -> Any:
        """Map lengths ``(n, k)`` of any direction by the mean scale of the axes."""
        gain = self.mapping(sizes, xp)[0]
        return lengths / (gain[..., 0] * gain[..., 1]) ** 0.5
