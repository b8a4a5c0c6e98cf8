import os
import re
import struct
import subprocess
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pydicom.data
import pydicom.examples
import pytest
import SimpleITK as sitk
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from scan_files import (
    AXIAL,
    OBLIQUE,
    item,
    volume,
    write_dicom,
    write_series,
    write_video,
    write_volume,
)

from skmanifoldseg.io import (
    iter_frames,
    read_image,
    read_mask,
    write_mask,
)
from skmanifoldseg.io._scan import is_image_file, reading

CORONAL, SAGITTAL = (1, 0, 0, 0, 0, -1), (0, 1, 0, 0, 0, -1)
PRONE = (-1, 0, 0, 0, -1, 0)
STUDY = np.random.default_rng(0).integers(0, 256, (3, 2, 12, 16), dtype=np.uint8)
STACK, PICTURE = STUDY[:, 0], STUDY[0, 0]
RGB = np.dstack(STACK)
RAMP = np.add.outer(np.arange(32), 4 * np.arange(48)).astype(np.uint8)


@pytest.fixture
def samples():
    if "SKMANIFOLDSEG_FILES" not in os.environ:
        pytest.skip("SKMANIFOLDSEG_FILES is not set")
    return Path(os.environ["SKMANIFOLDSEG_FILES"])


@pytest.mark.parametrize("name", ["a.png", "a.PNG", "a.tif", "a.pgm"])
@pytest.mark.parametrize("pixels", [PICTURE, PICTURE * np.uint16(257)])
def test_pictures_keep_their_depth_and_have_no_spacing(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name, dpi=(300, 300))
    scan = read_image(tmp_path / name)
    assert_array_equal(scan.frames, [pixels])
    assert (scan.spacing, scan.axis, scan.n_slices, scan.n_phases) == (None, None, 1, 1)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P", "LA"])
def test_colour_is_kept_unless_declined(tmp_path, name, mode):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save(tmp_path / name)
    grey = np.asarray(picture.convert("L"), dtype=int)
    assert_allclose(read_image(tmp_path / name, color=False).frames[0], grey, atol=1)
    shown = grey if mode == "LA" else np.asarray(picture.convert("RGB"))
    assert_array_equal(read_image(tmp_path / name).frames[0], shown)
    assert_array_equal(next(iter_frames(tmp_path / name)), shown)


def test_colour_in_any_frame_makes_the_scan_colour(tmp_path):
    grey = np.dstack([PICTURE] * 3)
    for pages, expected in [([grey, grey], [PICTURE] * 2), ([grey, RGB, grey], None)]:
        tifffile.imwrite(tmp_path / "a.tif", np.array(pages), photometric="rgb")
        frames = read_image(tmp_path / "a.tif").frames
        assert_array_equal(frames, expected or pages)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_exif_turns_the_picture_and_its_mask_is_stored_alike(tmp_path, name, tag):
    exif = Image.Exif()
    exif[274] = tag
    stored = Image.fromarray(RAMP)
    stored.save(
        tmp_path / name, exif=exif, quality=98
    ) if name == "a.jpg" else stored.save(tmp_path / name, exif=exif)
    stored.getexif()[274] = tag
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert_allclose(read_image(tmp_path / name).frames[0], upright.astype(int), atol=2)

    for mask in (tmp_path / "mask.png", tmp_path / "mask.tif"):
        write_mask(mask, upright > 99, like=tmp_path / name)
        assert_array_equal(read_mask(mask).frames[0], upright > 99)
    assert_array_equal(tifffile.imread(mask)[0], RAMP > 99)


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "tiff_adobe_deflate"])
def test_tiff_stack_does_not_say_what_its_axis_is(tmp_path, compression):
    first, *rest = map(Image.fromarray, STACK)
    path = tmp_path / "a.tiff"
    first.save(path, save_all=True, append_images=rest, compression=compression)
    scan = read_image(path)
    assert_array_equal(scan.frames, STACK)
    assert (scan.axis, scan.n_slices, scan.n_phases) == (None, None, None)


