"""Synthetic colour photographs of a leaf, with exact contours."""

from numbers import Integral

import numpy as np
from scipy import ndimage
from sklearn.utils import check_random_state, check_scalar

from .._typing import Array, Seed
from ._drawing import in_pixels, inside, pixel_grid

# The two changes of RGB that leave ITU-R 601 luma as it is: Cb and Cr.
_CHROMA_AXES = np.array([[0, -0.344136, 1.772], [1.402, -0.714136, 0]])
_GREEN, _BROWN = np.array([-18, -18]), np.array([-12, 14])
_MARGIN = 0.02  # between a leaf and the image's border


def _draw_leaf(n_points: int, rng: np.random.RandomState) -> Array:
    """Outline a bent leaf with a lobe on one side, from its stalk round by its tip."""
    turn = 2 * np.pi * np.arange(n_points) / n_points
    along = 1 - np.abs(turn / np.pi - 1)
    width = np.sin(np.pi * along ** rng.uniform(0.6, 0.8)) * rng.uniform(0.2, 0.28)
    lobe = rng.uniform(0.5, 0.8) * np.exp(-(((turn - rng.uniform(1, 1.3)) / 0.4) ** 2))
    ripple = rng.normal(0, 0.04, 4) @ np.sin(np.outer([2, 3, 4, 5], turn))
    side = np.where(turn < np.pi, -width, width) * (1 + lobe + ripple)
    leaf = along + 1j * (side + rng.uniform(-0.12, 0.12) * np.sin(np.pi * along))
    leaf *= rng.uniform(0.22, 0.35) * np.exp(2j * np.pi * rng.uniform())
    points = np.c_[leaf.real, leaf.imag]
    room = _MARGIN - points.min(axis=0), 1 - _MARGIN - points.max(axis=0)
    return leaf + complex(*rng.uniform(*room))


def _texture(size: int, rng: np.random.RandomState) -> Array:
    """Give coarse and fine blotches, within -1..1."""
    layers = [
        ndimage.gaussian_filter(rng.normal(size=(size, size)), grain * size)
        for grain in (0.04, 0.008)
    ]
    return np.tanh(sum(layer / layer.std() for layer in layers) / 2)


def make_leaves(
    n_samples: int = 100,
    *,
    image_size: int = 128,
    n_points: int = 32,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Make colour photographs of a green leaf on brown ground, with exact contours.

    The leaf is asymmetric, varies in shape, is 22 to 35% of the image long, and lies
    anywhere and at any angle. It is exactly as bright as the ground under it (by
    ITU-R 601 luma), so that a grey copy of the image shows nothing of it.

    Parameters
    ----------
    n_samples : int, default=100
        The number of images.
    image_size : int, default=128
        The width and height, in pixels; at least 32.
    n_points : int, default=32
        The points of each contour; at least 8. They run from the stalk over the lobe
        to the tip, which is half way round, and back.
    random_state : int, RandomState instance or None, default=None
        The seed. With an int, the first images do not depend on `n_samples`.

    Returns
    -------
    images : ndarray of shape (n_samples, image_size, image_size, 3)
        The images, as uint8 RGB.
    contours : ndarray of shape (n_samples, n_points, 2)
        The polygons that the leaves were drawn from, as ``(x, y)`` in pixels.

    Examples
    --------
    >>> from skmanifoldseg.datasets import make_leaves
    >>> images, contours = make_leaves(3, random_state=0)
    >>> images.shape, contours.shape
    ((3, 128, 128, 3), (3, 32, 2))
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_points, "n_points", Integral, min_val=8)
    rng, grid = check_random_state(random_state), pixel_grid(image_size)

    images = np.empty((n_samples, image_size, image_size, 3), dtype=np.uint8)
    contours = np.empty((n_samples, n_points, 2))
    for i in range(n_samples):
        leaf = _draw_leaf(n_points, rng)
        cover = ndimage.gaussian_filter(inside(leaf, grid).astype(float), 0.6)
        green, brown = np.array([_GREEN, _BROWN]) + rng.uniform(-4, 4, (2, 2))
        shade, *tints = (_texture(image_size, rng) for _ in range(3))
        chroma = brown + cover[..., None] * (green - brown) + 8 * np.dstack(tints)
        # These ranges keep every channel within 0..255; clipping would change luma.
        luma = rng.uniform(100, 150) + 40 * shade
        images[i] = (luma[..., None] + chroma @ _CHROMA_AXES).round()
        contours[i] = in_pixels(leaf, image_size)
    return images, contours
