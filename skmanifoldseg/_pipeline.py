"""The four steps as one pipeline, and its results by name."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from ._state import SearchState
from ._typing import Array, Seed
from .detector import DBNRigidDetector
from .landmarks import LarsLandmarkSelector
from .manifold import PatchManifold
from .regressor import DBNContourRegressor

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "manifold__n_components": 2,
        "landmarks__max_landmarks": 64,
        "landmarks__coverage": None,
        "rigid__search": "gradient",
        "rigid__n_filters": 0,
        "rigid__hidden_layer_sizes": (100, 100, 200),
        "rigid__activation": "logistic",
        "rigid__fusion": "mean",
        "contour__network": "lines",
        "contour__hidden_layer_sizes": (64, 64),
        "contour__activation": "logistic",
        "contour__learning_rate": 0.01,
        "contour__fusion": "mean",
    },
}


def make_segmenter(
    preset: str = "default",
    *,
    random_state: Seed = None,
    device: str = "cpu",
    verbose: bool = False,
    memory: Any = None,
) -> Pipeline:
    """Build the pipeline that learns to outline one object in images.

    Parameters
    ----------
    preset : {"default", "paper"}, default="default"
        A set of parameter values. ``"paper"`` is the published method, which is
        slower and less accurate.
    random_state : int, RandomState instance or None, default=None
        The seed of both network steps.
    device : str, default="cpu"
        Their torch device.
    verbose : bool, default=False
        Whether ``fit`` shows progress bars.
    memory : str or joblib.Memory, default=None
        Where the pipeline caches its fitted steps. The cache holds training images.

    Returns
    -------
    sklearn.pipeline.Pipeline
        The unfitted steps ``"manifold"``, ``"landmarks"``, ``"rigid"`` and
        ``"contour"``.

    Examples
    --------
    >>> from skmanifoldseg import make_segmenter
    >>> list(make_segmenter(random_state=0).named_steps)
    ['manifold', 'landmarks', 'rigid', 'contour']
    """
    if preset not in PRESETS:
        raise ValueError(f"preset must be one of {list(PRESETS)}, not {preset!r}.")
    shared: dict[str, Any] = {
        "random_state": random_state,
        "device": device,
        "verbose": verbose,
    }
    steps = [
        ("manifold", PatchManifold(fit_on="y")),
        ("landmarks", LarsLandmarkSelector()),
        ("rigid", DBNRigidDetector(**shared)),
        ("contour", DBNContourRegressor(**shared)),
    ]
    return Pipeline(steps, memory=memory).set_params(**PRESETS[preset])


class Proposals(NamedTuple):
    """What each of the manifold's P patches found in each image.

    Attributes
    ----------
    contours : ndarray of shape (n, P, S, 2) or (n, P, 2 * S)
        The best rigid hypothesis among those that started in the patch.
    confidence : ndarray of shape (n, P)
        The confidence of the detector's finest network in it, from 0 to 1.
    """

    contours: Array
    confidence: Array


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What a model found in n images, in their own pixels.

    Attributes
    ----------
    contours : ndarray of shape (n, S, 2) or (n, 2 * S)
        What ``predict`` gives.
    rigid_contours : ndarray of the same shape, or None
        The posed mean shape that the detector found; None if there is no detector.
    proposals : named tuple of `contours` and `confidence`, or None
        The detector's best contour ``(n, P, S, 2)`` from each patch of the manifold,
        and its confidence ``(n, P)``; None if there is no detector.
    confidence : ndarray of shape (n,)
        The product of the networks' confidences in the best hypothesis, from 0 to 1.
        It ranks one model's results; it is not a calibrated probability.
    """

    contours: Array
    rigid_contours: Array | None
    proposals: Proposals | None
    confidence: Array


def segment(model: Any, images: Any) -> Segmentation:
    """Outline the object in each image, and keep what the search found on the way.

    Parameters
    ----------
    model : estimator
        A fitted detector or contour regressor, a pipeline that ends in one, or a
        refitted search over either.
    images : array-like of shape (n, H, W) or (n, H, W, 3 or 4), or list of images
        The images.

    Returns
    -------
    Segmentation
        The contours, and the rigid stage's results.

    Examples
    --------
    >>> from skmanifoldseg import make_segmenter, segment
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(10, random_state=0)
    >>> model = make_segmenter(random_state=0)
    >>> model = model.set_params(rigid__n_steps=20, contour__n_steps=20)
    >>> segment(model.fit(images, contours), images[:2]).rigid_contours.shape
    (2, 33, 2)
    """
    state = model.transform(images) if hasattr(model, "transform") else None
    if not isinstance(state, SearchState) or state.scores is None:
        raise ValueError(
            "segment needs a fitted model that ends in a DBNRigidDetector or a "
            "DBNContourRegressor."
        )
    rigid = proposals = None
    if state.rigid_guess is not None:
        rigid = state.frame.leave(state.inputs, state.rigid_guess)
    if state.proposals is not None and state.proposal_scores is not None:
        contours = state.frame.leave(state.inputs, state.proposals)
        proposals = Proposals(contours, np.exp(state.proposal_scores))
    return Segmentation(
        state.best_guess(), rigid, proposals, np.exp(state.scores[:, 0])
    )
