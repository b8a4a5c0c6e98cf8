"""Videos, through PyAV, a frame at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._limits import MAX_PIXELS
from .._optional import require
from .._typing import Array
from ._scan_source import Source, check_size, positive

VIDEO_SUFFIXES = (".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".wmv", ".mpg")
# FFmpeg goes by content, and a playlist would have it open other files.
_OPTIONS = {
    "format_whitelist": "avi,mov,matroska,asf,mpeg,mpegts,mpegvideo",
    "max_pixels": str(MAX_PIXELS),
}


def _open(path: Path) -> Any:
    return require("av").open(
        str(path.absolute()), options=_OPTIONS, metadata_errors="ignore"
    )


def _frames(path: Path) -> Iterator[Array]:
    with _open(path) as video:
        stream, ticks = video.streams.video[0], 0
        # One converter for all frames; each frame would otherwise build its own.
        converter = require("av.video.reformatter").VideoReformatter()
        for packet in video.demux(stream):
            if packet.is_corrupt:
                raise ValueError("it is damaged or cut off.")
            if packet.dts is not None:
                ticks = max(ticks, packet.dts + (packet.duration or 1))
            for frame in packet.decode():
                is_grey = frame.format.name.startswith("gray")
                grey = "gray" if frame.format.bits_per_pixel <= 8 else "gray16le"
                pixels = converter.reformat(frame, format=grey if is_grey else "rgb24")
                # A phone stores its frames as the sensor lies, and notes the angle.
                yield np.rot90(pixels.to_ndarray(), round(frame.rotation / 90))
        # AVI counts its ticks, with or without a frame, and plays on when cut short.
        if video.format.name == "avi" and ticks < 0.99 * stream.frames - 1:
            raise ValueError(f"it is cut off after {ticks} of {stream.frames} frames.")


def open_video(path: Path) -> Source:
    """Open the first video stream of a file."""
    with _open(path) as video:
        if not video.streams.video:
            raise ValueError("it holds no video.")
        stream = video.streams.video[0]
        n_frames, rate = stream.frames, stream.average_rate or stream.guessed_rate
        if (codec := stream.codec_context) is None:
            raise ValueError("FFmpeg has no decoder for its video.")
        check_size((codec.height, codec.width), n_frames)
    first = next(_frames(path), None)
    if first is None:
        raise ValueError("it holds no frames.")
    return Source(
        path=path,
        shape=first.shape[:2],
        n_frames=n_frames,
        decode=lambda: _frames(path),
        axis="time",
        n_slices=1,
        frame_rate=positive(rate),
    )
