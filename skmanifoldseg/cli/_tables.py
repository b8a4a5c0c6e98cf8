"""The tables that predict writes, a scan at a time."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from operator import itemgetter
from pathlib import Path

import numpy as np

from .. import io, measure
from ..io._catalog import frame_id
from ._console import say
from ._csv import table_writer
from ._describe import Row, spacing_of
from ._outline import Outlined, Results
from ._subjects import SHORT_AXIS

TABLES = ["contours.csv", "measurements.csv", "beats.csv", "review.csv"]
N_REVIEWED, N_NAMED = 20, 5

_MEASUREMENTS = (
    *("id", "frame", "subject", "view", "phase", "slice", "time_s"),
    *("found", "confidence"),
    *("area_px2", "perimeter_px", "long_axis_px", "point_std_px"),
    *("area_mm2", "perimeter_mm", "long_axis_mm", "point_std_mm"),
    *("spacing_x_mm", "spacing_y_mm", "scan", "file"),
)
_BEATS = (
    *("scan", "subject", "view", "slice", "beat", "complete"),
    *("ed_frame", "es_frame", "ed_time_s", "es_time_s"),
    *("area_change_percent", "ef_percent", "edv_ml", "esv_ml"),
)
_REVIEW = ("id", "frame", "found", "confidence", "point_std_px", "scan", "file")


def add_measurements(results: Results, rows: list[Row]) -> None:
    """Add each frame's results to its row: in pixels, and in mm if it has a spacing."""
    contours = results.contours
    spacing = np.array([[row["spacing_x"], row["spacing_y"]] for row in rows], float)
    known = ~np.isnan(spacing[:, 0])
    oblong = known & (spacing[:, 0] != spacing[:, 1])
    columns = {
        "found": results.found,
        "confidence": results.confidence,
        "point_std_px": results.point_std,
        "point_std_mm": results.point_std * np.sqrt(spacing.prod(axis=1)),
    }
    columns["spacing_x_mm"], columns["spacing_y_mm"] = spacing.T
    for name, power in [("area", 2), ("perimeter", 1), ("long_axis", 1)]:
        size, square = getattr(measure, name), "2" * (power - 1)
        pixels = columns[f"{name}_px{square}"] = size(contours)
        mm = columns[f"{name}_mm{square}"] = pixels * spacing[:, 0] ** power
        if oblong.any():
            mm[oblong] = size(contours[oblong], spacing[oblong])
    for k, row in enumerate(rows):
        row |= {name: values[k].item() for name, values in columns.items()}


def _beat_rows(rows: list[Row], beats: list[measure.Beat]) -> Iterator[Row]:
    """Describe the beats of one clip."""
    for number, beat in enumerate(beats):
        ed, es = rows[beat.end_diastole], rows[beat.end_systole]
        row = ed | {
            "beat": number,
            "complete": beat.complete,
            "ed_frame": beat.end_diastole,
            "es_frame": beat.end_systole,
            "ed_time_s": ed["time_s"],
            "es_time_s": es["time_s"],
            "area_change_percent": 100 * (1 - es["area_px2"] / ed["area_px2"]),
        }
        # One slice across the ventricle says nothing of its volume.
        if "slice" not in ed and not SHORT_AXIS.search(ed.get("view", "")):
            row["ef_percent"] = beat.ejection_fraction
            if spacing_of(ed):
                row |= {"edv_ml": beat.edv, "esv_ml": beat.esv}
        yield row


class Tables:
    """The open tables. They are complete once `files` is closed."""

    def __init__(self, folder: Path, files: ExitStack) -> None:
        contours, *others = (folder / name for name in TABLES)
        self._add_contour = files.enter_context(io.contour_writer(contours))
        self._add_measurement, self._add_beat, self._add_review = (
            files.enter_context(table_writer(*table))
            for table in zip(others, (_MEASUREMENTS, _BEATS, _REVIEW), strict=True)
        )
        self.n_frames = self._n_missed = 0
        self._missed: list[Row] = []
        self._doubtful: list[Row] = []

    def add(
        self, scan: Outlined, rows: list[Row], beats: list[list[measure.Beat]]
    ) -> None:
        """Add a scan's frames, and the beats of each of its clips."""
        for row, contour in zip(rows, scan.results.contours, strict=True):
            self._add_measurement(row)
            if row["found"]:
                self._add_contour(row["id"], contour, row["frame"])
            else:
                self._add_review(row)
        for clip, its_beats in zip(scan.clips, beats, strict=True):
            for row in _beat_rows(rows[clip], its_beats):
                self._add_beat(row)

        missed = [row for row in rows if not row["found"]]
        found = [row for row in rows if row["found"]]
        self.n_frames += len(rows)
        self._n_missed += len(missed)
        self._missed = (self._missed + missed)[:N_NAMED]
        self._doubtful = heapq.nsmallest(
            N_REVIEWED, self._doubtful + found, itemgetter("confidence")
        )

    def review(self) -> None:
        """List the least confident outlines, and name the first frames to look at."""
        for row in self._doubtful:
            self._add_review(row)
        if self._missed:
            names = [frame_id(row["id"], row["frame"]) for row in self._missed]
            names += ["..."] * (self._n_missed > N_NAMED)
            say(
                f"warning: the object was not found in {self._n_missed} of "
                f"{self.n_frames} frames, which are not measured: {', '.join(names)}"
            )
        if self._doubtful:
            names = [
                f"{frame_id(row['id'], row['frame'])} {row['confidence']:.2f}"
                for row in self._doubtful[:N_NAMED]
            ]
            say(f"Least confident: {', '.join(names)}")
