"""What the detector and the contour regressor share."""

import warnings
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import torch
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from ._base import Interval, Step, StrOptions
from ._calibration import Calibration
from ._dbn.noise import Noise
from ._dbn.rbm import ACTIVATIONS
from ._domain.base import Domain
from ._domain.images import ImageDomain
from ._domain.scene import describe_scene
from ._domain.tables import TableDomain
from ._exceptions import ObjectNotFoundWarning
from ._records import pack
from ._search.space import Places
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._trial import Trial
from ._typing import Array, Seed
from ._validation.inputs import check_targets

CHUNK_BYTES = 2**25
PRETRAIN_STEPS = 60
TRIAL_ROWS = 8
HANDED_ON = {
    *("expected", "guess", "hypotheses", "scores"),
    *("evidence", "strangeness", "novelty"),
}

# What the steps know of n inputs, in the frame:
#   expected (n, K, D), where a tracker has the detector start;
#   guess, rigid_guess (n, D); hypotheses (n, K, D), best first, with scores (n, K);
#   if wanted, proposals (n, P, D) with proposal_scores (n, P), and paths (n, K, T, 2);
#   for images, strangeness (n,), evidence (n, E) and errors (n, S), which calibration
#   turns, with the picture's novelty (n,), into found (n,), confidence (n,) and
#   point_std (n, S).
Findings = dict[str, Tensor]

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
        "calibration_fraction": [Interval(Real, 0, 0.5, closed="both")],
        "batch_size": [Count],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "device": [str],
        "verbose": ["verbose"],
        "random_state": ["random_state"],
    }
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True}
    _full_steps: ClassVar[int]  # what n_steps="auto" gives a large training set

    hidden_layer_sizes: Sequence[int]
    fusion: str
    n_passes: int | str
    n_steps: int | str
    pretrain: bool
    calibration_fraction: float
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
    ) -> tuple[Any, Any]:
        """Give the searcher, and one that has not seen the held-out rows."""
        raise NotImplementedError

    def _starts(self, state: SearchState) -> Any:
        """Give what all rows of a state start from."""
        raise NotImplementedError

    def _max_rows(self, starts: Any) -> int:
        """Give the most rows to search at once."""
        raise NotImplementedError

    def _search(
        self, data: Any, starts: Any, known: Findings, n: int, wanted: Container[str]
    ) -> Findings:
        """Search n loaded rows, given what the step before found in them."""
        raise NotImplementedError

    def _check_options(self) -> None:
        super()._check_options()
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

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Train the networks.

        Parameters
        ----------
        X : SearchState, images, or array-like of shape (n, n_features)
            The output of the step before. Given plain images or a table, the earlier
            steps are built from their defaults.
        y : array-like of shape (n, S, 2) or (n, 2 * S)
            The contours; for a table, any numeric targets.
        groups : array-like of shape (n,), default=None
            The subject of each image. Calibration holds out whole subjects; without
            this, related images make the confidence too high.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit_or_keep(X, y, groups)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> SearchState:
        """Train the networks, and search the training set.

        Parameters
        ----------
        X, y, groups
            As for `fit`.

        Returns
        -------
        SearchState
            As from `transform`. It also tells the next step which rows to hold out.
        """
        trial = self._fit_or_keep(X, y, groups)
        return replace(self.transform(X), trial=trial)

    def _fit(self, X: Any, y: Any, *metadata: Any) -> Trial | None:
        (groups,) = metadata
        earlier = [] if isinstance(X, SearchState) else self._default_earlier_steps()
        for step in earlier:
            routed = {"groups": groups} if isinstance(step, NetworkStep) else {}
            X = step.fit_transform(X, y, **routed)
        self._remember(X.atlas, *earlier)
        self._follows = X.stamp

        targets = check_targets(X, y)
        self._domain: Domain
        if X.frame.size is None:
            self._domain = TableDomain.fit(X.inputs, targets)
        else:
            self._domain = ImageDomain.fit(X.frame, X.inputs, targets)

        self._fusion = self.fusion
        trainer = self._trainer(len(X))
        trial, held_out = X.trial, np.zeros(len(X), dtype=bool)
        if isinstance(self._domain, ImageDomain):
            share = self.calibration_fraction
            trial = trial or Trial.draw(len(X), groups, share, trainer.noise)
            held_out = trial.held_out
        members = X.atlas.member_points
        training = TrainingSet(
            self._domain, X.inputs, targets, members, held_out, trainer.noise
        )
        self._calibration: Calibration | None = None
        # The blind searcher stands in until it has been calibrated.
        searcher, self._searcher = self._train(X, training, trainer)
        if trial is not None:
            trial = self._calibrate(X, training, targets, trial)
        self._searcher = searcher
        # Any change to the images, the settings or the seed shows in the calibration.
        self._stamp = joblib.hash(pack(self._calibration))
        return trial

    def _trainer(self, n_samples: int) -> Trainer:
        effort = self._domain.effort(n_samples)
        auto = self.n_steps == "auto"
        self.n_steps_ = round(self._full_steps * effort) if auto else int(self.n_steps)
        return Trainer(
            Noise.seeded(self.random_state, self._domain.dtype, self.device),
            self.n_steps_,
            min(PRETRAIN_STEPS, self.n_steps_ // 4 + 1) if self.pretrain else 0,
            int(self.batch_size),
            self.learning_rate * self._domain.pace,
            getattr(self, "callbacks", None),
            bool(self.verbose),
        )

    def _calibrate(
        self, state: SearchState, training: TrainingSet, targets: Array, trial: Trial
    ) -> Trial:
        """Try the searcher on the trial's cases, and learn what its scores mean."""
        cases = trial.cases
        known = trial.findings or state[cases].findings
        # The chunks decide how images are spoiled, so all steps must cut alike.
        chunks = trial.chunks(training, self._chunk_rows(TRIAL_ROWS))
        findings = self._collect(self._starts(state), known, len(cases), chunks, ())
        real = np.arange(len(cases)) < len(trial.rows)
        (scenes,) = training.map(lambda _, data: [describe_scene(data)])
        self._calibration = Calibration.fit(findings, targets[cases], real, scenes)
        return replace(trial, findings=findings)

    @property
    def _device(self) -> str:
        """Where to predict: a model from a GPU must also run on a laptop."""
        return self.device if _is_present(self.device) else "cpu"

    def _tensor(self, array: Array) -> Tensor:
        dtype = self._domain.dtype if array.dtype.kind == "f" else None
        return torch.as_tensor(array.copy(), dtype=dtype, device=self._device)

    def _places(self, state: SearchState, members: Array | slice) -> Places:
        """Give members of the atlas as tensors."""
        atlas = state.atlas
        arrays = atlas.patches, atlas.coordinates, atlas.member_points
        tensors = (self._tensor(array[members]) for array in arrays)
        return Places(atlas.charts.convert(self._tensor), *tensors)

    def _find(
        self, data: Any, starts: Any, known: Findings, n: int, wanted: Container[str]
    ) -> Findings:
        """Search n loaded rows, and judge the results."""
        findings = self._search(data, starts, known, n, wanted)
        if self._calibration is None:
            return findings
        return findings | self._calibration.judge(data, known | findings)

    def _chunk_rows(self, most: int) -> int:
        return max(1, min(most, CHUNK_BYTES // self._domain.row_bytes))

    def _collect(
        self,
        starts: Any,
        known: dict[str, Array],
        n: int,
        chunks: Iterable[tuple[slice, Any]],
        wanted: Container[str],
    ) -> dict[str, Array]:
        """Add to what is known of n rows what is found in each loaded chunk of them."""
        for expert in self._searcher.experts:
            expert.move_to(self._device)
        findings: dict[str, Array] = {}
        with torch.inference_mode():
            for rows, data in chunks:
                given = {k: self._tensor(known[k][rows]) for k in HANDED_ON & {*known}}
                parts = self._find(data, starts, given, rows.stop - rows.start, wanted)
                for name, tensor in parts.items():
                    part = tensor.cpu().numpy()
                    if name not in findings:
                        findings[name] = np.empty((n, *part.shape[1:]), part.dtype)
                    findings[name][rows] = part
                del data  # so that the next chunk reuses its memory, which is quicker
        return known | findings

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
        state, device = self._as_state(X), self._device
        if state.stamp != self._follows:
            raise ValueError(
                f"{type(self).__name__} was not fitted after the detector that is now "
                "before it; fit the whole pipeline again."
            )
        if isinstance(self._domain, ImageDomain) and "guess" not in state.findings:
            self._domain.check_colour(state.inputs)
        n, starts = len(state), self._starts(state)
        size, loaded = self._chunk_rows(self._max_rows(starts)), {}
        chunks: Iterable[tuple[slice, Any]]
        if n <= size:
            # Steps that were fitted on one manifold prepare their inputs alike.
            loaded = state.loaded or {device: self._domain.load(state.inputs, device)}
        if device in loaded:
            chunks = [(slice(0, n), loaded[device])]
        else:
            load, batches = self._domain.load, gen_batches(n, size)
            chunks = ((rows, load(state.inputs[rows], device)) for rows in batches)
        findings = self._collect(starts, state.findings, n, chunks, state.wanted)
        return replace(
            state, findings=findings, stamp=self._stamp, trial=None, loaded=loaded
        )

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

        Warns
        -----
        ObjectNotFoundWarning
            Once, naming the images that do not seem to show the object.
        """
        state = self.transform(X)
        if "found" in state.findings and not state.findings["found"].all():
            rows = np.flatnonzero(~state.findings["found"])
            # `warn` would show only the first of a loop's equal warnings.
            warning = ObjectNotFoundWarning(rows.tolist())
            warnings.warn_explicit(warning, type(warning), __name__, 0)
        return state._best_guess()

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
        return self._domain.score(state.inputs, y, state._best_guess(), sample_weight)
