"""The grey levels in which an image is shown."""

import numpy as np

from .._typing import Array


def stretched(image: Array) -> Array:
    """Stretch an image of any range to 0..1, past its hot pixels. NaN is black."""
    image = image.astype(np.float32)
    step = max(image.shape) // 256 + 1
    sample = image[::step, ::step]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [0.1, 99.9]).tolist() if sample.size else (0, 0)
    if low == high and sample.size:
        low, high = sample.min(), sample.max()
    return np.fmax((image - low) / (high - low or 1), 0).clip(max=1)
