"""Fitted arrays, as the tensors that a computation needs."""

from typing import Any

import torch
from torch import Tensor

from ._typing import Array


class Constants:
    """Arrays as tensors that follow their partners' device and type."""

    def __init__(self, *arrays: Array) -> None:
        self._arrays = arrays
        self._kept: dict[Any, list[Tensor]] = {}

    def like(self, x: Tensor) -> list[Tensor]:
        """Give the tensors."""
        key = x.device, x.dtype
        if key in self._kept:
            return self._kept[key]
        # What is made for inference or export would not serve in training.
        with torch.inference_mode(False):
            tensors = [
                torch.tensor(array.copy(), dtype=x.dtype, device=x.device)
                for array in self._arrays
            ]
        if not torch.compiler.is_exporting():
            self._kept[key] = tensors
        return tensors
