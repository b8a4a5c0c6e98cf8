"""The contour step's search: one network, a few times over."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from .._records import Record
from .expert import Advance, Expert


@dataclass(frozen=True, eq=False)
class Refinement(Record, tag="refinement"):
    """Steps every hypothesis `n_passes` times."""

    expert: Expert
    n_passes: int

    @property
    def experts(self) -> list[Expert]:
        """The one expert."""
        return [self.expert]

    def run(self, data: Any, points: Tensor) -> Advance:
        """Give the last step."""
        for _ in range(self.n_passes):
            advance = self.expert.advance(data, points)
            points = advance.points
        return advance
