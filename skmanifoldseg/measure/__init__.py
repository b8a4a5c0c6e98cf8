"""Lengths, areas, volumes and the ejection fraction, from contours.

Functions take one contour ``(S, 2)`` and give a float, or a batch and give an array.
With `spacing`, lengths are in mm, areas in mm² and volumes in ml; without it, all are
in pixels. No result depends on a contour's start or direction, or on how many points
draw its outline. A contour with NaN in it gives NaN, as does a spacing of NaN. So do
the frames of a `~skmanifoldseg.Segmentation` in which the object was not found.
"""

from ._beats import Beat, find_beats
from ._plane import area, long_axis, long_axis_ends, perimeter
from ._volume import (
    area_length_volume,
    biplane_volume,
    ejection_fraction,
    simpson_volume,
    stack_volume,
)

__all__ = [
    "Beat",
    "area",
    "area_length_volume",
    "biplane_volume",
    "ejection_fraction",
    "find_beats",
    "long_axis",
    "long_axis_ends",
    "perimeter",
    "simpson_volume",
    "stack_volume",
]
