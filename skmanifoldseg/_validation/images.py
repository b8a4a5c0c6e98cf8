"""Tell images from tables, and check them."""

from typing import Any

import numpy as np

from .._limits import MAX_IMAGES, MAX_PIXELS
from .._typing import Array

MIN_SIDE = 8


def _is_sequence(X: Any) -> bool:
    """Whether X holds separate arrays, which may differ in shape."""
    return isinstance(X, list | tuple) or (
        getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 1
    )


def row_shape(X: Any) -> tuple[int, ...]:
    """Give the shape of the first sample, without converting the others."""
    if _is_sequence(X):
        return np.shape(next(iter(X), 0))
    return tuple(getattr(X, "shape", ())[1:])


def holds_contours(X: Any) -> bool:
    """Whether X is points ``(n, S, 2)``."""
    return row_shape(X)[1:] == (2,)


def holds_images(X: Any) -> bool:
    """Whether X is meant as images, be they valid or not."""
    return len(row_shape(X)) >= 2 and not holds_contours(X)


def _check_image(image: Array, i: int) -> Array:
    if image.dtype.kind not in "biuf":
        raise ValueError(f"Image {i} must hold real numbers, not {image.dtype}.")
    if image.ndim != 2 and image.shape[2:] not in ((1,), (3,), (4,)):
        raise ValueError(
            f"Image {i} has shape {image.shape}; an image is (H, W) or (H, W, 3 or 4)."
        )
    if min(image.shape[:2]) < MIN_SIDE:
        raise ValueError(
            f"Image {i} has shape {image.shape}, under {MIN_SIDE} pixels a side."
        )
    if image.shape[0] * image.shape[1] > MAX_PIXELS:
        raise ValueError(
            f"Image {i} has shape {image.shape}, over the limit of {MAX_PIXELS:,} "
            "pixels; shrink or crop it."
        )
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise ValueError(f"Image {i} contains NaN or infinity.")
    return image


def check_images(X: Any) -> Array:
    """Give the images as an object array of views, each in its own dtype."""
    if not _is_sequence(X):
        X = np.asarray(X)
        if X.ndim == 0:
            raise ValueError(f"Expected an array or list of images, not {X.item()!r}.")
    if len(X) == 0:
        raise ValueError("There are no images: the set is empty.")
    if len(X) > MAX_IMAGES:
        raise ValueError(
            f"There are {len(X):,} images, over the limit of {MAX_IMAGES:,} a call."
        )
    if holds_contours(X):
        raise ValueError(
            "Expected images, but an array whose last axis is 2 holds contours."
        )
    shape = row_shape(X)
    if len(shape) == 1 or shape[1:] in ((1,), (3,), (4,)):
        raise ValueError(
            f"Expected images, but got shape {(len(X), *shape)}. If this is one image "
            "without its batch axis, pass [image]; if the images were flattened, "
            "reshape them to (n, H, W)."
        )
    images = np.empty(len(X), dtype=object)
    for i, image in enumerate(X):
        images[i] = _check_image(np.asarray(image), i)
    return images
