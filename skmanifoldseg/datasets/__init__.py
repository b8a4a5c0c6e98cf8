"""Synthetic images with exact contours, and a loader for the CAMUS data set."""

from ._camus import load_camus
from ._phantoms import make_ventricles

__all__ = ["load_camus", "make_ventricles"]
