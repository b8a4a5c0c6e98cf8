"""The atlas: every patch, with its chart and its members."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from .._records import Record
from .._typing import Array
from .charts import Charts, fit_charts
from .patches import find_patches
from .tangents import (
    intrinsic_dimension,
    local_spectra,
    principal_angles,
    tangent_spaces,
)

_BATCH_SIZE = 1024


@dataclass(frozen=True, eq=False)
class Atlas(Record, tag="atlas"):
    """A learnt manifold. A sample is a *member* once for each patch that holds it."""

    charts: Charts
    samples: Array  # (m,) each member's row in the training set
    patches: Array  # (m,) its patch
    coordinates: Array  # (m, M) its place in that patch's chart
    angles: Array  # (m,) the largest angle from its tangent space to the seed's

    @property
    def n_patches(self) -> int:
        """The number of patches."""
        return len(self.charts.means)

    def points(self, patches: Array, coordinates: Array) -> Array:
        """Map chart coordinates ``(n, M)`` to points ``(n, D)``."""
        return np.concatenate(
            [
                self.charts.points(patches[rows], coordinates[rows])
                for rows in gen_batches(len(patches), _BATCH_SIZE)
            ]
        )

    @cached_property
    def member_points(self) -> Array:
        """The members ``(m, D)`` as points of the manifold."""
        return self.points(self.patches, self.coordinates)

    def locate(self, points: Array) -> tuple[Array, Array]:
        """Give the patch that passes nearest each point, and the coordinates there."""
        patches, coordinates = [], []
        for rows in gen_batches(len(points), _BATCH_SIZE):
            batch = points[rows]
            misfits = [
                np.linalg.norm(self.charts.project(patch, batch) - batch, axis=1)
                for patch in range(self.n_patches)
            ]
            patches.append(np.argmin(misfits, axis=0))
            coordinates.append(self.charts.coordinates(patches[-1], batch))
        return np.concatenate(patches), np.concatenate(coordinates)


def fit_atlas(
    points: Array, dimension: int | str, n_neighbors: int, max_angle: float
) -> Atlas:
    """Learn the atlas of points ``(n, D)``; `dimension` is a number or a rule."""
    if not isinstance(dimension, str):
        dimension = min(dimension, len(points) - 1, points.shape[1])
        n_neighbors = max(n_neighbors, dimension + 1)
    search = NearestNeighbors(n_neighbors=min(n_neighbors, len(points)))
    centred = points - points.mean(axis=0)
    distances, neighbors = search.fit(centred).kneighbors(centred)
    if isinstance(dimension, str):
        dimension = intrinsic_dimension(local_spectra(points, neighbors), dimension)

    tangents = tangent_spaces(points, neighbors, dimension)
    patches = find_patches(centred, neighbors, distances, tangents, max_angle)
    charts = fit_charts(points, patches, dimension)
    return Atlas(
        charts,
        samples=np.hstack(patches),
        patches=np.repeat(np.arange(len(patches)), [len(p) for p in patches]),
        coordinates=np.vstack(
            [charts.coordinates(i, points[p]) for i, p in enumerate(patches)]
        ),
        angles=np.hstack(
            [principal_angles(tangents[p], tangents[p[0]])[:, -1] for p in patches]
        ),
    )
