"""Write masks in the geometry of their images."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._files import atomic
from .._optional import require
from .._typing import Array, PathLike
from ._scan import image_suffix, open_scan
from ._scan_grid import TAGGED_TURNS, Grid
from ._scan_picture import ORIENTATION_TAG, TIFF_SUFFIXES
from ._scan_source import Source, check_size
from ._scan_volume import is_cut_off, read_information

_VOLUMES = (".nii.gz", ".nii", ".nrrd", ".mha")  # those that are one file


def mask_suffix(source: Source, n_frames: int) -> str:
    """Choose a format that holds the geometry of a scan."""
    if source.grid is not None:
        return ".nii.gz"
    return ".png" if n_frames == 1 else ".tif"


def _checked(masks: Iterable[Any], source: Source, n: int) -> Iterator[Array]:
    for mask, _ in zip(masks, range(n), strict=True):
        mask = np.asarray(mask)
        if mask.shape != source.shape:
            raise ValueError(
                f"A mask has shape {mask.shape}, but the frames of {source.path} have "
                f"shape {source.shape}."
            )
        labels = mask.astype(np.uint8, casting="unsafe")
        if mask.dtype != bool and not np.array_equal(labels, mask):
            raise ValueError("Masks must be boolean, or whole numbers from 0 to 255.")
        yield labels


def _write_volume(path: Path, masks: Iterator[Array], source: Source, n: int) -> None:
    sitk = require("SimpleITK")
    check_size(source.shape, n, at_once=True)
    height, width = source.turn.pair(*source.shape)
    spacing = (
        *source.turn.pair(*(source.spacing or (1, 1))),
        source.slice_distance or 1,
    )
    grid = source.grid or Grid(
        (width, height, n), spacing, (0, 0, 0), (1, 0, 0, 0, 1, 0, 0, 0, 1)
    )
    n_slices, n_phases = (*grid.size, 1, 1)[2:4]
    voxels = np.empty((n_phases, n_slices, height, width), dtype=np.uint8)
    slices = voxels.swapaxes(0, 1)
    for frame, mask in zip(chain.from_iterable(slices), masks, strict=True):
        frame[:] = source.turn.undo(mask)
    # A new image, so that no tag of the scan comes along.
    image = sitk.GetImageFromArray(voxels.reshape(grid.size[::-1]), isVector=False)
    image.SetSpacing(grid.spacing)
    image.SetOrigin(grid.origin)
    image.SetDirection(grid.direction)
    try:
        sitk.WriteImage(image, str(path), useCompression=True)
        failed = is_cut_off(read_information(path, image_suffix(path)))
    except RuntimeError:
        failed = True
    if failed:
        raise OSError(f"Cannot write {path.name}; is the disk full?")


def _write_picture(path: Path, masks: Iterator[Array], source: Source, n: int) -> None:
    # Stored and tagged like the image, it lines up whether a viewer heeds tags or not.
    tag = 1
    if source.grid is None:
        tag = next(tag for tag, turn in TAGGED_TURNS.items() if turn == source.turn)
    stored = (np.ascontiguousarray(TAGGED_TURNS[tag].undo(mask)) for mask in masks)
    if image_suffix(path) in TIFF_SUFFIXES:
        require("tifffile").imwrite(
            path,
            stored,
            shape=(n, *TAGGED_TURNS[tag].pair(*source.shape)),
            dtype=np.uint8,
            photometric="minisblack",
            compression="zlib",
            compressionargs={"level": 1},
            extratags=[(ORIENTATION_TAG, "H", 1, tag)],
        )
        return
    pillow = require("PIL.Image")
    exif = pillow.Exif()
    exif[ORIENTATION_TAG] = tag
    (mask,) = stored
    pillow.fromarray(mask).save(path, exif=exif if tag > 1 else None, compress_level=1)


def save_masks(scratch: Path, masks: Iterable[Any], source: Source, n: int) -> None:
    """Write the `n` masks of an opened scan; to TIFF, without holding them all."""
    write = _write_volume if image_suffix(scratch) in _VOLUMES else _write_picture
    write(scratch, _checked(masks, source, n), source, n)


def write_mask(path: PathLike, masks: Any, *, like: PathLike) -> None:
    """Write masks in their image's own geometry, so that a viewer lines them up.

    The turn that `read_image` gave the frames is undone. Size, spacing, origin and
    direction are copied from the image, and no other tag is.

    Parameters
    ----------
    path : str or path
        The file to write or replace: ``.nii.gz``, ``.nii``, ``.nrrd`` or ``.mha``,
        which keep the place in the patient; ``.tif``; or ``.png`` for one frame.
    masks : array-like of shape (n, H, W) or (H, W)
        One for each frame that `read_image` gives: booleans, or labels up to 255.
    like : str or path
        The image: a file, or a DICOM folder.
    """
    masks = np.asarray(masks)
    masks = masks[None] if masks.ndim == 2 else masks
    source = open_scan(like)
    if masks.ndim != 3 or (source.n_frames or len(masks)) != len(masks):
        raise ValueError(
            f"The masks have shape {masks.shape}, but the frames of {like} have shape "
            f"{(source.n_frames, *source.shape)}."
        )
    allowed = (*_VOLUMES, *TIFF_SUFFIXES, *([".png"] if len(masks) == 1 else []))
    if image_suffix(path) not in allowed:
        raise ValueError(f"Cannot write {path}: it must end in {' or '.join(allowed)}.")
    with atomic(path) as scratch:
        save_masks(scratch, masks, source, len(masks))
