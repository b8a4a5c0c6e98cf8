"""Agreement between contours."""

from typing import Any

import numpy as np
import shapely

from .geometry import to_polygons


def dice_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, average: bool = True
) -> Any:
    """Dice."""
    a, b = to_polygons(y_true), to_polygons(y_pred)
    d = (
        2
        * shapely.area(shapely.intersection(a, b))
        / (shapely.area(a) + shapely.area(b))
    )
    return float(np.average(d, weights=sample_weight)) if average else d
