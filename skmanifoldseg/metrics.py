"""Agreement between contours, computed on the polygons and not on pixels.

Every metric takes contours ``(n, S, 2)`` or ``(n, 2 * S)``. Any two may differ
in point count, start and direction. No prediction drops out of a mean: a missed one
(with NaN in it) has no overlap and an infinite distance, and one that crosses itself
is judged by all its lobes and its whole length.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import shapely
from sklearn.metrics import make_scorer
from sklearn.utils import check_array

from ._typing import Array
from .geometry import as_contours, as_outlines, as_spacing, points_along, to_polygons

__all__ = [
    "average_distance",
    "dice_score",
    "f_measure",
    "get_scorer",
    "get_scorer_names",
    "hammoude_distance",
    "hausdorff_distance",
    "iou_score",
    "jaccard_distance",
    "mean_absolute_distance",
    "mean_sum_squared_distance",
]

F = TypeVar("F", bound=Callable[..., Any])

# Even samples of a curve; each one's distance to the other curve is exact.
_SHARES = np.arange(256) / 256

_PARAMETERS = """

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n, S, 2) or (n, 2 * S)
        The true and the predicted contours, in pixels.{extra}
    spacing : float or array-like of shape (2,) or (n, 2), default=None
        The size ``(x, y)`` of a pixel, for all images or for each. Distances are in
        its unit, and in pixels without it. They are NaN where it is. Ratios of areas
        do not depend on it.
    sample_weight : array-like of shape (n,), default=None
        The weights in the mean.
    average : bool, default=True
        Whether to give the mean, or a value for each contour.

    Returns
    -------
    float or ndarray of shape (n,)
        The metric.
    """


def _documented(extra: str = "") -> Callable[[F], F]:
    """Add the parameters that all metrics share to a docstring."""

    def add(function: F) -> F:
        function.__doc__ = (function.__doc__ or "").rstrip()
        function.__doc__ += _PARAMETERS.format(extra=extra)
        return function

    return add


def _stacked(contours: Any) -> Array:
    """Give ``(n, S, 2)``. Shorter contours repeat a point, which changes no metric."""
    if isinstance(contours, list | tuple) or getattr(contours, "dtype", None) == "O":
        outlines = as_outlines(contours)
        places = np.arange(max(map(len, outlines)))
        contours = [outline.take(places, axis=0, mode="clip") for outline in outlines]
    return as_contours(contours)


def _check_pair(y_true: Any, y_pred: Any, spacing: Any) -> tuple[Array, Array, Array]:
    """Give both sets as ``(n, S, 2)``, and the size of each pair's pixels."""
    true, predicted = _stacked(y_true), _stacked(y_pred)
    if len(true) != len(predicted):
        raise ValueError(
            f"There are {len(true)} true contours but {len(predicted)} predicted."
        )
    faulty = np.flatnonzero(~np.isfinite(true).all(axis=(1, 2)))
    if faulty.size:
        raise ValueError(f"True contour {faulty[0]} contains NaN or infinity.")
    return true, predicted, as_spacing(spacing, len(true))


def _summarise(values: Array, sample_weight: Any, average: bool) -> Any:
    if not average:
        return values
    if sample_weight is None:
        return float(values.mean())
    weights = check_array(sample_weight, ensure_2d=False, ensure_non_negative=True)
    if weights.shape != values.shape or not weights.any():
        raise ValueError(f"sample_weight must be {len(values)} weights, not all zero.")
    # Leaving weightless rows out keeps 0 * inf from making the mean NaN.
    return float(np.average(values[weights > 0], weights=weights[weights > 0]))


def _dice(y_true: Any, y_pred: Any, spacing: Any) -> Array:
    true, predicted = map(to_polygons, _check_pair(y_true, y_pred, spacing)[:2])
    shared = shapely.area(shapely.intersection(true, predicted))
    total = shapely.area(true) + shapely.area(predicted)
    return (2 * shared / np.where(total > 0, total, 1)).clip(max=1)


def _gaps(source: Array, target: Array, shares: Array = _SHARES) -> Array:
    """Give the distances to `target` from points along `source`."""
    curve = shapely.LineString(np.vstack([target, target[:1]]))
    return shapely.distance(shapely.points(points_along(source, shares)), curve)


def _mean_gap(source: Array, target: Array, power: int = 1) -> float:
    return float(np.mean(_gaps(source, target) ** power))


def _greatest_gap(source: Array, target: Array) -> float:
    """Close in on the highest peaks, which lie between the samples."""
    gaps, step = _gaps(source, target), _SHARES[1]
    is_peak = (gaps >= np.roll(gaps, 1)) & (gaps >= np.roll(gaps, -1))
    peaks = _SHARES[np.argsort(gaps * is_peak)[-4:]]
    for _ in range(8):
        shares = peaks[:, None] + step * np.linspace(-1, 1, 9)
        gaps, step = _gaps(source, target, shares), step / 4
        peaks = shares[np.arange(len(peaks)), gaps.argmax(axis=1)]
    return float(gaps.max())