def test_tiff_pages_appended_one_by_one(tmp_path):
    for page in STACK:
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    assert_array_equal(read_image(tmp_path / "a.tif").frames, STACK)
    tifffile.imwrite(tmp_path / "a.tif", RAMP, append=True)
    with pytest.raises(ValueError, match="pages differ in size"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(
    "options",
    [
        {
            "imagej": True,
            "resolution": (2, 4),
            "metadata": {"unit": "mm", "spacing": 3},
        },
        {
            "ome": True,
            "metadata": {
                "PhysicalSizeX": 500,
                "PhysicalSizeY": 250,
                "PhysicalSizeZ": 3e3,
            },
        },
    ],
)
def test_calibrated_hyperstack(tmp_path, options):
    options["metadata"]["axes"] = "TZYX"
    tifffile.imwrite(tmp_path / "a.tif", STUDY.swapaxes(0, 1), **options)
    scan = read_image(tmp_path / "a.tif")
    assert_array_equal(scan.frames, np.concatenate(STUDY))
    assert (scan.spacing, scan.slice_distance) == ((0.5, 0.25), 3)
    assert (scan.axis, scan.n_slices, scan.n_phases) == ("slices", 3, 2)


def test_masks_give_labels_and_not_brightness(tmp_path):
    labels, path = PICTURE % 3, tmp_path / "a.png"
    paletted = Image.fromarray(labels).convert("P")
    paletted.putpalette([255, 255, 255, 200, 0, 0, 0, 102, 0])
    for name in ("a.png", "a.tif"):
        paletted.save(tmp_path / name)
        assert_array_equal(read_mask(tmp_path / name).frames[0], labels)
    paletted.convert("RGB").save(path)
    assert set(read_mask(path).frames.flat) == {0xFFFFFF, 0xC80000, 0x006600}
    for paint in (0, 255):  # on a clear sheet
        sheet = np.dstack([np.full_like(labels, paint), 255 * (labels == 1)])
        Image.fromarray(sheet.astype(np.uint8)).save(path)
        assert_array_equal(read_mask(path).frames[0], 255 * (labels == 1))
    Image.fromarray(np.uint8(255) * (RAMP > 99)).save(tmp_path / "a.jpg")
    assert_array_equal(read_mask(tmp_path / "a.jpg").frames[0], 255 * (RAMP > 99))
    with pytest.raises(ValueError, match="not whole numbers"):
        read_mask(write_volume(tmp_path / "a.nii", volume(PICTURE / 255)))


@given(
    cosines=st.sampled_from([AXIAL, CORONAL, SAGITTAL]),
    flips=st.lists(st.booleans(), min_size=3, max_size=3),
    order=st.sampled_from([(0, 1, 2), (1, 0, 2)]),
    suffix=st.sampled_from([".nii.gz", ".nrrd", ".mhd", ".mha"]),
)
def test_any_storage_order_reads_upright_and_is_written_back(
    tmp_path_factory, cosines, flips, order, suffix
):
    folder = tmp_path_factory.mktemp("volume")
    image = volume(STACK, (1.5, 2, 8), cosines)
    image = sitk.PermuteAxes(sitk.Flip(image, flips), order)
    path = write_volume(folder / f"a{suffix}", image)
    scan = read_image(path)
    frames = STACK[:: -1 if flips[2] else 1]  # they may be in time, so they stay
    assert_array_equal(scan.frames, frames)
    assert (scan.spacing, scan.slice_distance, scan.axis) == ((1.5, 2), 8, None)

    write_mask(folder / "mask.nii.gz", scan.frames > 99, like=path)
    mask = sitk.ReadImage(folder / "mask.nii.gz")
    # ITK refuses to compare images that do not lie in the same place.
    assert sitk.GetArrayFromImage(mask == (image > 99)).all()
    assert_array_equal(read_mask(folder / "mask.nii.gz").frames, frames > 99)


@pytest.mark.parametrize("rows_reversed", [False, True])
def test_oblique_dicom_and_its_conversion_agree(tmp_path, rows_reversed):
    dicom = read_image(write_series(tmp_path / "dicom", STUDY[:, :1], OBLIQUE))
    image = sitk.Flip(
        volume(STACK, (1.5, 2, 8), OBLIQUE), [False, rows_reversed, False]
    )
    nifti = read_image(write_volume(tmp_path / "a.nii", image))
    assert_array_equal(dicom.frames, STACK)
    assert_array_equal(nifti.frames, STACK)


@pytest.mark.parametrize("cosines", [OBLIQUE, PRONE])
def test_mask_follows_its_image_where_the_axes_are_unusual(tmp_path, cosines):
    dicom = write_series(tmp_path / "dicom", STUDY[:, :1], cosines)
    mask = sitk.Flip(volume(STACK, (1.5, 2, 8), cosines), [True, False, True])
    path = write_volume(tmp_path / "mask.nrrd", mask)
    assert_array_equal(read_mask(path, like=dicom).frames, STACK)


def test_mask_without_geometry_is_stored_like_its_image(tmp_path):
    image = sitk.Flip(volume(STACK, (1.5, 2, 8), AXIAL), [False, True, False])
    like = write_volume(tmp_path / "a.nii", image)
    mask = write_volume(tmp_path / "mask.nii", volume(sitk.GetArrayFromImage(image)))
    assert_array_equal(read_mask(mask, like=like).frames, STACK)


def patch(path, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, offset, *values)
    path.write_bytes(data)


def test_default_millimetre_is_unknown_but_a_stated_one_is_not(tmp_path):
    for name in ("a.nii", "a.nrrd", "a.mha"):
        scan = read_image(write_volume(tmp_path / name, volume(STACK)))
        assert (scan.spacing, scan.slice_distance) == (None, None)
    scan = read_image(write_volume(tmp_path / "a.nii", volume(STACK, cosines=AXIAL)))
    assert (scan.spacing, scan.slice_distance) == ((1, 1), 1)


def test_nifti_with_an_identity_affine_is_read_as_stored(tmp_path):
    image = volume(STACK)
    image.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
    path = write_volume(tmp_path / "a.nii", image)
    patch(path, 123, "B", 0)  # no units, as nibabel leaves it
    assert_array_equal(read_image(path).frames, STACK)


@pytest.mark.parametrize(("code", "mm"), [(0, 1), (1, 1e3), (2, 1), (3, 1e-3)])
def test_four_dimensions_and_their_units(tmp_path, code, mm):
    image = volume(STUDY.swapaxes(0, 1), (0.5, 0.25, 4, 40))
    path = write_volume(tmp_path / "a.nii", image)
    patch(path, 123, "B", code | 16)  # milliseconds
    scan = read_image(path)
    assert_array_equal(scan.frames, np.concatenate(STUDY))
    assert (scan.axis, scan.n_slices, scan.n_phases) == ("slices", 3, 2)
    assert_allclose([*scan.spacing, scan.slice_distance], mm * np.array([0.5, 0.25, 4]))
    assert scan.frame_rate == pytest.approx(25)


def test_nrrd_units(tmp_path):
    path = write_volume(tmp_path / "a.nrrd", volume(STACK, (500, 250, 4000)))
    units = b'space units: "um" "um" "um"\nkinds'
    path.write_bytes(path.read_bytes().replace(b"kinds", units, 1))
    scan = read_image(path)
    assert (scan.spacing, scan.slice_distance) == ((0.5, 0.25), 4)


@pytest.mark.parametrize("nest", [False, True])
def test_dicom_folder_is_slices_by_phases(tmp_path, nest):
    folder = write_series(tmp_path / "dicom", STUDY, OBLIQUE, nest=nest)
    (folder / "notes.txt").write_text("not an image")
    scan = read_image(folder)
    assert_array_equal(scan.frames, np.concatenate(STUDY))
    assert (scan.axis, scan.n_slices, scan.n_phases) == ("slices", 3, 2)
    assert (scan.spacing, scan.frame_rate) == ((1.5, 2), 25)
    assert scan.slice_distance == pytest.approx(8, abs=1e-3)

    write_mask(tmp_path / "mask.nii", scan.frames > 99, like=folder)
    assert b"SECRET" not in (tmp_path / "mask.nii").read_bytes()
    mask = sitk.ReadImage(tmp_path / "mask.nii")
    for file in filter(is_image_file, folder.rglob("*")):
        tags, image = pydicom.dcmread(file), sitk.ReadImage(file)
        phase = mask[:, :, :, int(tags.TriggerTime) // 40]
        there = sitk.Resample(phase, image, interpolator=sitk.sitkNearestNeighbor)
        assert_array_equal(sitk.GetArrayFromImage(there)[0], tags.pixel_array > 99)


def test_dicom_folders_that_are_no_stack(tmp_path):
    folder = write_series(tmp_path / "gap", np.concatenate([STUDY, STUDY]), nest=True)
    for file in (folder / "sax_2").iterdir():
        file.unlink()
    assert read_image(folder).slice_distance is None
    write_series(folder / "again", STUDY)
    with pytest.raises(ValueError, match="same slice twice"):
        read_image(folder)
    write_series(folder / "again", STUDY, CORONAL)
    with pytest.raises(ValueError, match="2 scans that differ"):
        read_image(folder)
    with pytest.raises(ValueError, match="no DICOM image"):
        read_image(folder / "sax_2")


def test_enhanced_dicom_is_sorted_like_a_folder(tmp_path):
    places = [(i, j) for j in range(2) for i in (2, 1, 0)]
    own = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 7 * i])],
            FrameContentSequence=[item(TemporalPositionIndex=j + 1)],
        )
        for i, j in places
    ]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=list(AXIAL))],
        PixelMeasuresSequence=[item(PixelSpacing=[2, 1.5])],
    )
    path = write_dicom(
        tmp_path / "a.dcm",
        np.array([STUDY[place] for place in places]),
        PerFrameFunctionalGroupsSequence=own,
        SharedFunctionalGroupsSequence=[shared],
    )
    scan = read_image(path)
    assert_array_equal(scan.frames, np.concatenate(STUDY))
    assert (scan.spacing, scan.slice_distance, scan.n_phases) == ((1.5, 2), 7, 2)


