"""Plain functions of contours, and their conversion from and to masks.

A point is ``(x, y)`` = (column, row), with the centre of the first pixel at
``(0, 0)``. A contour closes from its last point to its first.
"""

# Names that are not in __all__ are for the rest of the library only.
from ._align import align_contours
from ._align import check_n_points as check_n_points
from ._contours import as_contours, to_polygons
from ._contours import as_outlines as as_outlines
from ._contours import as_spacing as as_spacing
from ._contours import mean_shape as mean_shape
from ._contours import points_along as points_along
from ._contours import rms_radius as rms_radius
from ._contours import row_crossings as row_crossings
from ._contours import signed_area as signed_area
from ._contours import unit_shapes as unit_shapes
from ._masks import contours_from_masks, contours_to_masks, trace_mask
from ._masks import trace_named as trace_named

__all__ = [
    "align_contours",
    "as_contours",
    "contours_from_masks",
    "contours_to_masks",
    "to_polygons",
    "trace_mask",
]
