"""Write contours in the formats that they are read back from."""

import csv
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from .._files import atomic
from .._optional import require
from .._typing import Array, PathLike
from ._outline import CORNER
from ._table import as_text


def _check(contour: Any) -> Array:
    points = np.asarray(contour, dtype=float)
    if points.ndim == 1 and points.size % 2 == 0:
        points = points.reshape(-1, 2)
    if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
        raise ValueError(
            "A contour must be at least 3 finite points, of shape (S, 2) or (2 * S,); "
            f"this one has shape {points.shape}."
        )
    return points


@contextmanager
def contour_writer(path: PathLike) -> Iterator[Callable[..., None]]:
    """Write a contour table row by row, with the columns ``id, frame, x0, y0, ...``.

    The file appears when the block ends without an error.

    Parameters
    ----------
    path : path-like
        The CSV file.

    Yields
    ------
    callable
        ``write(id, contour, frame=None)`` adds a row. `id` is the name of the image,
        with or without its extension; `contour` has shape (S, 2) or (2 * S,); `frame`
        counts the frames of a multi-frame file from 0.
    """
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as f:
        table = csv.writer(f)
        columns: list[str] = []

        def write(id: str, contour: Any, frame: int | None = None) -> None:
            points = _check(contour)
            if not columns:
                columns.extend(f"{c}{k}" for k in range(len(points)) for c in "xy")
                table.writerow(["id", "frame", *columns])
            if points.size != len(columns):
                raise ValueError(
                    f"The contour of {id} has {len(points)} points, but those before "
                    f"it have {len(columns) // 2}."
                )
            table.writerow([as_text(id), frame, *points.round(3).ravel().tolist()])

        yield write
        if not columns:
            table.writerow(["id", "frame"])


def write_labelme(
    path: PathLike,
    contour: Any,
    image_path: PathLike,
    image_shape: Sequence[int],
    *,
    label: str = "object",
) -> None:
    """Write a contour as a polygon that LabelMe can edit.

    Parameters
    ----------
    path : path-like
        The JSON file.
    contour : array-like of shape (S, 2) or (2 * S,)
        The points.
    image_path : path-like
        The picture that LabelMe opens, absolute or relative to the folder of `path`.
    image_shape : tuple of int
        Its height and width.
    label : str, default="object"
        The name of the polygon.
    """
    polygon = {
        "label": label,
        "points": (_check(contour) + CORNER).round(3).tolist(),
        "group_id": None,
        "shape_type": "polygon",
        "flags": {},
    }
    document: dict[str, Any] = {
        "version": "5.0.1",
        "flags": {},
        "shapes": [polygon],
        "imagePath": PurePath(image_path).as_posix(),
        "imageData": None,
        "imageHeight": int(image_shape[0]),
        "imageWidth": int(image_shape[1]),
    }
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(document, indent=2), encoding="utf-8")


def write_rois(
    path: PathLike,
    contours: Any,
    names: Sequence[str] | None = None,
    *,
    frames: Sequence[int] | None = None,
) -> None:
    """Write contours as polygons that ImageJ can edit.

    Parameters
    ----------
    path : path-like
        A ``.zip`` file for the ROI Manager, or a ``.roi`` file for one contour. To be
        read back, it or each of its ROIs must be named after the image.
    contours : sequence of array-like of shape (S, 2) or (2 * S,)
        The points.
    names : sequence of str, default=None
        The name of each ROI. By default, the name of the file.
    frames : sequence of int, default=None
        The frame of each contour in a stack, counted from 0.
    """
    roifile = require("roifile")
    path, n = Path(path), len(contours)
    single = path.suffix.lower() == ".roi"
    if n != 1 if single else path.suffix.lower() != ".zip":
        raise ValueError(f"{path} must end in .zip or, for one contour, in .roi.")
    rois = [
        roifile.ImagejRoi.frompoints(_check(c) + CORNER, name=str(name), position=frame)
        for c, name, frame in zip(
            contours,
            [path.stem] * n if names is None else names,
            [None] * n if frames is None else frames,
            strict=True,
        )
    ]
    for roi in rois:
        roi.roitype = roifile.ROI_TYPE.POLYGON  # the default has no handles to drag
    with atomic(path) as scratch:
        if single:
            rois[0].tofile(scratch)
        else:
            # Names may repeat, or hold slashes; the entries of an archive must not.
            roifile.roiwrite(scratch, rois, name=[f"{k:04}" for k in range(n)])
