"""What the command tells its user, before and during the work."""

import sys
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from .._optional import require


def say(message: object) -> None:
    """Write a line above the progress bars."""
    tqdm.write(str(message), file=sys.stderr)


def refuse_to_replace(paths: Iterable[Path], force: bool) -> None:
    """Stop before the work, if its results would land on older ones."""
    for path in paths:
        if path.exists() and not force:
            raise FileExistsError(
                f"{path} exists. Choose another name, or add --force."
            )


def can_draw(what: str) -> bool:
    """Whether matplotlib is there; if it is not, say what is left out."""
    try:
        require("matplotlib.figure")
    except ModuleNotFoundError as error:
        say(f"{what} will be drawn. {error}")
        return False
    return True
