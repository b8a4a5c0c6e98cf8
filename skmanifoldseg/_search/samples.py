"""Training samples for stepping networks, drawn afresh for every batch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._dbn.training import Batch
from .expert import Expert
from .training import TrainingSet

BATCHES_PER_DRAW = 16
OFFSET_RANGE = 4.5  # in reaches; from further off, the way to the truth is a guess


@dataclass(frozen=True)
class Sampler:
    """Draws hypotheses near the truth, and where the search really goes."""

    training: TrainingSet
    arrivals: Tensor  # (n, K, D) what reaches this stage, for each training input
    arrived: float  # the share of samples at or near those
    elsewhere: float  # the share near any member of the manifold, there or elsewhere
    stepped: float  # the share that the network moves first: its own false leads

    def _hypotheses(
        self, expert: Expert, data: Any, rows: Tensor, aims: Tensor, count: int
    ) -> Tensor:
        n, noise, members = len(rows), self.training.noise, self.training.members
        others = members[noise.index(len(members), n, count)]
        picks = noise.index(self.arrivals.shape[1], n, count)
        arrivals = self.arrivals[rows[:, None], picks]
        lot = noise.uniform(n, count, 1)
        anywhere = self.training.domain.scatter(others, noise)
        origins = anywhere.where(lot > 1 - self.elsewhere, aims)
        origins = arrivals.where(lot < self.arrived, origins)
        points = expert.stage.perturb(origins, others, noise)
        points = arrivals.where(lot < self.arrived / 2, points)
        if stepped := round(self.stepped * count):
            points[:, :stepped] = expert.advance(data, points[:, :stepped]).points
        return points

    @torch.no_grad()
    def batches(self, expert: Expert, batch_size: int, whole: bool) -> Iterator[Batch]:
        """Yield endless batches of views, and targets as `SearchLoss` takes them.

        They show the held-out rows only if `whole`.
        """
        stage, training, noise = expert.stage, self.training, self.training.noise
        while True:
            for rows, data in training:
                shown = ~training.held_out[rows] | whole
                if not shown.any():
                    continue
                count = -(-BATCHES_PER_DRAW * batch_size // int(shown.sum()))
                aims = stage.aim(training.targets[rows, None])
                points = self._hypotheses(expert, data, rows, aims, count)
                error = training.domain.distance(points, aims) / stage.reach
                labels = torch.stack(
                    [(-(error**2) / 2).exp(), error < OFFSET_RANGE], -1
                )
                views, offsets = stage.examples(data, points, aims, noise)
                targets = torch.cat([labels, offsets], -1).flatten(0, 1)
                order = noise.permutation(len(views))
                order = order[shown[order // count]][: BATCHES_PER_DRAW * batch_size]
                for batch in order.split(batch_size):
                    yield views[batch], targets[batch]
