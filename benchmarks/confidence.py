"""Check `found`, `confidence` and `point_std` on the test splits."""

from typing import Any

import numpy as np
import shapely
from common import SETS, Split, data_parser, print_table, read_splits, span
from distortions import DISTORTIONS, distorted
from fits import fit_ours
from sklearn.metrics import roc_auc_score

import skmanifoldseg as sms


def meaningless() -> list[np.ndarray]:
    """Make blank frames, and uniform and Gaussian noise."""
    rng, shape = np.random.default_rng(0), (20, 240, 256)
    blank = [np.full(shape[1:], level, np.uint8) for level in range(0, 256, 15)]
    return [*blank, *rng.integers(256, size=shape), *rng.normal(size=shape)]


def calibration_error(confidence: np.ndarray, good: np.ndarray) -> float:
    """Give the expected calibration error over ten bins of equal width."""
    bins = np.minimum(10 * confidence, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - good)).sum() / len(good)


def found_when_distorted(model: Any, test: Split) -> float:
    """Give the share of good frames that are found, over all the distortions."""
    sets = [distorted(test, change) for change in DISTORTIONS.values()]
    results = ((s, sms.segment(model, s.images)) for s in sets)
    return np.hstack([r.found[s.dice(r.contours) >= 0.8] for s, r in results]).mean()


def figures(model: Any, test: Split, foreign: list[list[np.ndarray]]) -> list[float]:
    """Give one model's figures; `foreign` holds sets of other objects."""
    result = sms.segment(model, test.images)
    good = test.dice(result.contours) >= 0.8
    borders = shapely.linearrings(test.contours)[:, None]
    errors = shapely.distance(shapely.points(result.contours), borders)
    return [
        result.found[good].mean(),
        found_when_distorted(model, test),
        1 - sms.segment(model, meaningless()).found.mean(),
        min(1 - sms.segment(model, images).found.mean() for images in foreign),
        np.nan if good.all() else roc_auc_score(good, result.confidence),
        calibration_error(result.confidence, good),
        np.mean(errors <= 2 * result.point_std),
    ]


def main() -> None:
    """Print the mean over the seeds, and the range."""
    parser = data_parser(__doc__)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    splits = {name: read_splits(args.data / name) for name in SETS}

    def row(name: str) -> list[str]:
        train, test = splits[name]
        kind = name.partition("-")[0]
        foreign = [splits[other][1].images for other in SETS if kind not in other]
        models = (fit_ours(args.cache, train, seed=seed).load() for seed in args.seeds)
        runs = np.array([figures(model, test, foreign) for model in models])
        known = (column[~np.isnan(column)] for column in runs.T)
        return [name, *(span(column, ".3f") if column.size else "" for column in known)]

    columns = [
        *("Good frames found", "The same, distorted"),
        *("Blank and noise refused", "Other objects refused"),
    ]
    print_table(
        ["Set", *columns, "AUROC", "Calibration error", "Border covered"],
        map(row, SETS),
    )


if __name__ == "__main__":
    main()
