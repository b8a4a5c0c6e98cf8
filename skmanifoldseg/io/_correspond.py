"""Decide whether a set's points correspond, and align them if they do not."""

import warnings
from collections.abc import Sequence
from itertools import compress

import numpy as np
import shapely

from .._typing import Array
from .._validation.contours import check_training_set
from ..geometry import align_contours, signed_area, unit_shapes
from ._contours import listed

# A polygon with more points was traced or computed, not placed point by point.
MAX_DRAWN_POINTS = 100


def _accepted(contours: Array, strict: bool) -> bool:
    """Tell whether ``fit`` would take the contours; if `strict`, without a warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("error" if strict else "ignore", UserWarning)
        try:
            check_training_set(contours)
        except (ValueError, UserWarning):
            return False
    return True


def _scatter(contours: Array) -> float:
    """Give the RMS distance of the shapes from their mean, in RMS radii."""
    shapes = unit_shapes(contours)
    explained = np.linalg.norm(shapes, 2) ** 2 / shapes.size
    return float(np.sqrt(max(1 - explained, 0)))


def _check_outlines(polygons: Sequence[Array], ids: Sequence[str]) -> None:
    """Refuse points that do not run once round an object."""
    owners = np.repeat(np.arange(len(polygons)), [len(p) for p in polygons])
    rings = shapely.linearrings(np.concatenate(polygons), indices=owners)
    hulls = shapely.convex_hull(rings)
    areas = np.abs([signed_area(p - p[0]) for p in polygons])
    flat = areas <= 1e-6 * shapely.length(hulls) ** 2
    tangled = ~shapely.is_simple(rings) & (
        shapely.length(rings) > 1.6 * shapely.length(hulls)
    )
    if faulty := list(compress(ids, flat | tangled)):
        raise ValueError(
            f"The points of {listed(faulty)} do not run round an "
            "outline. Put them in order, number the rows of a long table in a column "
            "named point, or pick the outline from a set of landmarks with points=."
        )


def correspond(
    polygons: Sequence[Array], ids: Sequence[str], numbered: bool, n_points: int | None
) -> Array:
    """Give the polygons as they are if their points correspond, and else aligned.

    Points that their format numbers are trusted as far as ``fit`` trusts them. Drawn
    polygons may share a point count by chance, so theirs must also agree about as
    well as aligned ones would.
    """
    _check_outlines(polygons, ids)
    count = len(polygons[0])
    traced = not numbered and count > MAX_DRAWN_POINTS
    if (
        traced
        or n_points not in (None, count)
        or any(len(p) != count for p in polygons)
    ):
        return align_contours(polygons, n_points)
    contours = np.array(polygons)
    if _accepted(contours, strict=not numbered) and (
        numbered
        or _scatter(contours) <= 1.25 * _scatter(align_contours(polygons, 32)) + 0.01
    ):
        return contours
    return align_contours(polygons, n_points)
