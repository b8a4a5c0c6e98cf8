"""Photographs and TIFF stacks, through Pillow and tifffile."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from .._optional import require
from .._typing import Array
from ._scan_grid import TAGGED_TURNS, Turn
from ._scan_source import MILLIMETRES, Source, check_size, layout, pixel_size, positive

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pgm", ".ppm")
TIFF_SUFFIXES = (".tif", ".tiff")
ORIENTATION_TAG = 274
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM", "TIFF")


def _pixels(picture: Any, labels: bool) -> Array:
    """Decode Pillow's current frame, upright."""
    check_size(picture.size[::-1], 1)
    picture = require("PIL.ImageOps").exif_transpose(picture)
    if picture.mode == "1":
        picture = picture.convert("L")
    elif picture.mode == "P":
        picture = picture if labels else picture.convert("RGBA")
    elif len(picture.getbands()) > 1 and picture.mode not in ("LA", "RGB", "RGBA"):
        picture = picture.convert("RGB")
    return np.asarray(picture)


def _pillow_frames(path: Path, numbers: Any, labels: bool) -> Iterator[Array]:
    with require("PIL.Image").open(path, formats=_FORMATS) as picture:
        for number in numbers:
            picture.seek(number)
            yield _pixels(picture, labels)


def open_picture(path: Path, labels: bool) -> Source:
    """Open a photograph, or an animated one."""
    with require("PIL.Image").open(path, formats=_FORMATS) as picture:
        check_size(picture.size[::-1], 1)
        # The further pictures in a camera's JPEG are previews and depth maps.
        n = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        # Pillow decodes a PNG to look for EXIF, so the first frame is kept.
        turn = TAGGED_TURNS.get(picture.getexif().get(ORIENTATION_TAG), Turn())
        first = _pixels(picture, labels)
        period = positive(picture.info.get("duration")) if n > 1 else None

    def decode() -> Iterator[Array]:
        yield first
        if n > 1:
            yield from _pillow_frames(path, range(1, n), labels)

    return Source(
        path=path,
        shape=first.shape[:2],
        n_frames=n,
        decode=decode,
        turn=turn,
        frame_rate=period and 1000 / period,
        **layout(1, n),
    )


def _calibration(tiff: Any, turn: Turn) -> dict[str, Any]:
    """Read ImageJ's or OME's sizes. TIFF's own dots per inch describe a printout."""
    if tiff.is_ome:
        image = require("tifffile").xml2dict(tiff.ome_metadata)["OME"]["Image"]
        pixels = (image[0] if isinstance(image, list) else image)["Pixels"]
        x, y, z = (
            pixels.get(f"PhysicalSize{axis}", 0)
            * MILLIMETRES.get(pixels.get(f"PhysicalSize{axis}Unit", "um"), 0)
            for axis in "XYZ"
        )
        return {"spacing": pixel_size(*turn.pair(x, y)), "slice_distance": positive(z)}
    imagej = tiff.imagej_metadata or {}
    unit = MILLIMETRES.get(imagej.get("unit", ""), 0)
    x, y = (positive(dots) and 1 / dots for dots in tiff.pages.first.resolution)
    period = positive(imagej.get("finterval")) if "tunit" not in imagej else None
    return {
        "spacing": pixel_size(*turn.pair(x, y), unit=unit),
        "slice_distance": positive(imagej.get("spacing", 0) * unit),
        "frame_rate": period and 1 / period,
    }


def _arrange(array: Array, axes: str) -> Array:
    """Give a TIFF series as slice-major frames ``(n, H, W, channels)``."""
    order = sorted(range(len(axes)), key=lambda i: "ZTYXCS".find(axes[i]))
    height, width = (array.shape[axes.index(axis)] for axis in "YX")
    channels = prod(
        n for n, axis in zip(array.shape, axes, strict=True) if axis in "CS"
    )
    return array.transpose(order).reshape(-1, height, width, channels)


def open_tiff(path: Path, labels: bool) -> Source:
    """Open a TIFF picture, stack or hyperstack."""
    tifffile = require("tifffile")
    with tifffile.TiffFile(path) as tiff:
        # Pages that were appended one by one are a series each.
        parts = [part for part in tiff.series if not part.keyframe.is_reduced]
        page, axes, shape = parts[0].keyframe, parts[0].axes, parts[0].shape
        if any(part.shape != shape for part in parts):
            raise ValueError("its pages differ in size.")
        turn = TAGGED_TURNS.get(page.tags.valueof(ORIENTATION_TAG), Turn())
        header = _calibration(tiff, turn)
        numbers = [tiff.series.index(part) for part in parts]

    sizes = dict(zip(axes, shape, strict=True))
    if sizes.get("C", 1) not in (1, 3) or sizes.get("C", 1) * sizes.get("S", 1) > 4:
        raise ValueError("it has several channels that are not RGB; save one of them.")
    pages = [1 if axis in "YXS" else n for axis, n in zip(axes, shape, strict=True)]
    n_frames = len(numbers) * prod(pages) // sizes.get("C", 1)
    check_size((sizes["Y"], sizes["X"]), n_frames, at_once=True)
    # ImageJ calls the pages of any plain stack slices, so "Z" alone says nothing.
    if "T" in sizes and sizes.get("Z", 1) * sizes["T"] == n_frames:
        header |= layout(sizes.get("Z", 1), sizes["T"])

    def decode() -> Iterator[Array]:
        plain = page.photometric.name in ("MINISBLACK", "RGB")
        if plain and page.compression in tifffile.TIFF.DECOMPRESSORS:
            with tifffile.TiffFile(path) as tiff:
                for number in numbers:
                    yield from map(
                        turn.apply, _arrange(tiff.asarray(series=number), axes)
                    )
            return
        # Pillow has the palettes, and the LZW and JPEG codecs.
        order = np.arange(len(numbers) * prod(pages)).reshape(-1, *pages)
        order = _arrange(order, "I" + axes)
        planes = _pillow_frames(path, order.ravel().tolist(), labels)
        for _ in order:
            yield np.dstack([next(planes) for _ in range(order.shape[-1])])

    return Source(
        path=path,
        shape=turn.pair(sizes["Y"], sizes["X"]),
        n_frames=n_frames,
        decode=decode,
        turn=turn,
        **header,
    )
