"""The default search, in which the networks also say which way to step."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor

from .._domain.base import Domain, Stage
from .._records import Record
from .beam import Beam
from .expert import Expert
from .samples import Sampler
from .space import Places, Space
from .training import Trainer, TrainingSet

TRAINING_STARTS, TRAINING_WIDTH = 64, 16


def climb(
    domain: Domain,
    expert: Expert,
    data: Any,
    beam: Beam,
    n_passes: int,
    space: Space | None = None,
) -> Beam:
    """Step a beam at one scale, within `space` if it is given.

    Confidences multiply from scale to scale: each network sees other evidence.
    """
    points, patches = beam.points, beam.patches
    if patches.stride(0) == 0:
        patches = patches[:1]  # inputs that share their starts look each chart up once
    for _ in range(n_passes):
        points, scores = expert.advance(data, points)
        if space is not None:
            points = domain.restore(space.project(patches, points, torch), points)
    return Beam(points, beam.scores + scores, beam.patches)


@dataclass(frozen=True, eq=False)
class SteppingSearch(Record, tag="stepping"):
    """Climbs from coarse to fine, keeping fewer hypotheses at each scale."""

    experts: list[Expert]
    n_passes: int
    beam_width: int

    @classmethod
    def fit(
        cls,
        stages: list[Stage],
        training: TrainingSet,
        trainer: Trainer,
        starts: Places,
        n_passes: int,
        beam_width: int,
    ) -> Self:
        """Train each scale on what the coarser ones hand to it."""

        def hand_on(expert: Expert, beam: Beam, rows: Tensor, data: Any) -> Beam:
            block = climb(
                training.domain, expert, data, beam.rows(rows), n_passes, starts.space
            )
            return block.best(TRAINING_WIDTH)

        n, n_starts = len(training.inputs), len(starts.patches)
        beam = starts.beam(n)
        if n_starts > TRAINING_STARTS:
            beam = beam.take(training.noise.index(n_starts, n, TRAINING_STARTS))
        experts: list[Expert] = []
        for i, stage in enumerate(stages):
            if experts:
                beam = Beam(*training.map(partial(hand_on, experts[-1], beam)))
            sampler = Sampler(
                training, beam.points, arrived=0.3, elsewhere=0.1, stepped=0.3
            )
            title = f"rigid scale {i + 1}/{len(stages)}"
            experts.append(trainer.train(stage, sampler.batches, title)[0])
        return cls(experts, n_passes, beam_width)

    def breadth(self, starts: Places) -> int:
        """Give the most hypotheses of one input that are judged at once."""
        return len(starts.patches)

    def run(
        self, domain: Domain, data: Any, starts: Places, n: int
    ) -> tuple[Beam, Beam]:
        """Give the surviving hypotheses, and each patch's best."""
        beam, width, n_patches = starts.beam(n), self.beam_width, len(starts.space.low)
        *coarse, finest = self.experts
        history = []
        for expert in coarse:
            beam = climb(domain, expert, data, beam, self.n_passes, starts.space)
            history.append(beam.best_of_patches(n_patches))
            beam, width = beam.best(width), max(1, width // 2)
        # The last scale is free of the manifold, which only approximates any one pose.
        beam = climb(domain, finest, data, beam, self.n_passes)
        history.append(beam.best_of_patches(n_patches))

        # A patch proposes the last hypothesis that it had, and one network judges all.
        points = history[0].points
        for best in history[1:]:
            points = best.points.where(best.scores.isfinite()[..., None], points)
        return beam, Beam(
            points, finest.judge(data, points).view(n, -1), history[0].patches
        )
