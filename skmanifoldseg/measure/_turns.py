"""Find where a noisy curve, of logarithms of sizes, turns."""

import numpy as np
from scipy import ndimage

from .._typing import Array

_WINDOWS = (5, 7, 9, 13, 17, 25, 35, 51)  # in frames


def spread(curve: Array) -> float:
    """Give the range of a curve, less its rarest values."""
    return float(np.ptp(np.percentile(curve, [5, 95])))


def spikes(curve: Array) -> Array:
    """Mark the values, alone or in pairs, that lie far from those around them."""
    usual = ndimage.median_filter(curve, 5, mode="mirror")
    pace = np.median(np.abs(np.diff(curve)))
    return np.abs(curve - usual) > max(spread(usual) / 2, 5 * pace)


def denoise(frames: Array, curve: Array) -> tuple[Array, float]:
    """Smooth a curve by local parabolas, as widely as cross-validation favours.

    Give it with the standard deviation of the noise that is left in it.
    """
    from scipy.signal import savgol_coeffs, savgol_filter  # slow to import

    places = frames - frames[0]
    filled = np.interp(np.arange(places[-1] + 1), places, curve)
    best, noise, least = curve, 0.0, np.inf
    for window in (window for window in _WINDOWS if window <= len(curve)):
        smooth = savgol_filter(filled, window, 2)[places]
        own = savgol_coeffs(window, 2)[window // 2]  # a value's weight in its result
        variance = np.mean((curve - smooth) ** 2) / (1 - own)
        if (error := variance / (1 - own)) < least:
            # A curve that favours the narrowest window would only be bent by it.
            best = smooth if window > _WINDOWS[0] else curve
            noise, least = np.sqrt(variance * own), error
    return best, noise


def falls(curve: Array, depth: float) -> list[tuple[int, int]]:
    """Give the top and the bottom of each fall. Turns under `depth` do not count."""
    found = []
    top, bottom = 0, None
    for i, value in enumerate(curve):
        if bottom is None:
            if value >= curve[top]:
                top = i
            elif curve[top] - value > depth:
                bottom = i
        elif value < curve[bottom]:
            bottom = i
        elif value - curve[bottom] > depth:
            found.append((top, bottom))
            top, bottom = i, None
    return found if bottom is None else [*found, (top, bottom)]
