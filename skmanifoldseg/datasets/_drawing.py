"""What the phantoms share. Points are complex, x + iy, in images that span 0..1."""

from numbers import Integral

import numpy as np
import shapely
from sklearn.utils import check_scalar

from .._typing import Array


def pixel_grid(image_size: int) -> Array:
    """Give the centre of each pixel of a square image."""
    check_scalar(image_size, "image_size", Integral, min_val=32)
    centres = (np.arange(image_size) + 0.5) / image_size
    return centres + 1j * centres[:, None]


def inside(outline: Array, grid: Array) -> Array:
    """Tell which pixels an outline encloses."""
    polygon = shapely.Polygon(np.c_[outline.real, outline.imag])
    return shapely.contains_xy(polygon, grid.real, grid.imag)


def in_pixels(outline: Array, image_size: int) -> Array:
    """Give an outline as a contour ``(S, 2)``."""
    return np.c_[outline.real, outline.imag] * image_size - 0.5
