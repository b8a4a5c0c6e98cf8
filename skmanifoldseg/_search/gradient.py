"""The papers' search: gradient ascent on a classifier's confidence (16)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from .._domain.base import Stage
from .._records import Record
from .beam import Beam
from .examples import Examples, resample
from .expert import Expert, ShallowExpert
from .space import Places
from .training import Trainer, TrainingSet


def ascend(
    judge: Callable[[Tensor], Tensor],
    coordinates: Tensor,
    box: tuple[Tensor, Tensor],
    kappa: float,
    n_steps: int,
) -> tuple[Tensor, Tensor]:
    """Climb `judge` from coordinates ``(n, K, M)``; give the summits and their scores.

    `judge` scores probes ``(n, K, J, M)``. A step follows the central differences for
    one margin (13), within `box`; if it does not gain, it is dropped and the next is
    half as long.
    """
    margins = kappa * (box[1] - box[0])
    axes = torch.eye(coordinates.shape[-1]).to(coordinates)
    probes = torch.cat([axes, -axes]) * margins[..., None, :] / 2
    scores = judge(coordinates[:, :, None])
    length = torch.ones_like(scores)
    for _ in range(n_steps):
        ahead, behind = judge(coordinates[:, :, None] + probes).chunk(2, -1)
        trial = coordinates + length * margins * F.normalize(ahead - behind, dim=-1)
        trial = trial.clip(*box)
        trial_scores = judge(trial[:, :, None])
        gains = trial_scores > scores
        coordinates, scores = (
            trial.where(gains, coordinates),
            trial_scores.maximum(scores),
        )
        length = length.where(gains, length / 2)
    return coordinates, scores[..., 0]


@dataclass(frozen=True, eq=False)
class GradientSearch(Record, tag="gradient"):
    """Ascends in the coordinates of each start's patch, from coarse to fine."""

    experts: list[Any]
    n_passes: int
    kappa: float
    beam_width: int | None  # if set, only so many of the best starts ascend

    @classmethod
    def fit(
        cls,
        stages: list[Stage],
        training: TrainingSet,
        trainer: Trainer,
        examples: Examples,
        classifier: Any,
        **settings: Any,
    ) -> Self:
        """Train a network, or a copy of `classifier`, to tell the examples apart."""
        experts: list[Expert | ShallowExpert] = []
        for i, stage in enumerate(stages):
            views, labels = examples.observe(stage, training)
            if classifier is None:
                batches = resample(views, labels, trainer.batch_size, training.noise)
                title = f"rigid scale {i + 1}/{len(stages)}"
                trained = trainer.train(stage, lambda *_, b=batches: b, title)
                experts.append(trained.expert)
            else:
                seed = int(training.noise.index(2**31 - 1))
                experts.append(
                    ShallowExpert.fit(stage, classifier, views, labels, seed)
                )
        return cls(experts, **settings)

    def breadth(self, starts: Places) -> int:
        """Give the most hypotheses of one input that are judged at once."""
        n_starts, dimension = starts.coordinates.shape
        return max(n_starts, 2 * dimension * (self.beam_width or n_starts))

    def run(self, data: Any, starts: Places, n: int) -> list[Beam]:
        """Give the hypotheses at the start, and at the summits of each scale."""
        space, patches = starts.space, starts.patches[None]
        coordinates = starts.coordinates.expand(n, -1, -1)

        def judge(expert: Any, probes: Tensor) -> Tensor:
            points = space.points(patches[..., None], probes, torch)
            return expert.judge(data, points.flatten(1, 2)).view(probes.shape[:3])

        beam = Beam.start(starts.points, n)
        trace = [beam]
        if self.beam_width is not None:
            scores = judge(self.experts[0], coordinates[:, :, None])[..., 0]
            beam = beam._replace(scores=scores).best(self.beam_width)
            coordinates = starts.coordinates[beam.origins]
            patches = starts.patches[beam.origins]
        box = space.low[patches], space.high[patches]
        for expert in self.experts:
            coordinates, scores = ascend(
                partial(judge, expert), coordinates, box, self.kappa, self.n_passes
            )
            points = expert.stage.aim(space.points(patches, coordinates, torch))
            trace.append(Beam(points, scores, beam.origins))
        return trace
