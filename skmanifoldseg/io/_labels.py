"""Pick the object out of a mask file's values."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from .._typing import Array
from ._contours import Label, as_labels, listed

# Label maps have few values; blurring or JPEG compression gives many.
_MANY_VALUES = 16


def _has_flat_block(frames: Array, within: Array, tolerance: float) -> bool:
    """Tell whether some 3 x 3 pixels that are all `within` share one value."""
    block = np.ones((1, 3, 3), dtype=bool)
    inner = ndimage.binary_erosion(within, block)
    if not inner.any():
        return False
    spread = ndimage.morphological_gradient(frames, footprint=block)
    return bool((spread[inner] <= tolerance).any())


def _is_soft(frames: Array, values: Array) -> bool:
    """Tell one object with a blurred edge from several labels."""
    top = float(values[-1])
    if top < 128:
        return False
    if len(values) <= _MANY_VALUES:
        return not _has_flat_block(frames, (frames > 0) & (frames < top), 0)
    white = min(top, 255)  # colours are packed into larger numbers
    middle = (frames > 0.2 * white) & (frames < 0.8 * top)
    return not _has_flat_block(frames, middle, 0.02 * white)


def choose_object(frames: Array, label: Label, path: Path) -> tuple[Array, list[str]]:
    """Give the object's pixels, and the labels that the mask holds."""
    top = frames.max()
    inside = frames != 0
    if np.count_nonzero(inside) == np.count_nonzero(frames == top):
        values = np.array([top] if top else [])
    else:
        values = np.unique(frames[inside])
    wanted = as_labels(label)
    names = [f"{value:.10g}" for value in values.astype(float)]
    if len(values) > 1 and _is_soft(frames, values):
        # As a label, such a mask's white goes by any of these names.
        if wanted <= {"1", "255", names[-1]}:
            inside, wanted, names = frames > top / 2, set(), sorted(wanted) or ["255"]
    elif len(values) > 1 and path.suffix.lower() in (".jpg", ".jpeg"):
        raise ValueError("JPEG has blurred its labels into one another; use PNG.")
    if wanted:
        chosen = [v for v, name in zip(values, names, strict=True) if name in wanted]
        if "0" in wanted:
            chosen, names = [*chosen, 0], [*names, "0"]
        return np.isin(frames, chosen), names
    if len(names) > 1:
        raise ValueError(f"it holds the labels {listed(names)}; choose with label=.")
    rim = np.concatenate(
        [inside[:, 0], inside[:, -1], inside[..., 0], inside[..., -1]], 1
    )
    if (rim.mean(axis=1) > 0.75).any():
        raise ValueError(
            "its object lines the image's border, so it seems to be the background. "
            f"Choose label=0 for the black part, or else label={names[0]}."
        )
    return inside, names
