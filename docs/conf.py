"""Sphinx's settings for the manual."""

import re
from typing import Any

from skmanifoldseg import __version__

project = "skmanifoldseg"
author = "the skmanifoldseg developers"
copyright = author
release = __version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 3  # so that links to sections work as in plain Markdown

default_role = "literal"
autodoc_typehints = "none"  # the docstrings give types, with shapes
napoleon_google_docstring = False
napoleon_use_ivar = True  # else each field of a dataclass is described twice
napoleon_use_rtype = False


def _escape_fitted_names(*event: Any) -> None:
    """Keep the ``n_`` of a shape ``(n_,)`` from being read as a link."""
    lines = event[-1]
    for i, line in enumerate(lines):
        if line.startswith((":type", ":vartype")):
            lines[i] = re.sub(r"(?<=\w)_(?=[,)])", r"\\_", line)


def setup(app: Any) -> None:
    """Edit the docstrings after napoleon has."""
    app.connect("autodoc-process-docstring", _escape_fitted_names, priority=900)
