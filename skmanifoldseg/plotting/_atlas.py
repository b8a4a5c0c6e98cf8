"""The manifold, seen along its two main axes."""

from typing import Any

import numpy as np
import shapely

from .._steps import steps_of
from ._axes import axes_or_new, patch_color


def _find_steps(model: Any) -> tuple[Any, Any]:
    """Give a model's fitted manifold, and its landmark selector if it has one."""
    steps = steps_of(model)
    manifold, selector = (
        next((step for step in steps if hasattr(step, name)), None)
        for name in ("patches_", "landmarks_")
    )
    if manifold is None:
        raise ValueError(
            "plot_atlas needs a fitted PatchManifold or LarsLandmarkSelector, or a "
            "fitted pipeline that holds a PatchManifold."
        )
    return manifold, selector


def plot_atlas(model: Any, *, ax: Any = None) -> Any:
    """Draw the manifold's patches and landmarks on its first two principal axes.

    Parameters
    ----------
    model : estimator
        A fitted :class:`~skmanifoldseg.PatchManifold` or
        :class:`~skmanifoldseg.LarsLandmarkSelector`, a pipeline that holds them, or a
        refitted search over one.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. A dot is a member of a patch, a shaded region a patch's convex hull,
        and a star a landmark.
    """
    manifold, selector = _find_steps(model)
    # The members' own coordinates are not among the public attributes.
    atlas = manifold._atlas
    members = atlas.member_points
    centre = members.mean(axis=0)
    _, extents, axes = np.linalg.svd(members - centre, full_matrices=False)
    shares = np.append(extents**2 / (np.sum(extents**2) or 1), 0)
    plane = np.vstack([axes, np.zeros_like(centre)])[:2].T  # even for one column

    ax = axes_or_new(ax)
    for patch in range(manifold.n_patches_):
        places = (members[atlas.patches == patch] - centre) @ plane
        hull = shapely.get_coordinates(shapely.multipoints(places).convex_hull)
        color = patch_color(patch)
        ax.fill(*hull.T, facecolor=(color, 0.12), edgecolor=(color, 0.6))
        ax.scatter(*places.T, s=9, color=color, linewidths=0, zorder=2)
    title = f"Patches: {manifold.n_patches_}, of dimension {manifold.n_components_}"
    if selector is not None:
        landmarks = selector.landmarks_.reshape(selector.n_landmarks_, -1)
        ax.scatter(
            *((landmarks - centre) @ plane).T,
            s=130,
            marker="*",
            color=[patch_color(patch) for patch in selector.landmark_patches_],
            edgecolors="black",
            linewidths=0.7,
            label="landmarks",
            zorder=3,
        )
        title += f". Landmarks (stars): {selector.n_landmarks_}"
    ax.set_title(title, fontsize="medium")
    ax.set_xlabel(f"Principal axis 1 ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"Principal axis 2 ({shares[1]:.0%})")
    return ax
