"""Turn an estimator's X and y, be they images or tables, into checked arrays."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from .._frame import Frame
from .._state import SearchState
from .._typing import Array
from ..geometry import as_contours, signed_area
from .contours import check_contours, check_training_set
from .images import check_images, holds_contours, row_shape

MIN_IMAGES = 3


def means_images(X: Any, y: Any) -> bool:
    """Whether X and y are meant as images and contours, be they valid or not."""
    shape = row_shape(X)
    if len(shape) != 1:
        return len(shape) > 1 or holds_contours(y) or (isinstance(X, list) and not X)
    # X is a table, unless it is one image and y is its contour.
    one_contour = bool(row_shape(y)) and (row_shape(y) == (2,) or len(y) == 1)
    return one_contour and np.shape(X)[0] != len(y)


def refuse_flat_images(table: Array, y: Any) -> None:
    """Refuse a wide table whose targets are outlines: all run the same way round."""
    n_pixels, n_targets = table.shape[1], np.prod(row_shape(y))
    if n_pixels < 256 or n_targets < 6 or n_targets % 2:
        return
    contours = as_contours(y)
    if (
        contours.mean(axis=1).min() > 0
        and abs(np.sign(signed_area(contours)).mean()) > 0.9
    ):
        raise ValueError(
            f"X, of shape {table.shape}, seems to hold flattened images, and would be "
            "fitted as a table. Reshape it with X.reshape(len(X), height, width)."
        )


def check_fit_input(
    estimator: BaseEstimator, X: Any, y: Any
) -> tuple[Array, Frame, Array]:
    """Give the inputs, the frame, and the targets ``(n, D)`` in that frame."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is "
            "None. Images need their contours: call fit(images, contours)."
        )
    if not isinstance(y, list | tuple):
        y = np.asarray(y)
    if means_images(X, y):
        images = check_images(X)
        contours = check_contours(y, images)
        if len(images) < MIN_IMAGES:
            raise ValueError(
                f"Too few samples: got {len(images)}, and fitting needs at least "
                f"{MIN_IMAGES} annotated images."
            )
        check_training_set(contours)
        frame = Frame.fit(images, contours, row_shape(y))
        return images, frame, frame.enter(images, contours)

    frame = Frame(None, row_shape(y))
    if holds_contours(y):
        y = as_contours(y).reshape(len(y), -1)
    table, y = validate_data(
        estimator,
        X,
        y,
        dtype=np.float64,
        ensure_min_samples=2,
        multi_output=True,
        y_numeric=True,
    )
    targets = frame.enter(table, y)
    refuse_flat_images(table, targets)
    return table, frame, targets


def check_targets(state: SearchState, y: Any) -> Array:
    """Give the targets ``(n, D)`` of a state's inputs, in its frame."""
    if y is None:
        raise ValueError("This step requires y to be passed, but the target y is None.")
    if state.frame.size is None:
        y = check_array(y, dtype=np.float64, ensure_2d=False, allow_nd=True)
    else:
        y = check_contours(y, state.inputs)
    if (len(y), y[0].size) != state.shape:
        raise ValueError(
            f"y has shape {y.shape}, but the earlier steps stand for {state.shape}."
        )
    return state.frame.enter(state.inputs, y)


def check_new_input(estimator: BaseEstimator, X: Any, frame: Frame) -> Array:
    """Give new inputs, which must be of the kind that the estimator was fitted on."""
    if frame.size is not None:
        return check_images(X)
    return validate_data(estimator, X, dtype=np.float64, reset=False)