def test_each_frame_of_an_enhanced_file_has_its_own_rescaling(tmp_path):
    scalings = [item(RescaleSlope=k + 1, RescaleIntercept=-k) for k in range(2)]
    groups = [item(PixelValueTransformationSequence=[each]) for each in scalings]
    path = write_dicom(
        tmp_path / "a.dcm", STACK[:2], PerFrameFunctionalGroupsSequence=groups
    )
    assert_array_equal(read_image(path).frames, [STACK[0], 2.0 * STACK[1] - 1])


def test_monochrome1_is_inverted_and_deflated_files_are_read(tmp_path):
    deflated = pydicom.uid.DeflatedExplicitVRLittleEndian
    path = write_dicom(tmp_path / "1.2.840.1", 255 - PICTURE, "MONOCHROME1", deflated)
    assert_array_equal(read_image(path).frames, [PICTURE])


def test_jpeg_2000_whose_sign_differs_from_its_header():
    path = pydicom.data.get_testdata_file("J2K_pixelrep_mismatch.dcm", download=False)
    data = pydicom.dcmread(path)
    pixels = pydicom.pixels.apply_modality_lut(data.pixel_array, data)
    assert_array_equal(read_image(path).frames[0], pixels)


def test_codecs_that_pydicom_lacks():
    plain, packed = (
        read_image(pydicom.data.get_testdata_file(name, download=False)).frames
        for name in ("MR_small.dcm", "MR_small_jpeg_ls_lossless.dcm")
    )
    assert_array_equal(packed, plain)


