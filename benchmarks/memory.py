"""Measure the peak memory of predicting on large input. It needs Linux."""

import argparse
import re
import warnings
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import joblib
import numpy as np
from common import print_table
from fits import in_new_process
from interfaces import short_model
from PIL import Image

import skmanifoldseg as sms
from skmanifoldseg.cli import main as command


def frames(folder: Path, n: int) -> None:
    """Predict on n frames in one array."""
    images = np.resize(np.load(folder / "clip.npy"), (n, 128, 128))
    joblib.load(folder / "model.joblib").predict(images)


def photographs(folder: Path, n: int) -> None:
    """Predict on n references to one large colour picture."""
    picture = Image.fromarray(np.load(folder / "clip.npy")[0]).resize((4000, 3000))
    joblib.load(folder / "model.joblib").predict([np.array(picture.convert("RGB"))] * n)


def video(folder: Path, n: int) -> None:
    """Run the command on a video of n frames."""
    path = folder / f"{n}.mp4"
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=25, width=128, height=128)
        for frame in islice(cycle(np.load(folder / "clip.npy")), n):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
        file.mux(stream.encode())
    arguments = "predict", folder / "model.joblib", path, "-o", folder / str(n)
    if command(list(map(str, arguments))):
        raise RuntimeError("The command failed.")


def peak(job: Callable[[Path, int], None], folder: Path, n: int) -> int:
    """Run a job, and give this process's own peak in MB; rusage has its parent's."""
    warnings.simplefilter("ignore", sms.ObjectNotFoundWarning)
    job(folder, n)
    status = Path("/proc/self/status").read_text()
    return round(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)


def main() -> None:
    """Print the table."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    cases = [
        ("`predict`, frames of 128 x 128", frames, 10_000),
        ("`predict`, photographs of 4,000 x 3,000", photographs, 20),
        ("`skmanifoldseg predict`, frames of a video", video, 5000),
    ]
    with TemporaryDirectory() as name:
        folder = Path(name)
        model = short_model().fit(*sms.datasets.make_ventricles(100, random_state=0))
        joblib.dump(model, folder / "model.joblib")
        np.save(folder / "clip.npy", sms.datasets.make_beats(random_state=1)[0][:-1])
        rows = [
            [title, n, *(in_new_process(peak, job, folder, k) for k in (n // 10, n))]
            for title, job, n in cases
        ]
    print_table(["Call", "n", "Peak at n / 10, MB", "Peak at n, MB"], rows)


if __name__ == "__main__":
    main()
