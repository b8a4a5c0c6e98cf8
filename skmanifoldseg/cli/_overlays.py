"""Quick pictures of outlines, drawn by Pillow: a figure a frame would be too slow."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._optional import require
from .._typing import Array
from ..plotting._axes import ORANGE
from ..plotting._stretch import stretched

TILE, COLUMNS, PER_SHEET = 256, 8, 48
USUAL_RATE = 25  # frames a second, where a scan does not say
# The quickest preset, with the two cheap tools that keep files small and lines clean.
_H264 = {"preset": "ultrafast", "x264-params": "cabac=1:deblock=1"}


def as_picture(frame: Array) -> Any:
    """Give a frame in 8 bits. A few hot pixels do not darken the rest."""
    if frame.dtype != np.uint8:
        frame = (255 * stretched(frame)).round().astype(np.uint8)
    return require("PIL.Image").fromarray(frame)


@cache
def _letter(letter: str) -> Any:
    """Render a letter once; FreeType would take longer than all the rest."""
    font = require("PIL.ImageFont").load_default(12)
    stamp = require("PIL.Image").new("L", (round(font.getlength(letter)), 15))
    require("PIL.ImageDraw").Draw(stamp).text((0, 0), letter, fill=255, font=font)
    return stamp


def overlay(
    frame: Array, contour: Array | None, spacing: Any, caption: str, side: int = TILE
) -> Any:
    """Draw a contour on its frame, in true proportions, its first point in white."""
    pixels = np.array(frame.shape[1::-1])
    extent = pixels * np.nan_to_num(np.array(spacing, dtype=float), nan=1)
    size = (extent * side / extent.max()).round().clip(min=1).astype(int)
    smooth = require("PIL.Image").Resampling.BILINEAR
    picture = as_picture(frame).resize(size.tolist(), smooth, reducing_gap=2)
    picture = picture.convert("RGB")
    draw, width = require("PIL.ImageDraw").Draw(picture), 1 + side // 512
    if contour is not None:
        points = ((contour + 0.5) * size / pixels).tolist()
        draw.line([*map(tuple, points), tuple(points[0])], fill=ORANGE, width=width)
        (x, y), radius = points[0], width + 1
        draw.ellipse([x - radius, y - radius, x + radius, y + radius], "white")

    # The end of a long name says the most.
    stamps = [_letter(letter) for letter in caption[-(size[0] // 7) :]]
    starts = np.cumsum([2] + [stamp.width for stamp in stamps]).tolist()
    draw.rectangle([0, 0, starts[-1] + 1, 15], fill="black")
    for stamp, start in zip(stamps, starts, strict=False):
        picture.paste("white", (start, 0), stamp)
    return picture


def sheet(pictures: Sequence[Any]) -> Any:
    """Set pictures side by side, in rows."""
    width, height = np.max([picture.size for picture in pictures], axis=0).tolist()
    columns = min(len(pictures), COLUMNS)
    rows = -(-len(pictures) // columns)
    page = require("PIL.Image").new("RGB", (columns * width, rows * height))
    for k, picture in enumerate(pictures):
        page.paste(picture, (k % columns * width, k // columns * height))
    return page


def write_png(path: Path, picture: Any) -> None:
    """Write an RGB picture with one row filter; Pillow is slow, as it tries several."""
    av = require("av")
    codec = av.CodecContext.create("png", "w")
    codec.width, codec.height = picture.size
    codec.pix_fmt, codec.thread_count = "rgb24", 1  # threads would hold the frame back
    codec.options = {"pred": "up", "compression_level": "1", "aspect": "1"}
    (packet,) = codec.encode(av.VideoFrame.from_image(picture))
    path.write_bytes(packet)


def write_video(path: Path, pictures: Iterator[Any], rate: float | None) -> None:
    """Write pictures as H.264, which browsers and players open, as they come."""
    av, first = require("av"), next(pictures)
    width, height = (side + side % 2 for side in first.size)  # the codec needs even
    pace = Fraction(max(rate or USUAL_RATE, 1)).limit_denominator(1001)
    with av.open(str(path.absolute()), "w") as video:
        stream = video.add_stream("h264", pace, options=_H264)
        stream.codec_context.width, stream.codec_context.height = width, height
        for picture in chain([first], pictures):
            frame = av.VideoFrame.from_image(picture.crop((0, 0, width, height)))
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