@pytest.mark.parametrize(("right", "spacing"), [(15, (0.3, 0.2)), (31, None)])
def test_ultrasound_regions_are_in_centimetres_and_must_fit(tmp_path, right, spacing):
    def region(kind, unit, x):
        return item(
            RegionSpatialFormat=kind,
            PhysicalUnitsXDirection=unit,
            PhysicalUnitsYDirection=3,
            PhysicalDeltaX=x,
            PhysicalDeltaY=0.02,
            RegionLocationMaxX1=right,
            RegionLocationMaxY1=11,
        )

    regions = [region(2, 4, 0.5), region(1, 3, 0.03)]  # M-mode, then the picture
    path = write_dicom(
        tmp_path / "a.dcm", STACK, SequenceOfUltrasoundRegions=regions, FrameTime=20
    )
    scan = read_image(path)
    assert (scan.spacing, scan.axis, scan.frame_rate) == (spacing, "time", 50)


def test_ybr_cine_comes_out_as_rgb():
    scan = read_image(pydicom.examples.get_path("ybr_color"))
    assert_array_equal(scan.frames, pydicom.examples.ybr_color.pixel_array)
    assert scan.spacing is None


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv"])
def test_video(tmp_path, name):
    frames = np.array([RAMP + i for i in range(9)])
    scan = read_image(write_video(tmp_path / name, frames))
    assert_allclose(scan.frames, frames.astype(int), atol=6)
    assert (scan.axis, scan.frame_rate, scan.n_phases) == ("time", 25, 9)


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv"])
def test_video_whose_tags_are_not_utf8(tmp_path, name):
    path = write_video(tmp_path / name, [RAMP] * 3)
    whole = path.read_bytes()
    assert b"Lavf" in whole  # the tag that names the writer
    path.write_bytes(whole.replace(b"Lavf", b"Caf\xe9"))
    assert len(read_image(path).frames) == 3


