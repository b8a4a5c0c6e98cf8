"""RBF kernels, and the choice of their centres."""

from typing import Any

import numpy as np

from .._typing import Array


def rbf(points: Any, centres: Any, width: Any, xp: Any = np) -> Any:
    """Give the kernel between points ``(..., M)`` and centres ``(..., G, M)``."""
    offsets = (points[..., None, :] - centres) / width
    return xp.exp(-0.5 * (offsets**2).sum(-1))


def spread(points: Array) -> float:
    """Give the RMS distance of points from their mean, or 1 if they coincide."""
    return float(np.sqrt(points.var(axis=0).sum())) or 1.0


def farthest_first(
    points: Array, chosen: list[int], limit: int, radius: float = 0.0
) -> list[int]:
    """Add the remotest point until `limit` are chosen or all lie within `radius`."""
    chosen = list(chosen)
    gaps = np.min([np.linalg.norm(points - points[i], axis=1) for i in chosen], axis=0)
    while len(chosen) < limit and gaps.max() > radius:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
    return chosen
