"""Ways in which a new image may differ from the training set."""

from collections.abc import Callable
from functools import partial

import numpy as np
from common import Split
from skimage.transform import SimilarityTransform, warp

Case = tuple[np.ndarray, np.ndarray]  # an image and its mask


def _moved(
    case: Case, k: int, shift: float = 0, scale: float = 1, turn: float = 0
) -> Case:
    """Move about the middle, in a direction that varies with k; black comes in."""
    size = np.array(case[0].shape[::-1])
    middle = (size - 1) / 2
    step = shift * size * [(1, 0), (0, 1), (-1, 0), (0, -1)][k % 4]
    motion = SimilarityTransform(translation=-middle) + SimilarityTransform(
        scale=scale, rotation=np.radians(turn) * (-1) ** k, translation=middle + step
    )
    image, mask = (warp(x.astype(float), motion.inverse) for x in case)
    return image.round().astype(np.uint8), mask > 0.5


def _padded(case: Case, k: int) -> Case:
    widths = np.zeros((2, 2), int)
    widths[k % 2, k // 2 % 2] = case[0].shape[k % 2] // 4
    return np.pad(case[0], widths), np.pad(case[1], widths)


def _toned(case: Case, k: int, gamma: float) -> Case:
    return (255 * (case[0] / 255) ** gamma).round().astype(np.uint8), case[1]


DISTORTIONS: dict[str, Callable[[Case, int], Case]] = {
    "shift 15%": partial(_moved, shift=0.15),
    "scale 0.8": partial(_moved, scale=0.8),
    "scale 1.25": partial(_moved, scale=1.25),
    "turn 15°": partial(_moved, turn=15),
    "pad 25%": _padded,
    "gamma 0.6": partial(_toned, gamma=0.6),
    "gamma 1.6": partial(_toned, gamma=1.6),
}


def distorted(split: Split, distort: Callable[[Case, int], Case]) -> Split:
    """Give the images and masks of a split, changed."""
    cases = zip(split.images, split.masks, strict=True)
    images, masks = zip(
        *(distort(case, k) for k, case in enumerate(cases)), strict=True
    )
    return Split(list(images), list(masks), split.contours[:, :0], split.index)
