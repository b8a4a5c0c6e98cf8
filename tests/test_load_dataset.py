import base64
import json
import os
import re
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from skmanifoldseg import io
from skmanifoldseg.datasets import load_camus
from skmanifoldseg.geometry import contours_to_masks, points_along
from skmanifoldseg.io._correspond import correspond
from skmanifoldseg.metrics import dice_score

IDS = ["001", "002", "=a.1", "b2", "b10", "c"]


@pytest.fixture
def images(train):
    return train[0][:6]


@pytest.fixture
def contours(train):
    return train[1][:6]


@pytest.fixture
def masks(contours):
    return contours_to_masks(contours, (96, 96)).astype(np.uint8)


def save(folder, pattern, arrays, ids=IDS):
    for name, array in zip(ids, arrays, strict=False):
        path = folder / pattern.format(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in (".gz", ".mhd"):
            volume = sitk.GetImageFromArray(array)
            volume.SetSpacing((0.3, 0.2, 1)[: array.ndim])
            sitk.WriteImage(volume, path)
        elif path.suffix == ".tif":
            tifffile.imwrite(path, array, photometric="minisblack")
        else:
            Image.fromarray(array).save(path)


def table(folder, contours, ids=IDS):
    with io.contour_writer(folder / "contours.csv") as write:
        for name, contour in zip(ids, contours, strict=True):
            write(name, contour)


def check(data, images, contours):
    assert_array_equal(data.images, images)
    assert dice_score(contours, data.contours) > 0.97


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{}.png", "masks/{}.png"),
        ("{}.PNG", "{}_GT.png"),
        ("{}.nii.gz", "{}_seg.nii.gz"),
        ("scans/{}.tif", "drawn/{}-mask.png"),
        ("all/Images/{}.png", "all/Ground truth/mask_{}.png"),
        ("{0}/image.png", "{0}/image_mask.png"),
        ("{}/image.png", "{}/mask.png"),
        ("images/{}/1.png", "labels/{}/1.png"),
    ],
)
def test_layouts_of_masks(tmp_path, images, masks, contours, image, mask):
    save(tmp_path, image, images)
    save(tmp_path, mask, masks)
    (tmp_path / "._001.png").write_text("hidden")
    (tmp_path / "README.txt").write_text("1. Scans\n2024\n")
    (tmp_path / "dataset.json").write_text("{}")
    data = io.load_dataset(tmp_path, n_points=40)
    check(data, images, contours)
    assert [name.partition("/")[0] for name in data.ids] == IDS
    assert data.contours.shape == (6, 40, 2)
    assert len(set(data.groups)) == 6
    assert (data.spacing is None) == ("nii" not in image)


def test_points_win_and_the_index_orders(tmp_path, images, masks, contours):
    save(tmp_path, "images/{}.png", images)
    save(tmp_path, "masks/{}.png", masks)
    table(tmp_path, contours)
    rows = (
        f"{name};{'Pp'[k % 2]}{k // 2};{'Train' if k < 4 else 'test'};0,5;0,{k + 1}\n"
        for k, name in reversed(list(enumerate(IDS)))
    )
    (tmp_path / "Index.csv").write_text(
        "ID;Patient;Split;Spacing X;Spacing Y\n" + "".join(rows)
    )
    data = io.load_dataset(tmp_path, split="train")
    assert data.ids == IDS[3::-1]
    assert data.groups.tolist() == ["p1", "p1", "p0", "p0"]
    assert_allclose(data.spacing[0], [0.5, 0.4])
    assert_allclose(data.contours, contours[3::-1], atol=1e-3)
    for choice in ("masks", tmp_path / "masks", "masks/*.png"):
        data = io.load_dataset(tmp_path, annotations=choice)
        check(data, images[::-1], contours[::-1])
        assert data.contours.shape[1] == 32
    with pytest.raises(ValueError, match="splits are: test, train"):
        io.load_dataset(tmp_path, split="val")
    with pytest.raises(FileNotFoundError, match="matches no file"):
        io.load_dataset(tmp_path, annotations="mask")


