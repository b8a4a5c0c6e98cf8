"""Measurements within the image plane."""

from typing import Any

import numpy as np

from .._typing import Array
from ..geometry import as_spacing, to_polygons
from ._axis import base_and_apex
from ._batch import documented, measure_each


def _area(outline: Array) -> float:
    return to_polygons(outline[None])[0].area if np.isfinite(outline).all() else np.nan


def _perimeter(outline: Array) -> float:
    return np.hypot(*(outline - np.roll(outline, 1, axis=0)).T).sum()


@documented
def area(contours: Any, spacing: Any = None) -> Any:
    """Compute the enclosed area. A contour that crosses itself counts all its lobes.

    {parameters}

    Returns
    -------
    float or ndarray of shape (n,)
        The area in mm², or in square pixels without `spacing`.

    Examples
    --------
    >>> from skmanifoldseg import measure
    >>> measure.area([(0, 0), (10, 0), (10, 20), (0, 20)], spacing=(0.5, 0.25))
    25.0
    """
    return measure_each(_area, contours, spacing)


@documented
def perimeter(contours: Any, spacing: Any = None) -> Any:
    """Compute the length of the closed contour.

    {parameters}

    Returns
    -------
    float or ndarray of shape (n,)
        The length in mm, or in pixels without `spacing`.
    """
    return measure_each(_perimeter, contours, spacing)


@documented
def long_axis_ends(contours: Any, spacing: Any = None) -> Array:
    """Find the middle of a ventricle's base, and its apex.

    The base is the flat face opposite the far end, and the apex is that end. They are
    found from the outline, not from its numbering. An outline with no flat face, such
    as an ellipse, gives the ends of its longest diameter.

    {parameters}

    Returns
    -------
    ndarray of shape (2, 2) or (n, 2, 2)
        The base, then the apex, as ``(x, y)`` in pixels even with `spacing`.
    """
    ends = measure_each(base_and_apex, contours, spacing)
    pixels = as_spacing(spacing, ends.size // 4)
    return ends / pixels.reshape(*ends.shape[:-2], 1, 2)


@documented
def long_axis(contours: Any, spacing: Any = None) -> Any:
    """Compute the distance from the middle of the base to the apex.

    `long_axis_ends` says how they are found.

    {parameters}

    Returns
    -------
    float or ndarray of shape (n,)
        The length in mm, or in pixels without `spacing`.
    """
    return measure_each(
        lambda outline: np.hypot(*np.subtract(*base_and_apex(outline))),
        contours,
        spacing,
    )
