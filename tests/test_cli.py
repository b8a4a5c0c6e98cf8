import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice

import joblib
import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose
from PIL import Image
from scan_files import (
    AXIAL,
    OBLIQUE,
    volume,
    write_dicom,
    write_series,
    write_video,
    write_volume,
)
from scipy import ndimage

import skmanifoldseg as sms
from skmanifoldseg import _pipeline, cli, io
from skmanifoldseg.cli import _outline, _overlays, _parser

BRIEF = ["--param", "rigid__n_steps=5", "--param", "contour__n_steps=5"]
SPACING = (1.5, 2)


def run(*args):
    return cli.main(list(map(str, args)))


def python(script, cwd):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def contents(folder):
    return {p: p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def mri(radius, rng):
    """Draw a short-axis slice, of bright blood in a dark wall. Lengths are in mm."""
    x, y = np.meshgrid(np.arange(64) * SPACING[0], np.arange(48) * SPACING[1])
    gap = np.hypot(x - rng.uniform(43, 53), y - rng.uniform(43, 53)) - radius
    grey = np.interp(gap, [-1, 1, 7, 9], [200, 50, 50, 110])
    noise = ndimage.gaussian_filter(rng.normal(0, 20, grey.shape), 0.7)
    return (grey + noise).clip(0, 255).astype(np.uint8), gap < 0


def beat(n):
    rng = np.random.default_rng(1)
    return np.array([mri(22 + 5 * np.cos(2 * np.pi * k / n), rng)[0] for k in range(n)])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    rows = []
    for k in range(40):
        image, mask = mri(rng.uniform(9, 32), rng)
        Image.fromarray(image).save(folder / f"s{k}.png")
        Image.fromarray(mask).save(folder / f"s{k}_gt.png")
        rows.append((f"s{k}", k // 2, "train" if k < 34 else "test", *SPACING))
    columns = ["id", "subject", "split", "spacing_x", "spacing_y"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "index.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def saved(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.joblib"
    steps = ["--param", "rigid__n_steps=100", "--param", "contour__n_steps=150"]
    assert run("fit", data, "-o", path, *steps) == 0
    return path


def test_help_imports_nothing_heavy(tmp_path):
    script = (
        "import atexit, runpy, sys; sys.argv[1:] = ['predict', '--help'];"
        "atexit.register(lambda: print({'numpy', 'torch'} & set(sys.modules)));"
        "runpy.run_module('skmanifoldseg', run_name='__main__')"
    )
    output = python(script, tmp_path).stdout
    assert "--volumes" in output
    assert output.endswith("set()\n")
    assert set(_pipeline.PRESETS) == set(_parser.PRESETS)


def test_points_option():
    assert _parser._points("0, 2,5-7,9:11") == [0, 2, 5, 6, 7, 9, 10]
    with pytest.raises(SystemExit):
        run("fit", "data", "-o", "model", "--points", "7-5")


def test_fit_scores_by_subject_on_the_training_split(
    data, tmp_path, capsys, monkeypatch
):
    def fit(self, X, y, groups, real=sms.DBNRigidDetector.fit_transform):
        subjects.append(np.unique(groups, return_counts=True)[1].tolist())
        return real(self, X, y, groups)

    path, subjects = tmp_path / "m.joblib", []
    monkeypatch.setattr(sms.DBNRigidDetector, "fit_transform", fit)
    assert run("fit", data, "-o", path, "--cv", 2, "--seed", 7, *BRIEF) == 0
    out, err = capsys.readouterr()
    assert "Cross-validated Dice, by subject" in out
    assert "34 images" in err
    assert sorted(subjects) == [[2] * 8, [2] * 9, [2] * 17]
    assert joblib.load(path)["rigid"].random_state == 7
    with Image.open(tmp_path / "m_training_sheet.png") as sheet:
        assert (np.asarray(sheet) == (255, 159, 28)).all(axis=-1).any()


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--param", "n_steps=5"], "rigid__n_steps"),
        (["--param", "contour__n_passes=0"], "n_passes"),
        (["--param", "contour__hidden_layer_sizes=(0,)"], "hidden_layer_sizes"),
        (["--param", "landmarks=none"], "passthrough"),
        (["--n-points", 5000], "3 to 2,000"),
        (["--cv", 30], "17 subjects"),
        (["--label", 7], "label"),
        (["--annotations", "absent"], "--annotations 'absent'"),
    ],
)
def test_fit_refuses(data, tmp_path, capsys, more, cause):
    assert run("fit", data, "-o", tmp_path / "m.joblib", *more) == 1
    err = capsys.readouterr().err
    assert cause in err
    assert "%" not in err  # no bar, so no training
    assert not contents(tmp_path)


def test_splits_of_other_names_are_not_mixed(tmp_path, capsys):
    (tmp_path / "index.csv").write_text("id,split\na,training\nb,test\n")
    assert run("fit", tmp_path, "-o", tmp_path / "model.joblib") == 1
    assert "Choose one of test, training with --split" in capsys.readouterr().err


def test_evaluate_uses_the_test_split(saved, data, tmp_path, capsys):
    assert run("evaluate", saved, data, "-o", tmp_path / "scores.csv") == 0
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert len(scores) == 6
    assert scores["dice"].min() > 0.9
    assert scores["hausdorff_mm"].max() < 5
    assert f"Dice: {scores['dice'].mean():.3f}" in capsys.readouterr().out


@pytest.mark.parametrize("nest", [False, True])
def test_phantom_mri_series_gives_its_volume(saved, tmp_path, nest):
    # An ellipsoid 80 mm long, in 8 slices, that narrows and widens again.
    rng, widest = np.random.default_rng(2), np.array([27, 30, 25, 21])
    radii = np.outer(np.sqrt(1 - (np.arange(-35, 40, 10) / 40) ** 2), widest)
    frames = np.array([[mri(r, rng)[0] for r in row] for row in radii], np.uint16)
    study = write_series(tmp_path / "p1", frames, OBLIQUE, SPACING, 10, nest=nest)
    out = tmp_path / "out"
    assert run("predict", saved, study, "-o", out, "--volumes") == 0

    (row,) = pd.read_csv(out / "volumes.csv").itertuples()
    known = 4 / 3 * np.pi * 40 * widest[[1, 3]] ** 2 / 1000
    assert_allclose([row.edv_ml, row.esv_ml], known, rtol=0.05)
    assert row.ef_percent == pytest.approx(51, abs=2)
    assert (row.subject, row.method, row.ed_phase, row.es_phase) == (
        "p1",
        "stacked slices",
        1,
        3,
    )
    mask = sitk.ReadImage(out / "masks/p1.nii.gz")
    voxels = sitk.GetArrayFromImage(mask)[1].sum()
    assert voxels * np.prod(mask.GetSpacing()[:3]) / 1000 == pytest.approx(
        known[0], 0.05
    )
    assert not any(b"SECRET" in (data or b"") for data in contents(out).values())
    beats = pd.read_csv(out / "beats.csv")  # those of single slices have no volume
    assert beats["slice"].tolist() == list(range(8))
    assert_allclose(beats["area_change_percent"], 51, atol=8)
    assert beats[["ef_percent", "edv_ml"]].isna().all(axis=None)
    again = io.load_dataset(study, annotations=out / "contours.csv")
    assert len(again) == 32


def test_a_stack_with_a_bad_or_missing_file_gives_no_volume(saved, tmp_path, capsys):
    study = write_series(tmp_path / "p1", beat(6).reshape(3, 2, 48, 64))
    path = study / "IM0002"
    path.write_bytes(path.read_bytes()[:-500])
    for status in (1, 0):
        args = study, "-o", tmp_path, "--volumes", "--force"
        assert run("predict", saved, *args) == status
        assert len(pd.read_csv(tmp_path / "contours.csv")) == 5
        assert pd.read_csv(tmp_path / "volumes.csv")["edv_ml"].isna().all()
        path.unlink(missing_ok=True)
    assert "IM0002" in capsys.readouterr().err


def test_frames_of_an_unknown_axis_need_the_option(saved, tmp_path):
    def volumes(*more):
        args = path, "-o", tmp_path, "--volumes", "--force"
        assert run("predict", saved, *args, *more) == 0
        return pd.read_csv(tmp_path / "volumes.csv").iloc[0]

    path = write_volume(tmp_path / "cine.nii", volume(beat(16)))
    assert "--axis" in volumes().note
    assert "--spacing" in volumes("--axis", "time").note
    row = volumes("--axis", "time", "--spacing", *SPACING)
    assert row.edv_ml == pytest.approx(4 / 3 * np.pi * 27**3 / 1000, rel=0.1)
    assert row.method == "single-plane Simpson"
    assert_allclose([row.ed_phase, row.es_phase], [0, 8], atol=1)


def test_index_joins_files_into_subjects(saved, tmp_path):
    frames, lines = beat(2), ["ID;Subject;View;Phase;Spacing_X;Spacing_Y"]
    for phase, frame in zip(["ED", "ES"], frames, strict=True):
        for view in ("2CH", "4CH"):
            Image.fromarray(frame).save(tmp_path / f"{view}{phase}.png")
            lines.append(f"{view}{phase};=echo;{view};{phase};1,5;2")
        write_volume(tmp_path / f"{phase}.nii", volume([frame] * 3, (*SPACING, 8)))
        lines.append(f"{phase};mri;;{phase};;")
    (tmp_path / "index.csv").write_text("\n".join(lines))
    out = tmp_path / "out"
    assert (
        run("predict", saved, tmp_path, "-o", out, "--volumes", "--axis", "slices") == 0
    )
    table = pd.read_csv(out / "volumes.csv").set_index("subject").loc[["'=echo", "mri"]]
    assert table["method"].tolist() == ["biplane Simpson", "stacked slices"]
    known = np.pi * 27**2 * np.array([4 / 3 * 27, 24]) / 1000
    assert_allclose(table["edv_ml"], known, rtol=0.1)


def test_outputs_load_again_and_masks_lie_on_their_images(saved, tmp_path):
    scans, out, frames = tmp_path / "scans", tmp_path / "out", beat(3)
    flipped = sitk.Flip(volume(frames, (*SPACING, 8), AXIAL), [True, True, False])
    write_volume(scans / "v.1.nii.gz", flipped)
    for folder, frame in zip("ab", frames, strict=False):
        (scans / folder).mkdir()
        Image.fromarray(frame).save(scans / folder / "x.png")
    Image.fromarray(frames[2]).save(scans / "=1+1.png")
    assert run("predict", saved, scans, "-o", out, "--labelme", "--rois") == 0

    found = joblib.load(saved).predict(frames)
    expected = {"a/x": 0, "b/x": 1, "=1+1": 2} | {f"v.1#{k}": k for k in range(3)}
    for folder, annotations in [
        *((scans, out / name) for name in ("contours.csv", "labelme", "rois", "masks")),
        *((out / name, None) for name in ("labelme", "rois")),
    ]:
        again = io.load_dataset(folder, annotations=annotations)
        order = [expected[name] for name in again.ids]
        assert len(order) == 6
        assert_allclose(again.images, frames[order])
        least = 0.95 if annotations == out / "masks" else 0.995
        assert sms.metrics.dice_score(found[order], again.contours) > least

    mask = sitk.ReadImage(out / "masks/v.1.nii.gz")
    assert sitk.GetArrayFromImage(sitk.Mask(flipped, mask) > 125).sum() > 0.9 * np.sum(
        mask
    )
    table = pd.read_csv(out / "measurements.csv").set_index("id")
    assert table.loc["'=1+1", ["area_mm2", "spacing_x_mm"]].isna().all()
    assert_allclose(
        table.loc["v.1", "area_mm2"], 3 * table.loc["v.1", "area_px2"], 1e-5
    )
    assert table["confidence"].between(0, 1).all()


def test_bad_files_are_named_and_the_rest_are_done(saved, data, tmp_path, capsys):
    (tmp_path / "broken.png").write_text("no picture")
    Image.new("L", (3, 3)).save(tmp_path / "tiny.png")
    bad = [tmp_path / name for name in ("broken.png", "tiny.png", "absent.dcm")]
    assert run("predict", saved, *bad, data, "-o", tmp_path / "out") == 1
    err = capsys.readouterr().err
    assert all(str(path) in err for path in bad)
    ids = pd.read_csv(tmp_path / "out/contours.csv")["id"]
    assert ids.tolist() == [f"s{k}" for k in range(40)]  # and none of the masks


def test_a_scan_that_fails_late_leaves_no_file(saved, data, tmp_path, monkeypatch):
    def frames(scan, real=_outline.Outlined.frames):
        yield from islice(real(scan), 49)  # past the first sheet
        if scan.job.name == "v":
            raise ValueError("it has changed since it was outlined.")

    monkeypatch.setattr(_outline.Outlined, "frames", frames)
    path, out = write_volume(tmp_path / "v.nii", volume(beat(50))), tmp_path / "out"
    more = "--labelme", "--rois"
    assert run("predict", saved, path, data / "s0.png", "-o", out, *more) == 1
    assert {file.stem for file in out.glob("*/*")} == {"s0"}
    assert pd.read_csv(out / "measurements.csv")["id"].tolist() == ["s0"]


@pytest.mark.parametrize("shape", [(1, 1, 3), (37, 51, 3)])
def test_an_overlay_is_written_without_loss(tmp_path, shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    _overlays.write_png(tmp_path / "a.png", Image.fromarray(pixels))
    with Image.open(tmp_path / "a.png") as picture:
        assert np.array_equal(picture, pixels)
        assert picture.info["aspect"] == (1, 1)


def test_a_video_is_tracked_as_it_is_read(saved, tmp_path, monkeypatch):
    def track(model, frames, real=sms.track):
        assert isinstance(frames, Iterator)
        return real(model, frames)

    monkeypatch.setattr(sms, "track", track)
    video = write_video(tmp_path / "clip.mp4", np.tile(beat(16), (3, 1, 1))[3:])
    assert run("predict", saved, video, "-o", tmp_path, "--spacing", *SPACING) == 0
    table = pd.read_csv(tmp_path / "measurements.csv")
    assert_allclose(table["time_s"], np.arange(45) / 25)
    assert_allclose(table["point_std_mm"], table["point_std_px"] * 3**0.5, rtol=1e-5)
    masks = io.read_mask(tmp_path / "masks/clip.tif").frames
    assert_allclose((masks > 0).sum(axis=(1, 2)), table["area_px2"], rtol=0.04)

    beats = pd.read_csv(tmp_path / "beats.csv")
    assert beats["complete"].tolist() == [False, True, True]
    assert_allclose(
        beats[["ed_frame", "es_frame"]], [[0, 5], [13, 21], [29, 37]], atol=1
    )
    assert_allclose(beats["ef_percent"][1:], 100 * (1 - (17 / 27) ** 3), atol=3)
    radii = np.sqrt(table["area_mm2"][beats["ed_frame"]] / np.pi)
    assert_allclose(beats["edv_ml"], 4 / 3 * np.pi * radii**3 / 1000, rtol=0.03)
    assert (tmp_path / "curves/clip.png").exists()

    shown = io.read_image(tmp_path / "overlays/clip.mp4", color=True)
    assert (len(shown.frames), shown.frame_rate) == (45, 25)
    orange = np.diff(shown.frames[..., ::-2].astype(np.int16))[..., 0] > 60
    lengths = orange.sum(axis=(1, 2))
    assert np.corrcoef(lengths, table["perimeter_mm"])[0, 1] > 0.9


def test_a_clip_needs_no_matplotlib(saved, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    video = write_video(tmp_path / "clip.avi", beat(3))
    assert run("predict", saved, video, "-o", tmp_path) == 0
    assert "pip install matplotlib" in capsys.readouterr().err
    assert len(pd.read_csv(tmp_path / "contours.csv")) == 3


def test_frames_of_no_cine_are_outlined_in_chunks(saved, tmp_path, monkeypatch, capsys):
    def segment(model, frames, real=sms.segment):
        sizes.append(len(frames))
        return real(model, frames)

    sizes = []
    monkeypatch.setattr("skmanifoldseg._batches.MAX_ITEMS", 16)
    monkeypatch.setattr(sms, "segment", segment)
    path = write_volume(tmp_path / "v.nii", volume(beat(50)))
    assert run("predict", saved, path, "-o", tmp_path) == 0
    assert sizes[-4:] == [16, 16, 16, 2]
    assert "--axis" in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "beats.csv").empty
    sheets = sorted(path.name for path in (tmp_path / "overlays").iterdir())
    assert sheets == ["v#00000.png", "v#00048.png"]


@pytest.mark.parametrize("axis", ["time", "slices"])
def test_frames_without_the_object_give_nothing(saved, tmp_path, capsys, axis):
    frames, out = beat(5), tmp_path / "out"
    frames[2] = 0
    path = write_volume(tmp_path / "v.nii", volume(frames, (*SPACING, 8)))
    more = "--axis", axis, "--labelme", "--rois"
    assert run("predict", saved, path, "-o", out, *more) == 0
    err = capsys.readouterr().err
    assert "not found in 1 of 5 frames, which are not measured: v#2" in err

    table = pd.read_csv(out / "measurements.csv")
    found = [True, True, False, True, True]
    assert table["found"].tolist() == found
    sizes = table.filter(regex="area|perimeter|long_axis|point_std")
    assert sizes.count(axis=1).tolist() == [8, 8, 0, 8, 8]
    masks = io.read_mask(out / "masks/v.nii.gz").frames
    assert masks.any(axis=(1, 2)).tolist() == found
    assert [(out / f"labelme/v#{k}.json").exists() for k in range(5)] == found
    for name in ("contours.csv", "rois/v.zip"):
        assert [o.frame for o in io.read_contours(out / name)] == [0, 1, 3, 4]
    review = pd.read_csv(out / "review.csv")
    assert (review["frame"][0], len(review)) == (2, 5)
    assert review["confidence"][1:].is_monotonic_increasing


def test_no_earlier_mask_stands_for_a_picture_without_the_object(saved, tmp_path):
    path, out = tmp_path / "a.png", tmp_path / "out"
    for frame in beat(1)[0], np.zeros((48, 64), np.uint8):
        Image.fromarray(frame).save(path)
        more = "--force", "--labelme", "--rois", "--volumes"
        assert run("predict", saved, path, "-o", out, *more) == 0
        for name in ("masks/a.png", "labelme/a.json", "rois/a.zip"):
            assert (out / name).exists() == frame.any()
        assert len(pd.read_csv(out / "contours.csv")) == frame.any()


def test_export(saved, tmp_path, monkeypatch):
    def export(model, path):  # tracing is slow, and has tests of its own
        path.write_text(" ".join(model.named_steps))

    monkeypatch.setattr(sms, "export_onnx", export)
    assert run("export", saved, "-o", tmp_path / "m.onnx") == 0
    assert (tmp_path / "m.onnx").read_text() == "manifold landmarks rigid contour"
    assert run("export", saved, "-o", tmp_path / "m.onnx") == 1


def test_inputs_are_never_replaced(saved, data, tmp_path):
    (tmp_path / "masks").mkdir()
    path = shutil.copy(data / "s0.png", tmp_path / "masks")
    before = contents(tmp_path)
    assert run("predict", saved, path, "-o", tmp_path, "--force") == 1
    assert contents(tmp_path) == before


@pytest.mark.parametrize("out", ["results", "."])
def test_results_are_not_taken_for_data(saved, data, tmp_path, out):
    for path in data.glob("s[0-3][._]*"):
        shutil.copy(path, tmp_path)
    before, out = io.load_dataset(tmp_path), tmp_path / out
    assert run("predict", saved, tmp_path, "-o", out, "--labelme") == 0
    assert run("predict", saved, tmp_path, "-o", out, "--force") == 0
    assert_allclose(io.load_dataset(tmp_path).contours, before.contours)
    assert run("predict", saved, tmp_path, "-o", tmp_path / "again") == 0
    assert pd.read_csv(tmp_path / "again/measurements.csv")["id"].tolist() == before.ids
    for named in (out / "contours.csv", out / "labelme", tmp_path / "again"):
        assert io.load_dataset(tmp_path, annotations=named).contours.shape[0] == 4


def test_the_training_sheet_is_not_taken_for_data(data, tmp_path):
    for path in data.glob("s[0-7][._]*"):
        shutil.copy(path, tmp_path)
    assert run("fit", tmp_path, "-o", tmp_path / "model.joblib", *BRIEF) == 0
    assert run("evaluate", tmp_path / "model.joblib", tmp_path) == 0


@pytest.mark.parametrize("earlier", [False, True])
def test_force_replaces_only_what_predict_wrote(saved, data, tmp_path, capsys, earlier):
    args = "predict", saved, data / "s0.png", "-o", tmp_path, "--force"
    if earlier:
        assert run(*args) == 0
    own = tmp_path / ("rois/s0.zip" if earlier else "masks/s0.png")
    own.parent.mkdir()
    own.write_text("the user's")
    before = contents(tmp_path)
    assert run(*args, "--rois") == 1
    assert "not written by predict" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_pictures_beside_an_image_folder_are_outlined(saved, data, tmp_path):
    folders = ["imagesTr", "imagesTs", "p2", "labelsTr", "labelsTs"]
    for k, folder in enumerate(folders):
        (tmp_path / folder).mkdir()
        shutil.copy(data / f"s{k}.png", tmp_path / folder)
    assert run("predict", saved, tmp_path, "-o", tmp_path / "out") == 0
    ids = pd.read_csv(tmp_path / "out/measurements.csv")["id"]
    assert ids.tolist() == ["s0", "s1", "s2"]


def test_a_cine_is_played_in_the_order_of_its_file(saved, tmp_path):
    image = volume(beat(16)[:8], (*SPACING, 1))
    image.SetDirection((1, 0, 0, 0, 1, 0, 0, 0, -1))
    path = write_volume(tmp_path / "cine.nii", image)
    assert run("predict", saved, path, "-o", tmp_path, "--axis", "time") == 0
    (row,) = pd.read_csv(tmp_path / "beats.csv").itertuples()
    assert_allclose([row.ed_frame, row.es_frame], [0, 7], atol=1)
    masks = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "masks/cine.nii.gz"))
    assert masks[0].sum() > 2 * masks[-1].sum()


def test_half_a_beat_needs_its_phases_named(saved, tmp_path):
    path = write_volume(tmp_path / "v.nii", volume(beat(16)[3:7], (*SPACING, 1)))
    for rows in ("v,\n", "v#0,ED\nv#3,ES\n"):
        (tmp_path / "index.csv").write_text(f"id,phase\n{rows}")
        more = "--axis", "time", "--volumes", "--force"
        assert run("predict", saved, path, "-o", tmp_path, *more) == 0
        (row,) = pd.read_csv(tmp_path / "volumes.csv").itertuples()
        assert (row.ef_percent > 0) == ("ED" in rows)


def test_an_index_names_a_stack_and_its_frames(saved, tmp_path):
    study = write_series(tmp_path / "p1", beat(2)[None])
    (tmp_path / "i.csv").write_text("id,frame,subject,phase\np1,0,a,ED\np1,1,a,ES\n")
    more = "--index", tmp_path / "i.csv", "--volumes"
    assert run("predict", saved, study, "-o", tmp_path, *more) == 0
    (row,) = pd.read_csv(tmp_path / "volumes.csv").itertuples()
    assert (row.subject, row.ed_phase, row.es_phase) == ("a", "ED", "ES")


def test_slips_in_tags_are_not_reported(saved, tmp_path, capsys):
    path = write_dicom(
        tmp_path / "a.dcm", beat(1)[0], SpecificCharacterSet="ISO_IR 100"
    )
    path.write_bytes(path.read_bytes().replace(b"ISO_IR 100", b"ISO IR 100"))
    assert run("predict", saved, path, "-o", tmp_path) == 0
    assert "warning" not in capsys.readouterr().err


def test_demo(tmp_path, capsys, monkeypatch):
    few = sms.datasets.make_ventricles(12, image_size=48, random_state=0)
    monkeypatch.setattr(sms.datasets, "make_ventricles", lambda *_, **__: few)
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as bare:
        for name in ("matplotlib", "matplotlib.figure", "PIL"):
            bare.setitem(sys.modules, name, None)
        assert run("demo", *BRIEF) == 0
    out, err = capsys.readouterr()
    assert "Held-out Dice" in out
    assert "100%" in err
    assert "pip install matplotlib" in err
    assert not contents(tmp_path)
    assert run("demo", *BRIEF) == 0
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")
    assert run("demo", *BRIEF) == 1
