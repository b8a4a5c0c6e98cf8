"""The papers' training set: positives and negatives drawn on the patches (11 to 13)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from .._dbn.noise import Noise
from .._dbn.training import Batch
from .._domain.base import Stage
from .space import Places
from .training import TrainingSet

MAX_REDRAWS = 20
WINDOWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Examples:
    """Labelled places, a row of them for each member of a patch."""

    members: Places
    samples: Tensor  # (m,) the training row of each member
    coordinates: Tensor  # (m, count, M), in the member's patch
    labels: Tensor  # (m, count): 1 near the member, 0 far from it, -1 neither

    @classmethod
    def draw(
        cls,
        members: Places,
        samples: Tensor,
        n_positives: int,
        n_negatives: int,
        kappa: float,
        noise: Noise,
    ) -> "Examples":
        """Draw uniformly in each patch's box, near to and far from each member."""
        low, high = (
            bound[members.patches, None]
            for bound in (members.space.low, members.space.high)
        )

        truths, margins = members.coordinates[:, None], kappa * (high - low)

        def uniform(low: Tensor, high: Tensor, n: int) -> Tensor:
            return low + (high - low) * noise.uniform(len(low), n, low.shape[2])

        def is_far(draws: Tensor) -> Tensor:
            return ((draws - truths).abs() > 2 * margins).any(-1)

        near = low.maximum(truths - margins), high.minimum(truths + margins)
        positives = torch.cat([truths, uniform(*near, n_positives)], 1)
        negatives = uniform(low, high, n_negatives)
        for _ in range(MAX_REDRAWS):
            again = uniform(low, high, n_negatives)
            negatives = negatives.where(is_far(negatives)[..., None], again)
        labels = [torch.ones_like(positives[..., 0]), is_far(negatives).int() - 1]
        coordinates = torch.cat([positives, negatives], 1)
        return cls(members, samples, coordinates, torch.cat(labels, 1))

    @torch.no_grad()
    def observe(self, stage: Stage, training: TrainingSet) -> Batch:
        """Give the view and the label of every positive and negative."""
        views, labels = [], []
        for rows, data in training:
            # An input may be a member of several patches; each turn takes one of them.
            pending = (self.samples == rows[:, None]) & ~training.held_out[self.samples]
            while pending.any():
                present, member = pending.max(1)
                pending[torch.arange(len(rows)), member] = False
                patches = self.members.patches[member, None]
                width = max(1, WINDOWS_AT_ONCE // len(rows))
                for start in range(0, self.labels.shape[1], width):
                    part = (member, slice(start, start + width))
                    points = self.members.space.points(
                        patches, self.coordinates[part], torch
                    )
                    keep = (present[:, None] & (self.labels[part] >= 0)).flatten()
                    views.append(stage.observe(data, stage.axes(points))[keep])
                    labels.append(self.labels[part].flatten()[keep])
        return torch.cat(views), torch.cat(labels)


def resample(views: Tensor, labels: Tensor, size: int, noise: Noise) -> Iterator[Batch]:
    """Yield endless random batches of a fixed set."""
    while True:
        rows = noise.index(len(views), size)
        yield views[rows], labels[rows, None]
