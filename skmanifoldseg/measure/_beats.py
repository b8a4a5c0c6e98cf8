"""The heartbeats in a clip."""

from typing import Any, NamedTuple

import numpy as np

from .._typing import Array
from ..geometry import as_outlines, as_spacing
from ._batch import found_only
from ._plane import area
from ._turns import denoise, falls, spikes, spread
from ._volume import ejection_fraction, simpson_volume

# A beat changes the logarithm of the area by more than each of these.
_MIN_DEPTH = 0.06  # an ejection fraction of about 9%
_MIN_SHARE = 0.25  # of the whole clip's range; less is a pause within one beat
_MIN_DEVIATIONS = 8  # of the noise

_AT_REST = 1 / 3  # of a beat's greatest speed
_MARGIN = 2  # frames on either side of a beat that show that it has turned


class Beat(NamedTuple):
    """One contraction of a ventricle.

    Attributes
    ----------
    end_diastole, end_systole : int
        The frames at which it is largest and then smallest.
    edv, esv : float
        Their `simpson_volume`, in ml, or in cubic pixels without a spacing.
    ejection_fraction : float
        In per cent.
    complete : bool
        Whether the whole contraction was seen. If not, the numbers describe the part
        that was, and the true ejection fraction may be higher.
    """

    end_diastole: int
    end_systole: int
    edv: float
    esv: float
    ejection_fraction: float
    complete: bool


def _is_complete(frames: Array, curve: Array, top: int, bottom: int) -> bool:
    """Whether a fall has no gap, and is at rest wherever it meets the clip's ends."""
    if np.diff(frames[max(top - _MARGIN, 0) : bottom + _MARGIN + 1]).max() > 2:
        return False
    fall = slice(top, bottom + 1)
    speeds = -np.diff(curve[fall]) / np.diff(frames[fall])
    at_ends = speeds[[0, -1]][[top == 0, bottom == len(curve) - 1]]
    return bool((at_ends < _AT_REST * speeds.max()).all())


def find_beats(contours: Any, spacing: Any = None, *, found: Any = None) -> list[Beat]:
    """Find end-diastole, end-systole and the ejection fraction of each beat of a clip.

    The beats are the falls of the area curve, once it is rid of stray frames and of
    noise. They need not be regular, but each needs about eight frames or more.

    Parameters
    ----------
    contours : Segmentation, or array-like of shape (n, S, 2) or (n, 2 * S)
        What :func:`skmanifoldseg.track` gave, or the ventricle in each frame, in
        pixels. The volumes hold for a long-axis view. Frames that were not found, and
        contours with NaN, are left out.
    spacing : float or array-like of shape (2,), default=None
        The size ``(x, y)`` of a pixel in mm. Square pixels need none for the ejection
        fraction.
    found : array-like of shape (n,), default=None
        Whether each frame shows the ventricle; those that do not are left out. A
        Segmentation needs none.

    Returns
    -------
    list of Beat
        The beats in order; none for a clip in which nothing contracts. A beat is not
        `complete` if the clip begins or ends while it is under way, or if two frames
        in a row are left out in or beside it.

    Examples
    --------
    >>> from skmanifoldseg import datasets, measure
    >>> _, contours = datasets.make_beats([20, 25], stop=0.25, random_state=0)
    >>> for beat in measure.find_beats(contours):
    ...     print(beat.end_diastole, beat.end_systole, beat.complete)
    0 8 True
    20 26 False
    """
    outlines = as_outlines(found_only(contours))
    as_spacing(spacing, 1)
    areas = area(outlines)
    shown = np.ones(len(areas), bool) if found is None else np.asarray(found, bool)
    if shown.shape != areas.shape:
        raise ValueError(
            f"There are {len(areas)} contours, but found has shape {shown.shape}."
        )
    frames = np.flatnonzero(shown & (areas > 0))
    if len(frames) < 2:
        return []
    frames = frames[~spikes(np.log(areas[frames]))]
    curve, noise = denoise(frames, np.log(areas[frames]))
    depth = max(_MIN_DEPTH, _MIN_SHARE * spread(curve), _MIN_DEVIATIONS * noise)

    beats = []
    for top, bottom in falls(curve, depth):
        ed, es = frames[[top, bottom]].tolist()
        edv, esv = simpson_volume([outlines[ed], outlines[es]], spacing).tolist()
        complete = _is_complete(frames, curve, top, bottom)
        beats.append(Beat(ed, es, edv, esv, ejection_fraction(edv, esv), complete))
    return beats
