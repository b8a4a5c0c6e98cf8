"""Let each measurement take one contour or many, in pixels or millimetres."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .._typing import Array
from ..geometry import as_contours, as_outlines, as_spacing

F = TypeVar("F", bound=Callable[..., Any])

_PARAMETERS = """Parameters
    ----------
    contours : array-like of shape (S, 2), (n, S, 2) or (n, 2 * S), or Segmentation
        One contour or a batch, in pixels. A list may mix point counts. The frames of
        a `~skmanifoldseg.Segmentation` that were not found give NaN.
    spacing : float or array-like of shape (2,) or (n, 2), default=None
        The size ``(x, y)`` of a pixel in mm, for all contours or for each."""


def documented(function: F) -> F:
    """Fill in the parameters that the measurements share."""
    function.__doc__ = (function.__doc__ or "").replace("{parameters}", _PARAMETERS)
    return function


def found_only(contours: Any) -> Any:
    """Give a Segmentation's contours, NaN where not found; other input as it is."""
    if not (hasattr(contours, "contours") and hasattr(contours, "found")):
        return contours
    found = np.asarray(contours.found, dtype=bool)
    return np.where(found[:, None, None], as_contours(contours.contours), np.nan)


def scaled(contours: Any, spacing: Any) -> tuple[list[Array], bool]:
    """Give a batch in the unit of the spacing, and whether it was a single contour."""
    contours = found_only(contours)
    if hasattr(contours, "to_numpy"):
        contours = contours.to_numpy()
    is_single = len(contours) > 0 and np.size(contours[0]) <= 2
    outlines = as_outlines([contours] if is_single else contours)
    pixels = as_spacing(spacing, len(outlines))
    return [a * pixel for a, pixel in zip(outlines, pixels, strict=True)], is_single


def unbatched(values: Any, is_single: bool) -> Any:
    """Give an array for a batch; for a single contour, its own value."""
    values = np.asarray(values)
    if not is_single:
        return values
    return float(values[0]) if values.ndim == 1 else values[0]


def measure_each(function: Callable[[Array], Any], contours: Any, spacing: Any) -> Any:
    """Apply a function of one outline with square pixels."""
    outlines, is_single = scaled(contours, spacing)
    return unbatched([function(outline) for outline in outlines], is_single)
