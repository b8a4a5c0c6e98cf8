"""The non-rigid stage: move every point to the object's border."""

from collections.abc import Container, Sequence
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
from ._domain.images import ImageDomain
from ._network_step import Findings, NetworkStep
from ._search.beam import MAX_HANDED_ON, Beam, fuse
from ._search.refinement import Refinement
from ._search.samples import Sampler
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._typing import Seed
from .detector import DBNRigidDetector

__all__ = ["DBNContourRegressor"]

MAX_STRIPS = 128  # refined at once; this bounds the memory
# Without a detector, the doubt stands for its strangeness; this makes it vary as much.
DOUBT_GAIN = 12


class DBNContourRegressor(NetworkStep):
    """Refine contours with a deep belief network that reads profiles across them.

    The network sees the grey profiles along all the normals of a contour together,
    and moves each point across and along the contour. It starts from the detector's
    fused result; with no detector before it, from each start, and then it fuses by
    its own confidence.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int, default=(16, 16, 64)
        The channels of each convolution over the profiles and, last, of those round
        the contour. With ``network="lines"``, dense layers.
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
        The training batches. ``"auto"`` is 8,000 for 60 images or more, and fewer
        for smaller sets.
    pretrain : bool, default=True
        Whether the feature layers are first trained as restricted Boltzmann machines.
    calibration_fraction : float, default=0.2
        The share of the images, at most 200, on which the confidence is calibrated.
        They join the training only for its last 30%, and are tried on the networks as
        those were before. With 0 it is calibrated on training images, and too high.
        After a detector, the detector's choice holds.
    batch_size : int, default=16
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
    _full_steps = 8000

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (16, 16, 64),
        *,
        network: str = "strip",
        fusion: str = "consensus",
        activation: str = "relu",
        n_passes: int | str = "auto",
        n_steps: int | str = "auto",
        pretrain: bool = True,
        calibration_fraction: float = 0.2,
        batch_size: int = 16,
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
        self.calibration_fraction = calibration_fraction
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.callbacks = callbacks
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def _check_options(self) -> None:
        super()._check_options()
        if self.network == "strip" and len(self.hidden_layer_sizes) < 2:
            raise ValueError(
                'With network="strip", hidden_layer_sizes needs two widths or more: '
                f"{self.hidden_layer_sizes}."
            )

    def _default_earlier_steps(self) -> list[Step]:
        detector = DBNRigidDetector(
            calibration_fraction=self.calibration_fraction,
            device=self.device,
            verbose=self.verbose,
            random_state=self.random_state,
        )
        return [detector]

    def _starts(self, state: SearchState) -> Tensor | None:
        """Give evenly chosen starts, unless a detector has found hypotheses."""
        if "guess" in state.findings:
            return None
        stride = -(-len(state.starts) // MAX_HANDED_ON)
        return self._tensor(state.atlas.member_points[state.starts[::stride]])

    def _train(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> tuple[Refinement, Refinement]:
        starts = self._starts(state)
        if starts is None:
            arrivals, arrived = self._tensor(state.findings["hypotheses"]), 0.1
        elif self.fusion == "mean":
            raise ValueError(
                'fusion="mean" weighs by the detector\'s confidence, so it cannot be '
                'used with rigid="passthrough"; set fusion="consensus".'
            )
        else:
            # With no detector, this network must learn to tell good starts from bad.
            arrivals, arrived = starts.expand(len(state), -1, -1), 0.4
        lines = self.network == "lines"
        stage = self._domain.contour_stage(self._sizes, self.activation, lines)
        sampler = Sampler(training, arrivals, arrived, elsewhere=0, stepped=0)
        expert, blind, self.net_ = trainer.train(stage, sampler.batches, "contour")
        self._history = [
            {k: np.array(v).item() for k, v in epoch.items() if isinstance(v, Real)}
            for epoch in self.net_.history
        ]
        n_passes = self._passes(auto=1 if lines else 2)
        return Refinement(expert, n_passes), Refinement(blind, n_passes)

    @cached_property
    def net_(self) -> NeuralNet:
        """The skorch net; a loaded model rebuilds it when it is first asked for."""
        check_is_fitted(self)
        net = make_net(
            self._searcher.expert.network,
            self.n_steps_,
            self.learning_rate,
            self.callbacks,
            self._device,
        )
        net.history.extend({**epoch, "batches": []} for epoch in self._history)
        return net

    def _max_rows(self, starts: Tensor | None) -> int:
        single = starts is None and self._fusion == "consensus"
        return MAX_STRIPS if single else MAX_STRIPS // MAX_HANDED_ON

    def _search(
        self,
        data: Any,
        starts: Tensor | None,
        known: Findings,
        n: int,
        wanted: Container[str],
    ) -> Findings:
        if starts is not None:
            points = starts.expand(n, -1, -1)
        elif self._fusion == "mean":
            points = known["hypotheses"]
        else:
            points = known["guess"][:, None]
        points, own, log_errors = self._searcher.run(data, points)
        scores = known["scores"] if self._fusion == "mean" else own
        beam = Beam.of(points, scores).best(scores.shape[1])
        guess = fuse(self._domain, beam, self._fusion)
        findings = {"guess": guess}
        if isinstance(self._domain, ImageDomain):
            # What the network says of each hypothesis counts as much as that does.
            weights = scores.softmax(1)[:, None]
            errors = (weights @ self._searcher.expert.stage.errors(log_errors))[:, 0]
            # Log confidences crowd below zero, and their logarithm spreads them.
            doubt = (0.01 - weights @ own[..., None])[:, 0].log()
            evidence = [doubt, errors.mean(1, keepdim=True).log()]
            if starts is None:
                evidence.append(known["evidence"])
            findings["strangeness"] = known.get("strangeness", DOUBT_GAIN * doubt[:, 0])
            findings["evidence"] = torch.cat(evidence, 1)
            findings["errors"] = errors * self._domain.canvas.poser.radii(guess)
        return findings

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in super().__getstate__().items() if k != "net_"}
