"""Local tangent spaces and the intrinsic dimension (equations 18 to 20)."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

from .._typing import Array

EXPLAINED_VARIANCE = 0.9


def _centred(points: Array, neighbors: Array) -> Iterator[Array]:
    """Yield the centred neighbourhoods ``(batch, k, D)``, a few at a time."""
    batch_size = max(1, 2**21 // (neighbors.shape[1] * points.shape[1]))
    for rows in gen_batches(len(points), batch_size):
        local = points[neighbors[rows]]
        yield local - local.mean(axis=1, keepdims=True)


def local_spectra(points: Array, neighbors: Array) -> Array:
    """Give the falling eigenvalues of each neighbourhood's covariance (18)."""
    singular = [np.linalg.svd(x, compute_uv=False) for x in _centred(points, neighbors)]
    return np.concatenate(singular) ** 2 / (neighbors.shape[1] - 1)


def intrinsic_dimension(spectra: Array, rule: str) -> int:
    """Give the median local dimension, by explained variance or largest drop (19)."""
    if rule == "drop":
        local = np.diff(spectra, axis=1, append=0).argmin(axis=1)
    else:
        explained = spectra.cumsum(axis=1)
        local = (explained < EXPLAINED_VARIANCE * explained[:, -1:]).sum(axis=1)
    return int(np.ceil(np.median(local))) + 1


def tangent_spaces(points: Array, neighbors: Array, dimension: int) -> Array:
    """Give an orthonormal basis ``(n, M, D)`` of each neighbourhood's main axes."""
    return np.concatenate(
        [
            np.linalg.svd(local, full_matrices=False)[2][:, :dimension].copy()
            for local in _centred(points, neighbors)
        ]
    )


def principal_angles(bases: Array, other: Array) -> Array:
    """Give the rising angles (20) between subspaces with orthonormal rows."""
    cosines = np.linalg.svd(bases @ other.swapaxes(-1, -2), compute_uv=False)
    return np.arccos(cosines.clip(max=1))