def _distance(
    y_true: Any,
    y_pred: Any,
    spacing: Any,
    one_way: Callable[[Array, Array], Any],
    both_ways: Callable[[list[float]], Any] | None,
) -> Array:
    """Measure each pair from the prediction and, with `both_ways`, to it."""
    values = []
    pairs = zip(*_check_pair(y_true, y_pred, spacing), strict=True)
    for true, predicted, pixel in pairs:
        true, predicted = true * pixel, predicted * pixel
        if not np.isfinite(predicted).all():
            values.append(np.nan if np.isnan(pixel).any() else np.inf)
            continue
        value = one_way(predicted, true)
        if both_ways is not None:
            value = both_ways([value, one_way(true, predicted)])
        values.append(value)
    return np.array(values)


@_documented()
def dice_score(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute twice the shared area over the sum of the areas: also `f_measure`."""
    return _summarise(_dice(y_true, y_pred, spacing), sample_weight, average)


@_documented()
def iou_score(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the area of the intersection over that of the union."""
    dice = _dice(y_true, y_pred, spacing)
    return _summarise(dice / (2 - dice), sample_weight, average)


@_documented()
def jaccard_distance(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the share of the union that is not shared: also `hammoude_distance`."""
    return 1 - iou_score(
        y_true, y_pred, spacing=spacing, sample_weight=sample_weight, average=average
    )


f_measure = dice_score
hammoude_distance = jaccard_distance


@_documented(
    """
    percentile : float, default=100
        Below 100, this percentile of each curve's distances replaces their maximum;
        the greater of the two is given."""
)
def hausdorff_distance(
    y_true: Any,
    y_pred: Any,
    *,
    percentile: float = 100,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the greatest distance from a point of either curve to the other."""
    if not 0 <= percentile <= 100:
        raise ValueError(f"percentile must be from 0 to 100, not {percentile}.")

    def one_way(source: Array, target: Array) -> Any:
        if percentile == 100:
            return _greatest_gap(source, target)
        return np.percentile(_gaps(source, target), percentile)

    values = _distance(y_true, y_pred, spacing, one_way, max)
    return _summarise(values, sample_weight, average)


@_documented()
def average_distance(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the mean distance, along the predicted curve, to the true one."""
    values = _distance(y_true, y_pred, spacing, _mean_gap, None)
    return _summarise(values, sample_weight, average)


@_documented()
def mean_absolute_distance(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the mean of `average_distance` in both directions (MAD)."""
    values = _distance(y_true, y_pred, spacing, _mean_gap, np.mean)
    return _summarise(values, sample_weight, average)


@_documented()
def mean_sum_squared_distance(
    y_true: Any,
    y_pred: Any,
    *,
    spacing: Any = None,
    sample_weight: Any = None,
    average: bool = True,
) -> Any:
    """Compute the mean squared distance between the curves, both ways (MSSD)."""
    values = _distance(y_true, y_pred, spacing, partial(_mean_gap, power=2), np.mean)
    return _summarise(values, sample_weight, average)


_SCORERS: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    "dice": (dice_score, {}),
    "f_measure": (f_measure, {}),
    "iou": (iou_score, {}),
    "neg_jaccard_distance": (jaccard_distance, {}),
    "neg_hammoude_distance": (hammoude_distance, {}),
    "neg_hausdorff_distance": (hausdorff_distance, {}),
    "neg_hausdorff_distance_95": (hausdorff_distance, {"percentile": 95}),
    "neg_average_distance": (average_distance, {}),
    "neg_mean_absolute_distance": (mean_absolute_distance, {}),
    "neg_mean_sum_squared_distance": (mean_sum_squared_distance, {}),
}


def get_scorer_names() -> list[str]:
    """List the names that `get_scorer` takes.

    Returns
    -------
    list of str
        The names.
    """
    return list(_SCORERS)


def get_scorer(name: str, *, spacing: Any = None) -> Any:
    """Give a metric as a scorer, for ``GridSearchCV(scoring=...)`` and its kin.

    Parameters
    ----------
    name : str
        One of `get_scorer_names`. Distances are negated, so that greater is better.
    spacing : float or array-like of shape (2,), default=None
        The size of a pixel in all images. For one spacing an image, enable metadata
        routing and call ``set_score_request(spacing=True)`` on the scorer.

    Returns
    -------
    callable
        The scorer.

    Examples
    --------
    >>> from skmanifoldseg.metrics import get_scorer
    >>> scoring = {"dice": get_scorer("dice"), "mm": get_scorer(
    ...     "neg_hausdorff_distance", spacing=(0.3, 0.15))}
    """
    if name not in _SCORERS:
        raise ValueError(f"name must be one of {get_scorer_names()}, not {name!r}.")
    metric, options = _SCORERS[name]
    if spacing is not None:
        options = {**options, "spacing": spacing}
    return make_scorer(metric, greater_is_better=not name.startswith("neg"), **options)
