"""Try the default model on changed images, on few images, and on colour."""

from pathlib import Path

import numpy as np
from common import SETS, Rows, data_parser, print_table, read_splits
from distortions import DISTORTIONS, distorted
from fits import cached_fit, fit_ours

import skmanifoldseg as sms


def changes(cache: Path, data: Path) -> Rows:
    """Give the change of Dice on each set's distorted test images."""
    for name in SETS:
        train, test = read_splits(data / name)
        model = fit_ours(cache, train).load()
        sets = [test, *(distorted(test, change) for change in DISTORTIONS.values())]
        usual, *others = (s.dice(model.predict(s.images)).mean() for s in sets)
        yield [name, *(f"{dice - usual:+.3f}" for dice in others)]


def small_sets(cache: Path, data: Path) -> Rows:
    """Fit on ten patients, and on forty colour phantoms."""
    train, test = read_splits(data / "echo-4ch")
    subjects = train.index["subject"]
    fit = fit_ours(cache, train.take(subjects.isin(subjects.unique()[:10])))
    dice = test.dice(fit.load().predict(test.images)).mean()
    yield ["the first 10 patients of echo-4ch", dice, round(fit.seconds)]

    images, contours = sms.datasets.make_leaves(140, random_state=1)
    model = sms.make_segmenter(random_state=0)
    fit = cached_fit(cache, model, images[:40], contours[:40], code=sms.__version__)
    dice = np.mean(fit.load().score(images[40:], contours[40:]))
    yield ["40 phantoms of `make_leaves`", dice, round(fit.seconds)]


def main() -> None:
    """Print the tables."""
    args = data_parser(__doc__).parse_args()
    print_table(["Set", *DISTORTIONS], changes(args.cache, args.data))
    print_table(["Fitted on", "Dice", "Fit, s"], small_sets(args.cache, args.data))


if __name__ == "__main__":
    main()
