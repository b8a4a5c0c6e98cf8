"""Charts of measurements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._typing import Array
from ..measure import Beat, area
from ._axes import axes_or_new


def plot_bland_altman(
    reference: Any, measured: Any, *, unit: str | None = None, ax: Any = None
) -> Any:
    """Draw the differences of paired measurements against their means.

    Parameters
    ----------
    reference, measured : array-like of shape (n,)
        The pairs. A difference is `measured` minus `reference`. Pairs with NaN are
        left out, and the title counts them.
    unit : str, default=None
        Their unit, for the axis labels.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes, with lines at the bias and at the 95% limits of agreement, which
        lie 1.96 standard deviations from it.
    """
    reference, measured = (np.asarray(v, dtype=float) for v in (reference, measured))
    if reference.ndim != 1 or reference.shape != measured.shape:
        raise ValueError(
            "reference and measured must be equally long lists of numbers, not of "
            f"shapes {reference.shape} and {measured.shape}."
        )
    known = np.isfinite(reference) & np.isfinite(measured)
    if known.sum() < 2:
        raise ValueError("Limits of agreement need at least two complete pairs.")
    reference, measured = reference[known], measured[known]
    differences = measured - reference
    bias, margin = differences.mean(), 1.96 * differences.std(ddof=1)

    ax = axes_or_new(ax)
    ax.scatter((reference + measured) / 2, differences, s=18, alpha=0.8)
    for name, level, style in [
        ("+1.96 SD", bias + margin, "--"),
        ("bias", bias, "-"),
        ("\N{MINUS SIGN}1.96 SD", bias - margin, "--"),
    ]:
        ax.axhline(level, color="0.3", linestyle=style, linewidth=1)
        value = np.format_float_positional(level, 3, fractional=False, trim="-")
        text = f" {name}\n {value}".replace("-", "\N{MINUS SIGN}")
        beside = ax.get_yaxis_transform()
        ax.text(1, level, text, transform=beside, va="center", fontsize="small")
    ax.margins(y=0.1)
    suffix = f" ({unit})" if unit else ""
    ax.set_xlabel(f"Mean of the two{suffix}", parse_math=False)
    ax.set_ylabel(f"Measured \N{MINUS SIGN} reference{suffix}", parse_math=False)
    missing = "" if known.all() else f"; {np.sum(~known)} incomplete left out"
    ax.set_title(f"{known.sum()} pairs{missing}", fontsize="medium")
    return ax


def _mark_beats(ax: Any, curve: Array, beats: Sequence[Beat], color: Any) -> None:
    """Mark end-diastole and end-systole; those of incomplete beats are hollow."""
    named = ax.get_legend_handles_labels()[1]
    for end, marker, name in [(0, "^", "end-diastole"), (1, "v", "end-systole")]:
        for complete, label in [(True, name), (False, f"{name}, incomplete")]:
            if frames := [int(b[end]) for b in beats if b.complete == complete]:
                ax.plot(
                    *curve[frames].T,
                    marker,
                    color=color,
                    markersize=9,
                    markeredgecolor="black",
                    markerfacecolor=color if complete else "white",
                    label=None if label in named else label,
                )


def plot_area_curve(
    contours: Any,
    *,
    spacing: Any = None,
    frame_rate: float | None = None,
    beats: Sequence[Beat] = (),
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw the enclosed area over a sequence.

    Parameters
    ----------
    contours : Segmentation, or array-like of shape (n, S, 2) or (n, 2 * S)
        What :func:`skmanifoldseg.track` gave, or the contour of each frame. A frame
        that was not found, or a contour with NaN, leaves a gap.
    spacing : float or array-like of shape (2,), default=None
        The size ``(x, y)`` of a pixel in mm. Without it, areas are in square pixels.
    frame_rate : float, default=None
        Frames a second. Without it, time is in frames.
    beats : sequence of Beat, default=()
        What :func:`skmanifoldseg.measure.find_beats` gave. Triangles mark end-diastole
        and end-systole, and are hollow for an incomplete beat.
    label : str, default=None
        The curve's name in ``ax.legend()``.
    ax : matplotlib.axes.Axes, default=None
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.
    """
    if frame_rate is not None and not 0 < frame_rate < np.inf:
        raise ValueError(f"frame_rate must be positive, not {frame_rate}.")
    areas = np.atleast_1d(area(contours, spacing))
    ax = axes_or_new(ax)
    curve = np.c_[np.arange(len(areas)) / (frame_rate or 1), areas]
    (line,) = ax.plot(*curve.T, marker=".", label=label)
    _mark_beats(ax, curve, beats, line.get_color())
    if frame_rate is None:
        ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("Frame" if frame_rate is None else "Time (s)")
    ax.set_ylabel("Area (px²)" if spacing is None else "Area (mm²)")
    return ax
