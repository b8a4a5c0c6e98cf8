"""Images held out of training, on which the confidence is calibrated."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self, cast

import numpy as np
from sklearn.utils import column_or_1d, gen_batches

from ._dbn.noise import Noise
from ._domain.images import ImageDomain
from ._domain.pyramid import Pyramid
from ._search.training import TrainingSet
from ._typing import Array

MAX_ROWS, N_SPOILED = 200, 240


@dataclass(frozen=True, eq=False)
class Trial:
    """Some training rows, then spoiled copies of them, with what was found in each."""

    held_out: Array  # (n,) bool
    rows: Array  # those that are tried: the held-out ones, if there are any
    seed: int
    findings: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def draw(cls, n: int, groups: Any, share: float, noise: Noise) -> Self:
        """Hold out whole groups, until they make up about `share` of n rows."""
        labels = np.arange(n)
        if groups is not None:
            names = column_or_1d(groups).astype(str)
            if len(names) != n:
                raise ValueError(f"There are {n} images but {len(names)} groups.")
            # One subject cannot be split by subject.
            if (names != names[0]).any():
                labels = np.unique(names, return_inverse=True)[1]
        order = noise.permutation(int(labels.max()) + 1).cpu().numpy()
        totals = np.bincount(labels)[order].cumsum()[:-1]
        count = np.abs(totals - min(share * n, MAX_ROWS)).argmin() + 1 if share else 0
        held_out = np.isin(labels, order[:count])
        rows = noise.permutation(n).cpu().numpy()
        rows = rows[held_out[rows] | (not share)][:MAX_ROWS]
        return cls(held_out, rows, int(noise.index(2**31 - 1)))

    @property
    def cases(self) -> Array:
        """The row behind each case; the first ``len(rows)`` cases are not spoiled."""
        return np.resize(self.rows, len(self.rows) + N_SPOILED)

    def chunks(
        self, training: TrainingSet, size: int
    ) -> Iterator[tuple[slice, Pyramid]]:
        """Yield cases, and their loaded images."""
        domain = cast(ImageDomain, training.domain)
        noise = Noise(self.seed, domain.dtype, training.noise.device)
        cases, n_real = self.cases, len(self.rows)
        for part in gen_batches(n_real, size):
            yield part, domain.load(training.inputs[cases[part]], noise.device)
        for part in gen_batches(N_SPOILED, size):
            part = slice(n_real + part.start, n_real + part.stop)
            data = domain.load(training.inputs[cases[part]], noise.device)
            yield part, domain.spoil(data, training.targets[cases[part]], noise)
