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

from ._constants import Constants
from ._domain.pyramid import Pyramid
from ._domain.scene import describe_scene
from ._gaussian import Gaussian
from ._records import Record
from ._typing import Array
from .geometry import as_contours
from .metrics import dice_score

GOOD_DICE, LOST_DICE = 0.8, 0.5
# An object is found up to this much strangeness above the median of good results. Their
# spread is no guide: it is that of a few subjects.
TOLERANCE = 6.0
# However easy the trial, usual features and networks that lean to yes are enough.
MIN_LIMIT = -1.5
# A hard case of the object can look as strange as the best match in another kind of
# picture. So the limit is wider by LEEWAY in a familiar kind, and by less as the
# picture's novelty rises from FAMILIAR to FAMILIAR + 1.
LEEWAY, FAMILIAR = 5.0, 0.8
MIN_SCENE_DEVIATION = 0.06  # keeps a uniform training set from making all else novel
COVERAGE = 0.96  # of the border of an object that is not lost, by two deviations
SPOILED_WEIGHT = 10  # all spoiled images together count as so many real ones


def _some(rows: Array, preferred: Array) -> Array:
    """Narrow a mask of rows, unless that leaves none."""
    return rows & preferred if np.any(rows & preferred) else rows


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

    odds: Array  # (E + 1,) from evidence to the log odds of a good result
    limit: float  # the strangeness beyond which nothing is found in a novel picture
    scenes: Gaussian  # of the training images' `describe_scene`
    error_gain: float  # from the errors that a network expects to standard deviations

    @classmethod
    def fit(
        cls, findings: dict[str, Array], truths: Array, real: Array, scenes: Tensor
    ) -> Self:
        """Learn from the findings in `real` images, and in spoiled copies of them.

        `scenes` describes the whole training set.
        """
        dice = dice_score(truths, findings["guess"], average=False)
        weights = np.where(real, 1, SPOILED_WEIGHT / np.count_nonzero(~real))
        good = dice >= GOOD_DICE
        odds = _fit_odds(findings["evidence"], good, weights)
        usual = np.median(findings["strangeness"][_some(real, good)])
        near = _some(real, dice >= LOST_DICE)
        points = shapely.points(as_contours(findings["guess"][near]))
        borders = shapely.linearrings(as_contours(truths[near]))
        ratios = shapely.distance(points, borders[:, None]) / findings["errors"][near]
        return cls(
            odds,
            max(float(usual) + TOLERANCE, MIN_LIMIT),
            Gaussian.fit(scenes, MIN_SCENE_DEVIATION),
            float(np.quantile(ratios, COVERAGE)) / 2,
        )

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.odds[None, :-1], self.odds[-1:])

    def judge(self, data: Pyramid, findings: dict[str, Tensor]) -> dict[str, Tensor]:
        """Give each result's confidence, whether it is found, and its deviations."""
        novelty = findings.get("novelty")
        if novelty is None:
            novelty = self.scenes.log_distance(describe_scene(data))
        evidence = findings["evidence"]
        odds = F.linear(evidence, *self._constants.like(evidence))[:, 0]
        leeway = LEEWAY * (FAMILIAR + 1 - novelty).clamp(0, 1)
        margin = self.limit + leeway - findings["strangeness"]
        margin = margin.masked_fill(data.blank, -torch.inf)  # however poor the networks
        # The odds were learnt on images of the object, and say nothing of others.
        return {
            "novelty": novelty,
            "confidence": torch.sigmoid(odds) * torch.sigmoid(2 * margin),
            "found": margin > 0,
            "point_std": self.error_gain * findings["errors"],
        }
