"""Synthetic echocardiograms with exact contours, for examples and tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.utils import check_random_state, check_scalar

from .._typing import Array, Seed
from ._drawing import in_pixels, inside, pixel_grid

_PROBE = 0.5 + 0.02j
_SECTOR_DEPTH, _SECTOR_ANGLE = 0.96, 0.72
_SYSTOLE = 0.4  # its share of a beat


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

    # The atrium and the right ventricle are as dark as the cavity, and so are decoys.
    valve, across = (cavity[0] + cavity[-1]) / 2, cavity[-1] - cavity[0]
    circle = np.exp(2j * np.pi * np.arange(24) / 24)
    down = heart.axis * (0.2 + 0.06 * contraction)
    atrium = valve + 1.1 * down + 0.55 * across * circle.real + down * circle.imag
    beside = 1.6 * heart.width + heart.wall / abs(heart.axis)
    right = valve + 0.65 * (cavity - valve) + 1j * heart.axis * (beside + 0.05)

    left = inside(cavity, grid)
    gap = ndimage.distance_transform_edt(~left) / size
    bearing = np.angle(grid - cavity.mean())[..., None] - heart.gaps
    dropout = 1 - 0.85 * np.exp(25 * (np.cos(bearing) - 1)).max(axis=-1)

    echo = tissue * ndimage.zoom(heart.tissue, size / len(heart.tissue), order=1)
    echo[inside(right, grid)] = blood
    echo = np.where(gap < heart.wall * (1 + 0.3 * contraction), wall * dropout, echo)
    echo[left | (inside(atrium, grid) & (gap > 0.012))] = blood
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


def _contraction(time: Any, end_systole: float, period: float) -> Any:
    """Go smoothly from 0 at end-diastole to 1 at end-systole, and back."""
    return np.sin(np.pi * np.interp(time, [0, end_systole, period], [0, 0.5, 1])) ** 2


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
    check_scalar(n_points, "n_points", Integral, min_val=5)
    rng, grid = check_random_state(random_state), pixel_grid(image_size)

    images = np.empty((n_samples, image_size, image_size), dtype=np.uint8)
    contours = np.empty((n_samples, n_points, 2))
    for i in range(n_samples):
        if i % n_frames == 0:
            heart = _Heart.draw(rng)
        phase = i % n_frames / n_frames if n_frames > 1 else rng.uniform()
        contraction = _contraction(phase, _SYSTOLE, 1)
        cavity = heart.cavity(contraction, n_points)
        images[i] = _scan(_echo_map(heart, contraction, cavity, grid), grid, rng)
        contours[i] = in_pixels(cavity, image_size)
    return images, contours


def make_beats(
    periods: Sequence[int] = (24, 31, 20),
    *,
    start: float = 0.0,
    stop: float = 1.0,
    image_size: int = 128,
    n_points: int = 33,
    random_state: Seed = None,
) -> tuple[Array, Array]:
    """Make an ultrasound-like clip of uneven heartbeats, with exact contours.

    The subject is one like those of `make_ventricles`. Each beat has its own depth,
    the probe drifts a little, and each frame has new speckle. A beat begins at
    end-diastole and reaches end-systole ``round(0.4 * period)`` frames later.

    Parameters
    ----------
    periods : sequence of int, default=(24, 31, 20)
        The frames from each end-diastole to the next; at least 4.
    start : float, default=0.0
        The share of the first beat that has passed when the clip begins.
    stop : float, default=1.0
        The share of the last beat that has passed when it ends. By default the clip
        runs from one end-diastole to another, in ``sum(periods) + 1`` frames.
    image_size : int, default=128
        The width and height, in pixels; at least 32.
    n_points : int, default=33
        The points of each contour, as for `make_ventricles`.
    random_state : int, RandomState instance or None, default=None
        The seed.

    Returns
    -------
    frames : ndarray of shape (n_frames, image_size, image_size)
        The frames, as uint8.
    contours : ndarray of shape (n_frames, n_points, 2)
        The polygons that the cavity was drawn from, as ``(x, y)`` in pixels.

    Examples
    --------
    >>> from skmanifoldseg.datasets import make_beats
    >>> frames, contours = make_beats([10, 12], start=0.2, random_state=0)
    >>> frames.shape, contours.shape
    ((21, 128, 128), (21, 33, 2))
    """
    for period in periods:
        check_scalar(period, "Each of the periods", Integral, min_val=4)
    check_scalar(len(periods), "The number of periods", Integral, min_val=1)
    check_scalar(start, "start", Real, min_val=0, max_val=1)
    check_scalar(stop, "stop", Real, min_val=start * (len(periods) == 1), max_val=1)
    check_scalar(n_points, "n_points", Integral, min_val=5)
    rng, grid = check_random_state(random_state), pixel_grid(image_size)

    heart, depths = _Heart.draw(rng), rng.uniform(0.65, 1, len(periods))
    beats = [
        depth * _contraction(np.arange(period), round(_SYSTOLE * period), period)
        for depth, period in zip(depths, periods, strict=True)
    ]
    contractions = np.concatenate([*beats, [0]])
    # The probe sways in x, y and angle, more slowly than the heart beats.
    paces, offsets = rng.uniform(0.1, 0.3, 3), rng.uniform(size=3)
    cycles = np.arange(len(contractions))[:, None] / np.mean(periods) * paces + offsets
    sways = np.sin(2 * np.pi * cycles) * [0.01, 0.01, 0.025]

    first = round(start * periods[0])
    last = sum(periods[:-1]) + round(stop * periods[-1])
    frames = np.empty((last + 1 - first, image_size, image_size), dtype=np.uint8)
    contours = np.empty((len(frames), n_points, 2))
    for i in range(len(frames)):
        contraction, (x, y, angle) = contractions[first + i], sways[first + i]
        moved = replace(
            heart, apex=heart.apex + complex(x, y), axis=heart.axis * np.exp(1j * angle)
        )
        cavity = moved.cavity(contraction, n_points)
        frames[i] = _scan(_echo_map(moved, contraction, cavity, grid), grid, rng)
        contours[i] = in_pixels(cavity, image_size)
    return frames, contours
