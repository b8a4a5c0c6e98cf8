"""A fitted model as one ONNX graph."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ._base import Step
from ._domain.pyramid import Pyramid, resize
from ._files import atomic
from ._network_step import Findings
from ._optional import require
from ._search.expert import Expert
from ._segmentation import Searcher
from ._typing import PathLike

OUTPUTS = ["contours", "confidence", "found", "point_std"]


class _Graph(nn.Module):
    """The steps' own search, from pixels to pixels."""

    def __init__(self, searcher: Searcher) -> None:
        super().__init__()
        # Tracing swaps weights, which other threads may be using.
        self.steps = [
            copy.deepcopy(step).set_params(device="cpu") for step in searcher.networks
        ]
        experts = [expert for step in self.steps for expert in step._searcher.experts]
        if not all(isinstance(expert, Expert) for expert in experts):
            raise ValueError(
                "A detector with a scikit-learn classifier has no ONNX form."
            )
        self.networks = nn.ModuleList(expert.network for expert in experts)
        self.domain = self.steps[0]._domain
        state = searcher.prepare(np.zeros((1, *self.domain.canvas.shape)))
        self.starts = [self.steps[0]._starts(state)] + [None] * (len(self.steps) - 1)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        frame, canvas = self.domain.frame, self.domain.canvas
        n, height, width = images.shape[:3]
        sizes = torch.stack([torch.scalar_tensor(side) for side in (width, height)])[
            None
        ]
        zoom = (frame.extents(sizes, torch) / sizes).float() if frame.padded else None
        data = Pyramid(resize(images, canvas.n_channels, canvas.shape), zoom)
        known: Findings = {}
        for step, starts in zip(self.steps, self.starts, strict=True):
            known |= step._find(data, starts, known, n, ())
        return (
            frame.to_pixels(sizes, known["guess"], torch).float(),
            known["confidence"],
            known["found"],
            frame.lengths_to_pixels(sizes, known["point_std"], torch).float(),
        )


def export_onnx(model: Any, path: PathLike) -> None:
    """Save a model's whole search as one ONNX graph, which runs without torch.

    The graph takes ``images``: float32 of any size and range, ``(n, H, W, channels)``,
    with 1 channel for a model of grey images and 3 for one of colour. It gives
    ``contours``, ``confidence``, ``found`` and ``point_std``, as :func:`segment` does.
    Unlike a joblib file it holds no code, so it is the safe form in which to share.

    Parameters
    ----------
    model : estimator
        A fitted model, as for :func:`segment`, with no steps but this library's.
    path : str or path-like
        The file to write. An earlier one is replaced only once this one is complete.
    """
    passes = require("onnxscript.ir.passes.common")
    searcher = Searcher(model)
    for step in searcher.before + searcher.networks:
        if not isinstance(step, Step):
            raise ValueError(
                f"The step {type(step).__name__} has no ONNX form; export the steps "
                "after it, and apply it to the images yourself."
            )
    graph = _Graph(searcher).eval()
    canvas = graph.domain.canvas
    example = torch.zeros(3, 101, 103, canvas.n_channels)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            graph,
            (example,),
            input_names=["images"],
            output_names=OUTPUTS,
            dynamic_shapes=({0: "n", 1: "height", 2: "width"},),
            dynamo=True,
            verbose=False,
        )
    # The exporter notes a stack trace, with the user's folders, on every node.
    passes.ClearMetadataAndDocStringPass()(program.model)
    with atomic(path) as partial:
        program.save(partial)
