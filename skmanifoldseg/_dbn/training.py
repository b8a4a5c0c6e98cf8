"""Fine-tuning through skorch."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from typing import Any, Self

import torch
import torch.nn.functional as F
from skorch import NeuralNet
from skorch.callbacks import Callback, LRScheduler
from torch import Tensor, nn
from torch.utils.data import IterableDataset

Batch = tuple[Tensor, Tensor]

STEPS_PER_EPOCH = 50
WEIGHT_DECAY = 0.25
WARM_UP = 0.05


class SearchLoss(nn.Module):
    """Cross-entropy on the confidence, and smooth L1 on offsets that can be known.

    A target row is the confidence, the weight of the offsets, then the offsets; for
    a plain classifier it is the confidence alone. Outputs past the offsets are the
    log scales of Laplace distributions of their errors.
    """

    def forward(self, output: Tensor, target: Tensor) -> Tensor:
        """Give the mean loss."""
        loss = F.binary_cross_entropy_with_logits(output[:, 0], target[:, 0])
        if output.shape[1] == 1:
            return loss
        weights, wanted = target[:, 1], target[:, 2:]
        offsets, *errors = output[:, 1:].split(wanted.shape[1], 1)
        misses = 2 * F.smooth_l1_loss(offsets, wanted, reduction="none", beta=0.1)
        if errors:
            # The floor bounds the likelihood where targets do not vary.
            actual = (offsets.detach() - wanted).abs() + 0.01
            misses = misses + 0.2 * (actual * (-errors[0]).exp() + errors[0])
        return loss + (misses.mean(1) * weights).mean()


class _Stream(IterableDataset[Batch]):
    """Endless batches, of which each iteration takes one epoch's worth."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[Batch]:
        return islice(self.batches, STEPS_PER_EPOCH)


class _Schedule(Callback):
    """Warm the learning rate up, then lower it linearly to zero."""

    def __init__(self, n_steps: int) -> None:
        self.n_steps = n_steps

    def initialize(self) -> Self:
        self.step_ = 0
        return self

    def on_batch_begin(self, net: NeuralNet, **kwargs: Any) -> None:
        done = (self.step_ + 0.5) / self.n_steps
        for group in net.optimizer_.param_groups:
            group["lr"] = net.lr * max(
                0, min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            )
        self.step_ += 1


def make_net(
    module: nn.Module,
    n_steps: int,
    learning_rate: float,
    callbacks: Sequence[Any] | None,
    device: str,
) -> NeuralNet:
    """Wrap a module in an initialised skorch net that trains on ready-made batches."""
    # skorch writes to callbacks, and an estimator's parameters must not change.
    callbacks = deepcopy(list(callbacks or []))
    unnamed = [item[1] if isinstance(item, tuple) else item for item in callbacks]
    if not any(isinstance(item, LRScheduler) for item in unnamed):
        callbacks.insert(0, _Schedule(n_steps))
    return NeuralNet(
        module,
        SearchLoss,
        optimizer=torch.optim.AdamW,
        optimizer__weight_decay=WEIGHT_DECAY,
        optimizer__fused=True,
        lr=learning_rate,
        max_epochs=-(-n_steps // STEPS_PER_EPOCH),
        train_split=None,
        iterator_train__batch_size=None,
        # A loader with no generator of its own draws a seed from the global one.
        iterator_train__generator=torch.Generator(),
        iterator_valid__generator=torch.Generator(),
        callbacks=callbacks,
        predict_nonlinearity=None,
        verbose=0,
        device=device,
    ).initialize()


def fine_tune(
    net: NeuralNet, batches: Iterator[Batch], n_steps: int, on_step: Callable[[], Any]
) -> None:
    """Train the net for `n_steps`, or until one of its callbacks stops it."""

    def counted() -> Iterator[Batch]:
        for batch in islice(batches, n_steps):
            yield batch
            on_step()

    with torch.enable_grad():
        net.partial_fit(_Stream(counted()))
    net.optimizer_.zero_grad()
    # skorch swallows Ctrl-C, which would pass a half-trained network off as fitted.
    # Its early stopping raises the same exception, but only between epochs.
    n_epochs = sum("train_batch_count" in epoch for epoch in net.history)
    may_stop = any(not isinstance(item, _Schedule) for item in net.callbacks)
    if n_epochs < (max(len(net.history), 1) if may_stop else net.max_epochs):
        raise KeyboardInterrupt
