"""Models and data sets, from the options that the commands share."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import joblib
import numpy as np

import skmanifoldseg as sms

from .. import io
from .._base import Step
from .._steps import steps_of
from ..io._index import find_index
from ._console import say


def make_model(options: Namespace, **defaults: Any) -> Any:
    """Build the pipeline that the training options describe."""
    model = sms.make_segmenter(options.preset, random_state=options.seed, verbose=True)
    known = model.get_params()
    for name, _ in options.param:
        if name not in known:
            alike = [key for key in known if key.endswith(f"__{name}")]
            alike = alike or [key for key in known if "__" in key]
            raise ValueError(f"There is no parameter {name}. Try {', '.join(alike)}.")
    model.set_params(**defaults | dict(options.param))
    # A pipeline would check its last step only after training the others.
    for step in steps_of(model):
        if not isinstance(step, Step):
            raise ValueError(f"A step can only be set to passthrough, not {step!r}.")
        step._check_options()
    return model


def load_model(path: Path) -> Any:
    """Load a model, and check that it outlines images."""
    with path.open("rb") as file:
        try:
            model = joblib.load(file)
            sms.segment(model, np.zeros((1, 32, 32, 3)))
        except Exception as error:  # unpickling can raise anything
            raise ValueError(
                f"{path} is cut off, or is not a fitted skmanifoldseg model of images "
                f"({type(error).__name__}: {error})"
            ) from error
    return model


def load_data(options: Namespace, usual_split: str) -> io.Dataset:
    """Load DATA. An index's own splits are kept to, so that scores are honest."""
    split = options.split
    if split is None and (index := find_index(options.data)):
        splits = set(io.read_index(index).get("split", []))
        if usual_split in splits:
            split = usual_split
        elif len(splits) > 1:
            raise ValueError(
                f"{index} has no split {usual_split!r}. Choose one of "
                f"{', '.join(sorted(splits))} with --split, or give --split all."
            )
    split = None if split == "all" else split
    say(f"Reading {options.data}" + (f", split {split}" if split else ""))
    return io.load_dataset(
        options.data,
        annotations=options.annotations,
        label=options.label,
        points=options.points,
        n_points=options.n_points,
        split=split,
        skip_unpaired=options.skip_unpaired,
    )
