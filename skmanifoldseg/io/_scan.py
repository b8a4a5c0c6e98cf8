"""Read images and masks of any format, the same way up."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import count
from pathlib import Path

import numpy as np

from .._typing import Array, PathLike
from ._scan_dicom import DICOM_SUFFIXES, has_dicom_mark, read_planes
from ._scan_picture import PICTURE_SUFFIXES, TIFF_SUFFIXES, open_picture, open_tiff
from ._scan_pixels import as_label_map, as_shown
from ._scan_series import open_stack
from ._scan_source import Header, Source, check_size, layout
from ._scan_video import VIDEO_SUFFIXES, open_video
from ._scan_volume import VOLUME_FORMATS, open_volume

IMAGE_SUFFIXES = (
    *PICTURE_SUFFIXES,
    *TIFF_SUFFIXES,
    *VOLUME_FORMATS,
    *DICOM_SUFFIXES,
    *VIDEO_SUFFIXES,
)


@dataclass(frozen=True, eq=False)
class Scan(Header):
    """The frames of a file or of a DICOM folder, and what it says about them.

    Attributes
    ----------
    frames : ndarray of shape (n, H, W) or (n, H, W, 3)
        The pictures. Frame ``i * n_phases + j`` is phase j of slice i.
    spacing : tuple of float, or None
        The size ``(x, y)`` of a pixel in mm; None where the file does not say.
    axis : {"time", "slices"} or None
        What sets the frames apart; ``"slices"`` also for slices by phases. None for
        one frame, and where the file does not say, as in 3-D NIfTI.
    frame_rate : float or None
        Phases per second.
    slice_distance : float or None
        From one slice to the next, in mm; None if they are not evenly spaced. With
        an unknown `axis` it holds only if the frames are slices.
    n_slices, n_phases : int or None
        Both are None where the file does not say, and `n_phases` also where the
        slices differ in their number of phases.
    """

    frames: Array


def image_suffix(path: PathLike) -> str:
    """Give the one of `IMAGE_SUFFIXES` that a name ends in, or an empty string."""
    name = Path(path).name.lower()
    return next((suffix for suffix in IMAGE_SUFFIXES if name.endswith(suffix)), "")


def is_dicom_file(path: Path) -> bool:
    """Whether a file is DICOM by its suffix or, with no known one, by its content."""
    suffix = image_suffix(path)
    if suffix:
        return suffix in DICOM_SUFFIXES
    return path.name.upper() != "DICOMDIR" and has_dicom_mark(path)


def is_image_file(path: PathLike) -> bool:
    """Whether a path is a visible file of a kind that `read_image` takes."""
    path = Path(path)
    visible = not path.name.startswith(".") and path.is_file()
    return visible and bool(image_suffix(path) or is_dicom_file(path))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the many errors of the format libraries into one that names the file."""
    try:
        # Their warnings pass: a filter would be the whole process's, in every thread.
        with np.errstate(all="ignore"):
            yield
    except (ModuleNotFoundError, PermissionError):
        raise
    except Exception as error:
        # ITK puts the place in its own source code before the cause.
        cause = str(error).rpartition("ERROR: ")[2].strip() or type(error).__name__
        raise ValueError(f"Cannot read {path}: {cause}") from error


def open_scan(
    path: PathLike, labels: bool = False, like: Source | None = None
) -> Source:
    """Read the header of a file or of a DICOM folder."""
    path, suffix = Path(path), image_suffix(path)
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", str(path))
    if path.is_dir():
        planes = []
        for file in filter(is_image_file, sorted(path.rglob("*"))):
            with reading(file):
                planes += read_planes(file) if is_dicom_file(file) else []
        with reading(path):
            return open_stack(path, planes, labels)
    with reading(path):
        if not path.stat().st_size:
            raise ValueError("it is empty.")
        if is_dicom_file(path) or (not suffix and not path.suffix):
            return open_stack(path, read_planes(path), labels)
        if suffix in VOLUME_FORMATS:
            return open_volume(path, suffix, like)
        if suffix in TIFF_SUFFIXES:
            return open_tiff(path, labels)
        if suffix in VIDEO_SUFFIXES:
            return open_video(path)
        if suffix in PICTURE_SUFFIXES:
            return open_picture(path, labels)
        raise ValueError(f"it is not DICOM, nor one of {' '.join(IMAGE_SUFFIXES)}.")


