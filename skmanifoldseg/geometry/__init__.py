"""Plain functions of contours, and their conversion from and to masks.

A point is ``(x, y)`` = (column, row), with the centre of the first pixel at
``(0, 0)``. A contour closes from its last point to its first.
"""

from ._align import align_contours
from ._contours import (
    as_contours,
    mean_shape,
    points_along,
    rms_radius,
    signed_area,
    to_polygons,
)
from ._contours import as_outlines as as_outlines
from ._contours import as_spacing as as_spacing
from ._contours import row_crossings as row_crossings
from ._contours import unit_shapes as unit_shapes
from ._masks import contours_from_masks, contours_to_masks, trace_mask

__all__ = [
    "align_contours",
    "as_contours",
    "contours_from_masks",
    "contours_to_masks",
    "mean_shape",
    "points_along",
    "rms_radius",
    "signed_area",
    "to_polygons",
    "trace_mask",
]
