"""Test the papers' claims, and measure what each part of the default model gains."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from common import Rows, Split, data_parser, ms_per_frame, print_table, read_splits
from fits import cached_fit, fit_ours
from scipy import stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import skmanifoldseg as sms
from skmanifoldseg.metrics import average_distance, jaccard_distance

POSE = {"rigid__space": "pose", "rigid__beam_width": 10}


def fit_paper(cache: Path, folder: Path, **params: Any) -> Pipeline:
    """Fit the paper preset on a set's train split."""
    return fit_ours(cache, Split.read(folder, "train"), "paper", **params).load()


def scores(test: Split, contours: np.ndarray) -> list[float]:
    """Give the mean Dice and the mean Jaccard distance."""
    return [test.dice(contours).mean(), jaccard_distance(test.contours, contours)]


def volumes(test: Split, contours: np.ndarray) -> np.ndarray:
    """Give area-length volumes, in ml."""
    spacing = test.index[["spacing_x", "spacing_y"]].to_numpy()
    return sms.measure.area_length_volume(contours, spacing)


def searches(cache: Path, data: Path) -> None:
    """Compare landmarks with all patch members, and the manifold with the poses."""
    folder = data / "echo-4ch"
    test, paper = Split.read(folder, "test"), fit_paper(cache, folder)
    pose = fit_paper(cache, folder, **POSE)
    # The gradient search trains without its starts, so one model serves both.
    atlas = Pipeline(list(paper.steps)).set_params(landmarks="passthrough")
    variants = {
        "landmarks": (paper, paper["landmarks"].n_landmarks_),
        "all members": (atlas, sum(map(len, paper["manifold"].patches_))),
        "pose space": (pose, pose["rigid"].n_starts),
    }

    def rows() -> Rows:
        for name, (model, n_starts) in variants.items():
            timed = (test.images[:10], 1) if model is atlas else (test.images, 5)
            found = scores(test, model.predict(test.images))
            yield [name, n_starts, *found, f"{ms_per_frame(model, *timed):.1f}"]

    print(f"\n{paper['manifold'].n_patches_} patches")
    print_table(["Search", "Starts", "Dice", "Jaccard distance", "ms a frame"], rows())


def examples(cache: Path, data: Path) -> None:
    """Vary the number of positives and negatives."""
    folder = data / "echo-4ch"
    test = Split.read(folder, "test")

    def rows() -> Rows:
        for n in (1, 10, 20):
            model = fit_paper(
                cache, folder, rigid__n_positives=n, rigid__n_negatives=10 * n
            )
            yield [f"{n}, {10 * n}", *scores(test, model.predict(test.images))]

    print_table(["Positives, negatives", "Dice", "Jaccard distance"], rows())


def stages(cache: Path, data: Path) -> None:
    """Compare the rigid and the non-rigid stage, and the two searches' volumes."""
    folder = data / "echo-4ch"
    test = Split.read(folder, "test")
    result = sms.segment(fit_paper(cache, folder), test.images)
    found = {
        "rigid": result.rigid_contours,
        "non-rigid": result.contours,
        "non-rigid, pose space": fit_paper(cache, folder, **POSE).predict(test.images),
    }
    ml = {name: volumes(test, contours) for name, contours in found.items()}
    truth = volumes(test, test.contours)

    def rows() -> Rows:
        for name, contours in found.items():
            distance = average_distance(test.contours, contours)
            r = stats.pearsonr(truth, ml[name]).statistic
            bias = f"{np.mean(ml[name] - truth):+.1f}"
            yield [name, *scores(test, contours), f"{distance:.1f}", r, bias]

    columns = ["Dice", "Jaccard distance", "Average distance, px", "Volume r"]
    print_table(["Stage", *columns, "Volume bias, ml"], rows())
    pair = ml["non-rigid"], ml["non-rigid, pose space"]
    unpaired, paired = stats.ttest_ind(*pair).pvalue, stats.ttest_rel(*pair).pvalue
    print("\nVolumes, manifold against pose space:")
    print(f"p = {unpaired:.2g} unpaired, {paired:.2g} paired")


def classifiers(cache: Path, data: Path) -> None:
    """Replace the rigid DBNs with shallow classifiers, on lips as the paper did."""
    options = {
        "DBN": None,
        "SVM": SVC(),
        "random forest": RandomForestClassifier(100, n_jobs=-1),
    }
    # LARS alone leaves these faces a handful of starts; the paper's lips had 46.
    params = {
        "landmarks__max_landmarks": 46,
        "landmarks__coverage": 0,
        "rigid__n_positives": 20,
        "rigid__n_negatives": 200,
    }
    folder = data / "lips-imm"
    test = Split.read(folder, "test")

    def rows() -> Rows:
        for name, option in options.items():
            model = fit_paper(cache, folder, rigid__classifier=option, **params)
            yield [name, *scores(test, model.predict(test.images))]

    print_table(["Classifier", "Dice", "Jaccard distance"], rows())


def mri(cache: Path, data: Path) -> None:
    """Compare with a convolutional network on MRI."""
    from unet import UNetPeer  # only this experiment needs MONAI

    folder = data / "mri-sunnybrook"
    train, test = read_splits(folder)
    net = cached_fit(cache, UNetPeer(900), train.images, train.masks).load()
    dice = {
        "paper preset": test.dice(fit_paper(cache, folder).predict(test.images)),
        "U-Net": test.dice(net.predict(test.images)),
    }
    rows = ([k, d.mean(), np.median(d), (d < 0.7).sum()] for k, d in dice.items())
    print_table(["Model", "Dice", "Median", "Under 0.7"], rows)


def random_starts(state: sms.SearchState, n: int, seed: int) -> sms.SearchState:
    """Start from n random members."""
    starts = np.random.default_rng(seed).choice(state.starts, n, replace=False)
    return replace(state, starts=starts)


def ablate(cache: Path, folder: Path) -> list[float]:
    """Give the Dice of the default model, and of it without each part."""
    train, test = read_splits(folder)
    full = fit_ours(cache, train).load()
    n = full["landmarks"].n_landmarks_
    chance = FunctionTransformer(random_starts, kw_args={"n": n, "seed": 0})
    models = [full]
    for params in (
        {"rigid__space": "pose", "rigid__n_starts": n},
        {"landmarks": chance},
    ):
        model = clone(full).set_params(**params)
        model.fit(train.images, train.contours, rigid__groups=train.index["subject"])
        models.append(model)
    untrained = fit_ours(cache, train, rigid__pretrain=False, contour__pretrain=False)
    models.append(untrained.load())
    return [test.dice(model.predict(test.images)).mean() for model in models]


def parts(cache: Path, data: Path) -> None:
    """Take the manifold, the landmarks and the pre-training out of the default."""
    names = ("echo-4ch", "mri-sunnybrook", "lips-imm")
    rows = ([name, *ablate(cache, data / name)] for name in names)
    columns = ["Dice", "Default", "No manifold", "Random starts", "No pre-training"]
    print_table(columns, rows)


EXPERIMENTS = {
    run.__name__: run for run in (searches, examples, stages, classifiers, mri, parts)
}


def main() -> None:
    """Print one table for each experiment."""
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    args = parser.parse_args()
    for name in args.only:
        print(f"\n## {EXPERIMENTS[name].__doc__}", flush=True)
        EXPERIMENTS[name](args.cache, args.data)


if __name__ == "__main__":
    main()
