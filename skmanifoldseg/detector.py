"""The rigid stage: find the object's pose."""

from collections.abc import Container, Sequence
from functools import reduce
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from ._base import HasMethods, Interval, Step, StrOptions
from ._domain.images import ImageDomain
from ._domain.pose_space import PoseSpace, pose_coordinates
from ._network_step import Count, Findings, NetworkStep
from ._search.beam import MAX_HANDED_ON, fuse, last_of_patches, paths
from ._search.examples import Examples
from ._search.familiarity import familiarise
from ._search.gradient import GradientSearch
from ._search.space import Places
from ._search.stepping import SteppingSearch
from ._search.training import Trainer, TrainingSet
from ._state import SearchState
from ._typing import Array, Seed
from .landmarks import LarsLandmarkSelector
from .manifold import PatchManifold

__all__ = ["DBNRigidDetector"]

MAX_HYPOTHESES = 2048  # judged at once; this bounds the memory


class DBNRigidDetector(NetworkStep):
    """Find the pose of the mean shape with one deep belief network for each scale.

    From every start, a network looks at a window round the hypothesis, says how
    confident it is and steps towards the object. The best hypotheses go on to a finer
    scale. Of the last few, those near the one that looks most familiar are averaged.

    Parameters
    ----------
    hidden_layer_sizes : tuple of int, default=(128, 128)
        The dense feature layers of each network.
    n_filters : int, default=16
        The 4 x 4 filters of the convolution before them; 0 leaves it out.
    search : {"step", "gradient"}, default="step"
        ``"gradient"`` is the paper's search: the networks only classify, and each
        start climbs their confidence by central differences in its patch's chart.
    space : {"manifold", "pose"}, default="manifold"
        ``"pose"`` is the paper's baseline, which ignores the manifold and its
        landmarks. It trains and searches in position, angle and two scales.
    fusion : {"consensus", "mean"}, default="consensus"
        Average the hypotheses that agree with the best or, as the paper does, all.
    activation : {"relu", "logistic"}, default="relu"
        The hidden units.
    scan : bool, default=True
        With ``search="step"``, whether to start also from a grid over the whole image,
        and so find objects where none was in training.
    n_passes : int or "auto", default="auto"
        The steps that a hypothesis takes at each scale. ``"auto"`` is 2, or 5 with
        ``search="gradient"``. With ``search="step"`` the last scale takes one fewer.
    beam_width : int, default=8
        With ``search="step"``, the hypotheses kept after the first scale; each later
        scale halves it. With ``search="gradient"`` and ``space="pose"``, the best
        starts, which alone ascend.
    n_starts : int, default=1000
        With ``space="pose"``, the starts, drawn from a Gaussian of the training poses.
    n_positives, n_negatives : int, default=10 and 100
        With ``search="gradient"``, the examples drawn for each member of a patch,
        besides the member itself.
    kappa : float, default=0.05
        With ``search="gradient"``, the margin as a share of a patch's range. Positives
        lie within one margin, negatives beyond two, and a step is one margin long.
    classifier : classifier, default=None
        With ``search="gradient"``, a scikit-learn classifier to use in place of each
        network. It needs ``predict_proba`` or ``decision_function``.
    n_steps : int or "auto", default="auto"
        The training batches for each scale. ``"auto"`` is 3,000 for 60 images or
        more, and fewer for smaller sets.
    pretrain : bool, default=True
        Whether the feature layers are first trained as restricted Boltzmann machines.
    calibration_fraction : float, default=0.2
        The share of the images, at most 200, on which the confidence is calibrated.
        They join the training only for its last 30%, and are tried on the networks as
        those were before. With 0 it is calibrated on training images, and too high.
        With ``search="gradient"`` they never join it.
    batch_size : int, default=128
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
        "n_filters": [Interval(Integral, 0, None, closed="left")],
        "scan": ["boolean"],
        "search": [StrOptions({"step", "gradient"})],
        "space": [StrOptions({"manifold", "pose"})],
        "beam_width": [Count],
        "n_starts": [Count],
        "n_positives": [Count],
        "n_negatives": [Count],
        "kappa": [Interval(Real, 0, 0.25, closed="neither")],
        "classifier": [
            HasMethods(["fit", "predict_proba"]),
            HasMethods(["fit", "decision_function"]),
            None,
        ],
    }
    _full_steps = 3000

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] = (128, 128),
        *,
        n_filters: int = 16,
        search: str = "step",
        space: str = "manifold",
        fusion: str = "consensus",
        activation: str = "relu",
        scan: bool = True,
        n_passes: int | str = "auto",
        beam_width: int = 8,
        n_starts: int = 1000,
        n_positives: int = 10,
        n_negatives: int = 100,
        kappa: float = 0.05,
        classifier: Any = None,
        n_steps: int | str = "auto",
        pretrain: bool = True,
        calibration_fraction: float = 0.2,
        batch_size: int = 128,
        learning_rate: float = 3e-3,
        device: str = "cpu",
        verbose: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.n_filters = n_filters
        self.search = search
        self.space = space
        self.fusion = fusion
        self.activation = activation
        self.scan = scan
        self.n_passes = n_passes
        self.beam_width = beam_width
        self.n_starts = n_starts
        self.n_positives = n_positives
        self.n_negatives = n_negatives
        self.kappa = kappa
        self.classifier = classifier
        self.n_steps = n_steps
        self.pretrain = pretrain
        self.calibration_fraction = calibration_fraction
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def _default_earlier_steps(self) -> list[Step]:
        return [PatchManifold(fit_on="y"), LarsLandmarkSelector()]

    def _check_options(self) -> None:
        super()._check_options()
        if self.classifier is not None and self.search != "gradient":
            raise ValueError(
                f"classifier cannot be used with search={self.search!r}, which needs a "
                'network that also gives steps; set search="gradient".'
            )

    def _fit_poses(self, training: TrainingSet) -> Places:
        """Fit the pose space, and give the training contours' places in it."""
        if not isinstance(self._domain, ImageDomain):
            raise ValueError('space="pose" needs images, but X is a table.')
        shape = self._domain.canvas.mean_shape
        poses = pose_coordinates(shape, training.targets.cpu().double().numpy())
        normal = training.noise.normal(self.n_starts, 5).cpu().numpy()
        self._poses: PoseSpace | None = PoseSpace.fit(shape, poses, normal)
        return self._poses_as_places(self._poses, poses)

    def _poses_as_places(self, space: PoseSpace, poses: Array) -> Places:
        patches, places = self._tensor(np.zeros(len(poses), int)), self._tensor(poses)
        space = space.convert(self._tensor)
        return Places(space, patches, places, space.points(patches, places, torch))

    def _starts(self, state: SearchState) -> Places:
        if self._poses is None:
            return self._places(state, state.starts)
        return self._poses_as_places(self._poses, self._poses.starts)

    def _train(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> tuple[Any, Any]:
        searcher, blind = self._train_search(state, training, trainer)
        if not isinstance(self._domain, ImageDomain):
            return searcher, blind
        seen = ~training.held_out
        return (
            familiarise(searcher, training, torch.ones_like(seen)),
            familiarise(blind, training, seen),
        )

    def _train_search(
        self, state: SearchState, training: TrainingSet, trainer: Trainer
    ) -> tuple[Any, Any]:
        if self.space == "pose":
            members, samples = self._fit_poses(training), np.arange(len(state))
        else:
            self._poses = None
            members, samples = self._places(state, slice(None)), state.atlas.samples

        steps, width = self.search == "step", int(self.beam_width)
        stages = self._domain.rigid_stages(
            int(self.n_filters), self._sizes, self.activation, steps
        )
        if steps:
            scan = self._domain.scan(members.points, training.noise)
            return SteppingSearch.fit(
                stages,
                training,
                trainer,
                self._starts(state),
                scan=(scan if self.scan else scan[:0]).cpu().numpy(),
                n_passes=self._passes(2),
                beam_width=width,
            )
        examples = Examples.draw(
            members,
            self._tensor(samples),
            self.n_positives,
            self.n_negatives,
            self.kappa,
            training.noise,
        )
        searcher = GradientSearch.fit(
            stages,
            training,
            trainer,
            examples,
            self.classifier,
            n_passes=self._passes(5),
            kappa=float(self.kappa),
            beam_width=width if self.space == "pose" else None,
        )
        return searcher, searcher  # it never sees the held-out rows

    def _max_rows(self, starts: Places) -> int:
        return MAX_HYPOTHESES // self._searcher.breadth(starts)

    def _strangeness(self, data: Any, points: Tensor) -> Tensor:
        """Say how unlike the training objects hypotheses ``(n, K, D)`` look."""
        views = (expert.strangeness(data, points) for expert in self._searcher.experts)
        return reduce(torch.add, views).view(points.shape[:2])

    def _search(
        self, data: Any, starts: Places, known: Findings, n: int, wanted: Container[str]
    ) -> Findings:
        if "expected" in known and isinstance(self._searcher, SteppingSearch):
            trace = self._searcher.resume(data, known["expected"])
        else:
            trace = self._searcher.run(data, starts, n)
        beam, images = trace[-1], isinstance(self._domain, ImageDomain)
        # Of the few that are left, the most familiar is more often right than the one
        # that was most confident on the way.
        judged = images and isinstance(self._searcher, SteppingSearch)
        if judged:
            beam = beam._replace(scores=self._strangeness(data, beam.points) / -2)
        beam = beam.best(beam.scores.shape[1])
        guess = fuse(self._domain, beam, self._fusion)
        findings = {
            "guess": guess,
            "rigid_guess": guess,
            "hypotheses": beam.points[:, :MAX_HANDED_ON],
            "scores": beam.scores[:, :MAX_HANDED_ON],
        }
        if isinstance(self._domain, ImageDomain):
            radii = self._domain.canvas.poser.radii(guess)
            strangeness = (
                -2 * beam.scores[:, :1]
                if judged
                else self._strangeness(data, guess[:, None])
            )
            findings["strangeness"] = strangeness[:, 0]
            findings["evidence"] = torch.cat([strangeness, radii.log()], 1)
            findings["errors"] = radii.expand(-1, guess.shape[1] // 2)
        if "paths" in wanted:
            findings["paths"] = paths(trace)
        if "proposals" in wanted:
            # A patch proposes the last hypothesis that it had; one network judges all.
            points = last_of_patches(trace, starts.patches, len(starts.space.low))
            scores = self._searcher.experts[-1].judge(data, points)
            findings |= {"proposals": points, "proposal_scores": scores.view(n, -1)}
        return findings
