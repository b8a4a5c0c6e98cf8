"""The training set, and the loop that trains every network on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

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


class TrainingSet:
    """Inputs and targets in blocks, of which only a bounded number stay loaded."""

    def __init__(
        self,
        domain: Domain,
        inputs: Array,
        targets: Array,
        members: Array,
        noise: Noise,
    ) -> None:
        self.domain, self.inputs, self.noise = domain, inputs, noise
        self.targets, self.members = (
            torch.tensor(points, dtype=noise.dtype, device=noise.device)
            for points in (targets, members)
        )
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
        self, stage: Stage, draw: Callable[[Expert, int], Iterator[Batch]], title: str
    ) -> tuple[Expert, NeuralNet]:
        """Train on the batches of `draw`; give the expert and its skorch net."""
        network = stage.build_network().to(self.noise.device, self.noise.dtype)
        expert = Expert(stage, network)
        batches = draw(expert, self.batch_size)
        with tqdm(total=self.n_steps, desc=title, disable=not self.verbose) as bar:
            views = torch.cat([x for x, _ in islice(batches, PRETRAINING_BATCHES)])
            network.pretrain(views, self.pretrain_steps, self.noise)
            net = make_net(
                network,
                self.n_steps,
                self.learning_rate,
                self.callbacks,
                self.noise.device,
            )
            fine_tune(net, batches, self.n_steps, bar.update)
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise ValueError(f"Training diverged at {title}; lower learning_rate.")
        return expert, net
