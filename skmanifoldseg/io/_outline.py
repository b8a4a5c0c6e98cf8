"""The record that every reader of contours gives."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._typing import Array

# What a format that measures from the corner of the first pixel calls its centre.
CORNER = 0.5
MAX_FILE_BYTES = 2**30


class NoOutlinesError(ValueError):
    """The file is of some other kind, such as a table of results or a README."""


@dataclass(frozen=True, eq=False)
class Outline:
    """One contour of an annotation file.

    Attributes
    ----------
    points : ndarray of shape (S, 2)
        ``(x, y)`` in pixels, with the centre of the first pixel at ``(0, 0)``.
    id : str
        The name of its image, as a table or a COCO file gives it; otherwise the name
        of the annotation file, less its extension.
    label : str or None
        Its label, category or ROI name.
    frame : int or None
        Its frame in a multi-frame image, counted from 0.
    slice : int or None
        Its slice in an ImageJ hyperstack, from 0; `frame` then counts within it.
    """

    points: Array = field(repr=False)
    id: str
    label: str | None = None
    frame: int | None = None
    slice: int | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Annotation(Outline):
    """An outline, with what its file says that helps to pair and align it."""

    numbered: bool = False  # whether its points are landmarks, or just draw a polygon
    image_path: Path | None = None  # where a LabelMe or COCO file points
    image_shape: tuple[int, int] | None = None  # height and width, if stated
    image_data: bytes | None = field(default=None, repr=False)  # LabelMe embeds a file

    def outline(self) -> Outline:
        """Give the part that is public."""
        return Outline(self.points, self.id, self.label, self.frame, self.slice)


def rectangle(corner: Array, opposite: Array) -> Array:
    """Outline an upright box, clockwise from its top left."""
    (left, top), (right, bottom) = np.sort([corner, opposite], axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def oval(corner: Array, opposite: Array) -> Array:
    """Outline the ellipse within an upright box."""
    angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)
    radii = np.abs(opposite - corner) / 2
    return (corner + opposite) / 2 + radii * np.c_[np.cos(angles), np.sin(angles)]


def check_size(size: int) -> None:
    """Refuse a file that is too long to be annotations."""
    if size > MAX_FILE_BYTES:
        raise NoOutlinesError(f"it holds over {MAX_FILE_BYTES >> 20} MiB.")
