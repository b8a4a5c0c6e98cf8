"""Outline deformable objects with deep belief networks on sparse manifolds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import datasets, geometry, io, measure, metrics, plotting
    from ._pipeline import Segmentation, make_segmenter, segment
    from ._state import SearchState
    from .detector import DBNRigidDetector
    from .landmarks import LarsLandmarkSelector
    from .manifold import PatchManifold
    from .regressor import DBNContourRegressor

__version__ = "0.1.0.dev0"

__all__ = [
    "DBNContourRegressor",
    "DBNRigidDetector",
    "LarsLandmarkSelector",
    "PatchManifold",
    "SearchState",
    "Segmentation",
    "datasets",
    "geometry",
    "io",
    "make_segmenter",
    "measure",
    "metrics",
    "plotting",
    "segment",
]

# Names load on first use, because torch takes seconds to import.
_HOMES = {
    "DBNContourRegressor": "regressor",
    "DBNRigidDetector": "detector",
    "LarsLandmarkSelector": "landmarks",
    "PatchManifold": "manifold",
    "SearchState": "_state",
    "Segmentation": "_pipeline",
    "make_segmenter": "_pipeline",
    "segment": "_pipeline",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    if name in __all__:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
