"""Volumes of a ventricle, from one view, two views or a stack of slices."""

from typing import Any

import numpy as np

from .._typing import Array
from ..geometry import row_crossings
from ._axis import base_and_apex
from ._batch import documented, scaled, unbatched
from ._plane import area, long_axis

N_DISCS = 20

_LEVELS = (np.arange(N_DISCS) + 0.5) / N_DISCS


def _in_unit(volume: Any, spacing: Any) -> Any:
    """Turn mm³ into ml, and leave cubic pixels as they are."""
    return volume if spacing is None else volume / 1000


def _diameters(outline: Array) -> tuple[float, Array]:
    """Give the long axis's length, and the outline's width across it at each disc."""
    base, apex = base_and_apex(outline)
    length = np.hypot(*(apex - base))
    if not length > 0:
        return length, np.zeros(N_DISCS)
    x, y = (apex - base) / length
    upright = (outline - base) @ np.array([[y, x], [-x, y]])
    discs, across, directions = row_crossings(upright, _LEVELS * length)
    return length, np.abs(np.bincount(discs, across * directions, N_DISCS))


def _discs(contours: Any, spacing: Any) -> tuple[Array, Array, bool]:
    """Give lengths ``(n,)``, diameters ``(n, 20)``, and whether n was implied."""
    outlines, is_single = scaled(contours, spacing)
    lengths, diameters = zip(*map(_diameters, outlines), strict=True)
    return np.array(lengths), np.array(diameters), is_single


@documented
def area_length_volume(contours: Any, spacing: Any = None) -> Any:
    """Compute the volume ``8 A² / (3 π L)`` from a long-axis view's area and length.

    {parameters}

    Returns
    -------
    float or ndarray of shape (n,)
        The volume in ml, or in cubic pixels without `spacing`.
    """
    length = long_axis(contours, spacing)
    length += length == 0  # a single point has no area either
    return _in_unit(8 * area(contours, spacing) ** 2 / (3 * np.pi * length), spacing)


@documented
def simpson_volume(contours: Any, spacing: Any = None) -> Any:
    """Compute the volume from one long-axis view, as 20 round discs.

    {parameters}

    Returns
    -------
    float or ndarray of shape (n,)
        The volume in ml, or in cubic pixels without `spacing`.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldseg import measure
    >>> turn = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    >>> ellipse = np.c_[50 * np.cos(turn), 80 * np.sin(turn)]
    >>> round(measure.simpson_volume(ellipse, spacing=0.5))  # 4/3 π 25² 40 mm³
    105
    """
    lengths, diameters, is_single = _discs(contours, spacing)
    volumes = np.pi / 4 * (diameters**2).mean(axis=1) * lengths
    return unbatched(_in_unit(volumes, spacing), is_single)


def biplane_volume(
    four_chamber: Any, two_chamber: Any, spacing: Any = None, spacing_2ch: Any = None
) -> Any:
    """Compute the volume from two long-axis views, as 20 elliptic discs (Simpson).

    Each view is cut into 20 along its own long axis. The longer of the two axes gives
    the discs' height, since a foreshortened view can only be too short.

    Parameters
    ----------
    four_chamber, two_chamber : array-like of shape (S, 2), (n, S, 2) or (n, 2 * S)
        The contours of the same phase in the two views, in pixels.
    spacing : float or array-like of shape (2,) or (n, 2), default=None
        The size ``(x, y)`` of a pixel in mm, for all contours or for each.
    spacing_2ch : float or array-like of shape (2,) or (n, 2), default=None
        The same for the two-chamber view, where it differs from `spacing`.

    Returns
    -------
    float or ndarray of shape (n,)
        The volume in ml, or in cubic pixels without `spacing`.
    """
    if spacing is None and spacing_2ch is not None:
        raise ValueError("spacing_2ch needs the four-chamber view's spacing too.")
    lengths, diameters, is_single = _discs(four_chamber, spacing)
    other_lengths, others, _ = _discs(
        two_chamber, spacing if spacing_2ch is None else spacing_2ch
    )
    if len(lengths) != len(others):
        raise ValueError(
            f"There are {len(lengths)} four-chamber contours but {len(others)} "
            "two-chamber ones; each volume needs one of each."
        )
    sections = np.pi / 4 * (diameters * others).mean(axis=1)
    volumes = sections * np.maximum(lengths, other_lengths)
    return unbatched(_in_unit(volumes, spacing), is_single)


def stack_volume(contours: Any, spacing: Any = None, *, slice_distance: float) -> float:
    """Compute the volume of parallel slices: their areas times their distance.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        A contour for each slice that shows the object, in pixels.
    spacing : float or array-like of shape (2,) or (n, 2), default=None
        The size ``(x, y)`` of a pixel in mm, for all slices or for each.
    slice_distance : float
        The distance between the centres of neighbouring slices, gap included: in mm,
        or in pixels without `spacing`.

    Returns
    -------
    float
        The volume in ml, or in cubic pixels without `spacing`.
    """
    if slice_distance is None or not 0 < slice_distance < np.inf:
        raise ValueError(f"slice_distance must be positive, not {slice_distance}.")
    return float(_in_unit(np.sum(area(contours, spacing)) * slice_distance, spacing))


def ejection_fraction(edv: Any, esv: Any) -> Any:
    """Compute the share of the end-diastolic volume that a beat ejects.

    Parameters
    ----------
    edv, esv : float or array-like of shape (n,)
        The end-diastolic and end-systolic volumes, in one unit.

    Returns
    -------
    float or ndarray of shape (n,)
        The ejection fraction, in per cent. It is negative if the end-systolic volume
        is the greater.

    Examples
    --------
    >>> from skmanifoldseg import measure
    >>> measure.ejection_fraction(120, 48)
    60.0
    """
    full, emptied = (np.asarray(v, dtype=float) for v in (edv, esv))
    if full.shape != emptied.shape or full.ndim > 1:
        raise ValueError(
            "ejection_fraction takes two volumes, or two equally long lists of them, "
            f"not arrays of shapes {full.shape} and {emptied.shape}."
        )
    if (full <= 0).any() or (emptied < 0).any():
        raise ValueError("Volumes must be positive.")
    fraction = 100 * (full - emptied) / full
    return fraction if fraction.ndim else float(fraction)
