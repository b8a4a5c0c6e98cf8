"""The networks. Each gives a row of one confidence logit, then offsets.

The contour networks add the logarithm of the error that they expect in each offset.
"""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .layers import Convolution, Dense, grid_patches, ring_runs, runs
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
        self.activate = ACTIVATIONS[activation]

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
            rows = layer.visible(x)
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


def window_network(
    side: int, n_channels: int, n_filters: int, sizes: Sequence[int], activation: str
) -> BeliefNetwork:
    """Build a network on square windows; `sizes` includes its output."""
    if not n_filters:
        return dense_network([side**2 * n_channels, *sizes], activation)
    lines = runs(side, 4, stride=2)
    filters = Convolution(n_channels, n_filters, grid_patches(lines, lines))
    network = dense_network([filters.n_patches * n_filters, *sizes], activation)
    network.features.insert(0, filters)
    return network


def _contour_rows(confidence: Tensor, offsets: Tensor, errors: Tensor) -> Tensor:
    """Lay out ``(n, N, 1)``, ``(n, N, 2)`` and ``(n, N, 2)`` as rows."""
    return torch.cat([confidence.mean(1), offsets.flatten(1), errors.flatten(1)], 1)


class LineNetwork(BeliefNetwork):
    """Reads each profile by itself, and gives no offsets along the contour."""

    def __init__(self, n_values: int, sizes: Sequence[int], activation: str) -> None:
        features = [Dense(*pair) for pair in pairwise([n_values, *sizes])]
        super().__init__(features, Dense(sizes[-1], 4), activation)

    def forward(self, x: Tensor) -> Tensor:
        """Give the confidence, the offsets and their errors."""
        head = super().forward(x).view(*x.shape[:2], 4)
        confidence, across, errors = head.split([1, 1, 2], -1)
        return _contour_rows(confidence, F.pad(across, (0, 1)), errors)


class StripNetwork(BeliefNetwork):
    """Reads all the profiles of a contour together.

    Its input has the `shape` (nodes, samples, channels). The offsets are a pair for
    each node: along its normal, where the profile spans -`span` to `span`, and along
    the contour.
    """

    def __init__(
        self,
        shape: tuple[int, int, int],
        span: float,
        widths: Sequence[int],
        activation: str,
    ) -> None:
        n_nodes, n_samples, n_channels = shape
        *n_filters, width = widths
        self.n_places, ring = n_samples // 2, ring_runs(n_nodes)
        halving = grid_patches(ring, runs(n_samples, 4, stride=2, padding=1))
        keeping = grid_patches(ring, runs(self.n_places, 3, padding=1))
        features = [
            Convolution(n_channels, n_filters[0], halving),
            *(Convolution(*pair, keeping) for pair in pairwise(n_filters)),
        ]
        super().__init__(features, Dense(width, self.n_places + 4), activation)
        self.profile = Dense(self.n_places * n_filters[-1], width)
        self.identity = nn.Parameter(torch.zeros(n_nodes, width))
        self.context = nn.ModuleList(
            Convolution(width, width, ring_runs(n_nodes, gap)) for gap in DILATIONS
        )
        self.summary = Dense(width, width)
        self.places: Tensor
        places = torch.linspace(-span, span, self.n_places)[:, None]
        self.register_buffer("places", places, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """Give the confidence, the offsets and their errors."""
        shape = -1, *self.identity.shape
        nodes = self.profile(self.encode(x)).view(shape) + self.identity
        for i, layer in enumerate(self.context):
            active = self.activate(nodes)
            nodes = nodes + layer(active).view(shape)
            if i == 1:
                nodes = nodes + self.summary(active.mean(1))[:, None]
        head = self.head(self.activate(nodes)).view(-1, shape[1], self.n_places + 4)
        confidence, votes, along, errors = head.split([1, self.n_places, 1, 2], -1)
        across = votes.softmax(-1) @ self.places
        return _contour_rows(confidence, torch.cat([across, along], -1), errors)