def test_unpaired_files_are_named(tmp_path, images, masks):
    masks[2] = 0
    save(tmp_path, "images/{}.png", images[:5])
    save(tmp_path, "masks/{}.png", masks[1:], IDS[1:])
    (tmp_path / "index.csv").write_text("id\n002\n=a.1\nb2\nlost\n")
    faults = r"masks/c\.png.*images/001\.png.*lost.*index\.csv: b10"
    with pytest.raises(ValueError, match=faults):
        io.load_dataset(tmp_path)
    with pytest.warns(UserWarning, match="Left out") as caught:
        data = io.load_dataset(tmp_path, skip_unpaired=True)
    assert data.ids == ["002", "b2"]
    assert "without the object: =a.1.png" in str(caught[1].message)


def test_a_name_must_mean_one_image(tmp_path, images, contours):
    save(tmp_path, "{}/a.png", images, ["p", "q"])
    table(tmp_path, contours[:2], ["q/a", "p\\a.png"])
    assert_array_equal(io.load_dataset(tmp_path).images, images[1::-1])
    table(tmp_path, contours[:2], ["a", "q/a"])
    with pytest.raises(ValueError, match="a could belong to any of"):
        io.load_dataset(tmp_path)
    table(tmp_path, contours[:2], ["r/a", "q/a"])
    with pytest.raises(ValueError, match="without an image: r/a"):
        io.load_dataset(tmp_path)


def test_labels_of_masks(tmp_path, images, masks, contours):
    save(tmp_path, "{}.png", images)
    wall = ndimage.binary_dilation(masks, np.ones((1, 9, 9))).astype(np.uint8)
    save(tmp_path, "{}_gt.png", 128 * wall + 127 * masks)
    with pytest.raises(ValueError, match=r"001_gt\.png.*labels 128, 255"):
        io.load_dataset(tmp_path)
    with pytest.raises(ValueError, match="labels are: 128, 255"):
        io.load_dataset(tmp_path, label=1)
    check(io.load_dataset(tmp_path, label="255"), images, contours)
    both = io.load_dataset(tmp_path, label=[128, 255]).contours
    assert (contours_to_masks(both, (96, 96)) == wall).mean() > 0.995

    save(tmp_path, "{}_gt.png", masks * np.uint8([1, 1, 1, 1, 1, 2])[:, None, None])
    with pytest.raises(ValueError, match=r"2 \(in c_gt\.png\)"):
        io.load_dataset(tmp_path)
    save(tmp_path, "{}_gt.png", 255 - 255 * masks)
    with pytest.raises(ValueError, match="label=0"):
        io.load_dataset(tmp_path)
    check(io.load_dataset(tmp_path, label=0), images, contours)
    masks[0, :20, :20] = 1
    save(tmp_path, "{}_gt.png", masks)
    with pytest.raises(ValueError, match=r"001_gt\.png.*2 separate objects"):
        io.load_dataset(tmp_path)
    save(tmp_path, "{}_gt.png", masks[:, 1:])
    with pytest.raises(ValueError, match=r"96 x 95 pixels, but 001\.png has 96 x 96"):
        io.load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("kind", "blur", "colour"),
    [
        ("jpg", 0, 1),
        ("jpg", 1, 1),
        ("png", 0.3, 1),
        ("png", 1.2, 1),
        ("png", 0.7, [1, 0, 0]),
    ],
)
def test_soft_masks(tmp_path, images, masks, contours, kind, blur, colour):
    soft = ndimage.gaussian_filter(255.0 * masks, (0, blur, blur))
    save(tmp_path, "{}.png", images)
    save(
        tmp_path,
        "{}_gt." + kind,
        (soft[..., None] * colour).squeeze().round().astype("u1"),
    )
    check(io.load_dataset(tmp_path), images, contours)


def test_frames_of_a_stack(tmp_path, images, masks, contours):
    masks[[0, 2]] = 0
    drawn = [1, 3, 4, 5]
    save(tmp_path, "cine.tif", [images])
    save(tmp_path, "cine_gt.tif", [masks])
    io.write_rois(tmp_path / "RoiSet.zip", contours[drawn], frames=drawn)
    with io.contour_writer(tmp_path / "contours.csv") as write:
        for k in drawn:
            write("cine.tif", contours[k], k)
            io.write_labelme(tmp_path / f"cine#{k}.json", contours[k], "", (96, 96))
    for choice in ("masks", "RoiSet.zip", "contours.csv", "*.json"):
        data = io.load_dataset(tmp_path, annotations=choice)
        check(data, images[drawn], contours[drawn])
        assert data.ids == [f"cine#{k}" for k in drawn]
        assert len(set(data.groups)) == 1
    with pytest.raises(ValueError, match=r"cine#1 has 3 outlines.*annotations="):
        io.load_dataset(tmp_path)
    table(tmp_path, contours[:1], ["cine"])
    with pytest.raises(ValueError, match="which of the 6 frames"):
        io.load_dataset(tmp_path, annotations="contours.csv")


