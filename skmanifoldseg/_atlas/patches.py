"""Soft clustering into overlapping patches (algorithm 1)."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from .._typing import Array
from .tangents import principal_angles


def _grow(seed: int, links: Array, tangents: Array, max_angle: float) -> Array:
    """Give the points linked to the seed through tangents that agree with its own."""
    visited = np.zeros(len(links), dtype=bool)
    visited[seed] = True
    rings = [np.array([seed])]
    while rings[-1].size:
        near = np.unique(links[rings[-1]])
        near = near[~visited[near]]
        visited[near] = True
        angles = principal_angles(tangents[near], tangents[seed])
        rings.append(near[angles[:, -1] < max_angle])
    return np.concatenate(rings)


def find_patches(
    points: Array, neighbors: Array, distances: Array, tangents: Array, max_angle: float
) -> list[Array]:
    """Cover the points with patches: arrays of indices, each with its seed first."""
    n, k = neighbors.shape
    # Patches grow only over short links, since a long one may jump to another fold.
    too_far = distances > np.median(distances[:, -1])
    links = np.where(too_far, np.arange(n)[:, None], neighbors)
    # A patch must earn its place, or noise in the tangents gives hundreds.
    min_gain = max(k // 2, n // 100, tangents.shape[1] + 1)

    seeds = np.argsort(distances.mean(axis=1), kind="stable")
    covered, tried = np.zeros((2, n), dtype=bool)
    patches = []
    for seed in seeds:
        if tried[seed]:
            continue
        members = _grow(seed, links, tangents, max_angle)
        tried[members] = True
        if np.count_nonzero(~covered[members]) >= min_gain:
            covered[members] = True
            patches.append(members)
    if not patches:
        return [seeds]

    strays = np.flatnonzero(~covered)
    if strays.size:
        owners = np.repeat(np.arange(len(patches)), [len(p) for p in patches])
        nearest = pairwise_distances_argmin(points[strays], points[np.hstack(patches)])
        patches = [
            np.hstack([members, strays[owners[nearest] == i]])
            for i, members in enumerate(patches)
        ]
    return patches
