"""The default search, in which the networks also say which way to step."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from .._constants import Constants
from .._domain.base import Domain, Stage
from .._records import Record
from .._typing import Array
from .beam import Beam
from .expert import Expert
from .samples import Sampler
from .space import Places
from .training import Trainer, TrainingSet

TRAINING_STARTS, TRAINING_WIDTH, TRAINING_KEPT = 96, 24, 12
# A hypothesis so near a better one, in reaches, yields its place to any fair other.
CROWDED, CROWDING = 0.6, -1.0
SCAN_PRIOR = -1.0  # the log odds of a start where no training target has been


@dataclass(frozen=True, eq=False)
class SteppingSearch(Record, tag="stepping"):
    """Climbs from coarse to fine, keeping fewer hypotheses at each scale."""

    domain: Domain
    experts: list[Expert]
    scan: Array  # (K, D) starts besides those that are given
    n_passes: int
    beam_width: int

    @classmethod
    def fit(
        cls,
        stages: list[Stage],
        training: TrainingSet,
        trainer: Trainer,
        starts: Places,
        **settings: Any,
    ) -> tuple[Self, Self]:
        """Train each scale on what the coarser ones hand to it.

        Give the search, and the one that has not seen the held-out rows.
        """

        def hand_on(expert: Expert, beam: Beam, rows: Tensor, data: Any) -> Beam:
            trace = search._climb(
                expert, data, beam.rows(rows), search.n_passes, TRAINING_WIDTH
            )
            return trace[-1].take(search._choose(expert, trace[-1], TRAINING_KEPT))

        search, blind = cls(training.domain, [], **settings), []
        n = len(training.inputs)
        beam = search.start(starts, n)
        if (n_starts := beam.scores.shape[1]) > TRAINING_STARTS:
            beam = beam.take(training.noise.index(n_starts, n, TRAINING_STARTS))
        for i, stage in enumerate(stages):
            if i:
                beam = Beam(*training.map(partial(hand_on, search.experts[-1], beam)))
            sampler = Sampler(
                training, beam.points, arrived=0.3, elsewhere=0.25, stepped=0.3
            )
            title = f"rigid scale {i + 1}/{len(stages)}"
            trained = trainer.train(stage, sampler.batches, title)
            search.experts.append(trained.expert)
            blind.append(trained.blind)
        return search, replace(search, experts=blind)

    @cached_property
    def _scan(self) -> Constants:
        return Constants(self.scan, np.full(len(self.scan), SCAN_PRIOR))

    def start(self, starts: Places, n: int) -> Beam:
        """Give n inputs the given starts, and those of the scan."""
        scan, priors = self._scan.like(starts.points)
        priors = torch.cat([priors.new_zeros(len(starts.points)), priors])
        return Beam.start(torch.cat([starts.points, scan]), n, priors)

    def breadth(self, starts: Places) -> int:
        """Give the most hypotheses of one input that are judged at once."""
        return len(starts.points) + len(self.scan)

    def _choose(self, expert: Expert, beam: Beam, k: int) -> Tensor:
        """Give the columns of k confident hypotheses, in several places."""
        scores = beam.scores
        near = self.domain.gaps(beam.points) < CROWDED * expert.stage.reach
        crowded = (near & (scores[:, None] > scores[..., None])).any(-1)
        return (scores + CROWDING * crowded).topk(min(k, scores.shape[1])).indices

    def _climb(
        self, expert: Expert, data: Any, beam: Beam, n_passes: int, width: int
    ) -> list[Beam]:
        """Step a beam at one scale, and give it after each pass.

        Only `width` hypotheses take more than one. Confidences multiply from scale to
        scale: each network sees other evidence.
        """
        trace: list[Beam] = []
        for _ in range(n_passes):
            if trace and beam.scores.shape[1] > width:
                beam = beam.take(self._choose(expert, trace[-1], width))
            points, scores, _ = expert.advance(data, beam.points)
            beam = Beam(points, beam.scores, beam.origins)
            trace.append(Beam(points, beam.scores + scores, beam.origins))
        return trace

    def run(self, data: Any, starts: Places, n: int) -> list[Beam]:
        """Give the hypotheses at the start, and after each pass."""
        trace, width = [self.start(starts, n)], 2 * self.beam_width
        for i, expert in enumerate(self.experts):
            beam = trace[-1]
            if i:
                beam = beam.take(self._choose(self.experts[i - 1], beam, width))
            # The finest scale starts near enough to need a pass less.
            n_passes = max(1, self.n_passes - (expert is self.experts[-1]))
            trace += self._climb(expert, data, beam, n_passes, width)
            width = max(1, width // 2)
        return trace

    def resume(self, data: Any, points: Tensor) -> list[Beam]:
        """Do as `run`, from hypotheses ``(n, K, D)`` that are already near."""
        trace = [Beam.of(points, points.new_zeros(points.shape[:2]))]
        for expert in self.experts:
            trace += self._climb(expert, data, trace[-1], 1, points.shape[1])
        return trace
