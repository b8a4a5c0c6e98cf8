"""Decide whether a set's points correspond, and align them if they do not."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import shapely

from .._typing import Array
from .._validation.contours import check_training_set, find_strays
from ..geometry import align_contours, signed_area, unit_shapes
from ._contours import listed

# A polygon with more points was traced or computed, not placed point by point.
MAX_DRAWN_POINTS = 100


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


def _check_landmarks(polygons: Sequence[Array], ids: Sequence[str]) -> None:
    """Refuse numbered points as ``fit`` would, but by the name of their image."""
    count = _usual_count(polygons)
    if odd := [name for name, p in zip(ids, polygons, strict=True) if len(p) != count]:
        raise ValueError(f"Most contours have {count} points, but not {listed(odd)}.")
    try:
        check_training_set(np.array(polygons))
    except ValueError as error:
        raise ValueError(
            re.sub(
                r"^Contour (\d+)",
                lambda row: f"The contour of {ids[int(row[1])]}",
                str(error),
            )
        ) from None


def _usual_count(polygons: Sequence[Array]) -> int | None:
    """Give the point count that most polygons have, if there is one."""
    ((count, n),) = Counter(map(len, polygons)).most_common(1)
    return count if n > len(polygons) / 2 else None


def _drawn_alike(polygons: Sequence[Array]) -> bool:
    """Tell whether drawn polygons correspond, or at most share a count by chance."""
    if len(set(map(len, polygons))) > 1 or len(polygons[0]) > MAX_DRAWN_POINTS:
        return False
    contours = np.array(polygons)
    if find_strays(contours)[0].any():  # of these, the check below would only warn
        return False
    try:
        check_training_set(contours)
    except ValueError:
        return False
    return _scatter(contours) <= 1.25 * _scatter(align_contours(polygons, 32)) + 0.01


def correspond(
    polygons: Sequence[Array], ids: Sequence[str], numbered: bool, n_points: int | None
) -> Array:
    """Give the polygons as they are if their points correspond, and else aligned.

    Points that their format numbers are landmarks, and one faulty row must not cost
    the whole set its numbering: they are aligned only if `n_points` asks for it.
    """
    _check_outlines(polygons, ids)
    count = _usual_count(polygons)
    if count is None or n_points not in (None, count):
        return align_contours(polygons, n_points)
    if numbered:
        try:
            _check_landmarks(polygons, ids)
        except ValueError as error:
            if n_points is not None:
                return align_contours(polygons, n_points)
            raise ValueError(
                f"{error} If the points are not landmarks, give n_points=32 to number "
                "all contours anew."
            ) from None
    elif not _drawn_alike(polygons):
        return align_contours(polygons, n_points)
    return np.array(polygons)
