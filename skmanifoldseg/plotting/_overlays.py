"""Contours drawn on their images."""

from typing import Any

import numpy as np

from .._typing import Array
from ..geometry import as_outlines, as_spacing
from ._axes import BLUE, ORANGE, axes_or_new, patch_color
from ._stretch import stretched


def _displayable(image: Any) -> Array:
    """Give one image as matplotlib takes it."""
    image = np.asarray(image)
    if image.ndim == 3 and image.shape[2] in (1, 3, 4):
        image = image[..., 0] if image.shape[2] == 1 else image[..., :3]
    elif image.ndim != 2:
        raise ValueError(
            f"image must be one image, (H, W) or (H, W, 3 or 4), not {image.shape}."
        )
    return image if image.ndim == 3 and image.dtype == np.uint8 else stretched(image)


def draw_contour(ax: Any, contour: Any, **style: Any) -> Array:
    """Draw a closed contour, leaving the view on the image."""
    if np.ndim(contour) > 2:
        raise ValueError(f"Give one contour, not a batch of shape {np.shape(contour)}.")
    (points,) = as_outlines([contour])
    ax.plot(*np.vstack([points, points[:1]]).T, scalex=False, scaley=False, **style)
    return points


def dark_legend(ax: Any) -> None:
    """Put the legend beside the image, on a ground on which white lines show."""
    ax.legend(
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize="small",
        facecolor="0.15",
        labelcolor="white",
        framealpha=1,
    )


def plot_overlay(
    image: Any,
    contour: Any = None,
    *,
    reference: Any = None,
    spacing: Any = None,
    points: bool = False,
    title: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw a contour on its image.

    Parameters
    ----------
    image : array-like of shape (H, W) or (H, W, 3 or 4)
        The image, of any range.
    contour : array-like of shape (S, 2) or (2 * S,), default=None
        The contour, drawn in orange.
    reference : array-like of shape (S, 2) or (2 * S,), default=None
        A contour to compare with, drawn in dashed blue.
    spacing : float or array-like of shape (2,), default=None
        The size ``(x, y)`` of a pixel, to show the image in true proportions.
    points : bool, default=False
        Whether to mark the points of `contour`, and its first one in white.
    title : str, default=None
        A title, such as a file name. It is shown as it is, never as mathematics.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, in the image's pixels.
    """
    shown, (width, height) = _displayable(image), as_spacing(spacing, 1)[0]
    aspect = np.nan_to_num(height / width, nan=1)
    ax = axes_or_new(ax)
    ax.imshow(shown, cmap="gray", vmin=0, vmax=1, origin="upper", aspect=aspect)
    ax.set_axis_off()
    if reference is not None:
        draw_contour(
            ax, reference, color=BLUE, linestyle="--", label="reference", zorder=3
        )
    if contour is not None:
        marker = "." if points else ""
        drawn = draw_contour(ax, contour, color=ORANGE, marker=marker, label="contour")
        if points:
            ax.plot(*drawn[0], "wo", mec="black", scalex=False, scaley=False)
    if title is not None:
        ax.set_title(title, fontsize="medium", parse_math=False)
    return ax


def plot_proposals(image: Any, result: Any, index: int = 0, *, ax: Any = None) -> Any:
    """Draw what each patch of the manifold proposed, with its confidence.

    Parameters
    ----------
    image : array-like of shape (H, W) or (H, W, 3 or 4)
        One of the images that were segmented.
    result : Segmentation
        What :func:`skmanifoldseg.segment` gave.
    index : int, default=0
        The row of `image` in `result`.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. Confident proposals are bolder, and the final contour is dashed
        white. The legend lists the ten most confident.
    """
    if result.proposals is None:
        raise ValueError(
            "There are no proposals: only segment gives them, with a detector."
        )
    contours, confidence = (values[index] for values in result.proposals)
    ax = plot_overlay(image, ax=ax)
    for rank, patch in enumerate(np.argsort(-confidence, kind="stable")):
        draw_contour(
            ax,
            contours[patch],
            color=patch_color(patch),
            linewidth=0.75 + 1.25 * confidence[patch],
            label=f"patch {patch}: {confidence[patch]:.2f}" if rank < 10 else None,
            zorder=2 + confidence[patch],
        )
    final = result.contours[index]
    draw_contour(ax, final, color="white", linestyle="--", label="result", zorder=4)
    dark_legend(ax)
    return ax
