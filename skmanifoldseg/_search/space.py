"""Where a search moves, and places in it."""

from typing import Any, NamedTuple, Protocol

from torch import Tensor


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


class Places(NamedTuple):
    """K places in a space."""

    space: Space
    patches: Tensor  # (K,)
    coordinates: Tensor  # (K, M)
    points: Tensor  # (K, D)
