"""The command fit."""

from argparse import Namespace
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GroupKFold

from .._files import staged
from .._typing import Array
from ..io import Dataset
from ..io._results import SHEET_SUFFIX
from ._common import load_data, make_model
from ._console import refuse_to_replace, say
from ._overlays import PER_SHEET, overlay, sheet


def _fit(model: Any, data: Dataset, rows: Array) -> Any:
    """Fit on some rows. The confidence is calibrated on subjects held out whole."""
    images = [data.images[i] for i in rows]
    return model.fit(images, data.contours[rows], rigid__groups=data.groups[rows])


def _cross_validate(model: Any, data: Dataset, n_folds: int) -> None:
    groups, unit = data.groups, "subject" if "subject" in data.index else "file"
    if not 2 <= n_folds <= len(set(groups)):
        raise ValueError(f"--cv must be from 2 to the {len(set(groups))} {unit}s.")
    if unit == "file":
        say(
            "There is no index.csv with subjects, so the folds are by file. The score "
            "is too high if one subject has several files."
        )
    scores = []
    folds = GroupKFold(n_folds).split(groups, groups=groups)
    for k, (train, test) in enumerate(folds, 1):
        fitted = _fit(clone(model), data, train)
        scores.append(fitted.score([data.images[i] for i in test], data.contours[test]))
        print(f"Fold {k} of {n_folds}: Dice {scores[-1]:.3f}")
    print(
        f"Cross-validated Dice, by {unit}: {np.mean(scores):.3f} "
        f"(standard deviation {np.std(scores, ddof=1):.3f})"
    )


def _training_sheet(data: Dataset) -> Any:
    ids, spacing = data.ids, data.index[["spacing_x", "spacing_y"]].to_numpy(float)
    shown = np.linspace(0, len(data) - 1, min(len(data), PER_SHEET)).astype(int)
    return sheet(
        [overlay(data.images[i], data.contours[i], spacing[i], ids[i]) for i in shown]
    )


def run(options: Namespace) -> int:
    """Train a model, and write it with a sheet of its training outlines."""
    path = options.output
    picture = path.with_name(path.stem + SHEET_SUFFIX)
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file, like model.joblib.")
    refuse_to_replace([path, picture], options.force)
    model = make_model(options)
    data = load_data(options, "train")
    say(f"Training on {len(data)} images, {data.contours.shape[1]} points each")
    # Opened first, so that a folder that cannot be written costs no training.
    with staged(path.parent) as scratch:
        _training_sheet(data).save(scratch / picture.name)
        if options.cv is not None:
            _cross_validate(model, data, options.cv)
        joblib.dump(_fit(model, data, np.arange(len(data))), scratch / path.name)
    print(f"Wrote {path}")
    print(f"Wrote {picture}: check that the outlines lie on the object")
    return 0
