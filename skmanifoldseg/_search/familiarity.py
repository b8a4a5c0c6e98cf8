"""Learn what the detector's networks usually see on a true object."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.covariance import ledoit_wolf
from torch import Tensor

from .expert import Expert
from .training import TrainingSet

N_VIEWS = 2000


def familiarise(searcher: Any, training: TrainingSet, rows: Tensor) -> Any:
    """Give the searcher's networks their whiteners, from the rows that a mask picks."""
    experts = searcher.experts
    if not isinstance(experts[0], Expert):
        return searcher
    finest, count = experts[-1].stage, -(-N_VIEWS // len(rows))

    def encode(block: Tensor, data: Any) -> list[Tensor]:
        # The search ends near the truth, not on it.
        aims = finest.aim(training.targets[block, None]).expand(-1, count, -1)
        points = finest.perturb(aims, aims, training.noise)
        return [e.encode(data, points).view(len(block), count, -1) for e in experts]

    known = []
    for expert, features in zip(experts, training.map(encode), strict=True):
        usual = features[rows].flatten(0, 1).cpu().double().numpy()
        variances, axes = np.linalg.eigh(ledoit_wolf(usual)[0])
        weights = (axes / np.sqrt(variances + 1e-8)).T
        whitener = np.c_[weights, -weights @ usual.mean(axis=0)].astype(np.float32)
        known.append(replace(expert, whitener=whitener))
    return replace(searcher, experts=known)
