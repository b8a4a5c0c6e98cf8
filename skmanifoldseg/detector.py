"""The rigid stage: find the object's pose."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from ._base import Step
from ._network_step import Count, NetworkStep
from ._search.beam import fuse
from ._search.stepping import SteppingSearch
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._typing import Seed
from .landmarks import LarsLandmarkSelector
from .manifold import PatchManifold

__all__ = ["DBNRigidDetector"]

MAX_HYPOTHESES = 4096  # searched at once; this bounds the memory


class DBNRigidDetector(NetworkStep):
    """Find the pose of the mean shape with one deep belief network for each scale.

    From every start, a network looks at a window round the hypothesis, says how
    confident it is and steps towards the object; the step is projected back on to the
    manifold. The best hypotheses go on to a finer scale. Those that end near the best
    are averaged by confidence.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int, default=(256, 256)
        The feature layers of each network.
    activation : {"relu", "logistic"}, default="relu"
        Their hidden units.
    n_passes : int, default=2
        The steps that a hypothesis takes at each scale.
    beam_width : int, default=8
        The hypotheses kept after the first scale. Each later scale halves it.
    n_steps : int or "auto", default="auto"
        The training batches for each scale. ``"auto"`` is 1,500 for 150 images or
        more, and fewer for smaller sets.
    pretrain : bool, default=True
        Whether the feature layers are first trained as restricted Boltzmann machines.
    batch_size : int, default=256
        The windows in a training batch.
    learning_rate : float, default=0.003
        The peak rate of AdamW.
    device : str, default="cpu"
        The torch device. A fitted model predicts on the CPU where it is missing.
    verbose : bool, default=False
        Whether `fit` shows progress bars.
    random_state : int, RandomState instance or None, default=None
        The seed. The global NumPy and torch generators are never used.

    Attributes
    ----------
    n_steps_ : int
        The training batches that each scale got.
    n_features_in_ : int
        The number of columns, when fitted on a table.

    See Also
    --------
    DBNContourRegressor : Refines the posed mean shape into the contour.

    Examples
    --------
    >>> from skmanifoldseg import DBNRigidDetector
    >>> from skmanifoldseg.datasets import make_ventricles
    >>> images, contours = make_ventricles(50, random_state=0)
    >>> detector = DBNRigidDetector(n_steps=100, random_state=0)
    >>> detector.fit(images[:40], contours[:40]).predict(images[40:]).shape
    (10, 33, 2)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **NetworkStep._parameter_constraints,
        "beam_width": [Count],
    }
    _full_steps = 1500

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (256, 256),
        *,
        activation: str = "relu",
        n_passes: int = 2,
        beam_width: int = 8,
        n_steps: int | str = "auto",
        pretrain: bool = True,
        batch_size: int = 256,
        learning_rate: float = 3e-3,
        device: str = "cpu",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.n_passes = n_passes
        self.beam_width = beam_width
        self.n_steps = n_steps
        self.pretrain = pretrain
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def _default_earlier_steps(self) -> list[Step]:
        return [PatchManifold(fit_on="y"), LarsLandmarkSelector()]

    def _train(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> None:
        self._searcher = SteppingSearch.fit(
            self._domain.rigid_stages(self._sizes, self.activation),
            training,
            trainer,
            state.atlas.charts.convert(self._tensor),
            self._starts(state),
            int(self.n_passes),
            int(self.beam_width),
        )

    def _search(self, state: SearchState) -> SearchState:
        charts, starts = state.atlas.charts.convert(self._tensor), self._starts(state)

        def search(rows: slice, data: Any) -> dict[str, Tensor]:
            beam, proposals = self._searcher.run(
                self._domain, data, charts, starts.rows(rows)
            )
            guess = fuse(self._domain, beam)
            beam = beam.best(beam.scores.shape[1])
            return {
                "guess": guess,
                "rigid_guess": guess,
                "hypotheses": beam.points,
                "scores": beam.scores,
                "proposals": proposals.points,
                "proposal_scores": proposals.scores,
            }

        max_rows = MAX_HYPOTHESES // len(state.starts)
        return self._in_chunks(state, self._searcher.experts, max_rows, search)
