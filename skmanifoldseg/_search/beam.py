"""Sets of hypotheses, and their fusion into one answer."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from .._domain.base import Domain

MAX_HANDED_ON = 64  # hypotheses of one input, from the detector to the regressor
AGREEMENT = 0.25  # the distance from the best at which a hypothesis stops counting


class Beam(NamedTuple):
    """K hypotheses for each of n inputs."""

    points: Tensor  # (n, K, D)
    scores: Tensor  # (n, K) log confidence
    origins: Tensor  # (n, K) the start that each came from

    @classmethod
    def of(cls, points: Tensor, scores: Tensor) -> "Beam":
        """Make each hypothesis its own origin."""
        origins = torch.arange(scores.shape[1], device=scores.device)
        return cls(points, scores, origins.expand_as(scores))

    @classmethod
    def start(cls, points: Tensor, n: int, priors: Tensor | None = None) -> "Beam":
        """Give n inputs the same starts ``(K, D)``."""
        priors = points.new_zeros(len(points)) if priors is None else priors
        return cls.of(points.expand(n, -1, -1), priors.expand(n, -1))

    def rows(self, rows: Tensor | slice) -> "Beam":
        """Keep some inputs."""
        return Beam(*(field[rows] for field in self))

    def take(self, columns: Tensor) -> "Beam":
        """Keep the hypotheses ``(n, k)`` of each input."""
        spread = columns[..., None].expand(-1, -1, self.points.shape[2])
        return Beam(
            self.points.gather(1, spread),
            self.scores.gather(1, columns),
            self.origins.gather(1, columns),
        )

    def best(self, k: int) -> "Beam":
        """Keep the k most confident, best first."""
        if self.scores.shape[1] == 1:
            return self
        return self.take(self.scores.topk(min(k, self.scores.shape[1])).indices)


def last_of_patches(trace: list[Beam], patches: Tensor, n_patches: int) -> Tensor:
    """Give the best hypothesis ``(n, P, D)`` that each patch had left when it ended.

    `patches` holds the patch of each start; later starts belong to none.
    """
    patches = F.pad(patches, (0, trace[0].scores.shape[1] - len(patches)), value=-1)
    labels = torch.arange(n_patches, device=patches.device)[:, None]
    points = trace[0].points[:, :1]
    for beam in trace:
        own = patches[beam.origins][:, None] == labels
        scores, columns = beam.scores[:, None].where(own, -torch.inf).max(-1)
        points = beam.take(columns).points.where(scores.isfinite()[..., None], points)
    return points


def paths(trace: list[Beam]) -> Tensor:
    """Give the centres ``(n, K, T, 2)`` of each start's contours; NaN once dropped."""
    n, n_starts = trace[0].scores.shape
    centres = trace[0].points.new_full((n, n_starts, len(trace), 2), torch.nan)
    rows = torch.arange(n, device=centres.device)[:, None]
    for t, beam in enumerate(trace):
        centres[rows, beam.origins, t] = beam.points.unflatten(2, (-1, 2)).mean(2)
    return centres


def fuse(domain: Domain, beam: Beam, fusion: str) -> Tensor:
    """Average by confidence all hypotheses (17), or those that agree with the best.

    The best comes first.
    """
    points, scores, _ = beam
    if scores.shape[1] == 1:
        return points[:, 0]
    if fusion == "consensus":
        gaps = domain.distance(points, points[:, :1])
        scores = scores - (gaps / AGREEMENT) ** 4
    return (scores.softmax(1)[:, None] @ points)[:, 0]
