"""Read contours from ImageJ's ROI files."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from .._optional import require
from .._typing import Array
from ._outline import CORNER, Annotation, NoOutlinesError, check_size, oval, rectangle

_NOT_AREAS = ("LINE", "FREELINE", "POLYLINE", "ANGLE", "POINT")
_BROKEN = BadZipFile, EOFError, LookupError, RuntimeError, TypeError, struct.error


def _parts(roi: Any) -> list[Array]:
    kind = roi.roitype.name
    if kind in ("RECT", "OVAL") and roi.multi_coordinates is None:
        # roifile's own outlines ignore a box's fractions, and have few points.
        box = np.array([[roi.left, roi.top], [roi.right, roi.bottom]], dtype=float)
        if roi.subpixelrect:
            box = np.cumsum([[roi.xd, roi.yd], [roi.widthd, roi.heightd]], axis=0)
        return [(oval if kind == "OVAL" else rectangle)(*box - CORNER)]
    # Areas are measured from a pixel's corner, but lines and points from its centre.
    origin = 0 if kind in _NOT_AREAS else CORNER
    return [part.astype(float) - origin for part in roi.coordinates(multi=True)]


def _outlines(roi: Any, stem: str) -> Iterator[Annotation]:
    # The ROI Manager names an unnamed ROI after its place, as in 0001-0077-0068.
    label = (
        None if re.fullmatch(r"(\d{4,}-){1,2}\d{4,}(-\d+)?|", roi.name) else roi.name
    )
    if roi.z_position > 0 or roi.t_position > 0:
        frame, level = max(roi.t_position - 1, 0), max(roi.z_position - 1, 0)
    else:
        frame, level = (roi.position - 1 if roi.position > 0 else None), None
    for points in _parts(roi):
        yield Annotation(points, stem, label, frame, level, roi.roitype.name == "POINT")


def read_rois(path: Path) -> list[Annotation]:
    """Read a ``.roi`` file, or a ``.zip`` of them."""
    decode = require("roifile").ImagejRoi.frombytes
    try:
        if path.suffix.lower() == ".roi":
            check_size(path.stat().st_size)
            rois = [decode(path.read_bytes())]
        else:
            with ZipFile(path) as archive:
                entries = [
                    entry
                    for entry in archive.infolist()
                    if entry.filename.lower().endswith(".roi")
                    and not Path(entry.filename).name.startswith(".")
                ]
                if not entries:
                    raise NoOutlinesError("it holds no .roi file.")
                check_size(sum(entry.file_size for entry in entries))
                rois = [decode(archive.read(entry)) for entry in entries]
            for roi, entry in zip(rois, entries, strict=True):
                roi.name = roi.name or Path(entry.filename).stem
        return [outline for roi in rois for outline in _outlines(roi, path.stem)]
    except (*_BROKEN, OSError, zlib.error) as error:
        raise ValueError(f"it is not a readable ImageJ file ({error}).") from error
