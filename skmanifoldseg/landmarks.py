"""The few members of each patch that the search starts from."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._atlas.kernels import farthest_first, spread
from ._atlas.lars import select_landmarks
from ._base import Interval, Step
from ._state import SearchState
from ._typing import Array
from .geometry import as_contours, rms_radius
from .manifold import PatchManifold

__all__ = ["LarsLandmarkSelector"]


class LarsLandmarkSelector(Step):
    """Pick landmarks on a manifold by least angle regression.

    In each patch, the angles between the members' tangent spaces and the seed's are
    regressed on an RBF kernel. The landmarks are the kernel centres in use where the
    LARS path has the least risk. Members far from every landmark are then added,
    because a search finds only what lies near a start. The fit is deterministic.

    Parameters
    ----------
    max_landmarks : int, default=16
        The most landmarks in all, of which LARS may take half. Each patch keeps at
        least one, whatever this says. The search's time grows with their number.
    coverage : float or None, default=0.25
        Landmarks are added, up to `max_landmarks`, until each member has one within
        this distance. For contours of images it is the RMS distance between their
        points, over their median RMS radius; for other data, it is relative to the RMS
        radius of the set. None adds no landmarks, and lets LARS take them all.
    manifold : PatchManifold, default=None
        The manifold to fit when the input does not come from one. None means
        ``PatchManifold()``.

    Attributes
    ----------
    landmarks_ : ndarray of shape (n_landmarks_, ...)
        The landmarks, as :meth:`PatchManifold.inverse_transform` gives points.
    landmark_indices_ : ndarray of shape (n_landmarks_,)
        The training row of each.
    landmark_patches_ : ndarray of shape (n_landmarks_,)
        The patch of each.
    n_landmarks_ : int
        Their number.
    manifold_ : PatchManifold or None
        The fitted `manifold`, or None if the input came from one.

    See Also
    --------
    PatchManifold : Learns the patches.

    Examples
    --------
    >>> from sklearn.datasets import make_swiss_roll
    >>> from skmanifoldseg import LarsLandmarkSelector
    >>> X, _ = make_swiss_roll(1500, random_state=0)
    >>> LarsLandmarkSelector(max_landmarks=20).fit_transform(X).shape
    (1500, 20)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_landmarks": [Interval(Integral, 1, None, closed="left")],
        "coverage": [Interval(Real, 0, None, closed="left"), None],
        "manifold": [PatchManifold, None],
    }

    def __init__(
        self,
        max_landmarks: int = 16,
        *,
        coverage: float | None = 0.25,
        manifold: PatchManifold | None = None,
    ) -> None:
        self.max_landmarks = max_landmarks
        self.coverage = coverage
        self.manifold = manifold

    def fit(self, X: Any, y: Any = None) -> Self:
        """Select the landmarks.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, D) or (n, S, 2)
            The output of a :class:`PatchManifold`, or the input to fit `manifold` on.
        y : array-like of shape (n, S, 2) or (n, 2 * S), default=None
            The contours, when `X` is images.

        Returns
        -------
        self : LarsLandmarkSelector
            The fitted estimator.
        """
        self._fit_or_keep(X, y)
        return self

    def _fit(self, X: Any, y: Any) -> None:
        self.manifold_: PatchManifold | None = None
        if isinstance(X, SearchState):
            atlas, frame = X.atlas, X.frame
            self._remember(atlas)
        else:
            manifold = clone(self.manifold or PatchManifold()).fit(X, y)
            self.manifold_, atlas, frame = manifold, manifold._atlas, manifold._frame
            self._remember(atlas, manifold)

        points = atlas.member_points
        if self.coverage is None:
            members = select_landmarks(atlas, self.max_landmarks)
        else:
            unit = spread(points)
            if frame.size is not None:
                contours = as_contours(points)
                unit = np.median(rms_radius(contours)) * np.sqrt(contours.shape[1])
            members = select_landmarks(atlas, self.max_landmarks // 2)
            members = farthest_first(
                points, members, self.max_landmarks, self.coverage * unit
            )

        self._members = np.array(members)
        self.landmarks_ = points[members].reshape(len(members), *frame.layout)
        self.landmark_indices_ = atlas.samples[members]
        self.landmark_patches_ = atlas.patches[members]
        self.n_landmarks_ = len(members)

    def transform(self, X: Any) -> SearchState | Array:
        """Make the landmarks the only starts, or measure distances to them.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, D) or (n, S, 2)
            Input of the kind that `fit` got.

        Returns
        -------
        SearchState or ndarray of shape (n, n_landmarks_)
            A state; or, if the manifold was learnt from `X`, the Euclidean distance
            from each row to each landmark.
        """
        check_is_fitted(self)
        if self.manifold_ is not None and self.manifold_.fit_on_ == "X":
            points = self.manifold_._check_points(X, reset=False)
            return cdist(points, self.landmarks_.reshape(self.n_landmarks_, -1))
        return replace(self._as_state(X), starts=self._members)

    # scikit-learn puts the output in a data frame only where this method exists.
    @available_if(lambda self: self.manifold_.fit_on_ == "X")
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of `transform`, for a manifold learnt from `X`.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used.

        Returns
        -------
        ndarray of str
            ``"landmark0"``, ``"landmark1"``, ...
        """
        return np.array(
            [f"landmark{i}" for i in range(self.n_landmarks_)], dtype=object
        )
