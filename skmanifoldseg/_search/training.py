"""The training set, and the loop that trains every network on it."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import torch
from skorch import NeuralNet
from torch import Tensor
from tqdm.auto import tqdm

from .._dbn.noise import Noise
from .._dbn.training import Batch, fine_tune, make_net
from .._domain.base import Domain, Stage
from .._typing import Array
from .expert import Expert

BLOCK_ROWS = 256
BLOCK_BYTES = 2**26
KEPT_BYTES = 2**29
PRETRAINING_BATCHES = 4
BLIND_SHARE = 0.7  # of the steps; the held-out rows join after them


class TrainingSet:
    """Inputs and targets in blocks, of which only a bounded number stay loaded."""

    def __init__(
        self,
        domain: Domain,
        inputs: Array,
        targets: Array,
        members: Array,
        held_out: Array,
        noise: Noise,
    ) -> None:
        self.domain, self.inputs, self.noise = domain, inputs, noise
        self.targets, self.members = (
            torch.tensor(points, dtype=noise.dtype, device=noise.device)
            for points in (targets, members)
        )
        # Rows that are kept from the networks until they have been tried on them.
        self.held_out = torch.tensor(held_out, device=noise.device)
        size = min(BLOCK_ROWS, max(1, BLOCK_BYTES // domain.row_bytes))
        order = noise.permutation(len(inputs))
        self._blocks = order.tensor_split(-(-len(inputs) // size))
        self._n_kept = KEPT_BYTES // (len(self._blocks[0]) * domain.row_bytes)
        self._kept: dict[int, Any] = {}

    def __iter__(self) -> Iterator[tuple[Tensor, Any]]:
        """Yield the rows and the loaded inputs of each block."""
        for i, rows in enumerate(self._blocks):
            data = self._kept.get(i)
            if data is None:
                inputs = self.inputs[rows.cpu().numpy()]
                data = self.domain.load(inputs, self.noise.device)
            if i < self._n_kept:
                self._kept[i] = data
            yield rows, data

    @torch.no_grad()
    def map(self, function: Callable[[Tensor, Any], Sequence[Tensor]]) -> list[Tensor]:
        """Apply a function to each block, and join its results in the rows' order."""
        results = [function(rows, data) for rows, data in self]
        order = torch.cat(self._blocks).argsort()
        return [torch.cat(parts)[order] for parts in zip(*results, strict=True)]


class Trained(NamedTuple):
    """The outcome of training one stage."""

    expert: Expert
    blind: Expert  # as it was before it saw the held-out rows
    net: NeuralNet


@dataclass(frozen=True)
class Trainer:
    """Pre-trains a stage's network as RBMs, then fine-tunes it."""

    noise: Noise
    n_steps: int
    pretrain_steps: int
    batch_size: int
    learning_rate: float
    callbacks: Sequence[Any] | None
    verbose: bool

    def train(
        self,
        stage: Stage,
        draw: Callable[[Expert, int, bool], Iterator[Batch]],
        title: str,
    ) -> Trained:
        """Train on the batches of `draw`, at first without the held-out rows."""
        network = stage.build_network().to(self.noise.device, self.noise.dtype)
        expert = blind = Expert(stage, network)
        early = draw(expert, self.batch_size, False)

        def batches() -> Iterator[Batch]:
            nonlocal blind
            yield from islice(early, round(BLIND_SHARE * self.n_steps))
            blind = Expert(stage, deepcopy(network))
            yield from draw(expert, self.batch_size, True)

        with tqdm(total=self.n_steps, desc=title, disable=not self.verbose) as bar:
            views = torch.cat([x for x, _ in islice(early, PRETRAINING_BATCHES)])
            network.pretrain(views, self.pretrain_steps, self.noise)
            net = make_net(
                network,
                self.n_steps,
                self.learning_rate,
                self.callbacks,
                self.noise.device,
            )
            fine_tune(net, batches(), self.n_steps, bar.update)
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise ValueError(f"Training diverged at {title}; lower learning_rate.")
        return Trained(expert, blind, net)
