"""The table domain: inputs are rows of numbers, and targets are too."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from .._dbn.networks import BeliefNetwork, dense_network
from .._dbn.noise import Noise
from .._records import Record
from .._typing import Array
from .base import Stage

MAX_WIDTH = 64


@dataclass(frozen=True, eq=False)
class TableDomain(Record, tag="tables"):
    """Regression as a search. Lengths are in standard deviations of the targets."""

    input_mean: Array
    input_scale: Array
    mean: Array
    scale: Array

    dtype: ClassVar[torch.dtype] = torch.float64
    pace: ClassVar[float] = 8.0  # narrow networks, and few steps

    @classmethod
    def fit(cls, inputs: Array, targets: Array) -> Self:
        """Measure the columns."""
        x, y = StandardScaler().fit(inputs), StandardScaler().fit(targets)
        return cls(x.mean_, x.scale_, y.mean_, y.scale_)

    def load(self, inputs: Array, device: str) -> Tensor:
        return torch.tensor(
            (inputs - self.input_mean) / self.input_scale, device=device
        )

    @property
    def row_bytes(self) -> int:
        return self.input_mean.nbytes

    def distance(self, a: Tensor, b: Tensor) -> Tensor:
        return ((a - b) / a.new_tensor(self.scale)).square().mean(-1).sqrt()

    def gaps(self, points: Tensor) -> Tensor:
        return self.distance(points[:, :, None], points[:, None])

    def scatter(self, members: Tensor, noise: Noise) -> Tensor:
        return members

    def scan(self, members: Tensor, noise: Noise) -> Tensor:
        return members[:0]

    def effort(self, n_samples: int) -> float:
        return float(np.clip(n_samples / 14000, 0.003, 1))

    def rigid_stages(
        self, n_filters: int, sizes: tuple[int, ...], activation: str, steps: bool
    ) -> list[Stage]:
        sizes = tuple(min(size, MAX_WIDTH) for size in sizes)
        return [RowStage(self, reach, sizes, activation, steps) for reach in (1.0, 0.5)]

    def contour_stage(
        self, sizes: tuple[int, ...], activation: str, lines: bool
    ) -> Stage:
        return RowStage(self, 1.0, sizes[-1:], activation, True)

    def score(self, inputs: Array, y: Any, predicted: Array, weights: Any) -> float:
        y = np.asarray(y)
        flat = (values.reshape(len(values), -1) for values in (y, predicted))
        return float(r2_score(*flat, sample_weight=weights))


@dataclass(frozen=True, eq=False)
class RowStage(Record, tag="rows"):
    """Sees the row beside the hypothesis, and steps every target."""

    domain: TableDomain
    reach: float
    sizes: tuple[int, ...]
    activation: str
    steps: bool

    @property
    def n_offsets(self) -> int:
        return len(self.domain.mean)

    def _unit(self, like: Tensor) -> Tensor:
        return like.new_tensor(self.reach * self.domain.scale)

    def build_network(self) -> BeliefNetwork:
        n_inputs, n_targets = len(self.domain.input_mean), len(self.domain.mean)
        sizes = [n_inputs + n_targets, *self.sizes, 1 + self.steps * n_targets]
        return dense_network(sizes, self.activation)

    def axes(self, hypotheses: Tensor) -> Tensor:
        return hypotheses

    def observe(self, data: Tensor, hypotheses: Tensor) -> Tensor:
        rows = data[:, None].expand(-1, hypotheses.shape[1], -1)
        centred = hypotheses - data.new_tensor(self.domain.mean)
        standard = centred / data.new_tensor(self.domain.scale)
        return torch.cat([rows, standard], -1).flatten(0, 1)

    def aim(self, truths: Tensor) -> Tensor:
        return truths

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        strength = noise.uniform(*targets.shape[:-1], 1, high=3)
        return targets + strength * self._unit(targets) * noise.normal(*targets.shape)

    def examples(
        self, data: Tensor, hypotheses: Tensor, aims: Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        return self.observe(data, hypotheses), (aims - hypotheses) / self._unit(aims)

    def step(self, hypotheses: Tensor, offsets: Tensor) -> Tensor:
        return hypotheses + offsets * self._unit(offsets)