def test_rois_named_after_their_images(tmp_path, images, contours):
    save(tmp_path, "{}.png", images)
    io.write_rois(tmp_path / "RoiSet.zip", contours, IDS)
    assert_allclose(io.load_dataset(tmp_path).contours, contours, atol=1e-3)


def test_a_roi_belongs_to_the_image_of_its_file(tmp_path, images, contours):
    save(tmp_path, "{}.png", images)
    for name, contour in zip(IDS, contours, strict=True):
        io.write_rois(tmp_path / f"{name}_RoiSet.zip", [contour], ["001"])
    assert_allclose(io.load_dataset(tmp_path).contours, contours, atol=1e-3)


def test_labelme_finds_its_image(tmp_path, images, contours):
    colour = np.stack([images, images // 2, images], axis=-1)
    save(tmp_path, "elsewhere/{}.png", colour)
    for k, name in enumerate(IDS):
        path = tmp_path / "set" / f"{name}.json"
        io.write_labelme(path, contours[k], f"../elsewhere/{name}.png", (96, 96))
        if k % 2:
            picture = tmp_path / "elsewhere" / f"{name}.png"
            embedded = {"imageData": base64.b64encode(picture.read_bytes()).decode()}
            path.write_text(json.dumps(json.loads(path.read_text()) | embedded))
            picture.unlink()
    data = io.load_dataset(tmp_path / "set")
    check(data, colour, contours)
    assert data.ids == IDS
    io.write_labelme(path, contours[0], "../elsewhere/001.png", (96, 96), label="wall")
    with pytest.raises(
        ValueError, match=r"several labels: object .* wall \(in c\.json"
    ):
        io.load_dataset(tmp_path / "set")


def test_coco(tmp_path, images, contours):
    save(tmp_path, "images/{}.png", images)
    document = {
        "images": [
            {"id": k, "file_name": f"C:\\x\\{n}.png"} for k, n in enumerate(IDS)
        ],
        "annotations": [
            {"image_id": k, "segmentation": [(c + 0.5).ravel().tolist()]}
            for k, c in enumerate(contours)
        ],
    }
    (tmp_path / "instances.json").write_text(json.dumps(document))
    assert_allclose(io.load_dataset(tmp_path).contours, contours)


@pytest.mark.parametrize("fault", ["start", "direction", "spacing", "count"])
def test_polygons_that_do_not_correspond_are_aligned(tmp_path, images, contours, fault):
    save(tmp_path, "{}.png", images)
    rng = np.random.default_rng(0)
    for k, (name, contour) in enumerate(zip(IDS, contours, strict=True)):
        polygon = {
            "start": np.roll(contour, 9 * (k == 2), axis=0),
            "direction": contour[:: -1 if k == 2 else 1],
            "spacing": points_along(
                contour, np.linspace(0, 0.99, 33) ** rng.uniform(0.7, 1.4)
            ),
            "count": np.delete(contour, range(5, 5 + k % 2), axis=0),
        }[fault]
        np.savetxt(tmp_path / f"{name}-icontour-manual.txt", polygon)
    data = io.load_dataset(tmp_path)
    check(data, images, contours)
    assert data.contours.shape[1] == 32
    apex = np.linalg.norm(data.contours - contours[:, 16, None], axis=2).argmin(axis=1)
    assert np.ptp((apex - apex[0] + 16) % 32) <= 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c[:, np.random.default_rng(0).permutation(33)], "round an outline"),
        (lambda c: c / 96, r"scaled to 0\.\.1"),
        (lambda c: c * 5, "far outside"),
    ],
)
def test_points_that_cannot_be_right(tmp_path, images, contours, change, cause):
    save(tmp_path, "{}.png", images)
    table(tmp_path, change(contours))
    with pytest.raises(ValueError, match=f"001.*{cause}"):
        io.load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda c: c[::-1], "of b2 runs the other way"), (lambda c: c[1:], "but not b2")],
)
def test_one_faulty_row_does_not_renumber_landmarks(
    tmp_path, images, contours, change, cause
):
    save(tmp_path, "{}.png", images)
    for name, contour in zip(IDS, contours, strict=True):
        np.savetxt(
            tmp_path / f"{name}.txt", change(contour) if name == "b2" else contour
        )
    with pytest.raises(ValueError, match=f"{cause}.*n_points="):
        io.load_dataset(tmp_path, points=slice(None))
    for n_points in (32, 33):
        data = io.load_dataset(tmp_path, points=slice(None), n_points=n_points)
        check(data, images, contours)


