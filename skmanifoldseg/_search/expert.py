"""A trained network at its stage, and its steps."""

from dataclasses import dataclass
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from .._dbn.networks import BeliefNetwork
from .._domain.base import Stage
from .._records import Record
from .._typing import Array


@dataclass(frozen=True, eq=False)
class Expert(Record, tag="expert"):
    """Judges and moves hypotheses at one scale."""

    stage: Stage
    network: BeliefNetwork

    def advance(self, data: Any, points: Tensor) -> tuple[Tensor, Tensor]:
        """Give hypotheses after one step, and their log confidence before it."""
        views = self.stage.observe(data, points, None)
        output = self.network(views).unflatten(0, points.shape[:2])
        return self.stage.step(points, output[..., 1:]), F.logsigmoid(output[..., 0])

    def to_fields(self) -> dict[str, Any]:
        weights = {k: v.cpu().numpy() for k, v in self.network.state_dict().items()}
        return {"stage": self.stage, "weights": weights}

    @classmethod
    def from_fields(cls, **saved: Any) -> Self:
        arrays: dict[str, Array] = saved["weights"]
        weights = {name: torch.tensor(array) for name, array in arrays.items()}
        network = saved["stage"].build_network()
        network.load_state_dict(weights, assign=True)
        return cls(saved["stage"], network)
