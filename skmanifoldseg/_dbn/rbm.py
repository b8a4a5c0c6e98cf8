"""A restricted Boltzmann machine with Gaussian visible units."""

import torch
from torch import Tensor

from .noise import Noise

ACTIVATIONS = {"relu": torch.relu, "logistic": torch.sigmoid}


class GaussianRBM:
    """An RBM whose visible units have unit variance, trained by contrastive divergence.

    With logistic (binary) hidden units the energy is ``|v - a|² / 2 - h · (W v + b)``.
    Rectified units are the noisy ones of Nair and Hinton (2010).
    """

    def __init__(self, weight: Tensor, activation: str) -> None:
        self.weight = weight
        self.hidden_bias = weight.new_zeros(weight.shape[0])
        self.visible_bias = weight.new_zeros(weight.shape[1])
        self.activation = activation

    def _input(self, visible: Tensor) -> Tensor:
        return torch.addmm(self.hidden_bias, visible, self.weight.T)

    def _sample_hidden(self, total: Tensor, noise: Noise) -> Tensor:
        if self.activation == "logistic":
            return (noise.uniform(*total.shape) < total.sigmoid()).to(total.dtype)
        return (total + total.sigmoid().sqrt() * noise.normal(*total.shape)).relu()

    def fit(
        self, data: Tensor, n_steps: int, noise: Noise, learning_rate: float = 3e-3
    ) -> None:
        """Take steps of CD-1 on batches of standardised rows."""
        activate = ACTIVATIONS[self.activation]
        parameters = [self.weight, self.hidden_bias, self.visible_bias]
        # Adam's steps do not grow with the data's correlations, as plain ones would.
        optimizer = torch.optim.Adam(parameters, learning_rate, fused=True)
        for _ in range(n_steps):
            seen = data[noise.index(len(data), 128)]
            total = self._input(seen)
            sample = self._sample_hidden(total, noise)
            dreamt = torch.addmm(self.visible_bias, sample, self.weight)
            dreamt += noise.normal(*dreamt.shape)
            positive, negative = activate(total), activate(self._input(dreamt))
            self.weight.grad = (negative.T @ dreamt - positive.T @ seen) / len(seen)
            self.hidden_bias.grad = (negative - positive).mean(0)
            self.visible_bias.grad = (dreamt - seen).mean(0)
            optimizer.step()
