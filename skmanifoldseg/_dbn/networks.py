"""The networks. Each gives a row of one confidence logit, then offsets."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from .layers import Convolution, Dense
from .noise import Noise
from .rbm import ACTIVATIONS, GaussianRBM

MAX_RBM_ROWS = 8192
# The deviation of a pre-trained layer's output that suits gradient descent.
GAINS = {"relu": 0.5, "logistic": 3.0}
DILATIONS = (1, 2, 4, 8)


def _deviation(x: Tensor) -> Tensor:
    return x.std().clamp(min=1e-3)


class BeliefNetwork(nn.Module):
    """A stack of feature layers, which are pre-trained as RBMs, under a linear head."""

    def __init__(self, features: Sequence[Dense], head: Dense, activation: str) -> None:
        super().__init__()
        self.features = nn.ModuleList(features)
        self.head = head
        self.activation = activation

    def activate(self, x: Tensor) -> Tensor:
        """Apply the hidden units' non-linearity."""
        return ACTIVATIONS[self.activation](x)

    def feature_layers(self) -> list[Dense]:
        """Give the feature layers, from the input up."""
        return [layer for layer in self.features if isinstance(layer, Dense)]

    def encode(self, x: Tensor) -> Tensor:
        """Give the top layer of features."""
        for layer in self.features:
            x = self.activate(layer(x))
        return x

    def forward(self, x: Tensor) -> Tensor:
        """Give the confidence and the offsets."""
        return self.head(self.encode(x))

    @torch.no_grad()
    def pretrain(self, x: Tensor, n_steps: int, noise: Noise) -> None:
        """Draw all weights, then train each feature layer on the one below."""
        for layer in self.modules():
            if isinstance(layer, Dense):
                scale = 0.1 / layer.weight.shape[1] ** 0.5
                layer.weight.copy_(scale * noise.normal(*layer.weight.shape))

        for layer in self.feature_layers():
            rows = layer.visible(x[: 4 * MAX_RBM_ROWS // len(layer.visible(x[:1]))])
            rows = rows[noise.permutation(len(rows))[:MAX_RBM_ROWS]]
            mean = rows.mean(0)
            rbm = GaussianRBM(layer.weight.detach().clone(), self.activation)
            rbm.fit((rows - mean) / _deviation(rows - mean), n_steps, noise)
            weight = (
                rbm.weight
                * GAINS[self.activation]
                / _deviation((rows - mean) @ rbm.weight.T)
            )
            layer.weight.copy_(weight)
            layer.bias.copy_(-weight @ mean)
            x = self.activate(layer(x))


def dense_network(sizes: Sequence[int], activation: str) -> BeliefNetwork:
    """Build a fully connected network; `sizes` includes its input and output."""
    *features, head = (Dense(*pair) for pair in pairwise(sizes))
    return BeliefNetwork(features, head, activation)


class LineNetwork(BeliefNetwork):
    """Reads each profile by itself; its output is laid out as `StripNetwork`'s."""

    def __init__(self, n_samples: int, sizes: Sequence[int], activation: str) -> None:
        features = [Dense(*pair) for pair in pairwise([n_samples, *sizes])]
        super().__init__(features, Dense(sizes[-1], 2), activation)

    def forward(self, x: Tensor) -> Tensor:
        """Give the confidence and the offsets, which are zero along the contour."""
        confidence, across = super().forward(x).unbind(-1)
        parts = [confidence.mean(1, keepdim=True), across, torch.zeros_like(across)]
        return torch.cat(parts, dim=1)


class StripNetwork(BeliefNetwork):
    """Reads all the profiles of a contour together, as ``(batch, nodes, samples, 1)``.

    The offsets are a pair for each node: along its normal, where the profile spans
    -`span` to `span`, and along the contour.
    """

    def __init__(
        self,
        n_nodes: int,
        n_samples: int,
        span: float,
        widths: Sequence[int],
        activation: str,
    ) -> None:
        channels, width = widths
        n_places = n_samples // 2
        features = [
            Convolution(1, channels, (3, 4), stride=(1, 2), padding=(0, 1), ring=True),
            Convolution(channels, channels, (3, 3), padding=(0, 1), ring=True),
        ]
        super().__init__(features, Dense(width, n_places + 2), activation)
        self.profile = Dense(n_places * channels, width)
        self.identity = nn.Parameter(torch.zeros(n_nodes, width))
        self.context = nn.ModuleList(Dense(3 * width, width) for _ in DILATIONS)
        self.summary = Dense(width, width)
        self.places: Tensor
        places = torch.linspace(-span, span, n_places)
        self.register_buffer("places", places, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Give the confidence and the offsets."""
        nodes = self.profile(self.encode(x).flatten(2)) + self.identity
        for gap, layer in zip(DILATIONS, self.context, strict=True):
            active = self.activate(nodes)
            # A convolution round the ring; as one matrix product it trains far faster.
            near = torch.cat([active.roll(gap, 1), active, active.roll(-gap, 1)], -1)
            nodes = nodes + layer(near)
            if gap == DILATIONS[1]:
                nodes = nodes + self.summary(active.mean(1, keepdim=True))
        head = self.head(self.activate(nodes))
        across = (head[..., 2:].softmax(-1) * self.places).sum(-1)
        return torch.cat([head[..., :1].mean(1), across, head[..., 1]], dim=1)