def test_aligning_leaves_the_warning_filters_alone(contours):
    with mock.patch("warnings.catch_warnings", side_effect=AssertionError):
        assert_allclose(correspond(contours, IDS, False, None), contours)


def test_n_points_is_checked_before_images_are_read(tmp_path, contours):
    (tmp_path / "a.png").write_text("no picture")
    table(tmp_path, contours[:1], ["a"])
    with pytest.raises(ValueError, match="3 to 2,000"):
        io.load_dataset(tmp_path, n_points=5000)


def camus(folder, suffix, images, masks):
    names = [f"{folder.name}_{v}_{p}" for v in ("4CH", "2CH") for p in ("ED", "ES")]
    save(folder, "{}" + suffix, images[:, None], names)
    save(
        folder,
        "{}_gt" + suffix,
        (masks + 3 * (images < 2) * (1 - masks))[:, None].astype("u1"),
        names,
    )


def test_camus_nifti(tmp_path, images, masks, contours):
    (tmp_path / "database_split").mkdir()
    for patient, part in [("patient0001", "training"), ("patient0002", "testing")]:
        camus(tmp_path / "database_nifti" / patient, ".nii.gz", images, masks)
        (tmp_path / "database_split" / f"subgroup_{part}.txt").write_text(patient)
    data = load_camus(tmp_path, view="2ch", split="test")
    assert data.ids == ["patient0002_2CH_ED", "patient0002_2CH_ES"]
    check(data, images[2:4], contours[2:4])
    assert_allclose(data.spacing, [[0.3, 0.2]] * 2, rtol=1e-6)
    with pytest.raises(ValueError, match="view must be"):
        load_camus(tmp_path, view="3CH")


def test_camus_mhd(tmp_path, images, masks):
    camus(tmp_path / "training" / "patient0001", ".mhd", images, masks)
    shutil.copytree(tmp_path / "training", tmp_path / "testing")
    assert len(set(load_camus(tmp_path).groups)) == 2
    for path in tmp_path.glob("testing/*/*_gt.*"):
        path.unlink()
    assert load_camus(tmp_path).index["split"].tolist() == ["train"] * 2
    next(tmp_path.rglob("*4CH_ES_gt.mhd")).unlink()
    with pytest.raises(ValueError, match="without a mask: patient0001_4CH_ES"):
        load_camus(tmp_path)


def test_the_page_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "own_data.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["data"].contours.shape == (8, 32, 2)


def real(variable, name):
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable], name)


@pytest.mark.parametrize(
    "name", ["echo-2ch", "echo-4ch", "lips-imm", "lips-london", "mri-sunnybrook"]
)
def test_real_sets(name):
    folder = real("SKMANIFOLDSEG_DATA", name)
    data = io.load_dataset(folder, split="test")
    stored = {o.id: o.points for o in io.read_contours(folder / "contours.csv")}
    assert_array_equal(data.contours, [stored[name] for name in data.ids])
    traced = io.load_dataset(folder, split="test", annotations="masks")
    assert traced.ids == data.ids
    assert dice_score(data.contours, traced.contours) > 0.93


def test_real_releases_of_camus_agree():
    new, old = (
        load_camus(real("SKMANIFOLDSEG_FILES", f"camus-{kind}"))
        for kind in ("nifti", "mhd")
    )
    assert new.ids == old.ids
    assert dice_score(*(d.contours * d.spacing[:, None] for d in (new, old))) > 0.98


def test_real_sunnybrook_contours_hold_bright_blood():
    data = io.load_dataset(real("SKMANIFOLDSEG_FILES", "sunnybrook-dicom"))
    for image, mask in zip(
        data.images, contours_to_masks(data.contours, (256, 256)), strict=True
    ):
        wall = ndimage.binary_dilation(mask, iterations=3) & ~mask
        assert image[mask].mean() > 1.3 * image[wall].mean()
