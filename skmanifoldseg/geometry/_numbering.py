"""Find the places on each outline of a set that mean the same.

A *ring* is an outline as `N_SAMPLES` evenly spaced complex points, centred and of RMS
radius 1. A *place* is a position on a ring, counted in samples.
"""

import numpy as np
from numpy.fft import fft, ifft
from scipy import ndimage

from .._typing import Array

N_SAMPLES = 512

_ORDERS = np.fft.fftfreq(N_SAMPLES, 1 / N_SAMPLES)
# Raising the middle frequencies lets corners count, beside the overall proportions.
_EMPHASIS = np.hypot(1, 0.7 * _ORDERS) * np.exp(-((_ORDERS / 12) ** 2))
_ROUND = 0.12  # the most that a round shape's radius departs from its mean
_LUMPY = 0.3  # the same, where the outlines differ as much from each other
_NOISE = 0.04  # misfits below this tell nothing
_TIE_BREAK = 0.3  # the least price, in log misfit, of turning an object over
_CORNER_WIDTH = 0.02 * N_SAMPLES
_SHARP = 2.0  # a corner's least curvature; that of a circle is 1


def _rolled(rows: Array, starts: Array) -> Array:
    """Start each row at its own place."""
    return np.take_along_axis(
        rows, (starts[:, None] + np.arange(N_SAMPLES)) % N_SAMPLES, 1
    )


def _match(spectra: Array, template: Array) -> Array:
    """Correlate shapes with a template, from each start; the phase is their angle."""
    return ifft(spectra * template.conj()) * N_SAMPLES


def _choose_starts(match: Array, uprightness: float) -> tuple[Array, Array]:
    """Give the starts that fit best at a price for turning, and the turns there."""
    misfit = 2 - 2 * np.abs(match) + _NOISE**2
    price = uprightness * (1 - np.cos(np.angle(match))) / 2
    starts = (np.log(misfit) + price).argmin(axis=1)
    return starts, np.exp(1j * np.angle(match[np.arange(len(match)), starts]))


def _starts_by_shape(rings: Array) -> Array:
    """Give the place at which each ring matches the set's mean shape."""
    spectra = fft(rings) * _EMPHASIS
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True)
    some = spectra[:: len(spectra) // 24 + 1]
    likeness = [np.abs(_match(some, one)).max(axis=1).sum() for one in some]
    template, uprightness = some[np.argmax(likeness)], _TIE_BREAK
    for _ in range(5):
        starts, turns = _choose_starts(_match(spectra, template), uprightness)
        shifts = np.exp(2j * np.pi / N_SAMPLES * starts[:, None] * _ORDERS)
        usual = np.exp(1j * np.angle(turns.sum()))
        template = (spectra * shifts / turns[:, None]).sum(axis=0) * usual
        template /= np.linalg.norm(template)
        # Where the objects share an axis, only strong evidence turns one over.
        uprightness = _TIE_BREAK + 4 * np.abs(np.mean(turns**2)) ** 4
    return starts


def _are_round(radii: Array) -> bool:
    """Tell whether matched rings share no shape but the circle."""
    usual = radii.mean(axis=0)
    # Matching random lumps lines some of them up, so ask for more than their scatter.
    is_chance = usual.std() < (1.5 + 3 / len(radii)) * radii.std(axis=0).mean()
    departure = np.abs(usual / usual.mean() - 1).max()
    return departure < (_LUMPY if is_chance else _ROUND)


def _starts_by_direction(rings: Array) -> Array:
    """Give the place at which each ring lies to the right of its centre."""
    return -np.angle(fft(rings)[:, 1]) / (2 * np.pi) * N_SAMPLES


def _curvature(rings: Array) -> Array:
    """Give the smoothed curvature at each place."""
    sides = np.roll(rings, -1, axis=1) - rings
    turning = np.angle(sides * np.roll(sides, 1, axis=1).conj())
    turning = ndimage.gaussian_filter1d(turning, _CORNER_WIDTH, mode="wrap")
    return turning * N_SAMPLES / (2 * np.pi)


def _shared_corners(curvature: Array, most: int) -> Array:
    """Give the sharpest peaks of a mean curvature, in order from the very sharpest."""
    height = np.abs(curvature)
    highest = ndimage.maximum_filter1d(height, int(4 * _CORNER_WIDTH), mode="wrap")
    peaks = np.flatnonzero((height == highest) & (height > _SHARP))
    peaks = peaks[np.argsort(-height[peaks])[:most]]
    return np.sort((peaks - peaks[:1]) % N_SAMPLES) + peaks[:1]


def find_anchors(rings: Array, most: int) -> Array:
    """Give at most `most` corresponding places ``(n, K)``, rising along each ring."""
    starts = _starts_by_shape(rings)
    radii = _rolled(np.abs(rings), starts)
    if _are_round(radii):
        return _starts_by_direction(rings)[:, None]
    curvature = _rolled(_curvature(rings), starts)
    usual = curvature.mean(axis=0)
    corners = _shared_corners(usual, most)
    if not corners.size:
        return starts[:, None] + radii.mean(axis=0).argmax()

    # Each corner moves to the ring's own, but not past half-way to its neighbours.
    gaps = np.diff(corners, append=corners[0] + N_SAMPLES)
    anchors = []
    for corner, before, after in zip(corners, np.roll(gaps, 1), gaps, strict=True):
        moves = np.arange(-((before - 1) // 2), (after + 1) // 2)
        sharpness = curvature[:, (corner + moves) % N_SAMPLES]
        sharpness = sharpness / usual[corner % N_SAMPLES]
        price = (moves / (0.06 * N_SAMPLES)) ** 2 / 2
        anchors.append(corner + moves[(sharpness - price).argmax(axis=1)])
    return starts[:, None] + np.column_stack(anchors)
