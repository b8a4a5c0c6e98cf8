"""PCA charts and their Gaussian-process parameterisations (equations 21 to 24)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.extmath import svd_flip

from .._records import Record
from .._typing import Array
from .kernels import farthest_first, rbf, spread

MAX_CENTRES = 32
WIDTHS = (0.5, 1.0, 2.0)
NOISE_RATIOS = np.logspace(-6, 3, 10)


@dataclass(frozen=True, eq=False)
class Charts(Record, tag="charts"):
    """The maps between points ``(..., D)`` and coordinates ``(..., M)`` of P patches.

    `points` uses only what NumPy and torch have in common, so the papers' search runs
    it on tensors, with ``xp=torch``. `patch` is one index, or an array that broadcasts
    against ``...``.
    """

    means: Any  # (P, D)
    axes: Any  # (P, M, D)
    low: Any  # (P, M), with `high` the box round the members' coordinates
    high: Any
    centres: Any  # (P, G, M), the inputs of the Gaussian process
    widths: Any  # (P, 1, 1)
    duals: Any  # (P, G, D)

    def coordinates(self, patch: Any, points: Any) -> Any:
        """Apply the chart (23)."""
        return ((points - self.means[patch])[..., None, :] * self.axes[patch]).sum(-1)

    def points(self, patch: Any, coordinates: Any, xp: Any = np) -> Any:
        """Apply the parameterisation (24)."""
        kernel = rbf(coordinates, self.centres[patch], self.widths[patch], xp)
        flat = xp.einsum("...m,...md->...d", coordinates, self.axes[patch])
        curved = xp.einsum("...g,...gd->...d", kernel, self.duals[patch])
        return self.means[patch] + flat + curved

    def project(self, patch: Any, points: Any) -> Any:
        """Move points on to the patch, within its bounds."""
        inside = self.coordinates(patch, points).clip(self.low[patch], self.high[patch])
        return self.points(patch, inside)


def _fit_process(inputs: Array, outputs: Array) -> tuple[Array, float, Array]:
    """Give the centres, width and dual coefficients of a sparse Gaussian process.

    A bounded set of centres (subset of regressors) keeps the cost linear in the
    number of inputs. The width and the noise maximise the marginal likelihood.
    """
    centres = inputs[farthest_first(inputs, [0], MAX_CENTRES)]
    energy = np.sum(outputs**2) + np.finfo(float).tiny
    fits = []
    for width in np.multiply(WIDTHS, spread(inputs)):
        values, vectors = np.linalg.eigh(rbf(centres, centres, width))
        # The floor keeps the duals small enough to be summed in float32.
        whiten = vectors / np.sqrt(values.clip(min=1e-6))
        u, s, vt = np.linalg.svd(rbf(inputs, centres, width) @ whiten, False)
        loadings = u.T @ outputs
        for noise in NOISE_RATIOS:
            misfit = 1 - s**2 / (s**2 + noise) @ (loadings**2).sum(axis=1) / energy
            cost = len(inputs) * np.log(misfit) + np.log1p(s**2 / noise).sum()
            duals = whiten @ (vt.T * s / (s**2 + noise)) @ loadings
            fits.append((cost, width, duals))
    _, width, duals = min(fits, key=lambda fit: fit[0])
    padding = ((0, MAX_CENTRES - len(centres)), (0, 0))
    return np.pad(centres, padding), width, np.pad(duals, padding)


def _fit_chart(points: Array, dimension: int) -> tuple[Any, ...]:
    """Give the fields of `Charts` for one patch."""
    mean = points.mean(axis=0)
    u, _, vt = np.linalg.svd(points - mean, full_matrices=False)
    axes = svd_flip(u, vt, u_based_decision=False)[1][:dimension]
    inputs = (points - mean) @ axes.T
    centres, width, duals = _fit_process(inputs, points - mean - inputs @ axes)
    return mean, axes, inputs.min(axis=0), inputs.max(axis=0), centres, [[width]], duals


def fit_charts(points: Array, patches: list[Array], dimension: int) -> Charts:
    """Fit a chart and a parameterisation to each patch."""
    fits = [_fit_chart(points[members], dimension) for members in patches]
    return Charts(*(np.stack(field) for field in zip(*fits, strict=True)))
