"""Pictures of contours, models and measurements. They need matplotlib.

Each function draws on `ax` and returns it. Without `ax`, it opens a new pyplot figure.
"""

from ._atlas import plot_atlas
from ._charts import plot_area_curve, plot_bland_altman
from ._detector import plot_filters, plot_search
from ._overlays import plot_overlay, plot_proposals

__all__ = [
    "plot_area_curve",
    "plot_atlas",
    "plot_bland_altman",
    "plot_filters",
    "plot_overlay",
    "plot_proposals",
    "plot_search",
]
