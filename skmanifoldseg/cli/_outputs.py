"""The pictures, masks, polygons and measurements of one outlined scan."""

from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .. import io, measure
from .._optional import require
from ..geometry import contours_to_masks
from ..io._catalog import frame_id
from ..io._scan_masks import mask_suffix, save_masks
from ._describe import Row
from ._outline import Outlined
from ._overlays import PER_SHEET, TILE, as_picture, overlay, sheet

MEASUREMENTS = (
    *("id", "frame", "subject", "view", "phase", "slice", "time_s", "confidence"),
    *("area_px2", "perimeter_px", "long_axis_px"),
    *("area_mm2", "perimeter_mm", "long_axis_mm"),
    *("spacing_x_mm", "spacing_y_mm", "scan", "file"),
)


def _place(folder: Path, name: str) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def add_measurements(found: Outlined, rows: list[Row]) -> None:
    """Add each frame's sizes to its row: in pixels, and in mm if it has a spacing."""
    contours = found.contours
    spacing = np.array([[row["spacing_x"], row["spacing_y"]] for row in rows], float)
    known = ~np.isnan(spacing[:, 0])
    oblong = known & (spacing[:, 0] != spacing[:, 1])
    columns = {"confidence": found.confidence}
    columns["spacing_x_mm"], columns["spacing_y_mm"] = spacing.T
    for name, power in [("area", 2), ("perimeter", 1), ("long_axis", 1)]:
        size, square = getattr(measure, name), "2" * (power - 1)
        pixels = columns[f"{name}_px{square}"] = size(contours)
        mm = columns[f"{name}_mm{square}"] = pixels * spacing[:, 0] ** power
        if oblong.any():
            mm[oblong] = size(contours[oblong], spacing[oblong])
    for k, row in enumerate(rows):
        row |= {name: float(values[k]) for name, values in columns.items()}


def _write_masks(folder: Path, found: Outlined) -> None:
    source, n = found.source, len(found.contours)
    # In a picture the object is white; in a volume it is label 1.
    value = np.uint8(255 if source.grid is None else 1)
    masks = (contours_to_masks([c], source.shape)[0] * value for c in found.contours)
    path = folder / "masks" / f"{found.job.name}{mask_suffix(source, n)}"
    save_masks(path, masks, source, n)


def write_files(
    folder: Path, found: Outlined, rows: list[Row], options: Namespace
) -> None:
    """Write all that a scan has of its own, in one pass over its frames."""
    name, n = found.job.name, len(rows)
    side = TILE if n > 1 else int(np.clip(max(found.source.shape), 2 * TILE, 4 * TILE))
    _write_masks(folder, found)
    with ExitStack() as files:
        # The editors get the frames as they were outlined, since they cannot open
        # most scans, and would not turn the rest upright.
        if options.rois:
            frames = range(n) if n > 1 else None
            path = _place(folder, f"rois/{name}.zip")
            io.write_rois(path, found.contours, frames=frames)
            tiff = require("tifffile").TiffWriter(path.with_suffix(".tif"))
            files.enter_context(tiff)
        tiles, mode = [], None
        for k, frame in enumerate(found.frames()):
            row, contour = rows[k], found.contours[k]
            own = frame_id(row["id"], row["frame"])
            if options.rois:
                mode = mode or as_picture(frame).mode  # a stack has only one
                tiff.write(np.asarray(as_picture(frame).convert(mode)), contiguous=True)
            if options.labelme:
                path = _place(folder, f"labelme/{own}.png")
                as_picture(frame).save(path, compress_level=1)
                io.write_labelme(
                    path.with_suffix(".json"), contour, path.name, frame.shape
                )
            spacing = row["spacing_x"], row["spacing_y"]
            tiles.append(overlay(frame, contour, spacing, own, side))
            if len(tiles) == PER_SHEET or k == n - 1:
                first = f"#{k + 1 - len(tiles):05}" if n > PER_SHEET else ""
                path = _place(folder, f"overlays/{name}{first}.png")
                sheet(tiles).save(path, compress_level=1)
                tiles = []
