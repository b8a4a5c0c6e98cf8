"""NIfTI, MetaImage and NRRD, through SimpleITK."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._optional import require
from .._typing import Array
from ._scan_grid import Grid, Turn, matching_turn, usual_turn
from ._scan_source import Source, check_size, layout, pixel_size, positive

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


def _header(grid: Grid, turn: Turn, units: int | None) -> dict[str, Any]:
    """Give what the file says. ITK has converted NIfTI's units to mm and s."""
    _, _, n_slices, n_phases = (*grid.size, 1, 1)[:4]
    x, y, distance, period = (*grid.spacing, 1, 1)[:4]
    header: dict[str, Any] = {}
    if len(grid.size) == 4 and n_phases > 1:
        header = layout(n_slices, n_phases)
        if (units or 0) & _TIME_UNITS and period != 1:
            header["frame_rate"] = positive(period) and 1 / period
    if not grid.is_blank:
        header["spacing"] = pixel_size(*turn.pair(x, y))
    if n_slices > 1 and (distance != 1 or grid.is_placed):
        header["slice_distance"] = positive(distance)
    return header


def open_volume(path: Path, suffix: str, like: Source | None = None) -> Source:
    """Open a volume. Frames are along its third axis, and then its fourth."""
    sitk = require("SimpleITK")
    reader = sitk.ImageFileReader()
    reader.SetImageIO(VOLUME_FORMATS[suffix])
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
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

    def decode() -> Iterator[Array]:
        image = reader.Execute()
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
        **_header(grid, turn, units),
    )
