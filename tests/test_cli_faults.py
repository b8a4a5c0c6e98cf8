"""Signals, full disks and damaged models, as the command meets them."""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scan_files import write_video

import skmanifoldseg as sms
from skmanifoldseg import cli, io
from skmanifoldseg.cli import _tables
from skmanifoldseg.cli._common import load_model
from skmanifoldseg.io._results import RECORD

resource = pytest.importorskip("resource")
COMMANDS = {
    "fit": "fit data -o out/model.joblib",
    "predict": "predict model.joblib data/0.png clip.avi -o out --labelme --rois",
}


def results(folder):
    """Give all but a killed run's hidden folder."""
    files = (path for path in Path(folder, "out").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".partial-" not in str(path)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model, train):
    """Give inputs, and in out/ the results of both commands."""
    folder = tmp_path_factory.mktemp("faults")
    with io.contour_writer(folder / "data/contours.csv") as write:
        for k in range(6):
            Image.fromarray(train[0][k]).save(folder / f"data/{k}.png")
            write(str(k), train[1][k])
    write_video(folder / "clip.avi", [train[0][0]] * 4)
    joblib.dump(model, folder / "model.joblib")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert cli.main(COMMANDS["predict"].split()) == 0
    # So that a file which is replaced by its like is noticed.
    for path in [*results(folder), folder / "out/model.joblib"]:
        if path.name != RECORD:
            path.write_text("earlier")
    return folder


def skip_training(patch):
    fitted = joblib.load("model.joblib")
    patch.setattr(type(fitted), "fit", lambda *_, **__: fitted)


def run_until_signal(folder, command, number):
    """Be the command's process, and get a signal in the middle of writing."""

    def stop(*_):
        os.kill(os.getpid(), number)

    def dump_half(model, path):
        path.write_bytes(Path("model.joblib").read_bytes()[:5000])
        stop()

    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # as in a terminal
    skip_training(pytest.MonkeyPatch())
    joblib.dump, _tables.Tables.review = dump_half, stop
    sys.argv[1:] = [*command.split(), "--force"]
    sys.exit(cli.main())


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)]
)
def test_a_signal_harms_no_earlier_result(folder, command, name, status):
    context = multiprocessing.get_context("forkserver")
    heavy = ["skmanifoldseg._pipeline", "matplotlib.figure", "scipy.signal", "pytest"]
    context.set_forkserver_preload([*heavy, "av", "hypothesis", "pydicom", "SimpleITK"])
    before, entries = results(folder), {*folder.rglob("*")}
    args = folder, COMMANDS[command], signal.Signals[name]
    process = context.Process(target=run_until_signal, args=args)
    process.start()
    process.join()
    assert process.exitcode == status
    assert results(folder) == before
    assert ({*folder.rglob("*")} == entries) == (name != "SIGKILL")


@pytest.mark.parametrize(
    ("command", "room"),
    [("fit", 1000), ("fit", 400_000), *(("predict", n) for n in (50, 5000, 60_000))],
)
def test_a_full_disk_harms_no_earlier_result(
    folder, monkeypatch, capsys, command, room
):
    monkeypatch.chdir(folder)
    skip_training(monkeypatch)
    before, entries = results(folder), {*folder.rglob("*")}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        status = cli.main([*COMMANDS[command].split(), "--force"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert "error: " in capsys.readouterr().err
    assert (results(folder), {*folder.rglob("*")}) == (before, entries)


@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_is_replaced_without_force(folder, monkeypatch, capsys, command):
    monkeypatch.chdir(folder)
    assert cli.main(COMMANDS[command].split()) == 1
    assert "--force" in capsys.readouterr().err


@given(share=st.floats(0, 1))
def test_a_model_that_is_cut_off_anywhere(folder, share):
    whole = (folder / "model.joblib").read_bytes()
    (folder / "cut.joblib").write_bytes(whole[: int(share * (len(whole) - 1))])
    with pytest.raises(ValueError, match=r"cut\.joblib is cut off"):
        load_model(folder / "cut.joblib")


@pytest.mark.parametrize("kind", ["text", "dictionary", "unfitted", "shapes"])
@pytest.mark.parametrize("command", ["predict m a.png", "evaluate m data", "export m"])
def test_files_that_are_no_model(tmp_path, monkeypatch, capsys, kind, command):
    monkeypatch.chdir(tmp_path)
    others = {
        "dictionary": {},
        "unfitted": sms.make_segmenter(),
        "shapes": sms.PatchManifold().fit(np.arange(30.0)[:, None]),
    }
    if kind == "text":
        Path("m").write_text("hello")
    else:
        joblib.dump(others[kind], "m")
    assert cli.main([*command.split(), "-o", "out"]) == 1
    assert "m is cut off, or is not a fitted" in capsys.readouterr().err
    assert not Path("out").exists()
