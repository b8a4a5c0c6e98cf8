"""Write small scans in the formats that users bring."""

import av
import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

AXIAL = (1, 0, 0, 0, 1, 0)
OBLIQUE = (-0.104592, 0.346381, -0.932245, -0.733192, -0.660188, -0.163037)


def item(**tags):
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def write_dicom(path, pixels, kind="MONOCHROME2", syntax=None, **tags):
    usual = {"PatientName": "SECRET^NAME", "PatientID": "SECRET"}
    usual |= {"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.2.3"}
    data = item(SOPClassUID=MRImageStorage, SOPInstanceUID=generate_uid())
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    data.set_pixel_data(pixels, kind, 8 * pixels.itemsize)
    data.update(usual | tags)
    data.file_meta.TransferSyntaxUID = syntax or ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
    return path


def write_series(
    folder, frames, cosines=AXIAL, spacing=(1.5, 2), distance=8, nest=False
):
    """Write slices by phases, in shuffled files with a misleading SliceLocation."""
    normal = np.cross(cosines[:3], cosines[3:])
    places = list(np.ndindex(frames.shape[:2]))
    names = np.random.default_rng(0).permutation(len(places))
    for name, (i, j) in zip(names, places, strict=True):
        position = [10, -20, 30] + i * distance * normal
        write_dicom(
            folder / (f"sax_{i}" if nest else "") / f"IM{name:04}",
            frames[i, j],
            ImagePositionPatient=position.round(5).tolist(),
            ImageOrientationPatient=list(cosines),
            PixelSpacing=list(spacing[::-1]),
            SliceLocation=3 * i,
            SliceThickness=5,
            TriggerTime=40 * j,
            InstanceNumber=int(name) + 1,
            SeriesInstanceUID=f"1.2.{i + 1}",
        )
    return folder


def volume(voxels, spacing=None, cosines=None):
    image = sitk.GetImageFromArray(voxels, isVector=False)
    if spacing:
        image.SetSpacing(spacing)
    if cosines:
        axes = [cosines[:3], cosines[3:], np.cross(cosines[:3], cosines[3:])]
        image.SetDirection(np.transpose(axes).astype(float).ravel().tolist())
        image.SetOrigin((10, -20, 30))
    return image


def write_volume(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, str(path))
    return path


def write_video(path, frames, codec="mpeg4", rotation=0):
    with av.open(str(path), "w") as video:
        stream = video.add_stream(codec, rate=25)
        stream.bit_rate = 4_000_000
        if rotation:
            stream.set_display_rotation(rotation)
        for i, pixels in enumerate(frames):
            if i == 0:
                stream.height, stream.width = pixels.shape[:2]
            kind = "gray" if pixels.ndim == 2 else "rgb24"
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format=kind)))
        video.mux(stream.encode())
    return path