def test_video_of_an_unknown_codec(tmp_path):
    path = write_video(tmp_path / "a.avi", [RAMP])
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"ZZZZ"))
    with pytest.raises(ValueError, match="no decoder"):
        read_image(path)


def test_phone_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", [RAMP], rotation=90)  # anticlockwise
    assert_allclose(read_image(path).frames[0], np.rot90(RAMP).astype(int), atol=6)


def test_long_video_streams(tmp_path):
    path = write_video(tmp_path / "a.avi", [RAMP] * 1000)
    tracemalloc.start()
    n_frames = sum(1 for _ in iter_frames(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_frames == 1000
    assert peak < 300 * RAMP.nbytes


@pytest.mark.parametrize(
    "suffix",
    [
        ".png",
        ".jpg",
        ".tif",
        ".nii",
        ".nii.gz",
        ".mha",
        ".nrrd",
        ".dcm",
        ".avi",
        ".mp4",
    ],
)
def test_damaged_files_are_named(tmp_path, suffix):
    path = tmp_path / f"scan{suffix}"
    noise = np.random.default_rng(0).integers(0, 256, (20, 64, 64), dtype=np.uint8)
    with pytest.raises(FileNotFoundError, match="scan"):
        read_image(path)
    if suffix in (".png", ".jpg", ".tif"):
        Image.fromarray(noise[0]).save(path)
    elif suffix in (".dcm", ".avi", ".mp4"):
        (write_dicom if suffix == ".dcm" else write_video)(path, noise)
    else:
        write_volume(path, volume(noise))
    whole = path.read_bytes()
    for data in (whole[: len(whole) // 2], whole[:150], b"", b"plain text\n" * 50):
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"Cannot read .*scan{suffix}"):
            read_image(path)


def test_reads_that_overlap_leave_warnings_on():
    before, first, second = list(warnings.filters), reading(Path()), reading(Path())
    for read in (first, second):  # as two threads may
        read.__enter__()
    for read in (first, second):
        read.__exit__(None, None, None)
    assert warnings.filters == before


def test_header_without_its_raw_file(tmp_path):
    path = write_volume(tmp_path / "a.mhd", volume(STACK))
    path.with_suffix(".raw").unlink()
    with pytest.raises(ValueError, match="data file"):
        read_image(path)


def test_limits_are_checked_in_the_header(tmp_path):
    path = write_volume(tmp_path / "a.nii", volume(STACK))
    for size in [(30_000, 30_000, 1), (8000, 8000, 1000)]:
        patch(path, 42, "3h", *size)
        with pytest.raises(ValueError, match="limit"):
            read_image(path)
    with pytest.raises(ValueError, match="limit"):
        read_image(write_dicom(tmp_path / "a.dcm", STACK, NumberOfFrames=10**9))
    Image.new("1", (9000, 9000)).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="limit"):
        read_image(tmp_path / "a.png")
    Image.new("L", (4000, 3000)).save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg").frames.shape == (1, 3000, 4000)


UNDER_A_CAP = """
import os, resource, sys
import PIL.Image, pydicom, SimpleITK, tifffile
from skmanifoldseg.io import read_image
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + 2**26
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        read_image(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_oversize_files_are_refused_within_64_megabytes(tmp_path):
    patch(write_volume(tmp_path / "a.nii", volume(STACK)), 42, "3h", 8000, 8000, 1000)
    for name in ("a.mha", "a.nrrd"):
        path = write_volume(tmp_path / name, volume(STACK))
        sizes = rb"(DimSize =|sizes:) .*"
        path.write_bytes(re.sub(sizes, rb"\1 8000 8000 1000", path.read_bytes()))
    write_dicom(tmp_path / "a.dcm", STACK, Rows=60_000, Columns=60_000)
    write_dicom(tmp_path / "b.dcm", STACK, Rows=8000, Columns=8000, NumberOfFrames=99)
    Image.new("1", (9000, 9000)).save(tmp_path / "a.png")
    Image.new("1", (9000, 9000)).save(tmp_path / "a.tif", compression="group4")
    Image.new("1", (8, 8)).save(tmp_path / "a.gif")
    patch(tmp_path / "a.gif", 6, "2H", 60_000, 60_000)
    command = [sys.executable, "-c", UNDER_A_CAP, *tmp_path.iterdir()]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert ["limit" in line for line in output.splitlines()] == [True] * 8, output


@pytest.mark.parametrize(
    ("name", "masks", "cause"),
    [
        ("m.nii", STACK[:2], "shape"),
        ("m.nii", STACK.swapaxes(1, 2), "shape"),
        ("m.nii", STACK / 2, "whole numbers"),
        ("m.png", STACK, "must end in"),
    ],
)
def test_write_mask_refuses(tmp_path, name, masks, cause):
    like = write_volume(tmp_path / "a.nii", volume(STACK))
    with pytest.raises(ValueError, match=cause):
        write_mask(tmp_path / name, masks, like=like)
    assert list(tmp_path.iterdir()) == [like]


def test_mask_that_does_not_fit_on_the_disk(tmp_path):
    resource = pytest.importorskip("resource")
    noise = np.random.default_rng(0).integers(0, 256, (20, 64, 64), dtype=np.uint8)
    like = write_volume(tmp_path / "a.nii", volume(noise))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, limits[1]))
    try:
        with pytest.raises(OSError, match="disk full"):
            write_mask(tmp_path / "mask.nii.gz", noise, like=like)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [like]


def test_the_manual_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/scans.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert_array_equal(names["labels"], names["scan"].frames > 100)


def test_real_samples(samples):
    scan = read_image(samples / "sunnybrook-dicom")
    assert scan.slice_distance == pytest.approx(10, abs=0.01)
    assert (scan.n_slices, scan.n_phases) == (2, None)
    name = "patient0001/patient0001_4CH_ED"
    mhd = read_image(samples / f"camus-mhd/{name}.mhd")
    nifti = read_image(samples / f"camus-nifti/{name}.nii.gz")
    assert_allclose([mhd.spacing, nifti.spacing], [(0.308, 0.154), (0.308, 0.308)])
    assert np.corrcoef(mhd.frames[0, ::2].ravel(), nifti.frames.ravel())[0, 1] > 0.95
