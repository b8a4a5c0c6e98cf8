"""Find the base and the apex of a ventricle from its outline alone.

A *rim* is the outline's convex hull, as evenly spaced complex points. A *cap* weighs
the points of the rim that lie nearly the farthest in some direction.
"""

import numpy as np
import shapely

from .._typing import Array
from ..geometry import points_along

_SHARES = np.arange(256) / 256
_DIRECTIONS = np.exp(2j * np.pi * np.arange(180) / 180)
_CAP_DEPTH = 0.04  # over the diameter
# A cap's weight over that of one three times as deep: 0.58 on a curve, 1 on a face.
_FLAT = 0.64


def _cap(heights: Array, depth: float) -> Array:
    return (1 - (heights.max(axis=-1, keepdims=True) - heights) / depth).clip(min=0)


def _find_base(rim: Array, depth: float) -> complex | None:
    """Give the middle of the flat face that the far end lies opposite, if any."""
    heights = (_DIRECTIONS[:, None] * rim).real
    caps = _cap(heights, depth)
    flatness = caps.sum(axis=1) / _cap(heights, 3 * depth).sum(axis=1)
    caps = caps.clip(max=0.5)  # so that a slight tilt does not shift a face's middle
    middles = caps @ rim / caps.sum(axis=1)
    # A straight side wall is flat too, but the far end lies along it, not across.
    reach = np.abs(middles[:, None] - rim[::2]).max(axis=1)
    across = np.ptp(heights, axis=1)
    # The base of a dome counts even where the dome is wider than it is high.
    is_dome = (flatness > 0.75) & (across > 0.97 * reach)
    best = (flatness * across / np.sqrt(reach) * (1 + is_dome)).argmax()
    return middles[best] if flatness[best] > _FLAT else None


def base_and_apex(outline: Array) -> Array:
    """Give both ends ``(2, 2)`` of the long axis of an outline with square pixels."""
    if not np.isfinite(outline).all():
        return np.full((2, 2), np.nan)
    hull = shapely.convex_hull(shapely.linestrings(outline))
    if hull.area <= 1e-9 * hull.length**2:
        return outline[np.lexsort(outline.T)[[-1, 0]]]
    rim = points_along(shapely.get_coordinates(hull), _SHARES) @ np.array([1, 1j])
    spans = np.abs(rim[::2, None] - rim[::2])
    depth = _CAP_DEPTH * spans.max()

    def opposite(point: complex) -> complex:
        return np.average(rim, weights=_cap(np.abs(rim - point), depth))

    base = _find_base(rim, depth)
    if base is None:
        base = opposite(rim[::2][spans.max(axis=1).argmax()])
    apex = opposite(base)
    # A cap's middle lies a little inside, so carry the axis on to the hull.
    line = np.array([2 * base - apex, 2 * apex - base])
    chord = hull & shapely.linestrings(line.real, line.imag)
    ends = shapely.get_coordinates(chord)
    return ends[np.abs(ends @ np.array([1, 1j]) - base).argsort()[[0, -1]]]
