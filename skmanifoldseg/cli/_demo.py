"""The command demo, which needs none of the extras."""

from argparse import Namespace

from .. import datasets, plotting
from .._files import atomic
from .._optional import require
from ._common import make_model
from ._console import can_draw, refuse_to_replace, say


def run(options: Namespace) -> int:
    """Fit on phantoms, score on new ones, and draw the result if that is possible."""
    if draws := can_draw("No picture"):
        refuse_to_replace([options.output], options.force)
    model = make_model(options, rigid__n_steps=500, contour__n_steps=800)
    say("Training on 200 synthetic ultrasound images")
    model.fit(*datasets.make_ventricles(200, random_state=0))
    images, contours = datasets.make_ventricles(50, random_state=1)
    print(f"Held-out Dice: {model.score(images, contours):.3f}")
    if not draws:
        return 0
    figure = require("matplotlib.figure").Figure((10, 5), layout="constrained")
    shown = zip(images[:8], model.predict(images[:8]), contours[:8], strict=True)
    for ax, (image, found, true) in zip(figure.subplots(2, 4).flat, shown, strict=True):
        plotting.plot_overlay(image, found, reference=true, ax=ax)
    figure.suptitle("New phantoms: predicted in orange, true in dashed blue")
    with atomic(options.output) as scratch:
        figure.savefig(scratch, format=scratch.suffix[1:] or "png")
    print(f"Wrote {options.output}")
    return 0
