"""Fit the default model on each set's train split, and report on its test split."""

import pickle
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter
from timeit import repeat

import numpy as np
from common import Split, data_parser

import skmanifoldseg as sms

COLUMNS = [
    "Set",
    "Seed",
    "Dice",
    "Rigid Dice",
    "Under 0.7",
    "Fit, s",
    "Peak, GB",
    "Batch, ms",
    "Single, ms",
    "Model, MB",
]


def measure(folder: Path, seed: int) -> list[str]:
    """Give one row of the table."""
    train, test = Split.read(folder, "train"), Split.read(folder, "test")
    model = sms.make_segmenter(random_state=seed)
    start = perf_counter()
    model.fit(train.images, train.contours)
    fit_time = perf_counter() - start

    result = sms.segment(model, test.images)
    dice = test.mask_dice(result.contours)
    batch = repeat(lambda: model.predict(test.images), number=1, repeat=5)
    single = repeat(lambda: model.predict(test.images[:1]), number=1, repeat=21)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [
        folder.name,
        str(seed),
        f"{dice.mean():.3f}",
        f"{test.mask_dice(result.rigid_contours).mean():.3f}",
        f"{np.count_nonzero(dice < 0.7)}/{len(dice)}",
        f"{fit_time:.0f}",
        f"{peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.2f}",
        f"{1e3 * np.median(batch) / len(dice):.2f}",
        f"{1e3 * np.median(single):.1f}",
        f"{len(pickle.dumps(model)) / 1e6:.1f}",
    ]


def main() -> None:
    """Print the table, as Markdown."""
    parser = data_parser(__doc__)
    parser.add_argument("--sets", nargs="+", help="default: all")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    args = parser.parse_args()
    names = args.sets or sorted(p.parent.name for p in args.data.glob("*/index.csv"))
    if not names:
        parser.error(f"no subfolder of {args.data} has an index.csv")

    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    # A new process for each fit, so that each has its own peak memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in names:
            for seed in args.seeds:
                row = pool.submit(measure, args.data / name, seed).result()
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
