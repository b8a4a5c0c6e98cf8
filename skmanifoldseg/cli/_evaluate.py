"""The command evaluate."""

from argparse import Namespace

import numpy as np

import skmanifoldseg as sms

from .. import metrics
from ._common import load_data, load_model
from ._console import refuse_to_replace, say
from ._csv import write_table

_DISTANCES = {
    "hausdorff": metrics.hausdorff_distance,
    "mean_absolute_distance": metrics.mean_absolute_distance,
}


def run(options: Namespace) -> int:
    """Score a model on annotated images."""
    refuse_to_replace(filter(None, [options.output]), options.force)
    model = load_model(options.model)
    data = load_data(options, "test")
    say(f"Scoring {len(data)} images")
    result = sms.segment(model, data.images)
    pair = data.contours, result.contours
    spacing = data.spacing
    if spacing is not None and np.isnan(spacing).any():
        say("Some images have no spacing, so all distances are in pixels.")
        spacing = None
    unit = "px" if spacing is None else "mm"

    table = data.index.filter(["id", "subject"])
    table = table.assign(found=result.found, confidence=result.confidence)
    table = table.assign(dice=metrics.dice_score(*pair, average=False))
    print(f"Dice: {table['dice'].mean():.3f} (median {table['dice'].median():.3f})")
    for name, metric in _DISTANCES.items():
        table[f"{name}_{unit}"] = values = metric(*pair, spacing=spacing, average=False)
        print(f"{name.replace('_', ' ').capitalize()}: {values.mean():.2f} {unit}")
    print(f"Found in {result.found.sum()} of {len(data)} images; all are scored")
    worst = table.nsmallest(5, "dice").itertuples()
    print("Lowest Dice:", ", ".join(f"{row.id} {row.dice:.3f}" for row in worst))
    if options.output:
        write_table(options.output, table)
        print(f"Wrote {options.output}")
    return 0
