"""Time every public feature on a small input and on one ten times as large."""

import argparse
import subprocess
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import joblib
import numpy as np
import torch
from common import Rows, print_table
from PIL import Image

import skmanifoldseg as sms
from skmanifoldseg import geometry, io, measure, metrics

SMALL, LARGE = 100, 1000
Calls = Iterator[tuple[str, Callable[[], Any]]]


def seconds(call: Callable[[], Any]) -> float:
    """Time a call; a quick one twice, as the first may import a library."""
    for _ in range(2):
        start = perf_counter()
        call()
        if (taken := perf_counter() - start) > 1:
            break
    return taken


def python(*arguments: Any) -> None:
    """Run a new interpreter."""
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def short_model() -> Any:
    """Build the default model with a fixed, short training."""
    model = sms.make_segmenter(random_state=0)
    return model.set_params(rigid__n_steps=400, contour__n_steps=400)


def calls(model: Any, images: np.ndarray, contours: np.ndarray, folder: Path) -> Calls:
    """Name a call for each feature."""
    rng = np.random.default_rng(0)
    many = contours.repeat(10, 0) * rng.normal(1, 0.05, (10 * len(contours), 1, 2))
    other = contours + rng.normal(size=contours.shape)
    masks = geometry.contours_to_masks(contours, images.shape[1:])
    for kind, planes in (("images", images), ("masks", masks)):
        (folder / kind).mkdir(parents=True)
        for i, plane in enumerate(planes):
            Image.fromarray(plane).save(folder / kind / f"{i}.png")
    first, *rest = map(Image.fromarray, images)
    first.save(folder / "stack.tif", save_all=True, append_images=rest)
    joblib.dump(model, folder / "model.joblib")
    with io.contour_writer(folder / "points.csv") as write:
        for i, contour in enumerate(contours):
            write(str(i), contour)
    state, tracker = model[:2].transform(images), sms.Tracker(model)
    clip = np.resize(sms.datasets.make_beats(random_state=0)[0][:-1], images.shape)

    yield "`PatchManifold.fit`, 10 n contours", partial(sms.PatchManifold().fit, many)
    yield (
        "`LarsLandmarkSelector.fit`, 10 n contours",
        partial(sms.LarsLandmarkSelector().fit, many),
    )
    yield "`fit`, 400 steps a network", partial(short_model().fit, images, contours)
    yield "`DBNRigidDetector.predict`", partial(model["rigid"].predict, state)
    yield "`predict`", partial(model.predict, images)
    yield "`segment`", partial(sms.segment, model, images)
    yield "`track`", partial(sms.track, model, clip)
    yield "`Tracker.update`", lambda: [tracker.update(frame) for frame in clip]
    for metric in (
        metrics.dice_score,
        metrics.hausdorff_distance,
        metrics.average_distance,
    ):
        yield f"`{metric.__name__}`", partial(metric, contours, other)
    yield (
        "`contours_to_masks`",
        partial(geometry.contours_to_masks, contours, images.shape[1:]),
    )
    yield "`contours_from_masks`", partial(geometry.contours_from_masks, masks)
    yield "`simpson_volume`", partial(measure.simpson_volume, contours)
    yield "`read_image`, a TIFF stack", partial(io.read_image, folder / "stack.tif")
    yield "`read_contours`, CSV", partial(io.read_contours, folder / "points.csv")
    yield (
        "`load_dataset`, PNG and masks",
        partial(io.load_dataset, folder, annotations=folder / "masks"),
    )
    command = (
        "predict",
        folder / "model.joblib",
        folder / "images",
        "-o",
        folder / "out",
    )
    yield (
        "`skmanifoldseg predict`",
        partial(python, "-m", "skmanifoldseg", *command, "--force"),
    )


def growth(model: Any, data: tuple, folder: Path) -> Rows:
    """Give the time of each call at both sizes."""
    sizes = (
        calls(model, *(a[:n] for a in data), folder / str(n)) for n in (SMALL, LARGE)
    )
    for (name, small), (_, large) in zip(*sizes, strict=True):
        times = seconds(small), seconds(large)
        yield [name, *(f"{1e3 * t:.0f}" for t in times), f"{times[1] / times[0]:.1f}"]


def singles(model: Any, image: np.ndarray) -> Rows:
    """Time what has no batch."""
    photograph = np.array(Image.fromarray(image).resize((4000, 3000)).convert("RGB"))
    named = {
        "`import skmanifoldseg`": partial(python, "-c", "import skmanifoldseg"),
        "the same, with the networks": partial(
            python, "-c", "from skmanifoldseg import segment"
        ),
        "`skmanifoldseg --help`": partial(python, "-m", "skmanifoldseg", "--help"),
        "`predict`, a 4,000 x 3,000 photograph": partial(model.predict, [photograph]),
    }
    return ([name, f"{1e3 * seconds(call):.0f}"] for name, call in named.items())


def manifold_memory(contours: np.ndarray) -> Rows:
    """Give the peak of what NumPy allocates."""
    rng = np.random.default_rng(0)
    for n in (10 * SMALL, 10 * LARGE):
        many = np.resize(contours, (n, *contours.shape[1:])) * rng.normal(
            1, 0.05, (n, 1, 2)
        )
        tracemalloc.start()
        sms.PatchManifold().fit(many)
        yield [n, round(tracemalloc.get_traced_memory()[1] / 1e6)]
        tracemalloc.stop()


def main() -> None:
    """Print the tables."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", sms.ObjectNotFoundWarning)
    data = sms.datasets.make_ventricles(LARGE, random_state=0)
    model = short_model().fit(data[0][:SMALL], data[1][:SMALL])
    with TemporaryDirectory() as folder:
        columns = ["Call", f"n = {SMALL}, ms", f"n = {LARGE:,}, ms", "Ratio"]
        print_table(columns, growth(model, data, Path(folder)))
    print_table(["Call", "ms"], singles(model, data[0][0]))
    print_table(["`PatchManifold.fit`: contours", "Peak, MB"], manifold_memory(data[1]))


if __name__ == "__main__":
    main()
