"""Learn what the detector's networks usually see on a true object."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from .._gaussian import Gaussian
from .expert import Expert
from .training import TrainingSet

N_VIEWS = 2000


def familiarise(searcher: Any, training: TrainingSet, rows: Tensor) -> Any:
    """Teach a searcher's networks their usual features, on the rows of a mask."""
    experts = searcher.experts
    if not isinstance(experts[0], Expert):
        return searcher
    finest, count = experts[-1].stage, -(-N_VIEWS // len(rows))

    def encode(block: Tensor, data: Any) -> list[Tensor]:
        # The search ends near the truth, not on it.
        aims = finest.aim(training.targets[block, None]).expand(-1, count, -1)
        points = finest.perturb(aims, aims, training.noise)
        return [e.encode(data, points).view(len(block), count, -1) for e in experts]

    known = [
        replace(expert, usual=Gaussian.fit(features[rows].flatten(0, 1)))
        for expert, features in zip(experts, training.map(encode), strict=True)
    ]
    return replace(searcher, experts=known)
