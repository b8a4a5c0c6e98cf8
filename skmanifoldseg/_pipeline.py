"""The four steps as one pipeline."""

from typing import Any

from sklearn.pipeline import Pipeline

from ._typing import Seed
from .detector import DBNRigidDetector
from .landmarks import LarsLandmarkSelector
from .manifold import PatchManifold
from .regressor import DBNContourRegressor

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": {
        "landmarks__max_landmarks": 8,
        "rigid__scan": False,
        "rigid__n_filters": 0,
        "rigid__n_passes": 1,
        "rigid__beam_width": 2,
        "contour__hidden_layer_sizes": (8, 32),
        "contour__n_passes": 1,
    },
    "accurate": {
        "rigid__n_steps": 5000,
        "rigid__n_passes": 3,
        "contour__hidden_layer_sizes": (24, 24, 96),
        "contour__n_passes": 3,
        "contour__n_steps": 24000,
    },
    "paper": {
        "manifold__n_components": 2,
        "landmarks__max_landmarks": 64,
        "landmarks__coverage": None,
        "rigid__search": "gradient",
        "rigid__n_filters": 0,
        "rigid__hidden_layer_sizes": (100, 100, 200),
        "rigid__activation": "logistic",
        "rigid__fusion": "mean",
        "contour__network": "lines",
        "contour__hidden_layer_sizes": (64, 64),
        "contour__activation": "logistic",
        "contour__learning_rate": 0.01,
        "contour__fusion": "mean",
    },
}


def make_segmenter(
    preset: str = "default",
    *,
    random_state: Seed = None,
    device: str = "cpu",
    verbose: bool = False,
    memory: Any = None,
) -> Pipeline:
    """Build the pipeline that learns to outline one object in images.

    Parameters
    ----------
    preset : {"default", "fast", "accurate", "paper"}, default="default"
        A set of parameter values. ``"fast"`` predicts several times as quickly, but
        finds objects only near where they were in training. ``"accurate"`` trains
        larger networks for longer. ``"paper"`` is the published method, which is
        slower and less accurate.
    random_state : int, RandomState instance or None, default=None
        The seed of both network steps.
    device : str, default="cpu"
        Their torch device.
    verbose : bool, default=False
        Whether ``fit`` shows progress bars.
    memory : str or joblib.Memory, default=None
        Where the pipeline caches its fitted steps. The cache holds training images.

    Returns
    -------
    sklearn.pipeline.Pipeline
        The unfitted steps ``"manifold"``, ``"landmarks"``, ``"rigid"`` and
        ``"contour"``.

    Examples
    --------
    >>> from skmanifoldseg import make_segmenter
    >>> list(make_segmenter(random_state=0).named_steps)
    ['manifold', 'landmarks', 'rigid', 'contour']
    """
    if preset not in PRESETS:
        raise ValueError(f"preset must be one of {list(PRESETS)}, not {preset!r}.")
    shared: dict[str, Any] = {
        "random_state": random_state,
        "device": device,
        "verbose": verbose,
    }
    steps = [
        ("manifold", PatchManifold(fit_on="y")),
        ("landmarks", LarsLandmarkSelector()),
        ("rigid", DBNRigidDetector(**shared)),
        ("contour", DBNContourRegressor(**shared)),
    ]
    return Pipeline(steps, memory=memory).set_params(**PRESETS[preset])
