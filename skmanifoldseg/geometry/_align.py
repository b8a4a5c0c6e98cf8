"""Resample polygons so that their points correspond."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import shapely

from .._limits import MAX_POINTS
from .._typing import Array
from ._contours import as_outlines, points_along, signed_area, to_polygons, unit_shapes
from ._numbering import N_SAMPLES, find_anchors

_USUAL_COUNTS = (32, 64, 128)
_FAITHFUL = 0.98  # the Dice with its outline that a typical contour should keep


def _normalise(outline: Array, row: int) -> Array:
    """Run clockwise from the leftmost point, so that the input's order is forgotten."""
    if not np.isfinite(outline).all():
        raise ValueError(f"Contour {row} contains NaN or infinity.")
    area = signed_area(outline - outline[0])
    if abs(area) <= 1e-9 * np.ptp(outline, axis=0).max() ** 2:
        raise ValueError(
            f"Contour {row} encloses nothing: its points are collinear, or are not in "
            "order round the outline."
        )
    outline = outline[:: 1 if area > 0 else -1]
    return np.roll(outline, -np.lexsort(outline.T[::-1])[0], axis=0)


def _resample(outlines: list[Array], anchors: Array, n_points: int) -> Array:
    """Put a point on each anchor, and space the others evenly between those."""
    knots = np.column_stack([anchors, anchors[:, 0] + N_SAMPLES]) / N_SAMPLES
    lengths = np.diff(knots).mean(axis=0)
    counts = np.ones(len(lengths), dtype=int)
    for _ in range(n_points - len(counts)):
        counts[(lengths / (counts + 0.5)).argmax()] += 1
    indices, wanted = np.r_[0, counts.cumsum()], np.arange(n_points)
    return np.array(
        [
            points_along(outline, np.interp(wanted, indices, shares))
            for outline, shares in zip(outlines, knots, strict=True)
        ]
    )


def _is_faithful(contours: Array, dense: Array) -> bool:
    """Tell, from a sample, whether contours have points enough for their outlines."""
    some = slice(None, None, len(contours) // 16 + 1)
    ours, theirs = to_polygons(contours[some]), to_polygons(dense[some])
    shared = shapely.area(shapely.intersection(ours, theirs))
    dice = 2 * shared / (shapely.area(ours) + shapely.area(theirs))
    return bool(np.median(dice) > _FAITHFUL)


def check_n_points(n_points: int | None) -> None:
    """Refuse a point count that no model could learn."""
    if n_points is not None and not (
        isinstance(n_points, Integral) and 3 <= n_points <= MAX_POINTS
    ):
        raise ValueError(
            f"n_points must be an integer from 3 to {MAX_POINTS:,}, not {n_points!r}."
        )


def align_contours(polygons: Iterable[Any], n_points: int | None = None) -> Array:
    """Resample polygons so that point k means the same place on each.

    Each polygon is matched to the set's mean shape, at whatever angle it lies.
    Corners that the set shares get a point of their own, and the other points are
    spaced evenly between them. Where the shape cannot tell, direction does: a
    symmetric object is turned as little as possible, and round ones start to the right
    of their centre. Align a whole training set in one call, because the numbering is
    learnt from the set.

    Parameters
    ----------
    polygons : iterable of array-like of shape (S, 2)
        Outlines with any point count, start and direction.
    n_points : int, default=None
        The points of each contour, from 3 to 2,000. None gives 32, or 64 or 128 if
        fewer would cut the outlines short.

    Returns
    -------
    ndarray of shape (n, n_points, 2)
        Points on the polygons, clockwise on screen.

    Examples
    --------
    >>> from skmanifoldseg.geometry import align_contours
    >>> kite = [(0, 0), (30, -10), (40, 0), (30, 10)]
    >>> turned = [(-10, 30), (0, 40), (5, 35), (10, 30), (0, 0)]
    >>> contours = align_contours([kite, turned], n_points=12)
    >>> bool(abs(contours[:, 0]).max() < 0.5)  # both start at the sharp end
    True
    """
    check_n_points(n_points)
    outlines = [_normalise(p, row) for row, p in enumerate(as_outlines(polygons))]
    shares = np.arange(N_SAMPLES) / N_SAMPLES
    dense = np.array([points_along(outline, shares) for outline in outlines])
    counts = _USUAL_COUNTS if n_points is None else (n_points,)
    anchors = find_anchors(unit_shapes(dense), most=counts[0])
    for count in counts:
        contours = _resample(outlines, anchors, count)
        if count == counts[-1] or _is_faithful(contours, dense):
            break
    return contours
