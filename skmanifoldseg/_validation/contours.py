"""Check that annotations are outlines, of their images, with corresponding points."""

import warnings
from typing import Any

import numpy as np

from .._frame import image_sizes
from .._limits import MAX_POINTS
from .._typing import Array
from ..geometry import as_contours, rms_radius, signed_area, unit_shapes
from .images import row_shape

MAX_STRAY_SHARE = 0.1


def _name(faulty: Array) -> str:
    rows = np.flatnonzero(faulty)
    others = f" (like {rows.size - 1} more)" if rows.size > 1 else ""
    return f"Contour {rows[0]}{others}"


def _refuse(faulty: Any, cause: str) -> None:
    """Raise an error that names the first faulty contour, if there is one."""
    if faulty.any():
        raise ValueError(f"{_name(faulty)} {cause}")


def check_contours(y: Any, images: Array) -> Array:
    """Give one finite contour ``(S, 2)`` an image, in that image's pixels."""
    shape = row_shape(y)
    n_points = np.prod(shape, dtype=int) // 2
    if shape[1:] in ((), (2,)) and n_points > MAX_POINTS:
        raise ValueError(
            f"The contours have {n_points:,} points, over the limit of {MAX_POINTS:,}; "
            "geometry.align_contours resamples them."
        )
    contours = as_contours(y)
    if len(contours) != len(images):
        raise ValueError(
            f"There are {len(images)} images but {len(contours)} contours; "
            "each image needs one contour."
        )
    _refuse(~np.isfinite(contours).all(axis=(1, 2)), "contains NaN or infinity.")
    _refuse(
        (np.abs(contours) < 1.25).all(axis=(1, 2)) & (rms_radius(contours) > 0),
        "lies within 0..1 or -1..1, so it seems scaled to the image. "
        "Give it in pixels.",
    )
    sizes = image_sizes(images)[:, None]
    outside = ((contours < -1) | (contours > sizes)).any(axis=2)
    _refuse(
        outside.mean(axis=1) > 0.5,
        "lies mostly outside its image. Points are (x, y) = (column, row), in the "
        "pixels of their own image.",
    )
    return contours


def _misfit(correlation: Array) -> Array:
    """Give the RMS distance between unit shapes from their correlation."""
    return np.sqrt((2 - 2 * correlation).clip(min=0))


def find_strays(contours: Array) -> tuple[Array, Array]:
    """Mark contours that are surely, and perhaps, numbered unlike a typical one."""
    shapes = unit_shapes(contours) / np.sqrt(contours.shape[1])
    some = shapes[:: len(shapes) // 256 + 1]
    overlaps = some @ some.conj().T
    typical = some[(np.abs(overlaps) + 0.1 * overlaps.real).sum(axis=1).argmax()]

    # Column k is the match with the numbering started k points later. The modulus
    # allows the best rotation, and the real part none.
    match = np.fft.ifft(np.fft.fft(shapes) * np.fft.fft(typical).conj())
    turned, upright = _misfit(np.abs(match)), _misfit(match.real)
    scrambled = turned[:, 0] > 0.8
    # Points on fixed rays correspond by direction, however the object is turned.
    on_rays = np.abs(np.angle(match[:, 0])) < 0.25
    shifted = (turned[:, 0] > 2 * turned.min(axis=1) + 0.05) & ~on_rays
    # A round outline with another start looks turned, and is no better for turning.
    shifted_round = (upright[:, 0] > 3 * upright.min(axis=1) + 0.3) & (
        upright.min(axis=1) < 1.1 * turned[:, 0] + 0.01
    )
    return scrambled | shifted, shifted_round


def check_training_set(contours: Array) -> None:
    """Check that contours enclose an area and are numbered alike."""
    extents = np.linalg.svd(
        contours - contours.mean(axis=1, keepdims=True), compute_uv=False
    )
    _refuse(
        extents[:, 1] <= 1e-4 * extents[:, 0] + 1e-9,
        "has collinear points, so it encloses nothing.",
    )

    areas = signed_area(contours) / rms_radius(contours) ** 2
    direction = 1 if np.median(np.sign(areas)) >= 0 else -1
    # A sliver, such as closed lips, can cross itself to a small area of either sign.
    _refuse(
        direction * areas < -0.1 * np.median(np.abs(areas)),
        "runs the other way round from the rest; reverse the order of its points, "
        "which must correspond across contours.",
    )

    sure, perhaps = find_strays(contours)
    cause = (
        "is numbered unlike the rest: the points do not correspond. Point k must mean "
        "the same place in every contour, so start all at the same place or, for "
        "round outlines, in the same direction from their centre."
    )
    if np.count_nonzero(sure | perhaps) > max(1, MAX_STRAY_SHARE * len(contours)):
        _refuse(sure | perhaps, cause)
    # A few odd ones may be real anatomy, which only the user can tell.
    if sure.any():
        warnings.warn(f"{_name(sure)} {cause}", stacklevel=2)
