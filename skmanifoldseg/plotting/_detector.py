"""What the rigid detector has learnt, and how it searches."""

from math import ceil, isqrt
from typing import Any

import numpy as np

from .._frame import image_sizes
from .._optional import require
from .._typing import Array
from ._axes import BLUE, ORANGE, axes_or_new
from ._overlays import dark_legend, draw_contour, plot_overlay


def _searcher_of(model: Any) -> Any:
    """Give the searcher of a fitted model of images that has a detector."""
    # These load torch, which the other plots do without.
    from .._segmentation import Searcher
    from ..detector import DBNRigidDetector

    searcher = Searcher(model)
    if not isinstance(searcher.networks[0], DBNRigidDetector):
        raise ValueError("This plot needs a model that has a DBNRigidDetector.")
    return searcher


def plot_search(model: Any, image: Any, *, ax: Any = None) -> Any:
    """Draw the path of each of the detector's hypotheses through an image.

    Parameters
    ----------
    model : estimator
        A fitted model with a detector, as for :func:`skmanifoldseg.segment`.
    image : array-like of shape (H, W) or (H, W, 3 or 4)
        The image to search.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, in the image's pixels. A path joins the centres of a hypothesis after
        each pass, from a dot at its start. Those kept to the end are orange, and the
        final contour is dashed white if the object was found.
    """
    searcher = _searcher_of(model)
    state = searcher.search(searcher.prepare([image]), "paths")
    gain, shift = state.frame.mapping(image_sizes(state.inputs))
    paths = (state.findings["paths"][0] - shift) / gain
    kept = np.isfinite(paths[:, -1, 0])

    ax = plot_overlay(image, ax=ax)
    lines = require("matplotlib.collections").LineCollection
    for name, own, color, width, alpha in [
        ("dropped", paths[~kept], BLUE, 0.6, 0.6),
        ("kept", paths[kept], ORANGE, 1.6, 1),
    ]:
        style = {"color": color, "alpha": alpha, "zorder": 2 + alpha}
        label = f"{len(own)} {name}"
        ax.add_collection(lines(own, lw=width, label=label, **style), autolim=False)
        ax.plot(*own[:, 0].T, "o", ms=3 * width, scalex=False, scaley=False, **style)
    if state.findings["found"][0]:
        contour = state._best_guess()[0]
        draw_contour(ax, contour, color="white", linestyle="--", label="result")
    dark_legend(ax)
    return ax


def _mosaic(filters: Array) -> Array:
    """Set filters ``(n, side, side, channels)`` in rows, as RGB with zero at grey."""
    n, side = filters.shape[:2]
    columns = ceil(n**0.5)
    peaks = np.abs(filters).max(axis=(1, 2, 3), keepdims=True).clip(min=1e-12)
    tiles = np.ones((ceil(n / columns) * columns, side + 1, side + 1, 3))
    tiles[:n, :side, :side] = 0.5 + 0.5 * filters / peaks
    rows = tiles.reshape(-1, columns, side + 1, side + 1, 3).swapaxes(1, 2)
    return rows.reshape(-1, columns * (side + 1), 3)[:-1, :-1]


def plot_filters(model: Any, *, scale: int = -1, ax: Any = None) -> Any:
    """Draw the filters that the first layer of one of the detector's DBNs has learnt.

    Parameters
    ----------
    model : estimator
        A fitted model with a detector, as for :func:`skmanifoldseg.segment`.
    scale : int, default=-1
        Which of its networks: 0 is the coarsest, and -1 the finest.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. Each tile is a convolution filter or, with ``n_filters=0``, a hidden
        unit's weights on the whole window. Each has its own range, with zero at grey.
    """
    experts = _searcher_of(model).networks[0]._searcher.experts
    if scale not in range(-len(experts), len(experts)):
        raise ValueError(f"scale must be from 0 to {len(experts) - 1}, not {scale!r}.")
    if not hasattr(experts[scale], "network"):
        raise ValueError("A detector with a scikit-learn classifier has no filters.")
    weights = experts[scale].network.features[0].weight.detach().cpu().numpy()
    n, size = weights.shape
    n_channels = 1 if isqrt(size) ** 2 == size else 3  # thrice a square is no square
    side = isqrt(size // n_channels)

    ax = axes_or_new(ax)
    mosaic = _mosaic(weights.reshape(n, side, side, n_channels))
    ax.imshow(mosaic, interpolation="nearest", origin="upper")
    ax.set_axis_off()
    size_text = f"{side} \N{MULTIPLICATION SIGN} {side}"
    title = f"Scale {scale % len(experts)}: {n} filters of {size_text}"
    ax.set_title(title, fontsize="medium")
    return ax
