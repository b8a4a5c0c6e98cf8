"""Where a search moves, and places in it."""

from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from .beam import Beam


class Space(Protocol):
    """Patches with coordinates: the manifold's charts, or the pose space."""

    @property
    def low(self) -> Tensor:
        """The least coordinates ``(P, M)`` of the training set in each patch."""

    @property
    def high(self) -> Tensor:
        """The greatest."""

    def points(self, patch: Any, coordinates: Any, xp: Any) -> Any:
        """Map coordinates ``(..., M)`` to targets ``(..., D)``."""

    def project(self, patch: Any, points: Any, xp: Any) -> Any:
        """Move targets into the space."""


class Places(NamedTuple):
    """K places in a space."""

    space: Space
    patches: Tensor  # (K,)
    coordinates: Tensor  # (K, M)

    def beam(self, n: int) -> Beam:
        """Give them as the starts of n inputs."""
        points = self.space.points(self.patches, self.coordinates, torch)
        return Beam.start(points, self.patches, n)
