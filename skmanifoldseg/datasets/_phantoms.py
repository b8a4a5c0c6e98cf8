"""Synthetic images with exact contours, for examples and tests."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import shapely
from scipy import ndimage
from sklearn.utils import check_random_state, check_scalar

from .._typing import Array, Seed

# Points are complex numbers x + iy, in images that span 0..1 on both axes.
_PROBE = 0.5 + 0.02j
_SECTOR_DEPTH, _SECTOR_ANGLE = 0.96, 0.72


@dataclass(frozen=True)
class _Heart:
    """One subject: an anatomy, a pose and a view."""

    apex: complex
    axis: complex  # from the apex to the middle of the valve, at end-diastole
    width: float  # half of it, over the length
    taper: float
    bend: float
    ripples: Array
    squeeze: float
    wall: float  # its thickness
    echoes: Array  # of blood, wall and other tissue
    gaps: Array  # the directions, from the cavity, in which the wall drops out
    tissue: Array  # a coarse map of the background's echo

    @classmethod
    def draw(cls, rng: np.random.RandomState) -> "_Heart":
        """Draw a heart whose cavity lies within the sector."""
        while True:
            heart = cls(
                apex=complex(rng.uniform(0.38, 0.62), rng.uniform(0.12, 0.36)),
                axis=rng.uniform(0.3, 0.52) * 1j * np.exp(1j * rng.uniform(-0.5, 0.5)),
                width=rng.uniform(0.23, 0.34),
                taper=rng.uniform(0.6, 0.95),
                bend=rng.uniform(-0.12, 0.12),
                ripples=rng.normal(0, 0.035, 4),
                squeeze=rng.uniform(0.15, 0.35),
                wall=rng.uniform(0.03, 0.05),
                echoes=rng.uniform([0.07, 0.6, 0.25], [0.17, 1.0, 0.4]),
                gaps=rng.uniform(-np.pi, np.pi, rng.randint(1, 4)),
                tissue=np.exp(rng.normal(0, 0.45, (9, 9))),
            )
            if _in_sector(heart.cavity(0, 33)).all():
                return heart

    def cavity(self, contraction: float, n_points: int) -> Array:
        """Outline the left ventricle from hinge to apex to hinge."""
        turn = np.linspace(-1, 1, n_points)
        angle = 0.6 * np.pi * turn
        depth = (1 - np.cos(angle)) / (1 - np.cos(angle[0]))
        ripple = self.ripples @ np.sin(np.outer([1, 2, 3, 4], np.pi * (turn + 1) / 2))
        side = np.sin(angle) * (self.taper + (1 - self.taper) * depth) * (1 + ripple)
        side = side * self.width * (1 - self.squeeze * contraction)
        side += self.bend * np.sin(np.pi * depth)
        length = 1 - 0.5 * self.squeeze * contraction
        return self.apex + self.axis * (length * depth - 1j * side)


def _in_sector(points: Array) -> Array:
    beams = (points - _PROBE) / 1j
    return (np.abs(beams) < _SECTOR_DEPTH) & (np.abs(np.angle(beams)) < _SECTOR_ANGLE)


def _echo_map(heart: _Heart, contraction: float, cavity: Array, grid: Array) -> Array:
    """Give the mean echo of each pixel."""
    blood, wall, tissue = heart.echoes
    size = len(grid)

    def inside(outline: Array) -> Array:
        polygon = shapely.Polygon(np.c_[outline.real, outline.imag])
        return shapely.contains_xy(polygon, grid.real, grid.imag)

    # The atrium and the right ventricle are as dark as the cavity, and so are decoys.
    valve, across = (cavity[0] + cavity[-1]) / 2, cavity[-1] - cavity[0]
    circle = np.exp(2j * np.pi * np.arange(24) / 24)
    down = heart.axis * (0.2 + 0.06 * contraction)
    atrium = valve + 1.1 * down + 0.55 * across * circle.real + down * circle.imag
    beside = 1.6 * heart.width + heart.wall / abs(heart.axis)
    right = valve + 0.65 * (cavity - valve) + 1j * heart.axis * (beside + 0.05)

    left = inside(cavity)
    gap = ndimage.distance_transform_edt(~left) / size
    bearing = np.angle(grid - cavity.mean())[..., None] - heart.gaps
    dropout = 1 - 0.85 * np.exp(25 * (np.cos(bearing) - 1)).max(axis=-1)

    echo = tissue * ndimage.zoom(heart.tissue, size / len(heart.tissue), order=1)
    echo[inside(right)] = blood
    echo = np.where(gap < heart.wall * (1 + 0.3 * contraction), wall * dropout, echo)
    echo[left | (inside(atrium) & (gap > 0.012))] = blood
    return echo * np.exp(-0.7 * np.abs(grid - _PROBE))


def _scan(echo: Array, grid: Array, rng: np.random.RandomState) -> Array:
    """Image an echo map: interfering scatterers, blur, compression and the sector."""
    blur = len(echo) / 160
    field = ndimage.gaussian_filter(
        echo * rng.normal(size=(2, *echo.shape)), (0, 0.7 * blur, 1.2 * blur)
    )
    envelope = np.hypot(*field)
    grey = (envelope / np.percentile(envelope, 99.5)).clip(max=1) ** 0.6
    return (255 * grey * _in_sector(grid)).round().astype(np.uint8)


def make_ventricles(
    n_samples: int = 100,
    *,
    n_frames: int = 1,
    image_size: int = 128,
    n_points: int = 33,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Make ultrasound-like images of the left ventricle, with exact contours.

    Each subject has its own shape, size, position and angle. The sector shows
    speckle, a bright wall with drop-outs, and an atrium and a right ventricle as dark
    as the cavity.

    Parameters
    ----------
    n_samples : int, default=100
        The number of images.
    n_frames : int, default=1
        The number of consecutive images of each subject, so that image ``i`` shows
        subject ``i // n_frames``. They span one beat, starting at end-diastole. With
        1, each image is at a random phase.
    image_size : int, default=128
        The width and height, in pixels; at least 32.
    n_points : int, default=33
        The points of each contour; at least 5. They run from the left hinge of the
        valve over the apex to the right hinge.
    random_state : int, RandomState instance or None, default=None
        The seed. With an int, the first images do not depend on `n_samples`.

    Returns
    -------
    images : ndarray of shape (n_samples, image_size, image_size)
        The images, as uint8.
    contours : ndarray of shape (n_samples, n_points, 2)
        The polygons that the cavities were drawn from, as ``(x, y)`` in pixels.

    Examples
    --------
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(3, random_state=0)
    >>> images.shape, contours.shape
    ((3, 128, 128), (3, 33, 2))
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_frames, "n_frames", Integral, min_val=1)
    check_scalar(image_size, "image_size", Integral, min_val=32)
    check_scalar(n_points, "n_points", Integral, min_val=5)
    rng = check_random_state(random_state)
    centres = (np.arange(image_size) + 0.5) / image_size
    grid = centres + 1j * centres[:, None]

    images = np.empty((n_samples, image_size, image_size), dtype=np.uint8)
    contours = np.empty((n_samples, n_points, 2))
    for i in range(n_samples):
        if i % n_frames == 0:
            heart = _Heart.draw(rng)
        phase = i % n_frames / n_frames if n_frames > 1 else rng.uniform()
        # Systole takes the first 40% of a beat.
        contraction = np.sin(np.pi * np.interp(phase, [0, 0.4, 1], [0, 0.5, 1])) ** 2
        cavity = heart.cavity(contraction, n_points)
        images[i] = _scan(_echo_map(heart, contraction, cavity, grid), grid, rng)
        contours[i] = np.c_[cavity.real, cavity.imag] * image_size - 0.5
    return images, contours
