"""Compare the presets with a U-Net and with dlib, on one core."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import (
    SETS,
    Rows,
    Split,
    data_parser,
    ms_per_frame,
    print_table,
    read_splits,
    span,
)
from fits import Fit, cached_fit, fit_ours
from matplotlib.figure import Figure
from runtime import Exported
from shape_predictor import DlibPeer
from unet import UNetPeer

import skmanifoldseg as sms

FAST_SETS, ACCURATE_SETS = ("echo-4ch", "mri-sunnybrook"), ("echo-4ch",)
ROUNDS = 3  # of timing, in which the models take turns


class Entry(NamedTuple):
    """One method on one set, with a fit and a model for each seed."""

    name: str
    fits: list[Fit]
    models: list[Any]


def entries(cache: Path, name: str, train: Split, seeds: list[int]) -> list[Entry]:
    """Fit every method that runs on a set."""
    fits = {
        "dlib": [cached_fit(cache, DlibPeer(), train.images, train.contours)],
        "U-Net": [cached_fit(cache, UNetPeer(900), train.images, train.masks)],
        "default": [fit_ours(cache, train, "default", seed) for seed in seeds],
    }
    if name in FAST_SETS:
        fits["fast"] = [fit_ours(cache, train, "fast", seed) for seed in seeds]
    if name in ACCURATE_SETS:
        fits["accurate"] = [fit_ours(cache, train, "accurate", seeds[0])]
        fits["U-Net, short"] = [
            cached_fit(cache, UNetPeer(240), train.images, train.masks)
        ]
    found = [Entry(k, runs, [fit.load() for fit in runs]) for k, runs in fits.items()]
    if name in FAST_SETS:
        default = found[2]
        found.append(
            Entry("default, ONNX", default.fits[:1], [Exported(default.models[0])])
        )
    return found


def compare(name: str, test: Split, methods: list[Entry], chart: dict) -> Rows:
    """Give a row for each method, and note its place on the chart."""
    times = np.median(
        [
            [
                (
                    ms_per_frame(entry.models[0], test.images, 1),
                    np.median(
                        [
                            ms_per_frame(entry.models[0], [x], 1)
                            for x in test.images[:25]
                        ]
                    ),
                )
                for entry in methods
            ]
            for _ in range(ROUNDS)
        ],
        axis=0,
    )
    for (method, fits, models), (batch, single) in zip(methods, times, strict=True):
        contours = [model.predict(test.images) for model in models]
        dice = np.array([test.dice(found) for found in contours])
        hausdorff = [sms.metrics.hausdorff_distance(test.contours, c) for c in contours]
        chart.setdefault(method, {})[name] = batch, dice.mean()
        yield [
            name,
            method,
            span(dice.mean(axis=1), ".3f"),
            f"{np.mean(hausdorff):.1f}",
            f"{(dice < 0.7).sum(axis=1).mean():.3g} of {dice.shape[1]}",
            f"{np.mean([fit.seconds for fit in fits]):.0f}",
            f"{batch:.2f}",
            f"{single:.2f}",
            f"{max(fit.peak_bytes for fit in fits) / 1e9:.1f}",
            f"{len(getattr(models[0], 'graph', fits[0].pickled)) / 1e6:.1f}",
        ]


def draw(chart: dict, path: Path) -> None:
    """Plot accuracy against time, on the sets that every kind of method ran on."""
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for ax, name in zip(
        figure.subplots(1, len(FAST_SETS), sharex=True), FAST_SETS, strict=True
    ):
        for method in ("dlib", "U-Net", "fast", "default", "accurate"):
            if place := chart[method].get(name):
                ax.plot(
                    *place, "o", color="gray" if method in ("dlib", "U-Net") else "C1"
                )
                ax.annotate(method, place, (6, -3), textcoords="offset points")
        ax.set(xscale="log", xlim=(0.1, 30), title=name, ylabel="Dice")
        ax.set_xlabel("ms a frame, in a batch")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.margins(y=0.12)
    figure.savefig(path, dpi=110)


def main() -> None:
    """Print the table."""
    parser = data_parser(__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--chart", type=Path, help="where to save the chart")
    args = parser.parse_args()
    chart: dict = {}

    def rows() -> Rows:
        for name in SETS:
            train, test = read_splits(args.data / name)
            yield from compare(
                name, test, entries(args.cache, name, train, args.seeds), chart
            )

    columns = ["Set", "Method", "Dice", "Hausdorff, px", "Under 0.7", "Fit, s"]
    print_table([*columns, "Batch, ms", "Single, ms", "Peak, GB", "Model, MB"], rows())
    if args.chart:
        draw(chart, args.chart)


if __name__ == "__main__":
    main()
