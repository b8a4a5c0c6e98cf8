"""Turn a decoded frame's channels into a picture, or into labels."""

import numpy as np

from .._typing import Array

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def _without_alpha(frame: Array) -> Array:
    """Give ``(H, W)``, or ``(H, W, 3)`` if the channels differ anywhere."""
    if frame.dtype.kind not in "biuf":
        raise ValueError(f"its pixels are {frame.dtype}, not real numbers.")
    dtype = np.uint8 if frame.dtype == bool else frame.dtype.newbyteorder("=")
    frame = np.atleast_3d(frame.astype(dtype, copy=False))
    others = range(1, 3) if frame.shape[2] >= 3 else ()
    # A few rows settle it for most pictures in colour.
    for rows in (frame[::32], frame):
        if not all(np.array_equal(rows[..., 0], rows[..., i]) for i in others):
            return frame[..., :3]
    return frame[..., 0]


def as_shown(frame: Array, color: bool) -> Array:
    """Give a frame in grey, or in RGB if it has colour and that is wanted."""
    frame = _without_alpha(frame)
    if frame.ndim == 3 and not color:
        luma = frame @ _LUMA
        frame = (luma if frame.dtype.kind == "f" else luma.round()).astype(frame.dtype)
    return np.ascontiguousarray(frame)


def as_label_map(frame: Array, is_lossy: bool) -> Array:
    """Give the label of each pixel."""
    if is_lossy:
        # Compression blurs the edges. With few pixels between, there were two levels.
        grey = as_shown(frame, color=False)
        low, middle, high = (grey > share * grey.max() for share in (0.2, 0.5, 0.7))
        if grey.max() > 64 and high.sum() > 0.95 * low.sum():
            return middle * np.uint8(255)
    labels = _without_alpha(frame)
    if labels.dtype.kind == "f":
        if not np.allclose(labels, labels.round(), rtol=0, atol=1e-3):
            raise ValueError("its values are not whole numbers, so they are no labels.")
        labels = labels.round().astype(np.int32)
    if labels.ndim == 3:
        labels = labels @ np.array([1 << 16, 1 << 8, 1], dtype=np.int32)
    if frame.shape[2:] in ((2,), (4,)) and np.ptp(frame[..., -1].astype(float)):
        opaque = frame[..., -1] > frame[..., -1].max() / 2
        # Black paint on a clear sheet has nothing but its opacity.
        labels = labels * opaque if labels[opaque].any() else opaque * np.uint8(255)
    return labels
