"""One DICOM file, through pydicom: where and when its frames lie, and their pixels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._optional import require
from .._typing import Array
from ._scan_source import check_size, pixel_size, positive

DICOM_SUFFIXES = (".dcm", ".dicom", ".ima")
_TISSUE_2D, _CENTIMETRES = 1, 3  # codes in an ultrasound region
_RESCALING = "PixelValueTransformationSequence"


class Plane(NamedTuple):
    """One frame of a DICOM file."""

    path: Path
    number: int  # in its file
    shape: tuple[int, int]
    spacing: tuple[float, float] | None
    position: tuple[float, ...] | None
    orientation: tuple[float, ...] | None
    time: float | None  # in ms
    rank: tuple[int, int]  # the temporal position and the instance number
    thickness: float | None
    study: tuple[bytes, bytes]  # only to keep patients apart
    series: bytes


def has_dicom_mark(path: Path) -> bool:
    """Whether a file starts as DICOM does, whatever its name."""
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def _ultrasound_spacing(tags: Any) -> tuple[float, float] | None:
    """Give the scale of the 2-D regions, if they fit the picture and agree."""
    scales = set()
    for region in tags.SequenceOfUltrasoundRegions:
        units = {region.get(f"PhysicalUnits{axis}Direction") for axis in "XY"}
        if region.get("RegionSpatialFormat") != _TISSUE_2D or units != {_CENTIMETRES}:
            continue
        right, bottom = (region.get(f"RegionLocationMax{end}") for end in ("X1", "Y1"))
        if (right or 0) > tags.Columns or (bottom or 0) > tags.Rows:
            return None  # the picture was resized after the scale was written
        x, y = (abs(region.get(f"PhysicalDelta{axis}") or 0) for axis in "XY")
        scales.add(pixel_size(round(x, 9), round(y, 9), unit=10))
    return scales.pop() if len(scales) == 1 else None


def _numbers(value: Any, count: int) -> tuple[float, ...] | None:
    numbers = np.array([] if value is None else value, dtype=float, ndmin=1)
    usable = len(numbers) == count and np.isfinite(numbers).all()
    return tuple(numbers.tolist()) if usable else None


def _frame_times(tags: Any, n_frames: int) -> list[Any]:
    """Give the time of each frame of a cine in ms, and otherwise None for each."""
    steps = _numbers(tags.get("FrameTimeVector"), n_frames)
    if steps and any(steps):
        return np.cumsum(steps).tolist()
    rate = positive(tags.get("CineRate") or tags.get("RecommendedDisplayFrameRate"))
    step = positive(tags.get("FrameTime")) or (rate and 1000 / rate)
    return [step * number if step else None for number in range(n_frames)]


def _frame_tag(tags: Any, number: int, keyword: str, sequence: str) -> Any:
    """Give a tag of a frame. Enhanced files keep it in a group, its own or shared."""
    groups = [
        *tags.get("PerFrameFunctionalGroupsSequence", [])[number : number + 1],
        *tags.get("SharedFunctionalGroupsSequence", []),
    ]
    items = [item for group in groups for item in group.get(sequence, [])]
    values = (item.get(keyword) for item in [*items, tags])
    return next((value for value in values if value not in (None, "")), None)


def _identifier(tags: Any, keyword: str) -> bytes:
    """Give a tag undecoded: anonymisers often leave UIDs that pydicom warns of."""
    element = tags.get_item(keyword)
    return (getattr(element, "value", None) or b"").strip(b"\0 ")


def _plane(path: Path, tags: Any, number: int, time: float | None) -> Plane:
    get = partial(_frame_tag, tags, number)
    rows_then_columns = _numbers(get("PixelSpacing", "PixelMeasuresSequence"), 2)
    spacing = pixel_size(*(rows_then_columns or (0, 0))[::-1])
    if tags.get("SequenceOfUltrasoundRegions"):
        spacing = _ultrasound_spacing(tags)
    position = _numbers(get("ImagePositionPatient", "PlanePositionSequence"), 3)
    cosines = _numbers(get("ImageOrientationPatient", "PlaneOrientationSequence"), 6)
    if not (position and cosines and np.cross(cosines[:3], cosines[3:]).any()):
        position = cosines = None
    if time is None:
        time = get("NominalCardiacTriggerDelayTime", "CardiacSynchronizationSequence")
        time = tags.get("TriggerTime") if time is None else time
    phase = get("TemporalPositionIndex", "FrameContentSequence")
    return Plane(
        path=path,
        number=number,
        shape=(tags.Rows, tags.Columns),
        spacing=spacing,
        position=position,
        orientation=cosines,
        time=None if time in (None, "") else float(time),
        rank=(
            int(phase or tags.get("TemporalPositionIdentifier") or 0),
            int(tags.get("InstanceNumber") or 0),
        ),
        thickness=positive(
            get("SpacingBetweenSlices", "PixelMeasuresSequence")
            or get("SliceThickness", "PixelMeasuresSequence")
        ),
        study=(_identifier(tags, "PatientID"), _identifier(tags, "StudyInstanceUID")),
        series=_identifier(tags, "SeriesInstanceUID"),
    )


def _read_tags(path: Path) -> Any:
    return require("pydicom").dcmread(path, stop_before_pixels=True, force=True)


def read_planes(path: Path) -> list[Plane]:
    """Describe the frames of a file. A report or a DICOMDIR has none."""
    tags = _read_tags(path)
    if not tags.get("Rows") or not tags.get("Columns"):
        kind = tags.file_meta.get("MediaStorageSOPClassUID")
        if not kind or "Image Storage" in kind.name:
            raise ValueError("it is cut off, or is not DICOM.")
        return []
    n_frames = int(tags.get("NumberOfFrames") or 1)
    check_size((tags.Rows, tags.Columns), n_frames)
    times = _frame_times(tags, n_frames) if n_frames > 1 else [None]
    if "PerFrameFunctionalGroupsSequence" in tags:
        return [_plane(path, tags, i, times[i]) for i in range(n_frames)]
    first = _plane(path, tags, 0, None)
    if n_frames == 1:
        return [first]
    if times[0] is None:  # the one position is that of the first frame alone
        first = first._replace(position=None, orientation=None)
    return [first._replace(number=i, time=times[i]) for i in range(n_frames)]


def decode_frames(path: Path, numbers: list[int], labels: bool) -> Iterator[Array]:
    """Decode some frames of a file as a viewer shows them, but for the window."""
    pydicom = require("pydicom")
    tags = _read_tags(path)
    syntax = tags.file_meta.get("TransferSyntaxUID")
    source = path
    if syntax is None or syntax.is_deflated or tags.preamble is None:
        source = pydicom.dcmread(path, force=True)  # these cannot be read in parts
        syntax = syntax or pydicom.uid.ImplicitVRLittleEndian
        source.file_meta.TransferSyntaxUID = syntax
    elif not pydicom.pixels.get_decoder(syntax).is_available or (
        syntax == pydicom.uid.JPEGExtended12Bit and tags.BitsStored > 8
    ):
        # SimpleITK has GDCM's codecs built in, such as the common lossless JPEG.
        check_size((tags.Rows, tags.Columns), len(numbers), at_once=True)
        sitk = require("SimpleITK")
        image = sitk.ReadImage(str(path), imageIO="GDCMImageIO")
        yield from sitk.GetArrayFromImage(image)[numbers]
        return

    kind = tags.get("PhotometricInterpretation")
    # Asked for by number, each compressed frame would be searched for anew.
    in_order = numbers == list(range(int(tags.get("NumberOfFrames") or 1)))
    # But only by number can pydicom 3.0 correct the sign of JPEG 2000 pixels.
    in_order &= syntax not in pydicom.uid.JPEG2000TransferSyntaxes
    frames = pydicom.pixels.iter_pixels(source, indices=None if in_order else numbers)
    for number in numbers:
        frame = next(frames, None)
        if frame is None:
            raise ValueError("it holds fewer frames than its header says.")
        if not labels and kind == "PALETTE COLOR":
            frame = pydicom.pixels.apply_color_lut(frame, tags)
        if not labels and kind == "MONOCHROME1":
            frame = (2**tags.BitsStored - 1 if frame.dtype.kind == "u" else -1) - frame
        get = partial(_frame_tag, tags, number, sequence=_RESCALING)
        slope, intercept = get("RescaleSlope") or 1, get("RescaleIntercept") or 0
        if not labels and (slope, intercept) != (1, 0):
            frame = frame.astype(np.float32) * float(slope) + float(intercept)
        yield frame
    frames.close()
