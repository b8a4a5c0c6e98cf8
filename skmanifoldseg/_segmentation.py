"""A model's results by name."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._frame import Frame, image_sizes
from ._network_step import NetworkStep
from ._state import SearchState
from ._steps import steps_of
from ._typing import Array


class Proposals(NamedTuple):
    """What each of the manifold's P patches found in each image.

    Attributes
    ----------
    contours : ndarray of shape (n, P, S, 2) or (n, P, 2 * S)
        The best rigid hypothesis among those that started in the patch.
    scores : ndarray of shape (n, P)
        What the detector's finest network says of it, from 0 to 1. It ranks the
        proposals, and is not calibrated.
    """

    contours: Array
    scores: Array


@dataclass(frozen=True, eq=False)
class Segmentation:
    """What a model found in n images, in their own pixels.

    Attributes
    ----------
    contours : ndarray of shape (n, S, 2) or (n, 2 * S)
        The outlines.
    rigid_contours : ndarray of the same shape, or None
        The posed mean shape that the detector found; None if there is no detector.
    proposals : Proposals or None
        The detector's best contour from each patch of the manifold. None if there is
        no detector, and in tracking.
    confidence : ndarray of shape (n,)
        The chance that the contour's Dice coefficient is at least 0.8, for images like
        those of the training set.
    found : ndarray of shape (n,)
        Whether the image seems to show the object. Where it is False, the contour
        means nothing.
    point_std : ndarray of shape (n, S)
        The standard deviation of each point across the contour, in pixels. The true
        border lies within two of them at about 95% of the points.
    """

    contours: Array
    rigid_contours: Array | None
    proposals: Proposals | None
    confidence: Array
    found: Array
    point_std: Array

    @classmethod
    def _of(cls, findings: dict[str, Array], frame: Frame, sizes: Array) -> Self:
        """Bring findings from the frame to the pixels of images of these sizes."""
        shapes = {
            name: frame.to_pixels(sizes, findings[name])
            for name in ("guess", "rigid_guess", "proposals")
            if name in findings
        }
        proposals = None
        if "proposals" in shapes:
            scores = np.exp(findings["proposal_scores"])
            proposals = Proposals(shapes["proposals"], scores)
        return cls(
            shapes["guess"],
            shapes.get("rigid_guess"),
            proposals,
            findings["confidence"].astype(float),
            findings["found"],
            frame.lengths_to_pixels(sizes, findings["point_std"]),
        )


class Searcher:
    """A fitted model of images, cut where its networks begin."""

    def __init__(self, model: Any) -> None:
        steps = steps_of(model)
        if not isinstance(steps[-1], NetworkStep):
            raise ValueError(
                "This needs a fitted model that ends in a DBNRigidDetector or a "
                f"DBNContourRegressor, not in a {type(steps[-1]).__name__}."
            )
        check_is_fitted(steps[-1])
        if steps[-1]._calibration is None:
            raise ValueError("This needs a model of images, not one of a table.")
        first = [isinstance(step, NetworkStep) for step in steps].index(True)
        self.before, self.networks = steps[:first], steps[first:]

    def prepare(self, images: Any) -> SearchState:
        """Check images, and attach the atlas and its starts."""
        for step in self.before:
            images = step.transform(images)
        return self.networks[0]._as_state(images)

    def search(self, state: SearchState, *wanted: str) -> SearchState:
        """Run the networks, asking them for the optional findings `wanted`."""
        state = replace(state, wanted=wanted)
        for step in self.networks:
            state = step.transform(state)
        return state


def segment(model: Any, images: Any) -> Segmentation:
    """Outline the object in each image, and say how far to trust each outline.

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
        The contours that ``predict`` gives, their confidence, and the rigid stage's
        results.

    Examples
    --------
    >>> from skmanifoldseg import make_segmenter, segment
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(10, random_state=0)
    >>> model = make_segmenter(random_state=0)
    >>> model = model.set_params(rigid__n_steps=20, contour__n_steps=20)
    >>> segment(model.fit(images, contours), images[:2]).point_std.shape
    (2, 33)
    """
    searcher = Searcher(model)
    state = searcher.search(searcher.prepare(images), "proposals")
    return Segmentation._of(state.findings, state.frame, image_sizes(state.inputs))
