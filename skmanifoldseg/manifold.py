"""The manifold of contours, as overlapping patches."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ._atlas.atlas import fit_atlas
from ._base import Interval, Step, StrOptions
from ._frame import Frame
from ._state import SearchState
from ._typing import Array
from ._validation.images import holds_contours, holds_images, row_shape
from ._validation.inputs import (
    check_fit_input,
    check_new_input,
    means_images,
    refuse_flat_images,
)
from .geometry import as_contours

__all__ = ["PatchManifold"]


class PatchManifold(Step):
    """Learn a manifold as overlapping patches, each with a chart and its inverse.

    A patch grows from a seed over neighbouring points whose tangent spaces stay
    within `max_angle` of the seed's. Its chart is a PCA, and a Gaussian process maps
    chart coordinates back to points. The fit is deterministic.

    Parameters
    ----------
    n_components : int or {"variance", "drop"}, default="variance"
        The dimension M of the manifold, or the rule that estimates it from the median
        neighbourhood: enough axes for 90% of its variance, or the axes before its
        largest drop in eigenvalue (the paper's rule). An integer is lowered to what
        the data can span.
    n_neighbors : int, default=16
        The size of the neighbourhoods that give the tangent spaces.
    max_angle : float, default=pi / 3
        The largest principal angle, in radians, between the tangent spaces of a
        patch's seed and its members. Points that no patch takes join the nearest.
    fit_on : {"auto", "X", "y"}, default="auto"
        What the manifold is made of. ``"auto"`` takes `y` when it holds contours,
        and otherwise `X`.

    Attributes
    ----------
    n_components_ : int
        The dimension M.
    n_patches_ : int
        The number of patches.
    patches_ : list of ndarray
        The training rows in each patch, its seed first. Patches overlap.
    fit_on_ : {"X", "y"}
        What the manifold was learnt from.
    n_features_in_ : int
        The number of columns, when `X` was not images.
    feature_names_in_ : ndarray of str
        The column names, when `X` had them.

    See Also
    --------
    LarsLandmarkSelector : Picks a few representative members of each patch.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldseg import PatchManifold
    >>> X, _ = make_swiss_roll(1500, random_state=0)
    >>> manifold = PatchManifold().fit(X)
    >>> manifold.n_components_
    2
    >>> restored = manifold.inverse_transform(manifold.transform(X))
    >>> bool(abs(restored - X).mean() < 0.05)
    True
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_components": [
            Interval(Integral, 1, None, closed="left"),
            StrOptions({"variance", "drop"}),
        ],
        "n_neighbors": [Interval(Integral, 2, None, closed="left")],
        "max_angle": [Interval(Real, 0, np.pi / 2, closed="right")],
        "fit_on": [StrOptions({"auto", "X", "y"})],
    }

    def __init__(
        self,
        n_components: int | str = "variance",
        *,
        n_neighbors: int = 16,
        max_angle: float = np.pi / 3,
        fit_on: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.max_angle = max_angle
        self.fit_on = fit_on

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the atlas.

        Parameters
        ----------
        X : images, or array-like of shape (n, D) or (n, S, 2)
            The images that `y` outlines, or the points or contours to learn from.
        y : array-like of shape (n, S, 2) or (n, 2 * S), default=None
            The contours. Ignored when the manifold is learnt from `X`.

        Returns
        -------
        self : PatchManifold
            The fitted estimator.
        """
        self._fit_or_keep(X, y)
        return self

    def _fit(self, X: Any, y: Any) -> None:
        self.fit_on_ = self.fit_on
        if self.fit_on == "auto":
            has_contours = holds_contours(y) or means_images(X, y)
            self.fit_on_ = "y" if has_contours and not holds_contours(X) else "X"
        if self.fit_on_ == "y":
            _, self._frame, points = check_fit_input(self, X, y)
        else:
            points = self._check_points(X, reset=True)
            if self.fit_on == "auto" and not holds_contours(X):
                refuse_flat_images(points, y)
            self._frame = Frame(None, row_shape(X) or points.shape[1:])

        atlas = fit_atlas(points, self.n_components, self.n_neighbors, self.max_angle)
        self._atlas = atlas
        self.n_components_ = atlas.coordinates.shape[1]
        self.n_patches_ = atlas.n_patches
        self.patches_ = [
            atlas.samples[atlas.patches == i] for i in range(atlas.n_patches)
        ]

    def _check_points(self, X: Any, reset: bool) -> Array:
        if holds_images(X):
            raise ValueError(
                "A manifold on X takes points or contours, not images. To segment "
                'images, fit on them and their contours with fit_on="y".'
            )
        if holds_contours(X):
            X = as_contours(X).reshape(len(X), -1)
        return validate_data(
            self, X, dtype=np.float64, reset=reset, ensure_min_samples=2 if reset else 1
        )

    def transform(self, X: Any) -> SearchState | Array:
        """Attach the atlas to images, or give points their place on the manifold.

        Parameters
        ----------
        X : images, or array-like of shape (n, D) or (n, S, 2)
            Input of the kind that `fit` got.

        Returns
        -------
        SearchState or ndarray of shape (n, 1 + n_components_)
            Learnt from `y`: a state in which every patch member is a start. Learnt
            from `X`: each row's patch index, then its coordinates in that chart.
        """
        check_is_fitted(self)
        if self.fit_on_ == "X":
            points = self._check_points(X, reset=False)
            return np.column_stack(self._atlas.locate(points))
        inputs = check_new_input(self, X, self._frame)
        members = np.arange(len(self._atlas.patches))
        return SearchState(inputs, self._frame, self._atlas, starts=members)

    def inverse_transform(self, X: Any) -> Array:
        """Map chart coordinates to points of the manifold.

        Parameters
        ----------
        X : array-like of shape (n, 1 + n_components_)
            A patch index, then coordinates in that patch's chart.

        Returns
        -------
        ndarray of shape (n, ...)
            The points, in the layout that `fit` got. Contours of images are in the
            pixels of an image of the median training size.
        """
        check_is_fitted(self)
        X = check_array(X, dtype=np.float64)
        if X.shape[1] != 1 + self.n_components_:
            raise ValueError(
                f"X has {X.shape[1]} columns, but a patch index and "
                f"{self.n_components_} chart coordinates are expected."
            )
        unknown = np.flatnonzero(~np.isin(X[:, 0], np.arange(self.n_patches_)))
        if unknown.size:
            raise ValueError(
                f"Row {unknown[0]} names patch {X[unknown[0], 0]:g}, but the patches "
                f"are 0 to {self.n_patches_ - 1}."
            )
        points = self._atlas.points(X[:, 0].astype(int), X[:, 1:])
        return points.reshape(len(X), *self._frame.layout)

    # scikit-learn puts the output in a data frame only where this method exists.
    @available_if(lambda self: self.fit_on_ == "X")
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`, for a manifold learnt from `X`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used.

        Returns
        -------
        ndarray of str
            ``"patch"``, ``"coordinate0"``, ...
        """
        names = [f"coordinate{i}" for i in range(self.n_components_)]
        return np.array(["patch", *names], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.fit_on == "y"
        return tags
