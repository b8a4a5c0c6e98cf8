"""Follow the object through the frames of a video."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ._batches import MAX_BYTES, batches
from ._frame import image_sizes
from ._motion import MotionFilter, smooth
from ._segmentation import Searcher, Segmentation
from ._state import SearchState
from ._typing import Array
from .geometry import rms_radius

JUMP = 0.35  # in radii; a contour further than this from the expected one has jumped
SURE = 0.5  # a confidence under this calls for a second search
JUMP_ODDS = 0.5  # what a jump leaves of the confidence, when two searches disagree
MAX_UNSEEN = 15  # frames without the object, after which its place is forgotten
KEPT = ("guess", "rigid_guess", "confidence", "found", "point_std")

Row = dict[str, Array]  # the findings in one frame, each with a leading axis of 1


class Tracker:
    """Follow the object through a live stream, one frame at a time.

    The search starts where the motion so far leads one to expect the object, and from
    the landmarks again when its confidence drops. The tracker keeps no frames. Use one
    for each stream; several may share a model.

    Parameters
    ----------
    model : estimator
        A fitted model, as for :func:`segment`. It needs no training on sequences.

    See Also
    --------
    track : Is quicker and smoother for a whole clip.

    Examples
    --------
    >>> from skmanifoldseg import Tracker, make_segmenter
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(10, random_state=0)
    >>> model = make_segmenter(random_state=0)
    >>> model = model.set_params(rigid__n_steps=20, contour__n_steps=20)
    >>> Tracker(model.fit(images, contours)).update(images[0]).contours.shape
    (1, 33, 2)
    """

    def __init__(self, model: Any) -> None:
        self._searcher = Searcher(model)
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as after a cut."""
        self._motion: MotionFilter | None = None
        self._n_unseen = 0

    def update(self, frame: Any) -> Segmentation:
        """Outline the object in the next frame.

        Parameters
        ----------
        frame : array-like of shape (H, W) or (H, W, 3 or 4)
            One image.

        Returns
        -------
        Segmentation
            The result, as a batch of one. For up to 15 frames in which the object is
            not `found`, the contour stays where it was last seen.
        """
        state = self._searcher.prepare([frame])
        row = self._advance(state, None)
        if self._motion is not None:
            row = row | {"guess": self._motion.point[None]}
        return Segmentation._of(row, state.frame, image_sizes(state.inputs))

    def _search(self, state: SearchState, expected: Array | None = None) -> Row:
        if expected is not None:
            state = replace(state, findings={"expected": expected[None, None]})
        findings = self._searcher.search(state).findings
        return {name: findings[name] for name in KEPT if name in findings}

    def _advance(self, state: SearchState, fresh: Row | None) -> Row:
        """Measure one frame, and move on. `fresh` is its search from the landmarks."""
        motion = self._motion
        if motion is None:
            row = fresh or self._search(state)
        else:
            expected = motion.expected
            row = fresh or self._search(state, expected)
            if _jumps(row, expected) or _merit(row, expected) < SURE:
                other = self._search(state, expected if fresh else None)
                row = max(row, other, key=lambda row: _merit(row, expected))

        self._n_unseen = 0 if row["found"][0] else self._n_unseen + 1
        if self._n_unseen > MAX_UNSEEN:
            self.reset()
        elif motion is not None and self._n_unseen:
            motion.velocity[:] = 0
        elif motion is not None and not _jumps(row, motion.expected):
            motion.update(row["guess"][0])
        elif not self._n_unseen:
            self._motion = MotionFilter(
                state.atlas.charts, row["guess"][0].astype(float)
            )
        return row


def _jumps(row: Row, expected: Array) -> bool:
    points = expected.reshape(-1, 2)
    gap = np.linalg.norm(row["guess"][0] - expected) / np.sqrt(len(points))
    return bool(gap > JUMP * rms_radius(points))


def _merit(row: Row, expected: Array) -> float:
    """Rank a result: found before not, then confident and near what was expected."""
    odds = JUMP_ODDS if _jumps(row, expected) else 1
    return odds * float(row["confidence"][0]) - (not row["found"][0])


def track(model: Any, frames: Iterable[Any]) -> Segmentation:
    """Follow the object through a clip, and smooth its motion in both directions.

    All frames are searched from the landmarks, in batches. One whose result is unsure,
    or jumps, is searched again from where the frames before it lead.

    Parameters
    ----------
    model : estimator
        A fitted model, as for :func:`segment`. It needs no training on sequences.
    frames : array-like of shape (n, H, W) or (n, H, W, 3 or 4), or iterable of images
        The frames, evenly spaced in time. An iterator is read once, and only the
        results are kept.

    Returns
    -------
    Segmentation
        One row for each frame. Only `contours` is smoothed; where the object is not
        `found`, it is interpolated from the frames around, if there are over six.

    See Also
    --------
    Tracker : Follows a live stream.

    Examples
    --------
    >>> from skmanifoldseg import make_segmenter, track
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(10, n_frames=10, random_state=0)
    >>> model = make_segmenter(random_state=0)
    >>> model = model.set_params(rigid__n_steps=20, contour__n_steps=20)
    >>> track(model.fit(images, contours), images).contours.shape
    (10, 33, 2)
    """
    tracker, rows, sizes, cuts = Tracker(model), [], [], []
    # A decoder may fill one buffer again and again, so a frame is copied unless it ends
    # its batch. One that is over the limit is thus refused before it is copied.
    kept = (x.copy() if x.nbytes < MAX_BYTES else x for x in map(np.asarray, frames))
    for chunk in batches((frame, frame.nbytes) for frame in kept):
        state = tracker._searcher.prepare(chunk)
        fresh = tracker._search(state)
        sizes.append(image_sizes(state.inputs))
        for i in range(len(state)):
            before = tracker._motion
            row = {name: values[i : i + 1] for name, values in fresh.items()}
            rows.append(tracker._advance(state[i], row))
            if tracker._motion is not before:
                cuts.append(len(rows) - 1)
    if not rows:
        raise ValueError("There are no frames: the clip is empty.")

    findings = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    weights = findings["found"] / np.square(findings["point_std"]).mean(axis=1)
    # Nothing is smoothed across a jump, which would draw contours where none was.
    parts = zip(
        np.split(findings["guess"].astype(float), cuts),
        np.split(weights, cuts),
        strict=True,
    )
    findings["guess"] = np.concatenate([smooth(*part) for part in parts])
    return Segmentation._of(findings, state.frame, np.concatenate(sizes))
