"""Reach the steps of a model, however it is wrapped."""

from typing import Any

from sklearn.pipeline import Pipeline


def steps_of(model: Any) -> list[Any]:
    """Give the transformers that a model's input passes through, in order."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        used = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [inner for step in used for inner in steps_of(step)]
    earlier = getattr(model, "_earlier", [])
    return [*(inner for step in earlier for inner in steps_of(step)), model]
