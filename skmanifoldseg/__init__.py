"""Outline deformable objects with deep belief networks on sparse manifolds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, geometry, io, measure, metrics, plotting
    from ._exceptions import ObjectNotFoundWarning
    from ._export import export_onnx
    from ._pipeline import make_segmenter
    from ._segmentation import Proposals, Segmentation, segment
    from ._state import SearchState
    from ._tracking import Tracker, track
    from .detector import DBNRigidDetector
    from .landmarks import LarsLandmarkSelector
    from .manifold import PatchManifold
    from .regressor import DBNContourRegressor

__version__ = "0.1.0"

__all__ = [
    "DBNContourRegressor",
    "DBNRigidDetector",
    "LarsLandmarkSelector",
    "ObjectNotFoundWarning",
    "PatchManifold",
    "Proposals",
    "SearchState",
    "Segmentation",
    "Tracker",
    "datasets",
    "export_onnx",
    "geometry",
    "io",
    "make_segmenter",
    "measure",
    "metrics",
    "plotting",
    "segment",
    "track",
]

# Names load on first use, because torch takes seconds to import.
_HOMES = {
    "DBNContourRegressor": "regressor",
    "DBNRigidDetector": "detector",
    "LarsLandmarkSelector": "landmarks",
    "ObjectNotFoundWarning": "_exceptions",
    "PatchManifold": "manifold",
    "Proposals": "_segmentation",
    "SearchState": "_state",
    "Segmentation": "_segmentation",
    "Tracker": "_tracking",
    "export_onnx": "_export",
    "make_segmenter": "_pipeline",
    "segment": "_segmentation",
    "track": "_tracking",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
