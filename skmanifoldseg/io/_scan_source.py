"""What every image reader gives: a header, and a way to decode the frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._limits import MAX_PIXELS
from .._typing import Array
from ._scan_grid import Grid, Turn

MAX_FRAMES = 100_000
MAX_PIXELS_AT_ONCE = 2**31

MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "nm": 1e-6} | dict.fromkeys(
    ["um", "\u00b5m", "\u03bcm", "\\u00B5m", "micron", "microns"], 1e-3
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Header:
    """What a file says about its frames; see `Scan`."""

    spacing: tuple[float, float] | None = None
    axis: Literal["time", "slices"] | None = None
    frame_rate: float | None = None
    slice_distance: float | None = None
    n_slices: int | None = None
    n_phases: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Source(Header):
    """An opened scan, whose frames need not have been decoded yet."""

    path: Path
    shape: tuple[int, int]  # of an upright frame
    n_frames: int  # 0 for a video that does not say
    decode: Callable[[], Iterator[Array]]  # upright frames, with their channels
    turn: Turn = field(default_factory=Turn)  # from stored to upright
    grid: Grid | None = None  # of the stored voxels, in medical formats
    # For DICOM, the file and the slice of each frame.
    members: tuple[tuple[Path, int], ...] = ()

    def __post_init__(self) -> None:
        check_size(self.shape, self.n_frames)


def check_size(shape: Any, n_frames: int, *, at_once: bool = False) -> None:
    """Refuse what is past the limits, before memory is taken for it."""
    height, width = map(int, shape[:2])
    if not 0 < height * width <= MAX_PIXELS:
        raise ValueError(
            f"a frame of {width} x {height} is outside the limit of 1 to "
            f"{MAX_PIXELS:,} pixels."
        )
    if n_frames > MAX_FRAMES:
        raise ValueError(f"{n_frames:,} frames are past the limit of {MAX_FRAMES:,}.")
    if at_once and n_frames * height * width > MAX_PIXELS_AT_ONCE:
        raise ValueError(
            f"{n_frames:,} frames of {width} x {height} are past the limit of "
            f"{MAX_PIXELS_AT_ONCE:,} pixels in memory at once."
        )


def layout(n_slices: int, n_phases: int) -> dict[str, Any]:
    """Give the header fields of a file that says how its frames are arranged."""
    axis = "slices" if n_slices > 1 else "time" if n_phases > 1 else None
    return {"axis": axis, "n_slices": n_slices, "n_phases": n_phases}


def positive(value: Any) -> float | None:
    """Give a size from a header, or None where it is missing or cannot be one."""
    return float(value) if value and 0 < float(value) < np.inf else None


def pixel_size(x: Any, y: Any, unit: float = 1.0) -> tuple[float, float] | None:
    """Give a spacing in mm, if both of its parts are sizes."""
    x, y = positive(x), positive(y)
    return (x * unit, y * unit) if x and y and unit else None
