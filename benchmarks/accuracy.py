"""Fit the default model on each set's train split, and report on its test split."""

import pickle
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
from common import data_parser, ms_per_frame, print_table, read_splits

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
    train, test = read_splits(folder)
    model = sms.make_segmenter(random_state=seed)
    start = perf_counter()
    model.fit(train.images, train.contours)
    fit_time = perf_counter() - start

    result = sms.segment(model, test.images)
    dice = test.dice(result.contours)
    batch, single = (
        ms_per_frame(model, test.images),
        ms_per_frame(model, test.images[:1], 21),
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [
        folder.name,
        str(seed),
        f"{dice.mean():.3f}",
        f"{test.dice(result.rigid_contours).mean():.3f}",
        f"{np.count_nonzero(dice < 0.7)}/{len(dice)}",
        f"{fit_time:.0f}",
        f"{peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.2f}",
        f"{batch:.2f}",
        f"{single:.1f}",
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

    jobs = [(args.data / name, seed) for name in names for seed in args.seeds]
    # A new process for each fit, so that each has its own peak memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print_table(COLUMNS, (pool.submit(measure, *job).result() for job in jobs))


if __name__ == "__main__":
    main()
