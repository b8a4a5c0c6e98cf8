"""The layout of contours, and their pose and shape."""

from typing import Any

import numpy as np
import shapely

from .._typing import Array


def as_contours(contours: Any) -> Array:
    """Give contours in the layout ``(n, S, 2)``.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        Flat rows read ``x0, y0, x1, ...``.

    Returns
    -------
    ndarray of shape (n, S, 2)
        The points, as float64.

    Raises
    ------
    ValueError
        If there are no contours, their point counts differ, or they have fewer
        than three points.
    """
    if isinstance(contours, list | tuple) or getattr(contours, "dtype", None) == "O":
        contours = [np.asarray(contour) for contour in contours]
        for i, contour in enumerate(contours):
            if contour.shape != contours[0].shape:
                raise ValueError(
                    f"Contour {i} has shape {contour.shape} but contour 0 has shape "
                    f"{contours[0].shape}: all need the same number of points."
                )
    points = np.asarray(contours, dtype=np.float64)
    if points.shape[:1] == (0,):
        raise ValueError("There are no contours: the set is empty.")
    if points.ndim == 2 and points.shape[1] == 2:
        raise ValueError(
            f"An array of shape {points.shape} is one contour without its batch axis; "
            "pass [contour]."
        )
    if points.ndim == 2 and points.shape[1] % 2 == 0:
        points = points.reshape(len(points), -1, 2)
    if points.ndim != 3 or points.shape[2] != 2:
        raise ValueError(
            f"Contours must have shape (n, S, 2) or (n, 2 * S), not {points.shape}."
        )
    if points.shape[1] < 3:
        raise ValueError(
            f"Contour 0, like all the others, has {points.shape[1]} points; "
            "an outline needs at least 3 points."
        )
    return points


def as_outlines(outlines: Any) -> list[Array]:
    """Give outlines that may differ in point count, each as ``(S, 2)``."""
    result = []
    for i, outline in enumerate(outlines):
        points = np.asarray(outline, dtype=np.float64)
        if points.ndim == 1 and points.size % 2 == 0:
            points = points.reshape(-1, 2)
        if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3:
            raise ValueError(
                f"Contour {i} has shape {np.shape(outline)}, but needs at least 3 "
                "points, as (S, 2). Pass a single contour as [contour]."
            )
        result.append(points)
    if not result:
        raise ValueError("There are no contours: the set is empty.")
    return result


def as_spacing(spacing: Any, n_contours: int) -> Array:
    """Give the pixel size ``(x, y)`` of each contour; None is 1, and NaN unknown."""
    pixel = np.asarray(1 if spacing is None else spacing, dtype=np.float64)
    if pixel.shape not in ((), (2,), (n_contours, 2)):
        raise ValueError(
            f"spacing must be a number, (x, y), or one (x, y) for each of the "
            f"{n_contours} contours, not of shape {pixel.shape}."
        )
    if (np.isinf(pixel) | (pixel <= 0)).any():
        raise ValueError("spacing must be positive and finite, or NaN if unknown.")
    return np.broadcast_to(pixel, (n_contours, 2))


def signed_area(contours: Array) -> Array:
    """Compute areas that are positive for contours running clockwise on screen.

    Parameters
    ----------
    contours : ndarray of shape (..., S, 2)
        The points.

    Returns
    -------
    ndarray of shape (...)
        The areas, in square pixels.
    """
    x, y = contours[..., 0], contours[..., 1]
    return (x * np.roll(y, -1, axis=-1) - y * np.roll(x, -1, axis=-1)).sum(axis=-1) / 2


def rms_radius(contours: Array) -> Array:
    """Compute the root mean square distance of each contour's points from their mean.

    Parameters
    ----------
    contours : ndarray of shape (..., S, 2)
        The points.

    Returns
    -------
    ndarray of shape (...)
        The radii, in pixels.
    """
    return np.sqrt(contours.var(axis=-2).sum(axis=-1))


def points_along(contour: Array, shares: Array) -> Array:
    """Give the points at shares of the way round a closed contour.

    Parameters
    ----------
    contour : ndarray of shape (S, 2)
        The points.
    shares : ndarray of shape (...)
        Shares of its length, from its first point. They wrap round at 1.

    Returns
    -------
    ndarray of shape (..., 2)
        The new points.
    """
    closed = np.vstack([contour, contour[:1]])
    along = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    wanted = shares % 1 * along[-1]
    return np.stack([np.interp(wanted, along, axis) for axis in closed.T], axis=-1)


def row_crossings(contour: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Find where a contour crosses the lines ``y = rows``, which are sorted.

    Gives each crossing's index in `rows`, its x, and 1 or -1 as it runs down or up.
    """
    ends = np.roll(contour, -1, axis=0)
    first, last = np.searchsorted(rows, [contour[:, 1], ends[:, 1]])
    counts = np.abs(last - first)
    edges = np.repeat(np.arange(len(contour)), counts)
    offsets = np.minimum(first, last) - (counts.cumsum() - counts)
    index = np.arange(len(edges)) + offsets[edges]
    (x, y), (dx, dy) = contour[edges].T, (ends - contour)[edges].T
    return index, x + (rows[index] - y) * dx / dy, np.sign(last - first)[edges]


def unit_shapes(contours: Array) -> Array:
    """Give contours as complex rows, centred and of RMS radius 1."""
    points = contours @ np.array([1, 1j])
    return (points - points.mean(axis=-1, keepdims=True)) / rms_radius(contours)[
        ..., None
    ]


def mean_shape(contours: Array) -> Array:
    """Compute the Procrustes mean: the shape left without position, size and angle.

    Parameters
    ----------
    contours : ndarray of shape (n, S, 2)
        Contours whose points correspond.

    Returns
    -------
    ndarray of shape (S, 2)
        The mean, centred, of RMS radius 1, and turned to the contours' mean angle.
    """
    shapes = unit_shapes(contours)
    mean = np.linalg.svd(shapes, full_matrices=False)[2][0]
    mean = mean * np.exp(1j * np.angle((shapes @ mean.conj()).sum()))
    return np.stack([mean.real, mean.imag], axis=-1) * np.sqrt(len(mean))


def to_polygons(contours: Any) -> Array:
    """Give the region inside each contour as a valid shapely geometry.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        The points.

    Returns
    -------
    ndarray of shape (n,)
        The regions. A contour that crosses itself gives all its lobes; one that is
        not finite, or has no area, gives an empty region.
    """
    points = as_contours(contours)
    finite = np.isfinite(points).all(axis=(1, 2), keepdims=True)
    polygons = shapely.polygons(np.where(finite, points, 0))
    return shapely.make_valid(polygons, method="structure", keep_collapsed=False)
