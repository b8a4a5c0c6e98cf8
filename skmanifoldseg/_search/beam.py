"""Sets of hypotheses, and their fusion into one answer."""

from typing import NamedTuple

import torch
from torch import Tensor

from .._domain.base import Domain

MAX_HANDED_ON = 64  # hypotheses of one input, from the detector to the regressor
AGREEMENT = 0.25  # the distance from the best at which a hypothesis stops counting


class Beam(NamedTuple):
    """K hypotheses for each of n inputs."""

    points: Tensor  # (n, K, D)
    scores: Tensor  # (n, K) log confidence
    patches: Tensor  # (n, K) the patch that each started in

    @classmethod
    def start(cls, points: Tensor, patches: Tensor, n: int) -> "Beam":
        """Give n inputs the same starts ``(K, D)``."""
        scores = points.new_zeros(n, len(points))
        return cls(points.expand(n, -1, -1), scores, patches.expand(n, -1))

    def rows(self, rows: Tensor | slice) -> "Beam":
        """Keep some inputs."""
        return Beam(*(field[rows] for field in self))

    def take(self, columns: Tensor) -> "Beam":
        """Keep the hypotheses ``(n, k)`` of each input."""
        rows = torch.arange(len(columns), device=columns.device)[:, None]
        return Beam(*(field[rows, columns] for field in self))

    def best(self, k: int) -> "Beam":
        """Keep the k most confident, best first."""
        order = self.scores.argsort(dim=1, descending=True, stable=True)
        return self.take(order[:, :k])

    def best_of_patches(self, n_patches: int) -> "Beam":
        """Keep the most confident of each patch; a patch with none scores -inf."""
        labels = torch.arange(n_patches, device=self.patches.device)
        own = self.patches[:, None] == labels[:, None]
        scores, columns = self.scores[:, None].where(own, -torch.inf).max(-1)
        return Beam(self.take(columns).points, scores, labels.expand_as(columns))


def fuse(domain: Domain, beam: Beam, fusion: str) -> Tensor:
    """Average by confidence all hypotheses (17), or those that agree with the best."""
    scores = beam.scores
    if fusion == "consensus":
        gaps = domain.distance(beam.points, beam.best(1).points)
        scores = scores - (gaps / AGREEMENT) ** 4
    return (scores.softmax(1)[..., None] * beam.points).sum(1)
