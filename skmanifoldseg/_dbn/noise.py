"""Random tensors that leave the global generators alone."""

from typing import Self

import numpy as np
import torch
from torch import Tensor

from .._typing import Seed


class Noise:
    """A private source of random tensors of one dtype, on one device."""

    def __init__(self, seed: int, dtype: torch.dtype, device: str = "cpu") -> None:
        self.generator = torch.Generator(device).manual_seed(seed)
        self.dtype, self.device = dtype, device

    @classmethod
    def seeded(cls, random_state: Seed, dtype: torch.dtype, device: str) -> Self:
        """Seed it as scikit-learn does, except that None means fresh entropy."""
        if not isinstance(random_state, np.random.RandomState):
            random_state = np.random.RandomState(random_state)
        return cls(int(random_state.randint(2**31)), dtype, device)

    def normal(self, *shape: int) -> Tensor:
        """Draw from the standard normal distribution."""
        empty = torch.empty(shape, dtype=self.dtype, device=self.device)
        return empty.normal_(generator=self.generator)

    def uniform(self, *shape: int, low: float = 0.0, high: float = 1.0) -> Tensor:
        """Draw from a uniform distribution."""
        empty = torch.empty(shape, dtype=self.dtype, device=self.device)
        return empty.uniform_(low, high, generator=self.generator)

    def index(self, n: int, *shape: int) -> Tensor:
        """Draw integers from 0 to n - 1."""
        return torch.randint(n, shape, generator=self.generator, device=self.device)

    def permutation(self, n: int) -> Tensor:
        """Draw an order of n things."""
        return torch.randperm(n, generator=self.generator, device=self.device)
