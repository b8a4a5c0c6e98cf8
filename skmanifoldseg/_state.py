"""What one step of the pipeline hands to the next."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ._atlas.atlas import Atlas
from ._frame import Frame
from ._typing import Array


@dataclass(frozen=True, eq=False, repr=False)
class SearchState:
    """The images, and what is known so far about the contour in each.

    Each step's ``transform`` returns one. ``np.asarray(state)`` is the best guess so
    far, of shape ``(n, 2 * S)``, in each image's own pixels; `shape` and `dtype`
    describe that array. A state has a length and can be indexed by rows. Its fields
    are the steps' own business: :func:`segment` gives the results by name.
    """

    inputs: Array  # a table, or an object array of images
    frame: Frame
    atlas: Atlas
    starts: Array  # the members of the atlas that the search starts from
    # What the networks found: one row an input, in the frame. See `Findings`.
    findings: dict[str, Array] = field(default_factory=dict)
    stamp: str | None = None  # of the fit that made the findings
    wanted: tuple[str, ...] = ()  # the findings that are made only on request
    trial: Any = None  # in fitting, the last step's results on held-out rows
    # A small batch of inputs as the last step prepared it, to spare the next one.
    loaded: dict[Any, Any] = field(default_factory=dict)

    __array_ufunc__ = None  # arithmetic on a state is a mistake

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of ``np.asarray(self)``."""
        return len(self), self.atlas.charts.means.shape[1]

    @property
    def dtype(self) -> np.dtype[np.float64]:
        """The type of ``np.asarray(self)``."""
        return np.dtype(np.float64)

    def _best_guess(self) -> Array:
        """Give the best guess so far, in the layout that ``fit`` got."""
        guess = self.findings.get("guess")
        if guess is None:
            mean = self.atlas.member_points[self.starts].mean(axis=0)
            guess = np.broadcast_to(mean, self.shape)
        return self.frame.leave(self.inputs, guess)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._best_guess().reshape(self.shape), dtype=dtype)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] not in (Ellipsis, slice(None)):
                raise IndexError("Index a SearchState by rows, or np.asarray(state).")
            key = key[0]
        rows = np.atleast_1d(np.arange(len(self))[key])
        findings = {name: value[rows] for name, value in self.findings.items()}
        return replace(
            self, inputs=self.inputs[rows], findings=findings, trial=None, loaded={}
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "loaded": {}}

    def __repr__(self) -> str:
        return f"SearchState({len(self)} rows, {len(self.starts)} starts)"
