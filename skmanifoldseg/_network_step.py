"""What the detector and the contour regressor share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from ._base import Interval, Step, StrOptions
from ._dbn.noise import Noise
from ._dbn.rbm import ACTIVATIONS
from ._domain.base import Domain
from ._domain.images import ImageDomain
from ._domain.tables import TableDomain
from ._search.space import Places
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._typing import Array, Seed
from ._validation.inputs import check_targets

CHUNK_BYTES = 2**25
PRETRAIN_STEPS = 60

Count = Interval(Integral, 1, None, closed="left")


@cache
def _is_present(device: str) -> bool:
    """Whether this machine has the device."""
    try:
        parsed = torch.device(device)
        module = torch.get_device_module(parsed)
    except RuntimeError:  # torch knows no such device
        return False
    return module.is_available() and (parsed.index or 0) < module.device_count()


class NetworkStep(MultiOutputMixin, RegressorMixin, Step):
    """A step that moves hypotheses with deep belief networks."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden_layer_sizes": [tuple, list],
        "activation": [StrOptions(set(ACTIVATIONS))],
        "n_passes": [Count, StrOptions({"auto"})],
        "fusion": [StrOptions({"consensus", "mean"})],
        "n_steps": [Count, StrOptions({"auto"})],
        "pretrain": ["boolean"],
        "batch_size": [Count],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "device": [str],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }
    _full_steps: ClassVar[int]  # what n_steps="auto" gives a large training set

    hidden_layer_sizes: Sequence[int]
    fusion: str
    n_passes: int | str
    n_steps: int | str
    pretrain: bool
    batch_size: int
    learning_rate: float
    device: str
    verbose: bool
    random_state: Seed

    def _default_earlier_steps(self) -> list[Step]:
        """Give the steps that plain input must pass through first."""
        raise NotImplementedError

    def _train(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> None:
        raise NotImplementedError

    def _search(self, state: SearchState) -> SearchState:
        raise NotImplementedError

    def _check_options(self) -> None:
        """Check what the declared constraints cannot."""
        sizes = self.hidden_layer_sizes
        if not sizes or not all(Count.is_satisfied_by(size) for size in sizes):
            raise ValueError(f"hidden_layer_sizes must be positive integers: {sizes}.")
        if not _is_present(self.device):
            raise ValueError(f"device={self.device!r} is not available here.")

    @property
    def _sizes(self) -> tuple[int, ...]:
        return tuple(int(size) for size in self.hidden_layer_sizes)

    def _passes(self, auto: int) -> int:
        return auto if self.n_passes == "auto" else int(self.n_passes)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the networks.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, n_features)
            The output of the step before. Given plain images or a table, the earlier
            steps are built from their defaults.
        y : array-like of shape (n, S, 2) or (n, 2 * S)
            The contours; for a table, any numeric targets.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return self._fit_or_keep(X, y)

    def _fit(self, X: Any, y: Any) -> None:
        self._check_options()
        earlier = [] if isinstance(X, SearchState) else self._default_earlier_steps()
        for step in earlier:
            X = step.fit_transform(X, y)
        self._remember(X.atlas, *earlier)

        targets = check_targets(X, y)
        self._domain: Domain
        if X.frame.size is None:
            self._domain = TableDomain.fit(X.inputs, targets)
        else:
            self._domain = ImageDomain.fit(X.frame, targets)

        self._fusion = self.fusion
        effort = self._domain.effort(len(X))
        auto = self.n_steps == "auto"
        self.n_steps_ = round(self._full_steps * effort) if auto else int(self.n_steps)
        noise = Noise.seeded(self.random_state, self._domain.dtype, self.device)
        trainer = Trainer(
            noise,
            self.n_steps_,
            min(PRETRAIN_STEPS, self.n_steps_ // 4 + 1) if self.pretrain else 0,
            int(self.batch_size),
            self.learning_rate * self._domain.pace,
            getattr(self, "callbacks", None),
            bool(self.verbose),
        )
        members = X.atlas.member_points()
        training = TrainingSet(self._domain, X.inputs, targets, members, noise)
        self._train(X, training, trainer)

    @property
    def _device(self) -> str:
        """Where to predict: a model from a GPU must also run on a laptop."""
        return self.device if _is_present(self.device) else "cpu"

    def _tensor(self, array: Array) -> Tensor:
        dtype = self._domain.dtype if array.dtype.kind == "f" else None
        return torch.tensor(array, dtype=dtype, device=self._device)

    def _places(self, state: SearchState, members: Array | slice) -> Places:
        """Give members of the atlas as tensors."""
        atlas = state.atlas
        return Places(
            atlas.charts.convert(self._tensor),
            self._tensor(atlas.patches[members]),
            self._tensor(atlas.coordinates[members]),
        )

    def _in_chunks(
        self,
        state: SearchState,
        experts: Sequence[Any],
        max_rows: int,
        search: Callable[[slice, Any], dict[str, Tensor]],
    ) -> SearchState:
        """Add to the state what `search` finds in a few loaded rows at a time."""
        for expert in experts:
            expert.move_to(self._device)
        size = max(1, min(max_rows, CHUNK_BYTES // self._domain.row_bytes))
        # Steps that were fitted on one manifold prepare their inputs alike.
        key, whole = self._device, size >= len(state)
        found: dict[str, Any] = {}
        for rows in gen_batches(len(state), size):
            data = state.loaded.get(key) if whole else None
            with torch.inference_mode():
                if data is None:
                    data = self._domain.load(state.inputs[rows], self._device)
                parts = search(rows, data)
            for name, part in parts.items():
                if name not in found:
                    found[name] = np.empty((len(state), *part.shape[1:]))
                found[name][rows] = part.cpu().numpy()
        return replace(state, **found, loaded={key: data} if whole else {})

    def transform(self, X: Any) -> SearchState:
        """Search, and hand on what was found.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, n_features)
            Input of the kind that `fit` got.

        Returns
        -------
        SearchState
            The inputs with their ranked hypotheses.
        """
        check_is_fitted(self)
        return self._search(self._as_state(X))

    def predict(self, X: Any) -> Array:
        """Give the contour in each image.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, n_features)
            Input of the kind that `fit` got.

        Returns
        -------
        ndarray of shape (n, S, 2) or (n, 2 * S)
            The points, in each image's own pixels and the layout that `fit` got.
        """
        return self.transform(X).best_guess()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the mean Dice coefficient of the predictions; for a table, R².

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, n_features)
            Input of the kind that `fit` got.
        y : array-like of shape (n, S, 2) or (n, 2 * S)
            The true contours.
        sample_weight : array-like of shape (n,), default=None
            The weight of each image in the mean.

        Returns
        -------
        float
            The score; 1 is perfect.
        """
        state = self.transform(X)
        return self._domain.score(state.inputs, y, state.best_guess(), sample_weight)
