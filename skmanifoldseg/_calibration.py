"""Turn what the networks say of a result into chances and expected errors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import shapely
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from ._domain.pose import Constants
from ._records import Record
from ._typing import Array
from .geometry import as_contours
from .metrics import dice_score

GOOD_DICE, FOUND_DICE = 0.8, 0.5
COVERAGE = 0.95  # of the border, by two standard deviations
SPOILED_WEIGHT = 30  # all spoiled images together count as so many real ones


def evidence_of(scores: Tensor) -> Tensor:
    """Spread out log confidences, which crowd below zero for good results."""
    return -(0.01 - scores).log()


def _fit_odds(evidence: Array, outcomes: Array, weights: Array) -> Array:
    """Give the weights and the bias of a logistic regression."""
    mean, scale = evidence.mean(axis=0), evidence.std(axis=0) + 1e-6
    # Two imagined cases at the mean keep the fit defined when all outcomes agree.
    rows = np.r_[(evidence - mean) / scale, np.zeros((2, len(mean)))]
    model = LogisticRegression().fit(
        rows, np.r_[outcomes, True, False], np.r_[weights, 0.1, 0.1]
    )
    slopes = model.coef_[0] / scale
    return np.r_[slopes, model.intercept_[0] - slopes @ mean]


@dataclass(frozen=True, eq=False)
class Calibration(Record, tag="calibration"):
    """Learnt from results on images that the networks had not seen."""

    odds: Array  # (2, E + 1) from evidence to the log odds of "good" and of "found"
    error_gain: float  # from the errors that a network expects to standard deviations

    @classmethod
    def fit(cls, findings: dict[str, Array], truths: Array, real: Array) -> Self:
        """Learn from the findings in `real` images, and in spoiled copies of them."""
        dice = dice_score(truths, findings["guess"], average=False)
        weights = np.where(real, 1, SPOILED_WEIGHT / np.count_nonzero(~real))
        odds = [
            _fit_odds(findings["evidence"], dice >= least, weights)
            for least in (GOOD_DICE, FOUND_DICE)
        ]
        points = shapely.points(as_contours(findings["guess"][real]))
        borders = shapely.linearrings(as_contours(truths[real]))
        ratios = shapely.distance(points, borders[:, None]) / findings["errors"][real]
        return cls(np.array(odds), float(np.quantile(ratios, COVERAGE)) / 2)

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.odds[:, :-1], self.odds[:, -1])

    def judge(self, findings: dict[str, Tensor]) -> dict[str, Tensor]:
        """Give each result's confidence, whether it is found, and its deviations."""
        evidence = findings["evidence"]
        good, found = F.linear(evidence, *self._constants.like(evidence)).unbind(1)
        return {
            "confidence": torch.sigmoid(good),
            "found": found > 0,
            "point_std": self.error_gain * findings["errors"],
        }
