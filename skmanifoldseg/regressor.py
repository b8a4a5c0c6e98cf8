"""The non-rigid stage: move every point to the object's border."""

from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from skorch import NeuralNet
from torch import Tensor

from ._base import Step, StrOptions
from ._dbn.training import make_net
from ._network_step import NetworkStep
from ._search.beam import MAX_HANDED_ON, Beam, fuse
from ._search.samples import Sampler
from ._search.stepping import climb
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._typing import Seed
from .detector import DBNRigidDetector

__all__ = ["DBNContourRegressor"]

MAX_STRIPS = 128  # refined at once; this bounds the memory


class DBNContourRegressor(NetworkStep):
    """Refine contours with a deep belief network that reads profiles across them.

    The network sees the grey profiles along all the normals of a contour together,
    and moves each point across and along the contour. It starts from the detector's
    fused result; with no detector before it, from each start, and then it fuses by
    its own confidence.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int, default=(16, 64)
        The channels of the convolutions over the profiles, and of those round the
        contour. With ``network="lines"``, any number of dense layers.
    network : {"strip", "lines"}, default="strip"
        ``"lines"`` is the paper's regressor, which sees one profile at a time and
        moves points only along their normals.
    fusion : {"consensus", "mean"}, default="consensus"
        ``"mean"`` is the paper's: the detector's best 64 hypotheses are refined, and
        averaged by the detector's confidence.
    activation : {"relu", "logistic"}, default="relu"
        The hidden units.
    n_passes : int or "auto", default="auto"
        How often a contour is refined. ``"auto"`` is 2, or 1 with ``network="lines"``.
    n_steps : int or "auto", default="auto"
        The training batches. ``"auto"`` is 3,500 for 150 images or more, and fewer
        for smaller sets.
    pretrain : bool, default=True
        Whether the feature layers are first trained as restricted Boltzmann machines.
    batch_size : int, default=32
        The contours in a training batch.
    learning_rate : float, default=0.003
        The peak rate of AdamW.
    callbacks : list of skorch callbacks, default=None
        They are copied, and the copies are in ``net_.callbacks_``. An epoch is 50
        batches. There is no validation split, so monitor ``"train_loss"``. An
        ``LRScheduler`` replaces the default warm-up and linear decay.
    device : str, default="cpu"
        The torch device. A fitted model predicts on the CPU where it is missing.
    verbose : bool, default=False
        Whether `fit` shows progress bars.
    random_state : int, RandomState instance or None, default=None
        The seed. The global NumPy and torch generators are never used.

    Attributes
    ----------
    net_ : skorch.NeuralNet
        The trained net. After loading, its history has the epochs' numbers but not
        the batches'.
    n_steps_ : int
        The training batches asked for; a callback may have stopped sooner.
    n_features_in_ : int
        The number of columns, when fitted on a table.

    See Also
    --------
    make_segmenter : Builds the whole pipeline.

    Examples
    --------
    >>> from skmanifoldseg import DBNContourRegressor
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(8, random_state=0)
    >>> model = DBNContourRegressor(n_steps=100, random_state=0)
    >>> len(model.fit(images, contours).net_.history)
    2
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkStep._parameter_constraints,
        "network": [StrOptions({"strip", "lines"})],
        "callbacks": [list, tuple, None],
    }
    _full_steps = 3500

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (16, 64),
        *,
        network: str = "strip",
        fusion: str = "consensus",
        activation: str = "relu",
        n_passes: int | str = "auto",
        n_steps: int | str = "auto",
        pretrain: bool = True,
        batch_size: int = 32,
        learning_rate: float = 3e-3,
        callbacks: Sequence[Any] | None = None,
        device: str = "cpu",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.network = network
        self.fusion = fusion
        self.activation = activation
        self.n_passes = n_passes
        self.n_steps = n_steps
        self.pretrain = pretrain
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.callbacks = callbacks
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def _check_options(self) -> None:
        super()._check_options()
        if self.network == "strip" and len(self.hidden_layer_sizes) != 2:
            raise ValueError(
                f'With network="strip", hidden_layer_sizes must be two widths, not '
                f"{self.hidden_layer_sizes}."
            )

    def _default_earlier_steps(self) -> list[Step]:
        detector = DBNRigidDetector(
            device=self.device, verbose=self.verbose, random_state=self.random_state
        )
        return [detector]

    def _incoming(self, state: SearchState) -> Beam:
        """Give the detector's hypotheses or, without them, evenly chosen starts."""
        if state.hypotheses is None or state.scores is None:
            stride = -(-len(state.starts) // MAX_HANDED_ON)
            return self._places(state, state.starts[::stride]).beam(len(state))
        scores = self._tensor(state.scores)
        return Beam(self._tensor(state.hypotheses), scores, torch.zeros_like(scores))

    def _train(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> None:
        if self.fusion == "mean" and state.hypotheses is None:
            raise ValueError(
                'fusion="mean" weighs by the detector\'s confidence, so it cannot be '
                'used with rigid="passthrough"; set fusion="consensus".'
            )
        lines = self.network == "lines"
        stage = self._domain.contour_stage(self._sizes, self.activation, lines)
        # With no detector, this network must learn to tell good starts from bad.
        arrived = 0.4 if state.hypotheses is None else 0.1
        arrivals = self._incoming(state).points
        sampler = Sampler(training, arrivals, arrived, elsewhere=0, stepped=0)
        self._expert, self.net_ = trainer.train(stage, sampler.batches, "contour")
        self._n_passes = self._passes(auto=1 if lines else 2)
        self._history = [
            {k: np.array(v).item() for k, v in epoch.items() if isinstance(v, Real)}
            for epoch in self.net_.history
        ]

    @cached_property
    def net_(self) -> NeuralNet:
        """The skorch net; a loaded model rebuilds it when it is first asked for."""
        check_is_fitted(self)
        net = make_net(
            self._expert.network,
            self.n_steps_,
            self.learning_rate,
            self.callbacks,
            self._device,
        )
        net.history.extend({**epoch, "batches": []} for epoch in self._history)
        return net

    def _search(self, state: SearchState) -> SearchState:
        incoming = self._incoming(state)
        if state.guess is not None and self._fusion == "consensus":
            fused = self._tensor(state.guess)[:, None]
            incoming = incoming.best(1)._replace(points=fused)

        def search(rows: slice, data: Any) -> dict[str, Tensor]:
            before = incoming.rows(rows)
            beam = climb(self._domain, self._expert, data, before, self._n_passes)
            if self._fusion == "mean":
                beam = beam._replace(scores=before.scores)
            best = beam.best(1)
            return {
                "guess": fuse(self._domain, beam, self._fusion),
                "hypotheses": best.points,
                "scores": best.scores,
            }

        max_rows = MAX_STRIPS // incoming.scores.shape[1]
        return self._in_chunks(state, [self._expert], max_rows, search)

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "net_"}
