"""Turn a table of outlined frames into each subject's volumes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import measure
from .._optional import require
from .._typing import Array
from ..geometry import as_contours

if TYPE_CHECKING:
    import pandas as pd

Rows = list[Any]  # of the index, as named tuples

SHORT_AXIS = re.compile(r"SAX|SHORT|(?<![A-Z])P?SA(?![A-Z])", re.I)
_PHASES = {"ENDDIASTOLE": "ED", "ENDSYSTOLE": "ES", "DIASTOLE": "ED", "SYSTOLE": "ES"}
_TEXT = ["subject", "view", "phase", "slice"]
_NUMBERS = ["spacing_x", "spacing_y", "slice_distance"]
_COLUMNS = [
    *("subject", "edv_ml", "esv_ml", "ef_percent"),
    *("method", "ed_phase", "es_phase", "note"),
]


class _NoVolumeError(Exception):
    """Something that a subject's volumes need is unknown or ambiguous."""


def _by(column: str, rows: Rows) -> dict[Any, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def _outlines(rows: Rows, contours: Array) -> tuple[Array, Array]:
    spacing = np.array([(row.spacing_x, row.spacing_y) for row in rows])
    return contours[[row.Index for row in rows]], spacing


def _n_slices(rows: Rows) -> int:
    return len({row.slice for row in rows})


def _volume(rows: Rows, contours: Array) -> float:
    """Give the volume at one phase of one view."""
    if len(rows) == 1:
        return measure.simpson_volume(*_outlines(rows, contours))[0]
    distance = fmean(row.slice_distance for row in rows)
    return measure.stack_volume(*_outlines(rows, contours), slice_distance=distance)


def _trimmed(stack: Rows) -> Rows:
    """Leave out the slices beyond the ventricle: outer ones that mostly lack it."""
    slices = list(_by("slice", stack).values())
    within = np.flatnonzero([fmean(r.found for r in rows) >= 0.5 for rows in slices])
    if len(within) < 3:
        raise _NoVolumeError(f"{len(within)} outlined slices are too few for a volume")
    return [row for rows in slices[within[0] : within[-1] + 1] for row in rows]


def _choose_views(rows: Rows) -> list[Rows]:
    """Give a stack if there is one, and otherwise one or two long-axis views."""
    views = _by("view", rows)
    stacks = [view for view in views.values() if _n_slices(view) > 1]
    long = {name: view for name, view in views.items() if not SHORT_AXIS.search(name)}
    usual = [view for name, view in long.items() if re.search("[24] ?C|A[24]", name)]
    if len(stacks) == 1:
        stack = _trimmed(stacks[0])
        if not all(row.slice_distance > 0 for row in stack):
            raise _NoVolumeError("the distance between slices is unknown")
        return [stack]
    if not stacks and len(usual) == 2:
        return usual
    if not stacks and (len(long) == 1 or (len(long) == 2 and "" not in long)):
        return list(long.values())
    raise _NoVolumeError(
        f"it needs one stack, or one or two named long-axis views, not {list(views)}"
    )


def _extremes(cine: list[Rows], contours: Array) -> list[Rows]:
    """Give the ends of the median beat, or a stack's largest and smallest phases."""
    whole = [rows for rows in cine if all(row.found for row in rows)]
    if len(whole) <= len(cine) / 2:
        raise _NoVolumeError("the object was not found in half or more of the phases")
    if len(cine[0]) == 1:
        outlines, spacing = _outlines([row for (row,) in cine], contours)
        beats = [b for b in measure.find_beats(outlines, spacing[0]) if b.complete]
        if not beats:
            raise _NoVolumeError(
                "no beat is complete, so the ejection fraction could come out too low. "
                "If two frames are ED and ES, give them those phases in the index"
            )
        beats.sort(key=lambda beat: beat.ejection_fraction)
        median = beats[len(beats) // 2]
        return [cine[median.end_diastole], cine[median.end_systole]]
    whole.sort(key=lambda rows: _volume(rows, contours))
    return [whole[-1], whole[0]]


def _ends(view: Rows, contours: Array) -> list[Rows]:
    """Give the rows of end-diastole and of end-systole."""
    phases = _by("phase", view)
    labelled = {"ED", "ES"} <= phases.keys()
    names = ["ED", "ES"] if labelled else [name for name in phases if name.isdigit()]
    if len(names) < 2:
        raise _NoVolumeError("each view needs the phases ED and ES, or a cine")
    n_slices = _n_slices(view)
    for name in names:
        if len(phases[name]) > _n_slices(phases[name]):
            raise _NoVolumeError(
                f"several frames have the phase {name}, and no view tells them apart"
            )
        if len(phases[name]) < n_slices:
            raise _NoVolumeError(f"the phase {name} lacks some slices")
        if labelled and not all(row.found for row in phases[name]):
            raise _NoVolumeError(f"the object was not found in a frame of {name}")
    if labelled:
        return [phases["ED"], phases["ES"]]
    return _extremes([phases[name] for name in sorted(names, key=int)], contours)


def _phase_names(phase: Sequence[Rows]) -> str:
    return " and ".join(dict.fromkeys(rows[0].phase for rows in phase))


def _subject(rows: Rows, contours: Array) -> dict[str, Any]:
    views = _choose_views(rows)
    if not all(r.spacing_x > 0 and r.spacing_y > 0 for view in views for r in view):
        raise _NoVolumeError("the spacing is unknown")
    diastole, systole = zip(*(_ends(view, contours) for view in views), strict=True)

    def volume(phase: Sequence[Rows]) -> float:
        if len(phase) == 1:
            return _volume(phase[0], contours)
        (first, spacing), (second, other) = (_outlines(v, contours) for v in phase)
        return measure.biplane_volume(first, second, spacing, other)[0]

    edv, esv = volume(diastole), volume(systole)
    method, notes = "biplane Simpson", []
    if len(diastole[0]) > 1:
        method = "stacked slices"
        notes.append(f"sums {len(diastole[0])} slices")
    elif len(views) == 1:
        method = "single-plane Simpson"
        notes += [] if views[0][0].view else ["holds for a long-axis view only"]
    if n_missed := sum(not row.found for row in rows):
        notes.append(f"the object was not found in {n_missed} of {len(rows)} frames")
    if esv >= edv:
        notes.append("ES is no smaller than ED: check the phases and the outlines")
    return {
        "edv_ml": edv,
        "esv_ml": esv,
        "ef_percent": measure.ejection_fraction(edv, esv),
        "method": method,
        "ed_phase": _phase_names(diastole),
        "es_phase": _phase_names(systole),
        "note": "; ".join(notes),
    }


def subject_volumes(contours: Any, index: Any) -> "pd.DataFrame":
    """Give each subject's end-diastolic and end-systolic volume and ejection fraction.

    Parallel slices are summed. Without them, two long-axis views give Simpson's
    biplane volume, and one his single-plane volume.

    Parameters
    ----------
    contours : array-like of shape (n, S, 2) or (n, 2 * S)
        The outline of the ventricle in each frame, in pixels. It is NaN where the
        ventricle was not found.
    index : DataFrame, or anything that makes one
        A row for each frame, like `Dataset.index`, with ``subject``, ``phase``,
        ``spacing_x`` and ``spacing_y`` (mm), and where they apply ``view``, ``slice``
        and ``slice_distance`` (mm). A phase is ``ED``, ``ES``, or the number of a
        frame in a cine. Slices are in their order in space.

    Returns
    -------
    DataFrame
        A row for each subject: ``subject``, ``edv_ml``, ``esv_ml``, ``ef_percent``,
        ``method``, the phases taken as ``ed_phase`` and ``es_phase``, and a ``note``.
        Where something is unknown or ambiguous, the numbers are NaN and the note says
        why.
    """
    pandas = require("pandas")
    contours, index = as_contours(contours), pandas.DataFrame(index)
    index = index.reset_index(drop=True).reindex(columns=_TEXT + _NUMBERS)
    index[_NUMBERS] = index[_NUMBERS].apply(pandas.to_numeric).astype(float)
    index[_TEXT] = index[_TEXT].astype("string").fillna("")
    phase = index["phase"].str.upper().str.replace(r"\.0$|[\s_-]", "", regex=True)
    index["phase"] = phase.replace(_PHASES)
    index["found"] = np.isfinite(contours).all(axis=(1, 2))

    results = []
    for subject, rows in _by("subject", list(index.itertuples())).items():
        try:
            result = _subject(rows, contours)
        except _NoVolumeError as reason:
            result = dict.fromkeys(["method", "ed_phase", "es_phase"], "")
            result["note"] = str(reason)
        results.append({"subject": subject, **result})
    return pandas.DataFrame(results, columns=_COLUMNS)
