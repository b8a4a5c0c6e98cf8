"""Synthetic images with exact contours, and a loader for the CAMUS data set."""

from ._camus import load_camus
from ._leaves import make_leaves
from ._ventricles import make_beats, make_ventricles

__all__ = ["load_camus", "make_beats", "make_leaves", "make_ventricles"]
