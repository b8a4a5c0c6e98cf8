"""A trained network or classifier at its stage."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.base import clone
from torch import Tensor

from .._dbn.networks import BeliefNetwork
from .._domain.base import Stage
from .._gaussian import Gaussian
from .._records import Record
from .._typing import Array


class Advance(NamedTuple):
    """What one step did to hypotheses."""

    points: Tensor  # after the step
    scores: Tensor  # the log confidence before it
    log_errors: Tensor | None = None  # of the offsets, if the network expects any


@dataclass(frozen=True, eq=False)
class Expert(Record, tag="expert"):
    """Judges and moves hypotheses at one scale."""

    stage: Stage
    network: BeliefNetwork
    usual: Gaussian | None = None  # of the top features on true objects

    def advance(self, data: Any, points: Tensor) -> Advance:
        """Take one step from hypotheses ``(n, K, D)``."""
        axes = self.stage.axes(points)
        output = self.network(self.stage.observe(data, axes))
        output = output.view(*points.shape[:2], output.shape[1])
        offsets, *errors = output[..., 1:].split(self.stage.n_offsets, -1)
        scores = F.logsigmoid(output[..., 0])
        return Advance(self.stage.step(axes, offsets), scores, *errors)

    def encode(self, data: Any, points: Tensor) -> Tensor:
        """Give the top features of hypotheses, a row for each."""
        return self.network.encode(self.stage.observe(data, self.stage.axes(points)))

    def judge(self, data: Any, points: Tensor) -> Tensor:
        """Give the log confidence of hypotheses, flat."""
        return F.logsigmoid(self.network.head(self.encode(data, points))[:, 0])

    def strangeness(self, data: Any, points: Tensor) -> Tensor:
        """Say how unlike any training object each view is, flat, on a log scale.

        A network is often confident about what it has never seen, but then its features
        lie far from their usual ones.
        """
        assert self.usual is not None
        features = self.encode(data, points)
        return self.usual.log_distance(features) - self.network.head(features)[:, 0]

    def move_to(self, device: str) -> None:
        """Put the network on a device."""
        if self.network.head.bias.device != torch.device(device):
            self.network.to(device)

    def to_fields(self) -> dict[str, Any]:
        weights = {k: v.cpu().numpy() for k, v in self.network.state_dict().items()}
        return {"stage": self.stage, "weights": weights, "usual": self.usual}

    @classmethod
    def from_fields(cls, **saved: Any) -> Self:
        arrays: dict[str, Array] = saved["weights"]
        weights = {name: torch.tensor(array) for name, array in arrays.items()}
        network = saved["stage"].build_network()
        network.load_state_dict(weights, assign=True)
        return cls(saved["stage"], network, saved["usual"])


@dataclass(frozen=True, eq=False)
class ShallowExpert(Record, tag="classifier"):
    """Judges hypotheses at one scale with a scikit-learn classifier."""

    stage: Stage
    classifier: Any

    @classmethod
    def fit(
        cls, stage: Stage, classifier: Any, views: Tensor, labels: Tensor, seed: int
    ) -> Self:
        """Fit a copy of the classifier, seeded wherever it is not."""
        if labels.all():
            raise ValueError("The contours do not vary, so no negatives can be drawn.")
        unseeded = {
            name: seed
            for name, value in classifier.get_params().items()
            if name.endswith("random_state") and value is None
        }
        copy = clone(classifier).set_params(**unseeded)
        return cls(stage, copy.fit(views.cpu().numpy(), labels.int().cpu().numpy()))

    def judge(self, data: Any, points: Tensor) -> Tensor:
        """Give the log confidence of hypotheses, flat."""
        views = self.stage.observe(data, self.stage.axes(points)).cpu().numpy()
        if hasattr(self.classifier, "predict_proba"):
            chance = self.classifier.predict_proba(views)[:, -1]
            return points.new_tensor(np.log(chance.clip(min=1e-9)))
        return F.logsigmoid(points.new_tensor(self.classifier.decision_function(views)))

    def strangeness(self, data: Any, points: Tensor) -> Tensor:
        """Say how unlike any training object each view is, flat, on a log scale."""
        return -self.judge(data, points)

    def move_to(self, device: str) -> None:
        """Leave the classifier where its own library keeps it."""
