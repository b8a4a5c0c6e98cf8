"""The command export."""

from argparse import Namespace

import skmanifoldseg as sms

from ._common import load_model
from ._console import refuse_to_replace, say


def run(options: Namespace) -> int:
    """Write a model as an ONNX graph."""
    refuse_to_replace([options.output], options.force)
    model = load_model(options.model)
    say("Tracing the search")
    sms.export_onnx(model, options.output)
    print(f"Wrote {options.output}")
    return 0
