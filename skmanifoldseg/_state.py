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
    # The rest has one row an input, is in the frame, and comes from the networks.
    guess: Array | None = None  # (n, D)
    hypotheses: Array | None = None  # (n, K, D), best first
    scores: Array | None = None  # (n, K), their log confidence
    rigid_guess: Array | None = None  # (n, D)
    proposals: Array | None = None  # (n, P, D), the best of each patch
    proposal_scores: Array | None = None  # (n, P)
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

    def best_guess(self) -> Array:
        """Give the best guess so far, in the layout that ``fit`` got."""
        guess = self.guess
        if guess is None:
            mean = self.atlas.member_points(self.starts).mean(axis=0)
            guess = np.broadcast_to(mean, self.shape)
        return self.frame.leave(self.inputs, guess)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.best_guess().reshape(self.shape), dtype=dtype)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, key: Any) -> Self:
        if isinstance(key, tuple):
            if len(key) != 2 or key[1] not in (Ellipsis, slice(None)):
                raise IndexError("Index a SearchState by rows, or np.asarray(state).")
            key = key[0]
        rows = np.atleast_1d(np.arange(len(self))[key])
        taken = {
            name: value[rows]
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and name != "starts"
        }
        return replace(self, **taken, loaded={})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "loaded": {}}

    def __repr__(self) -> str:
        return f"SearchState({len(self)} rows, {len(self.starts)} starts)"
