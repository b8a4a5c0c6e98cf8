"""What all plots share."""

from typing import Any

from .._optional import require

# Orange and sky blue stay apart on grey, and for colour-blind readers.
ORANGE, BLUE = "#ff9f1c", "#35b4f0"


def axes_or_new(ax: Any) -> Any:
    """Give `ax`, or the axes of a new figure. Only the latter imports pyplot."""
    if ax is not None:
        return ax
    return require("matplotlib.pyplot").subplots(layout="constrained")[1]


def patch_color(patch: int) -> Any:
    """Give a patch the same colour in every plot: the strong ten, then the pale."""
    colors = require("matplotlib").colormaps["tab20"].colors
    return (colors[::2] + colors[1::2])[patch % len(colors)]
