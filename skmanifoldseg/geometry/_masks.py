"""From masks to contours, and back."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import ndimage

from .._typing import Array
from ._align import align_contours
from ._contours import as_outlines, row_crossings

# A piece with less than this share of the largest one's pixels is a speck.
MAX_SPECK_SHARE = 0.1
MAX_MASK_PIXELS = 2**30

_STEPS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # clockwise on screen


def _foreground(mask: Array, label: Any, name: str) -> tuple[Array, Array]:
    """Give the object's pixels within their bounding box, and the box's corner."""
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be a 2-D array of numbers, not {mask.dtype} of shape "
            f"{mask.shape}. A single mask of a set is passed as [mask]."
        )
    if label is not None:
        mask = np.isin(mask, label)
    rows = np.flatnonzero(mask.any(axis=1))
    if not rows.size:
        cause = "is empty" if label is None else f"has no pixel of label {label}"
        raise ValueError(f"{name} {cause}, so there is nothing to outline.")
    mask = mask[rows[0] : rows[-1] + 1]
    columns = np.flatnonzero(mask.any(axis=0))
    box = mask[:, columns[0] : columns[-1] + 1]
    inside = box != 0
    if box.dtype != bool and (inside & (box != box.flat[inside.argmax()])).any():
        values = np.unique(box[inside])
        listed = ", ".join(f"{value:g}" for value in values[:6])
        raise ValueError(
            f"{name} holds the values {listed}{', ...' * (len(values) > 6)}. Choose "
            "one with label=, or threshold the mask."
        )
    return inside, np.array([columns[0], rows[0]])


def _largest_piece(inside: Array, name: str) -> Array:
    """Drop the specks, and refuse to choose among objects."""
    pieces, n_pieces = ndimage.label(inside, np.ones((3, 3)))
    if n_pieces == 1:
        return inside
    sizes = np.bincount(pieces[inside])
    largest = pieces == sizes.argmax()
    large = np.sort(sizes[sizes > MAX_SPECK_SHARE * sizes.max()])[::-1]
    if len(large) > 1:
        raise ValueError(
            f"{name} holds {len(large)} separate objects, the largest of {large[0]} "
            f"and {large[1]} pixels. Keep one, or join them."
        )
    return largest


def _walk(inside: Array) -> tuple[Array, Array]:
    """Give each pixel side on the outer border: its pixel, and its outward normal."""
    width = inside.shape[1] + 2
    pixels = np.pad(inside, 1).tobytes()
    steps = (_STEPS @ (1, width)).tolist()
    at, heading = first = pixels.index(1), 0
    path = []
    while True:
        path.append(4 * at + heading)
        ahead = at + steps[heading]
        if pixels[ahead + steps[heading - 1]]:
            at, heading = ahead + steps[heading - 1], (heading - 1) % 4
        elif pixels[ahead]:
            at = ahead
        else:
            heading = (heading + 1) % 4
        if (at, heading) == first:
            break
    places, headings = np.divmod(path, 4)
    return np.column_stack([places % width, places // width]) - 1, _STEPS[headings - 1]


def trace_named(mask: Any, name: str, label: Any = None) -> Array:
    """Do the work of `trace_mask`; errors call the mask `name`."""
    mask = np.asarray(mask)
    inside, corner = _foreground(mask, label, name)
    pixels, normals = _walk(_largest_piece(inside, name))
    sides = corner + pixels + normals / 2
    # Adding back what the blur removed, blurred again, keeps curves from shrinking.
    sigma = min(2.5, len(sides) / 32)
    blurred = ndimage.gaussian_filter1d(sides, sigma, axis=0, mode="wrap")
    blurred += ndimage.gaussian_filter1d(sides - blurred, sigma, axis=0, mode="wrap")
    # Each point stays between the two pixel centres that it separates.
    outline = sides + np.abs(normals) * (blurred - sides).clip(-0.45, 0.45)
    return outline.clip(-0.5, np.array(mask.shape[::-1]) - 0.5)


def trace_mask(mask: Any, *, label: Any = None) -> Array:
    """Outline the object in one mask, with a point for each pixel side.

    The outline runs between the pixels inside and outside, without their staircase.
    Holes are filled. Pieces under a tenth of the largest are dropped as specks. An
    object cut by the image's border is closed along it.

    Parameters
    ----------
    mask : array-like of shape (H, W)
        Zero outside the object, and one other value inside it.
    label : int or list of int, default=None
        The object's value, in a mask that holds several. A list is outlined as one.

    Returns
    -------
    ndarray of shape (S, 2)
        The outline, clockwise on screen.

    Raises
    ------
    ValueError
        If the mask is empty, or holds several values or several objects.
    """
    return trace_named(mask, "The mask", label)


def contours_from_masks(
    masks: Iterable[Any], n_points: int | None = None, *, label: Any = None
) -> Array:
    """Turn masks into contours whose points correspond, ready for ``fit``.

    This is `trace_mask` on each mask, then `align_contours`. Convert a whole training
    set in one call, because the numbering is learnt from the set.

    Parameters
    ----------
    masks : iterable of array-like of shape (H, W)
        The masks, of any sizes. A generator is read one mask at a time.
    n_points : int, default=None
        The points of each contour. None gives 32, or more for intricate shapes.
    label : int or list of int, default=None
        The object's value, in masks that hold several. A list is outlined as one.

    Returns
    -------
    ndarray of shape (n, n_points, 2)
        The contours, each in the pixels of its own mask.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldseg.geometry import contours_from_masks
    >>> masks = np.zeros((2, 60, 80), dtype=bool)
    >>> masks[0, 10:30, 20:60] = masks[1, 25:50, 5:50] = True
    >>> contours_from_masks(masks).shape
    (2, 32, 2)
    """
    outlines = (trace_named(mask, f"Mask {i}", label) for i, mask in enumerate(masks))
    return align_contours(outlines, n_points)


def _fill(mask: Array, contour: Array) -> None:
    """Set the pixels round whose centres the contour winds."""
    if not np.isfinite(contour).all():
        return
    rows, x, directions = row_crossings(contour, np.arange(len(mask)))
    order = np.lexsort((x, rows))
    columns = np.ceil(x[order].clip(0, mask.shape[1])).astype(int)
    # The directions of a row sum to zero, so one running sum serves all rows.
    starts = np.flatnonzero(directions[order].cumsum())
    runs = np.column_stack([rows[order][starts], columns[starts], columns[starts + 1]])
    for row, start, stop in runs.tolist():
        mask[row, start:stop] = True


def contours_to_masks(contours: Any, shape: Any) -> Any:
    """Mark the pixels whose centres lie inside each contour.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        The points. A list may mix point counts. A contour that crosses itself gives
        all its lobes, and one with NaN an empty mask.
    shape : (H, W), or a sequence of n of them
        The shape of all masks, or of each.

    Returns
    -------
    ndarray of shape (n, H, W), or list of ndarray
        Boolean masks; a list if each has its own shape.

    Examples
    --------
    >>> from skmanifoldseg.geometry import contours_to_masks
    >>> box = [(0.5, 0.5), (3.5, 0.5), (3.5, 1.5), (0.5, 1.5)]
    >>> contours_to_masks([box], (3, 5))[0].astype(int)
    array([[0, 0, 0, 0, 0],
           [0, 1, 1, 1, 0],
           [0, 0, 0, 0, 0]])
    """
    outlines, shapes = as_outlines(contours), np.asarray(shape)
    if (
        shapes.shape not in ((2,), (len(outlines), 2))
        or shapes.dtype.kind not in "iu"
        or (shapes < 1).any()
    ):
        raise ValueError(
            "shape must be (height, width) in whole pixels, or one such pair for each "
            f"of the {len(outlines)} contours. For an image, it is image.shape[:2]."
        )
    if shapes.prod(axis=-1, dtype=float).max() > MAX_MASK_PIXELS:
        raise ValueError(f"A mask may have at most {MAX_MASK_PIXELS:,} pixels.")
    masks: Any
    if shapes.ndim == 1:
        masks = np.zeros((len(outlines), *shapes), dtype=bool)
    else:
        masks = [np.zeros(size, dtype=bool) for size in shapes]
    for mask, outline in zip(masks, outlines, strict=True):
        _fill(mask, outline)
    return masks
