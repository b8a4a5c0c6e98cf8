"""NIfTI, MetaImage and NRRD, through SimpleITK."""

import gzip
import os
import re
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

from .._optional import require
from .._typing import Array
from ._scan_grid import Grid, Turn, matching_turn, usual_turn
from ._scan_source import MILLIMETRES, Source, check_size, layout, pixel_size, positive

# Named, because ITK's own choice goes by the suffix, and in lower case only.
VOLUME_FORMATS = {
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
    ".mhd": "MetaImageIO",
    ".mha": "MetaImageIO",
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
}
_SPACE_UNITS, _TIME_UNITS = 0b111, 0b11000  # bits of NIfTI's xyzt_units


def read_information(path: Path, suffix: str) -> Any:
    """Give an ITK reader that has read the header."""
    reader = require("SimpleITK").ImageFileReader()
    reader.SetImageIO(VOLUME_FORMATS[suffix])
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return reader


def is_cut_off(reader: Any) -> bool:
    """Whether a NIfTI file is short. ITK reads and writes such a one with no error."""
    if not reader.HasMetaDataKey("vox_offset"):
        return False
    start, bits = (float(reader.GetMetaData(key)) for key in ("vox_offset", "bitpix"))
    length = int(start + prod(reader.GetSize()) * bits / 8)
    with open(reader.GetFileName(), "rb") as file:
        if file.read(2) != b"\x1f\x8b":
            return file.seek(0, os.SEEK_END) < length
        file.seek(-4, os.SEEK_END)
        if int.from_bytes(file.read(), "little") == length:  # gzip's last field
            return False
    try:
        with gzip.open(reader.GetFileName()) as unpacked:
            return unpacked.seek(length) < length
    except EOFError:
        return True


def _nrrd_unit(path: Path) -> float:
    """Give the mm in a NRRD file's unit, which ITK does not pass on."""
    with path.open("rb") as file:
        header = file.read(2**16).partition(b"\n\n")[0].decode(errors="replace")
    unit = re.search(r'^(?:space )?units: *"([^"]+)"', header, re.MULTILINE)
    return MILLIMETRES.get(unit[1], 0) if unit else 1


def _choose_turn(grid: Grid, units: int | None, like: Source | None) -> Turn:
    if like is not None and like.grid is not None:
        wanted = like.turn.directions(like.grid.axes)
        unsaid = grid.is_blank or like.grid.is_blank
        turn = None if unsaid else matching_turn(grid.axes, wanted)
        return like.turn if turn is None else turn
    # nibabel's identity affine has no units. ITK sees half a turn in it.
    if grid.is_blank and units is not None and not units & _SPACE_UNITS:
        return Turn()
    return usual_turn(grid.axes)


def _header(grid: Grid, turn: Turn, units: int | None, mm: float) -> dict[str, Any]:
    """Give what the file says. ITK has converted NIfTI's units to mm and s."""
    _, _, n_slices, n_phases = (*grid.size, 1, 1)[:4]
    x, y, distance, period = (*grid.spacing, 1, 1)[:4]
    header: dict[str, Any] = {}
    if len(grid.size) == 4 and n_phases > 1:
        header = layout(n_slices, n_phases)
        if (units or 0) & _TIME_UNITS and period != 1:
            header["frame_rate"] = positive(period) and 1 / period
    if not grid.is_blank:
        header["spacing"] = pixel_size(*turn.pair(x, y), unit=mm)
    if n_slices > 1 and (distance != 1 or grid.is_placed):
        header["slice_distance"] = positive(distance * mm)
    return header


def open_volume(path: Path, suffix: str, like: Source | None = None) -> Source:
    """Open a volume. Frames are along its third axis, and then its fourth."""
    sitk = require("SimpleITK")
    reader = read_information(path, suffix)
    grid = Grid(
        reader.GetSize(), reader.GetSpacing(), reader.GetOrigin(), reader.GetDirection()
    )
    channels = reader.GetNumberOfComponents()
    if not 2 <= len(grid.size) <= 4 or channels not in (1, 3, 4):
        raise ValueError(
            f"it has {len(grid.size)} dimensions and {channels} values a voxel; a "
            "scan has 2 to 4 dimensions, in grey or RGB."
        )
    width, height, n_slices, n_phases = (*grid.size, 1, 1)[:4]
    check_size((height, width), n_slices * n_phases, at_once=True)
    has_units = reader.HasMetaDataKey("xyzt_units")
    units = int(reader.GetMetaData("xyzt_units")) if has_units else None
    turn = _choose_turn(grid, units, like)
    mm = _nrrd_unit(path) if suffix in (".nrrd", ".nhdr") else 1

    def decode() -> Iterator[Array]:
        if is_cut_off(reader):
            raise ValueError("it is cut off.")
        try:
            image = reader.Execute()
        except RuntimeError as error:  # ITK blames the header, which it has just read
            raise ValueError("its data file is missing, damaged or cut off.") from error
        voxels = sitk.GetArrayViewFromImage(image)
        voxels = voxels.reshape(n_phases, n_slices, height, width, channels)
        for phases in voxels.swapaxes(0, 1)[:: -1 if turn.flip_slices else 1]:
            for frame in phases:
                yield turn.apply(frame).copy()  # the view dies with the image

    return Source(
        path=path,
        shape=turn.pair(height, width),
        n_frames=n_slices * n_phases,
        decode=decode,
        turn=turn,
        grid=grid,
        **_header(grid, turn, units, mm),
    )
