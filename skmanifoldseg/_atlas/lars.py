"""Landmarks by least angle regression (equations 6 to 10)."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from .._typing import Array
from .atlas import Atlas
from .kernels import farthest_first, rbf, spread

MAX_CANDIDATES = 256


def noise_variance(kernel: Array, angles: Array) -> float:
    """Estimate the variance in (9) by least squares on the kernel's leading directions.

    The paper's unconstrained fit interpolates the angles and so leaves no residual.
    """
    u, s, _ = np.linalg.svd(kernel, full_matrices=False)
    basis = u[:, : min(np.count_nonzero(s > 1e-3 * s[0]), len(angles) // 2)]
    residual = angles - basis @ (basis.T @ angles)
    return max(float(residual @ residual) / (len(angles) - basis.shape[1]), 1e-12)


def risk(kernel: Array, angles: Array, path: Array, variance: float) -> Array:
    """Give the risk (9) of each column of coefficients in a LARS path."""
    errors = ((angles[:, None] - kernel @ path) ** 2).sum(axis=0)
    return errors / variance - len(angles) + 2 * np.count_nonzero(path, axis=0)


def patch_landmarks(coordinates: Array, angles: Array, limit: int) -> Array:
    """Give the 1 to `limit` members of a patch whose kernels minimise the risk (10)."""
    candidates = np.array(farthest_first(coordinates, [0], MAX_CANDIDATES))
    kernel = rbf(coordinates, coordinates[candidates], spread(coordinates) / 2)
    # LARS assumes an intercept and columns of equal norm.
    kernel -= kernel.mean(axis=0)
    kernel /= np.linalg.norm(kernel, axis=0).clip(min=1e-12)
    angles = angles - angles.mean()
    with warnings.catch_warnings():
        # Neighbouring kernels are nearly collinear; LARS drops one and says so.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # The lasso variant solves (8) exactly; some of its steps drop a column.
        path = lars_path(kernel, angles, max_iter=2 * limit, method="lasso")[2]
    path = path[:, np.count_nonzero(path, axis=0) <= limit]
    best = risk(kernel, angles, path, noise_variance(kernel, angles)).argmin()
    active = candidates[np.flatnonzero(path[:, best])]
    return active if active.size else np.linalg.norm(coordinates, axis=1).argmin()[None]


def select_landmarks(atlas: Atlas, limit: int) -> list[int]:
    """Give the landmarks as member indices; patches share `limit` by their size."""
    landmarks: list[int] = []
    spare = max(limit - atlas.n_patches, 0)
    for patch in range(atlas.n_patches):
        members = np.flatnonzero(atlas.patches == patch)
        share = 1 + spare * len(members) // len(atlas.patches)
        chosen = patch_landmarks(
            atlas.coordinates[members], atlas.angles[members], share
        )
        landmarks.extend(members[chosen].tolist())
    return landmarks
