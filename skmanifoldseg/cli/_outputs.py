"""The pictures, masks and polygons of one outlined scan."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import io, measure, plotting
from .._optional import require
from .._typing import Array
from ..geometry import contours_to_masks
from ..io._catalog import frame_id
from ..io._scan_masks import mask_suffix, save_masks
from ._describe import Row, spacing_of
from ._outline import Frames, Outlined, with_bar
from ._overlays import (
    PER_SHEET,
    TILE,
    as_picture,
    overlay,
    sheet,
    write_png,
    write_video,
)


class ScanFiles:
    """Writes all that a scan has of its own into the run's scratch folder.

    A scan that fails takes its files back. A scratch folder for each scan would do the
    same, but takes longer to make and remove than a picture takes to outline.
    """

    def __init__(self, folder: Path, scan: Outlined, rows: list[Row]) -> None:
        self._folder, self._scan, self._rows = folder, scan, rows
        self._name, self._results = scan.job.name, scan.results
        self._ids = [frame_id(row["id"], row["frame"]) for row in rows]
        self.withheld: list[str] = []  # files that would hold only what was not found
        self._placed: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            for path in self._placed:
                path.unlink(missing_ok=True)

    def _place(self, name: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._placed.append(path)
        return path

    def _is_due(self, name: str, found: Any) -> bool:
        if not np.any(found):
            self.withheld.append(name)
        return bool(np.any(found))

    def write(self, options: Namespace) -> None:
        """Write masks, overlays and polygons, in one pass over the frames."""
        self._write_masks()
        frames = with_bar(self._scan.frames(), "Overlays", len(self._rows))
        # The editors get the frames as they were outlined, since they cannot open
        # most scans, and would not turn the rest upright.
        if options.labelme:
            frames = self._through_labelme(frames)
        if options.rois:
            frames = self._through_imagej(frames)
        with closing(frames):
            self._write_overlays(frames)

    def _write_masks(self) -> None:
        source, contours = self._scan.source, self._results.contours
        name = f"masks/{self._name}{mask_suffix(source, len(contours))}"
        if self._is_due(name, self._results.found):
            # In a picture the object is white; in a volume it is label 1.
            value = np.uint8(255 if source.grid is None else 1)
            masks = (contours_to_masks([c], source.shape)[0] * value for c in contours)
            save_masks(self._place(name), masks, source, len(contours))

    def _through_labelme(self, frames: Iterable[Array]) -> Frames:
        for k, frame in enumerate(frames):
            picture = self._place(f"labelme/{self._ids[k]}.png")
            as_picture(frame).save(picture, compress_level=1)
            name, contour = f"labelme/{self._ids[k]}.json", self._results.contours[k]
            if self._is_due(name, self._results.found[k]):
                io.write_labelme(self._place(name), contour, picture.name, frame.shape)
            yield frame

    def _through_imagej(self, frames: Iterable[Array]) -> Frames:
        contours, _, found, _ = self._results
        if self._is_due(name := f"rois/{self._name}.zip", found):
            numbers = np.flatnonzero(found).tolist() if len(found) > 1 else None
            io.write_rois(self._place(name), contours[found], frames=numbers)
        mode = None
        path = self._place(f"rois/{self._name}.tif")
        with require("tifffile").TiffWriter(path) as tiff:
            for frame in frames:
                mode = mode or as_picture(frame).mode  # a stack has only one
                tiff.write(np.asarray(as_picture(frame).convert(mode)), contiguous=True)
                yield frame

    def _overlay(self, k: int, frame: Array, side: int) -> Any:
        row = self._rows[k]
        verdict = f"{row['confidence']:.2f}" if row["found"] else "NOT FOUND"
        contour = self._results.contours[k] if row["found"] else None
        caption = f"{self._ids[k]}  {verdict}"
        return overlay(frame, contour, spacing_of(row) or 1, caption, side)

    def _write_overlays(self, frames: Iterable[Array]) -> None:
        scan, n = self._scan, len(self._rows)
        side = int(np.clip(max(scan.source.shape), 2 * TILE, 4 * TILE))
        side = side if scan.clips or n == 1 else TILE
        pictures = (self._overlay(k, frame, side) for k, frame in enumerate(frames))
        if scan.clips:
            path = self._place(f"overlays/{self._name}.mp4")
            write_video(path, pictures, scan.source.frame_rate)
            return
        first = 0
        while tiles := list(islice(pictures, PER_SHEET)):
            # Several sheets are named by their first frames.
            name = f"{self._name}#{first:05}" if n > PER_SHEET else self._name
            write_png(self._place(f"overlays/{name}.png"), sheet(tiles))
            first += len(tiles)

    def write_curves(self, beats: list[list[measure.Beat]]) -> None:
        """Draw the area of each clip over time, with its beats."""
        figure = require("matplotlib.figure").Figure((9, 4), layout="constrained")
        ax = figure.subplots()
        for clip, its_beats in zip(self._scan.clips, beats, strict=True):
            first = self._rows[clip.start]
            plotting.plot_area_curve(
                self._results.contours[clip],
                spacing=spacing_of(first),
                frame_rate=self._scan.source.frame_rate,
                beats=its_beats,
                label=f"slice {first['slice']}" if "slice" in first else None,
                ax=ax,
            )
        if ax.get_legend_handles_labels()[0]:
            figure.legend(loc="outside right upper", fontsize="small")
        ax.set_title(self._name, fontsize="medium", parse_math=False)
        figure.savefig(self._place(f"curves/{self._name}.png"))
