"""Fit models, each in a process of its own, and keep the fits between runs."""

import pickle
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import joblib
import numpy as np
import torch
from common import Split

import skmanifoldseg as sms


class Fit(NamedTuple):
    """A fitted model, and what it cost."""

    pickled: bytes
    seconds: float  # of processor time, for each core
    peak_bytes: int

    def load(self) -> Any:
        """Give the model."""
        return pickle.loads(self.pickled)


def _measure(model: Any, data: tuple, params: dict, n_cores: int) -> Fit:
    torch.set_num_threads(n_cores)
    start = process_time()
    model.fit(*data, **params)
    seconds = (process_time() - start) / n_cores
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return Fit(pickle.dumps(model), seconds, peak * unit)


def in_new_process(function: Callable, *args: Any) -> Any:
    """Call a function in a new interpreter."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def cached_fit(
    cache: Path, model: Any, *data: Any, code: str = "", **params: Any
) -> Fit:
    """Fit a copy of a model, unless this `code` has already fitted it on this data."""
    job = model, data, params, torch.get_num_threads()
    path = cache / f"{type(model).__name__}-{joblib.hash((code, job))}.joblib"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        joblib.dump(tuple(in_new_process(_measure, *job)), path)
    return Fit(*joblib.load(path))


def fit_ours(
    cache: Path, train: Split, preset: str = "default", seed: int = 0, **params: Any
) -> Fit:
    """Fit a preset, with the subjects as its groups."""
    model = sms.make_segmenter(preset, random_state=seed).set_params(**params)
    groups = np.array(train.index["subject"], dtype=str)
    data = train.images, np.ascontiguousarray(train.contours)
    return cached_fit(cache, model, *data, code=sms.__version__, rigid__groups=groups)
