"""How far features lie from their usual values."""

from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import Self

import numpy as np
import torch.nn.functional as F
from sklearn.covariance import ledoit_wolf
from torch import Tensor

from ._constants import Constants
from ._records import Record
from ._typing import Array


@dataclass(frozen=True, eq=False)
class Gaussian(Record, tag="gaussian"):
    """A normal distribution of H features, as the affine map that whitens them."""

    weights: Array  # (H, H)
    bias: Array  # (H,)

    @classmethod
    def fit(cls, features: Tensor, min_deviation: float = 1e-4) -> Self:
        """Learn from rows of features."""
        usual = features.cpu().double().numpy()
        variances, axes = np.linalg.eigh(ledoit_wolf(usual)[0])
        weights = (axes / np.sqrt(variances + min_deviation**2)).T
        bias = -weights @ usual.mean(axis=0)
        return cls(weights.astype(np.float32), bias.astype(np.float32))

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.weights, self.bias)

    def log_distance(self, features: Tensor) -> Tensor:
        """Give the log of each row's mean squared z-score: about 0 for a usual one."""
        white = F.linear(features, *self._constants.like(features))
        return white.square().sum(1).log1p() - log(len(self.bias))
