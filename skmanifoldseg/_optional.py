"""Import the libraries that only some features need."""

from importlib import import_module
from typing import Any

# The distribution that holds each module, and our extra that installs it.
_SOURCES = {
    "av": ("av", "io"),
    "matplotlib": ("matplotlib", "plot"),
    "onnxscript": ("onnxscript", "onnx"),
    "pandas": ("pandas", "io"),
    "PIL": ("pillow", "io"),
    "pydicom": ("pydicom", "io"),
    "roifile": ("roifile", "io"),
    "SimpleITK": ("SimpleITK", "io"),
    "tifffile": ("tifffile", "io"),
}


def require(module: str) -> Any:
    """Import a module, or say how to install it."""
    package, extra = _SOURCES[module.partition(".")[0]]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {package}. Install it with `pip install {package}`, or the "
            f'whole extra with `pip install ".[{extra}]"` in a clone of skmanifoldseg.',
            name=error.name,
        ) from error