def stream(source: Source, color: bool, labels: bool = False) -> Iterator[Array]:
    """Decode frames one by one; each is grey, or RGB if wanted and in colour."""
    frames = source.decode()
    is_lossy = image_suffix(source.path) in (".jpg", ".jpeg", *VIDEO_SUFFIXES)
    for n_frames in count(1):
        with reading(source.path):
            frame = next(frames, None)
            if frame is None:
                return
            check_size(frame.shape, n_frames)
            if frame.shape[:2] != source.shape:
                raise ValueError("its frames differ in size.")
            frame = as_label_map(frame, is_lossy) if labels else as_shown(frame, color)
        yield frame


def _gather(source: Source, color: bool, labels: bool = False) -> Scan:
    """Fill one array with the frames, widening it only where a frame needs that."""
    with reading(source.path):
        check_size(source.shape, source.n_frames, at_once=True)
    frames, n = np.empty(0), 0
    for n, frame in enumerate(stream(source, color, labels), 1):
        if n == 1:
            frames = np.empty((source.n_frames or 1, *frame.shape), frame.dtype)
        if n > len(frames):  # a video need not say how long it is
            with reading(source.path):
                check_size(source.shape, n, at_once=True)
            frames.resize((n + n // 4, *frames.shape[1:]), refcheck=False)
        if frame.ndim == frames.ndim:
            frames = frames[..., None].repeat(3, axis=-1)
        frames = frames.astype(np.result_type(frames, frame), copy=False)
        frames[n - 1] = np.atleast_3d(frame) if frames.ndim == 4 else frame
    header = {field.name: getattr(source, field.name) for field in fields(Header)}
    if n == 1 or source.axis == "time":
        header |= layout(1, n)
    return Scan(frames[:n], **header)


def read_image(path: PathLike, *, color: bool = True) -> Scan:
    """Read a picture, a volume, a cine, a video or a folder of DICOM files.

    The same anatomy comes out the same way up from every format: DICOM as it is
    stored, volumes turned to match it, and photographs as their EXIF tag says. A
    volume's frames keep the order of its file.

    Parameters
    ----------
    path : str or path
        A PNG, JPEG, TIFF, NIfTI, MetaImage, NRRD, DICOM, AVI or MP4 file, or a folder
        that holds one DICOM stack.
    color : bool, default=True
        Whether a file in colour gives RGB frames. Otherwise all are grey. A model
        that was fitted on grey images takes either.

    Returns
    -------
    Scan
        The frames, their spacing, and their arrangement.

    Raises
    ------
    ValueError
        If the file is damaged or of an unknown kind, or has more than 2**26 pixels a
        frame, 100,000 frames, or 2**31 pixels in all.

    Examples
    --------
    >>> from pydicom.examples import get_path
    >>> scan = read_image(get_path("ybr_color"))
    >>> scan.frames.shape, scan.axis, round(scan.frame_rate), scan.spacing
    ((30, 240, 320, 3), 'time', 30, None)
    """
    return _gather(open_scan(path), color)


def iter_frames(path: PathLike, *, color: bool = True) -> Iterator[Array]:
    """Give the frames of `read_image` one by one, for a video too long for memory.

    Parameters
    ----------
    path : str or path
        As for `read_image`. Videos and DICOM are decoded as they are asked for.
    color : bool, default=True
        Whether a frame in colour stays RGB.

    Returns
    -------
    iterator of ndarray of shape (H, W) or (H, W, 3)
        The frames.
    """
    return stream(open_scan(path), color)


def read_mask(path: PathLike, *, like: PathLike | None = None) -> Scan:
    """Read the labels of a mask, the same way up as `read_image` gives its image.

    Parameters
    ----------
    path : str or path
        A file of any kind that `read_image` takes.
    like : str or path, default=None
        The mask's image. With it, a mask that is a volume is matched to the image's
        own axes, which is exact also where they are unusual or the mask states none.

    Returns
    -------
    Scan
        Its `frames` ``(n, H, W)`` are whole numbers: grey values, palette indices, or
        ``0xRRGGBB`` for colours. What is transparent is 0.
    """
    is_volume = image_suffix(path) in VOLUME_FORMATS
    image = open_scan(like) if like is not None and is_volume else None
    return _gather(open_scan(path, labels=True, like=image), False, labels=True)
