"""What the shared training and search loops ask of a domain.

Hypotheses are tensors ``(n, K, D)``: K flat targets, in the frame, for each of n
inputs. `data` is whatever `Domain.load` made of those inputs.
"""

from typing import Any, ClassVar, Protocol

import torch
from torch import Tensor

from .._dbn.networks import BeliefNetwork
from .._dbn.noise import Noise
from .._typing import Array


class Stage(Protocol):
    """One scale of the search: what its network sees, and what its offsets mean."""

    @property
    def reach(self) -> float:
        """The error, by `Domain.distance`, that this stage is trained to correct."""

    @property
    def n_offsets(self) -> int:
        """The number of offsets that make a step."""

    def build_network(self) -> BeliefNetwork:
        """Give an untrained network."""

    def axes(self, hypotheses: Tensor) -> Any:
        """Give what `observe` and `step` need to know of hypotheses."""

    def observe(self, data: Any, axes: Any) -> Tensor:
        """Give the network's input ``(n * K, ...)``."""

    def step(self, axes: Any, offsets: Tensor) -> Tensor:
        """Give the hypotheses after the network's offsets ``(n, K, ...)``."""

    def aim(self, truths: Tensor) -> Tensor:
        """Give the nearest thing to each truth that this stage can express."""

    def perturb(self, targets: Tensor, others: Tensor, noise: Noise) -> Tensor:
        """Move targets by about `reach`; `others` are random points of the manifold."""

    def examples(
        self, data: Any, hypotheses: Tensor, aims: Tensor, noise: Noise
    ) -> tuple[Tensor, Tensor]:
        """Give randomly varied inputs, and the offsets that step to the aims."""


class Domain(Protocol):
    """A kind of input, and the geometry of its targets."""

    dtype: ClassVar[torch.dtype]
    pace: ClassVar[float]  # multiplies the learning rate

    def load(self, inputs: Array, device: str) -> Any:
        """Prepare inputs for `Stage.observe`."""

    @property
    def row_bytes(self) -> int:
        """The memory that `load` takes for each input."""

    def distance(self, a: Tensor, b: Tensor) -> Tensor:
        """Give the distance between targets, free of units."""

    def gaps(self, points: Tensor) -> Tensor:
        """Give the rough `distance` ``(n, K, K)`` between an input's hypotheses."""

    def scatter(self, members: Tensor, noise: Noise) -> Tensor:
        """Move points of the manifold to where new inputs may put their targets."""

    def scan(self, members: Tensor, noise: Noise) -> Tensor:
        """Give starts ``(K, D)`` for where no training target has been."""

    def effort(self, n_samples: int) -> float:
        """Give the share of a full training that so many samples are worth."""

    def rigid_stages(
        self, n_filters: int, sizes: tuple[int, ...], activation: str, steps: bool
    ) -> list[Stage]:
        """Give the detector's stages, coarse to fine; classifiers unless `steps`."""

    def contour_stage(
        self, sizes: tuple[int, ...], activation: str, lines: bool
    ) -> Stage:
        """Give the regressor's stage; with `lines`, one that reads each by itself."""

    def score(self, inputs: Array, y: Any, predicted: Array, weights: Any) -> float:
        """Give the quality of predictions, at most 1."""
