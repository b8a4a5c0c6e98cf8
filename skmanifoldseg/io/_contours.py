"""Read the contours of an annotation file of any format."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._typing import PathLike
from ._imagej import read_rois
from ._json import read_json
from ._outline import Annotation, NoOutlinesError, Outline
from ._points import read_pts, read_table
from ._table import naming

Label = str | int | Sequence[str | int] | None
Points = Sequence[int] | slice | None

ROI_SUFFIXES = (".roi", ".zip")
_READERS = {
    ".pts": read_pts,
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_table),
    **dict.fromkeys(ROI_SUFFIXES, read_rois),
}
CONTOUR_SUFFIXES = (".json", *_READERS)


def listed(names: Iterable[object], most: int = 8) -> str:
    """Join the first few of some names, for a message."""
    unique = list(dict.fromkeys(map(str, names)))
    rest = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + rest


def as_labels(label: Label) -> set[str]:
    """Give the chosen labels as lower-case text."""
    chosen: Iterable[object] = (
        [] if label is None else np.atleast_1d(np.array(label, dtype=object))
    )
    return {str(name).strip().casefold() for name in chosen}


def check_labels(found: Iterable[str | None], label: Label) -> None:
    """Refuse a choice of labels that names none of those found."""
    names = sorted(set(filter(None, found)))
    if label is not None and as_labels(label).isdisjoint(as_labels(names)):
        raise ValueError(
            f"nothing has the label {label!r}; the labels are: "
            f"{listed(names, 30) or 'none'}."
        )


def read_outlines(path: Path, points: Points) -> list[Annotation]:
    """Read every shape of three points or more."""
    suffix = path.suffix.lower()
    if suffix not in CONTOUR_SUFFIXES:
        raise ValueError(f"contours are read from {listed(CONTOUR_SUFFIXES)} files.")
    # Absurd numbers overflow here, and are refused by `pick_points`.
    with np.errstate(all="ignore"):
        if suffix == ".json":
            shapes = read_json(path, keypoints=points is not None)
        else:
            shapes = _READERS[suffix](path)
    return [shape for shape in shapes if len(shape.points) >= 3]


def pick_points(outline: Annotation, points: Points) -> Annotation:
    """Keep the chosen points, less a last one that only repeats the first."""
    kept = outline.points
    try:
        if points is not None:
            kept = kept[points if isinstance(points, slice) else list(points)]
    except IndexError as error:
        raise ValueError(
            f"points={points!r} does not fit {outline.id}, whose points are numbered "
            f"0 to {len(kept) - 1}."
        ) from error
    if len(kept) > 3 and points is None and (kept[0] == kept[-1]).all():
        kept = kept[:-1]
    if len(kept) < 3:
        raise ValueError(f"points={points!r} leaves {outline.id} under 3 points.")
    if (unset := ~np.isfinite(kept).all(axis=1)).any():
        raise ValueError(
            f"{outline.id} has no position for its points "
            f"{listed(np.flatnonzero(unset))}; choose others with points=."
        )
    return replace(
        outline, points=kept, numbered=outline.numbered or points is not None
    )


def read_contours(
    path: PathLike, *, label: Label = None, points: Points = None
) -> list[Outline]:
    """Read the contours of an annotation file.

    Ovals, circles and rectangles become outlines. Lines and lone points are left out.

    Parameters
    ----------
    path : path-like
        A wide or long table, or ``x y`` lines (``.csv``, ``.tsv``, ``.txt``); iBUG
        ``.pts``; LabelMe or COCO ``.json``; ImageJ ``.roi`` or ``.zip``.
    label : str, int or list of them, default=None
        Keep only the contours with this label, category or ROI name.
    points : sequence of int or slice, default=None
        Keep only these points of each, counted from 0: ``range(48, 60)`` is the lips
        of a 68-point face. With it, a COCO object gives keypoints before polygons.

    Returns
    -------
    list of Outline
        The contours, in the file's order. Each has ``points`` of shape (S, 2), with
        the centre of the first pixel at ``(0, 0)`` whatever the format's own origin,
        and an ``id``, a ``label`` and a ``frame``.

    Raises
    ------
    ValueError
        If the file holds no contour, is malformed, or can be read in two ways.

    See Also
    --------
    load_dataset : Pair contours with images, and make their points correspond.
    """
    with naming(path):
        outlines = read_outlines(Path(path), points)
        if not outlines:
            raise NoOutlinesError("it holds no outline of 3 points or more.")
        check_labels((outline.label for outline in outlines), label)
        wanted = as_labels(label)
        return [
            pick_points(outline, points).outline()
            for outline in outlines
            if not wanted or wanted & as_labels(outline.label)
        ]
