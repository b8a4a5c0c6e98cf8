"""Write tables of results as CSV files."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._files import atomic
from ..io._table import as_text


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
