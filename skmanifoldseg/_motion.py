"""How flat contours move from frame to frame: a filter, and a smoother."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded

from ._atlas.charts import Charts
from ._typing import Array

# The share of a surprise that goes into the contour and into its velocity.
CHART_GAINS, RESIDUAL_GAINS = (0.7, 0.4), (0.4, 0.1)
DAMPING = 0.8  # of the velocity, in each frame
ORDER = 3  # of the differences that smoothing keeps small
STIFFNESSES = np.logspace(-2, 2, 13)  # stiffer ones flatten the beats of the clip


def _nearest_axes(charts: Charts, point: Array) -> Array:
    """Give the axes ``(M, D)`` of the chart whose middle is nearest."""
    return charts.axes[np.square(charts.means - point).sum(axis=1).argmin()]


class MotionFilter:
    """Follows a contour that keeps its velocity, without looking ahead.

    It follows closely what moves within the local chart, where real contours vary,
    and loosely the rest, which is more often noise.
    """

    def __init__(self, charts: Charts, point: Array) -> None:
        self.charts, self.point = charts, point
        self.velocity = np.zeros_like(point)

    @property
    def expected(self) -> Array:
        """The contour of the next frame."""
        return self.point + self.velocity

    def update(self, measured: Array) -> None:
        """Move on by one frame."""
        axes = _nearest_axes(self.charts, self.point)
        surprise = measured - self.expected
        within = surprise @ axes.T @ axes
        step, push = np.c_[CHART_GAINS, RESIDUAL_GAINS] @ [within, surprise - within]
        self.point = self.expected + step
        self.velocity = DAMPING * (self.velocity + push)


def _smooth_columns(values: Array, weights: Array) -> Array:
    """Give each column the Whittaker smoother of the greatest marginal likelihood."""
    n, n_free = len(values), np.count_nonzero(weights) - ORDER
    differences = sparse.eye(n, format="csr")
    for _ in range(ORDER):
        differences = differences[1:] - differences[:-1]
    penalty = differences.T @ differences
    bands = np.array([np.pad(penalty.diagonal(k), (0, k)) for k in range(ORDER + 1)])
    weighted = weights[:, None] * values
    best, least = values.copy(), np.full(values.shape[1], np.inf)
    for stiffness in STIFFNESSES:
        system = stiffness * bands
        system[0] += weights
        factor = cholesky_banded(system, lower=True)
        smooth = cho_solve_banded((factor, True), weighted)
        misfit = (weighted * (values - smooth)).sum(axis=0).clip(min=1e-12)
        cost = n_free * np.log(misfit) + 2 * np.log(factor[0]).sum()
        cost -= (n - ORDER) * np.log(stiffness)
        # A second round on what is left gives back the peaks that the first took off.
        smooth += cho_solve_banded((factor, True), weighted - weights[:, None] * smooth)
        best[:, cost < least] = smooth[:, cost < least]
        least = np.minimum(cost, least)
    return best


def smooth(points: Array, weights: Array) -> Array:
    """Smooth contours ``(n, D)`` forwards and backwards, and bridge those of weight 0.

    The clip itself says how stiff each direction is, so that a beat keeps its depth
    at any frame rate while directions that hold only noise come to rest.
    """
    used = weights > 0
    if np.count_nonzero(used) <= 2 * ORDER:
        return points
    mean = points[used].mean(axis=0)
    axes = np.linalg.svd(points[used] - mean, full_matrices=False)[2]
    coordinates = _smooth_columns(
        (points - mean) @ axes.T, weights / weights[used].mean()
    )
    # Before the first sighting and after the last, the contour stays where it is.
    frames = np.arange(len(points)).clip(*np.flatnonzero(used)[[0, -1]])
    return mean + coordinates[frames] @ axes
