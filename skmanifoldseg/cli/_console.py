"""Messages, progress bars, and the writing of results."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from .._files import atomic
from .._optional import require
from ..io._table import as_text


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


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}" if value == value else ""
    return as_text(value) if isinstance(value, str) else value


@contextmanager
def table_writer(
    path: Path, columns: Iterable[str]
) -> Iterator[Callable[[dict[str, Any]], Any]]:
    """Write a CSV file row by row. Text stays text, and NaN is left blank."""
    names = list(columns)
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        table = csv.writer(file)
        table.writerow(names)
        yield lambda row: table.writerow([_cell(row.get(name)) for name in names])


def write_table(path: Path, table: Any) -> None:
    """Write a DataFrame as `table_writer` does."""
    with table_writer(path, table.columns) as write:
        for row in table.to_dict("records"):
            write(row)
