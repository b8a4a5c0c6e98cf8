"""Read the table that gives each image its subject, view, phase and spacing."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .._optional import require
from .._typing import Array, PathLike
from ._table import ID_COLUMNS, Table, naming, read_text, to_numbers

if TYPE_CHECKING:
    import pandas as pd

_TEXT_COLUMNS = {
    "id": ID_COLUMNS,
    "subject": tuple(
        who + end
        for who in ("subject", "patient", "participant")
        for end in ("", "id", "no", "number", "name", "code")
    ),
    "view": ("view",),
    "phase": ("phase",),
    "split": ("split",),
}


def _spacing_columns(table: Table) -> list[int]:
    """Give the columns of the spacing along x and y, or none."""
    stated = [k for k, name in enumerate(table.names) if "spacing" in name]
    axes = {
        table.names[k]
        .replace("spacing", "")
        .removeprefix("pixel")
        .removesuffix("mm"): k
        for k in stated
    }
    if {"x", "y"} <= axes.keys():
        return [axes["x"], axes["y"]]
    if list(axes) == [""]:
        return [axes[""]] * 2
    if axes.keys() - {"z", "slice"}:
        raise ValueError(
            "spacing needs the two columns spacing_x and spacing_y, in mm, but there "
            f"is only {', '.join(table.header[k] for k in stated)}."
        )
    return []


def _spacing(table: Table, columns: list[int]) -> Array:
    # No pixel is a metre wide, so a comma here can only be a decimal one.
    cells = [[row[k].replace(",", ".") for k in columns] for row in table.rows]
    spacing = to_numbers(cells, table.lines).reshape(-1, 2)
    faulty = ~((spacing > 0).all(axis=1) | np.isnan(spacing).all(axis=1))
    if faulty.any():
        raise ValueError(
            f"line {table.lines[faulty.argmax()]} needs a positive spacing along both "
            "x and y, or neither."
        )
    return spacing


def _columns(table: Table) -> dict[str, Any]:
    found = {name: table.find(*aliases) for name, aliases in _TEXT_COLUMNS.items()}
    columns: dict[str, Any] = {
        name: table.text(k) for name, k in found.items() if k is not None
    }
    for name in ("id", "subject", "split"):
        if name != "id" and not any(columns.get(name, [])):
            columns.pop(name, None)
        elif "" in columns[name]:
            line = table.lines[columns[name].index("")]
            raise ValueError(f"line {line} has no {name}.")
    for name, case in [("view", str.upper), ("phase", str.upper), ("split", str.lower)]:
        if name in columns:
            columns[name] = [case(cell) for cell in columns[name]]
    if "subject" in columns:
        # One subject under two spellings would end up in two folds.
        first: dict[str, str] = {}
        columns["subject"] = [
            first.setdefault(cell.casefold(), cell) for cell in columns["subject"]
        ]

    frames = table.frames()
    seen: dict[tuple[str, int | None], int] = {}
    for name, frame, line in zip(columns["id"], frames, table.lines, strict=True):
        if (earlier := seen.setdefault((name, frame), line)) != line:
            raise ValueError(f"lines {earlier} and {line} both have the id {name!r}.")
    if "frame" in table.names:
        columns["frame"] = require("pandas").array(frames, dtype="Int64")
    if spacing := _spacing_columns(table):
        columns["spacing_x"], columns["spacing_y"] = _spacing(table, spacing).T

    used = {*found.values(), *spacing, table.find("frame")}
    for k, name in enumerate(table.header):
        if name and k not in used and name not in _TEXT_COLUMNS:
            columns[name] = table.text(k)
    return columns


def find_index(folder: Path) -> Path | None:
    """Give the index that lies in a folder."""
    names = ("index.csv", "index.tsv")
    found = sorted(p for p in folder.glob("[iI]*") if p.name.lower() in names)
    if len(found) > 1:
        raise ValueError(f"There is more than one index: {found[0]}, {found[1]}.")
    return found[0] if found else None


def read_index(path: PathLike) -> "pd.DataFrame":
    """Read a table with a row for each image.

    Parameters
    ----------
    path : path-like
        A UTF-8 table with the column ``id``, the name of the image, and any of
        ``subject``, ``view``, ``phase``, ``split``, ``frame``, ``spacing_x`` and
        ``spacing_y`` (mm). Other separators, decimal commas, any letter case, and
        empty or title rows are all read.

    Returns
    -------
    DataFrame
        Those of the columns that the file has, under the names above, then its
        others. All but the frame and the spacing are text, so ``001`` stays ``001``.
        Views and phases are in upper case, and splits in lower case.

    Raises
    ------
    ValueError
        If an id repeats, or a cell is missing or ambiguous. The line is named.
    """
    pandas = require("pandas")
    with naming(path):
        table = Table.parse(
            read_text(Path(path)), lambda names: not set(names).isdisjoint(ID_COLUMNS)
        )
        if table is None:
            raise ValueError("there is no header with a column named id.")
        return pandas.DataFrame(_columns(table))
