"""Turn a table of outlined frames into each subject's volumes."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import measure
from .._optional import require
from .._typing import Array
from ..geometry import as_contours

if TYPE_CHECKING:
    import pandas as pd

_SHORT_AXIS = re.compile(r"\b(P?SAX?|SHORT)", re.I)
_PHASES = {"ENDDIASTOLE": "ED", "ENDSYSTOLE": "ES", "DIASTOLE": "ED", "SYSTOLE": "ES"}
_TEXT = ["subject", "view", "phase"]
_NUMBERS = ["spacing_x", "spacing_y", "slice", "slice_distance"]
_COLUMNS = ["subject", "edv_ml", "esv_ml", "ef_percent", "method", "ed", "es", "note"]


class _NoVolumeError(Exception):
    """Something that a subject's volumes need is unknown or ambiguous."""


def _outlines(rows: Any, contours: Array) -> tuple[Array, Array]:
    return contours[rows.index], rows[["spacing_x", "spacing_y"]].to_numpy()


def _is_stack(rows: Any) -> bool:
    return rows["slice"].nunique() > 1


def _volume(rows: Any, contours: Array) -> float:
    """Give the volume at one phase of one view."""
    if not _is_stack(rows):
        return measure.simpson_volume(*_outlines(rows, contours))[0]
    distance = rows["slice_distance"].mean(skipna=False)
    return measure.stack_volume(*_outlines(rows, contours), slice_distance=distance)


def _choose_views(rows: Any) -> list[Any]:
    """Give a stack if there is one, and otherwise one or two long-axis views."""
    views = dict(iter(rows.groupby("view")))
    stacks = [view for view in views.values() if _is_stack(view)]
    long = {name: view for name, view in views.items() if not _SHORT_AXIS.search(name)}
    usual = [view for name, view in long.items() if re.search("[24] ?C|A[24]", name)]
    if len(stacks) == 1:
        if stacks[0]["slice"].nunique() < 3:
            raise _NoVolumeError("two slices are too few for a volume")
        if stacks[0]["slice_distance"].isna().any():
            raise _NoVolumeError("the distance between slices is unknown")
        return stacks
    if not stacks and len(usual) == 2:
        return usual
    if not stacks and (len(long) == 1 or (len(long) == 2 and "" not in long)):
        return list(long.values())
    raise _NoVolumeError(
        f"it needs one stack, or one or two named long-axis views, not {list(views)}"
    )


def _ends(view: Any, contours: Array) -> list[Any]:
    """Give the rows of end-diastole and of end-systole."""
    labelled = {"ED", "ES"} <= set(view["phase"])
    kept = view["phase"].str.fullmatch("ED|ES" if labelled else r"\d+")
    phases = dict(iter(view[kept].groupby("phase")))
    if len(phases) < 2:
        raise _NoVolumeError("each view needs the phases ED and ES, or a cine")
    for name, rows in phases.items():
        if rows["slice"].duplicated().any():
            raise _NoVolumeError(
                f"several frames have the phase {name}, and no view tells them apart"
            )
        if _is_stack(view) and len(rows) < view["slice"].nunique():
            raise _NoVolumeError(f"the phase {name} lacks some slices")
    if labelled:
        return [phases["ED"], phases["ES"]]
    ordered = sorted(phases.values(), key=lambda rows: _volume(rows, contours))
    return [ordered[-1], ordered[0]]


def _subject(rows: Any, contours: Array) -> dict[str, Any]:
    views = _choose_views(rows)
    if any(view[["spacing_x", "spacing_y"]].isna().any(axis=None) for view in views):
        raise _NoVolumeError("the spacing is unknown")
    diastole, systole = zip(*(_ends(view, contours) for view in views), strict=True)

    def volume(phase: Any) -> float:
        if len(phase) == 1:
            return _volume(phase[0], contours)
        (first, spacing), (second, other) = (_outlines(v, contours) for v in phase)
        return measure.biplane_volume(first, second, spacing, other)[0]

    edv, esv = volume(diastole), volume(systole)
    method, notes = "biplane Simpson", []
    if _is_stack(views[0]):
        method = "stacked slices"
        notes.append(f"sums all {len(diastole[0])} slices")
    elif len(views) == 1:
        method = "single-plane Simpson"
        notes += [] if views[0]["view"].iloc[0] else ["holds for a long-axis view only"]
    if esv >= edv:
        notes.append("ES is no smaller than ED: check the phases and the outlines")
    return {
        "edv_ml": edv,
        "esv_ml": esv,
        "ef_percent": measure.ejection_fraction(edv, esv),
        "method": method,
        "ed": " and ".join(rows["phase"].iloc[0] for rows in diastole),
        "es": " and ".join(rows["phase"].iloc[0] for rows in systole),
        "note": "; ".join(notes),
    }


def subject_volumes(contours: Any, index: Any) -> "pd.DataFrame":
    """Give each subject's end-diastolic and end-systolic volume and ejection fraction.

    Parallel slices are summed. Without them, two long-axis views give Simpson's
    biplane volume, and one his single-plane volume.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        The outline of the ventricle in each frame, in pixels. Frames whose outline
        has NaN in it are left out.
    index : DataFrame, or anything that makes one
        A row for each frame, like `Dataset.index`, with ``subject``, ``phase``,
        ``spacing_x`` and ``spacing_y`` (mm), and where they apply ``view``, ``slice``
        and ``slice_distance`` (mm). A phase is ``ED``, ``ES``, or the number of a
        frame in a cine, whose largest and smallest volumes are then taken.

    Returns
    -------
    DataFrame
        A row for each subject: ``subject``, ``edv_ml``, ``esv_ml``, ``ef_percent``,
        ``method``, the phases taken as ``ed`` and ``es``, and a ``note``. Where
        something is unknown or ambiguous, the numbers are NaN and the note says why.

    Examples
    --------
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> _, beat = make_ventricles(10, n_frames=10, random_state=0)
    >>> index = {"subject": "a", "phase": range(10), "spacing_x": 1, "spacing_y": 1}
    >>> subject_volumes(beat, index).loc[0, ["method", "ed", "es"]].tolist()
    ['single-plane Simpson', '0', '4']
    """
    pandas = require("pandas")
    contours, index = as_contours(contours), pandas.DataFrame(index)
    if "subject" not in index or len(index) != len(contours):
        raise ValueError(
            f"index needs a column subject, and {len(contours)} rows: one a contour."
        )
    index = index.reset_index(drop=True).reindex(columns=_TEXT + _NUMBERS)
    index[_NUMBERS] = index[_NUMBERS].apply(pandas.to_numeric).astype(float)
    index[_TEXT] = index[_TEXT].astype("string").fillna("")
    phase = index["phase"].str.upper().str.replace(r"\.0$|[\s_-]", "", regex=True)
    index["phase"] = phase.replace(_PHASES)
    outlined = np.isfinite(contours).all(axis=(1, 2))

    results = []
    for subject, rows in index.groupby("subject", sort=False):
        try:
            result = _subject(rows[outlined[rows.index]], contours)
        except _NoVolumeError as reason:
            result = {"method": "", "ed": "", "es": "", "note": str(reason)}
        results.append({"subject": subject, **result})
    return pandas.DataFrame(results, columns=_COLUMNS)
