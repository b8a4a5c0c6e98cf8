"""Read contours from text: wide and long tables, ``x y`` lines and ``.pts``."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from .._typing import Array
from ._outline import Annotation, NoOutlinesError
from ._table import ID_COLUMNS, Table, read_text, to_pixels

_IDS = (*ID_COLUMNS, "specimenid", "specimen", "sampleid", "sample", "contourid")
_LABELS = ("label", "class", "category", "object", "structure", "roi")
_ORDERS = (
    *(k + end for k in ("point", "landmark", "vertex") for end in ("", "id", "index")),
    *("coordid", "order", "index", "idx", "pt", "lm", "k", "n"),
)
Key = tuple[str, str | None, int | None]  # id, label, frame
# x3, or point3x
_COORDINATE = re.compile(r"([xy])(\d{0,6})|[a-z]*?(\d{1,6})([xy])")


def _coordinate(name: str) -> tuple[int, str] | None:
    """Give the point and the axis that a column holds; plain x and y are point -1."""
    match = _COORDINATE.fullmatch(name[:40].removesuffix("pixels").removesuffix("px"))
    return (int(match[2] or match[3] or -1), match[1] or match[4]) if match else None


def _coordinates(names: list[str]) -> dict[tuple[int, str], int]:
    columns: dict[tuple[int, str], int] = {}
    for k, key in enumerate(map(_coordinate, names)):
        if key and columns.setdefault(key, k) != k:
            raise ValueError(f"two columns give {key[1]} of point {key[0]}.")
    return columns


def _is_header(names: list[str]) -> bool:
    return {key[1] for key in map(_coordinate, names) if key} == {"x", "y"}


def _values(table: Table, columns: list[int]) -> Array:
    """Give the coordinates of each row, with NaN for blanks."""
    cells = [[row[k] for k in columns] for row in table.rows]
    values = to_pixels(cells, table.lines, ",." if table.separator in ";\t" else ",")
    return values.reshape(-1, len(columns))


def _wide(table: Table, numbers: list[int], keys: list[Key]) -> Iterator[Annotation]:
    columns = _coordinates(table.names)
    wanted = [
        (k, axis) for k in range(numbers[0], numbers[0] + len(numbers)) for axis in "xy"
    ]
    for k, axis in wanted:
        if (k, axis) not in columns:
            raise ValueError(f"the column {axis}{k} is missing.")
    values = _values(table, [columns[key] for key in wanted])
    for row, key, line in zip(values, keys, table.lines, strict=True):
        blank = np.isnan(row)
        if blank.all():
            continue
        if blank.any():
            name = table.header[columns[wanted[blank.argmax()]]]
            raise ValueError(f"line {line} has no value for {name}.")
        yield Annotation(row.reshape(-1, 2), *key, numbered=True)


def _ranks(table: Table, column: int) -> Array:
    """Give the place of each row's point: by number, or else as names first appear."""
    cells = table.text(column)
    if "" in cells:
        line = table.lines[cells.index("")]
        raise ValueError(f"line {line} has no {table.header[column]}.")
    numbered = [re.fullmatch(r"(\D*)(\d{1,9})([.,]0+)?", cell) for cell in cells]
    found = [match for match in numbered if match]
    if len(found) == len(cells) and len({match[1].casefold() for match in found}) == 1:
        return np.array([int(match[2]) for match in found])
    first: dict[str, int] = {}
    return np.array([first.setdefault(cell.casefold(), len(first)) for cell in cells])


def _check_one_object(table: Table, rows: list[int], known: set[int | None]) -> None:
    """Refuse unnumbered rows that some other column divides into several outlines."""
    for k in set(range(len(table.header))) - known:
        cells = [table.rows[row][k] for row in rows]
        runs = [len(list(run)) for _, run in groupby(cells)]
        if 1 < len(runs) == len(set(cells)) and min(runs) >= 3:
            raise ValueError(
                f"the column {table.header[k]!r} seems to tell outlines apart. Name "
                "it id, label or frame (counted from 0), or remove it."
            )


def _long(
    table: Table, keys: list[Key], known: set[int | None]
) -> Iterator[Annotation]:
    columns = _coordinates(table.names)
    xy = [columns[-1, "x"], columns[-1, "y"]]
    values = _values(table, xy)
    if (blank := np.isnan(values).any(axis=1)).any():
        raise ValueError(f"line {table.lines[blank.argmax()]} lacks x or y.")
    order = table.find(*_ORDERS)
    ranks = np.arange(len(keys)) if order is None else _ranks(table, order)
    in_use = np.unique(ranks)
    groups = defaultdict(list)
    for row, key in enumerate(keys):
        groups[key].append(row)
    for key, rows in groups.items():
        rows.sort(key=ranks.__getitem__)
        steps = np.diff(in_use.searchsorted(ranks[rows]))
        if order is None:
            _check_one_object(table, rows, {*known, *xy})
        elif (steps != 1).any():
            at = (steps != 1).argmax()
            fault = "the same point" if steps[at] == 0 else "a point missing between"
            raise ValueError(
                f"lines {table.lines[rows[at]]} and {table.lines[rows[at + 1]]}, of "
                f"{key[0]!r}, have {fault}. Each outline needs each number once; tell "
                "several in one image apart by a column named label."
            )
        yield Annotation(values[rows], *key, numbered=order is not None)


def _from_table(table: Table, stem: str) -> Iterator[Annotation]:
    numbers = sorted({k for k, _ in _coordinates(table.names)})
    wide = numbers != [-1]
    named, labelled = table.find(*_IDS), table.find(*_LABELS)
    taken = {*_coordinates(table.names).values(), table.find("frame"), labelled}
    if named is None and wide and 0 not in taken:
        named = 0
    ids = [stem] * len(table.rows) if named is None else table.text(named)
    if "" in ids:
        raise ValueError(f"line {table.lines[ids.index('')]} has no id.")
    labels = [label or None for label in table.text(labelled)]
    keys = list(zip(ids, labels, table.frames(), strict=True))
    if wide:
        return _wide(table, [k for k in numbers if k >= 0], keys)
    return _long(table, keys, {named, *taken})


def _is_title(words: list[str]) -> bool:
    """Tell a line above the points from the first point, even a mistyped one."""
    if len(words) == 2 and words[0].casefold() in ("row", "r", "axis-0"):
        raise ValueError(f"its columns are {' and '.join(words)}; name them y and x.")
    numeric = [re.match(r"[-+\N{MINUS SIGN}]?\.?\d", word) for word in words]
    return not all(numeric)


def _pairs(text: str) -> Array:
    """Read lines of two numbers, under any lines of title."""
    cells: list[list[str]] = []
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        line = line.partition("#")[0].replace('"', "").strip(" \t\xa0,;{}")
        pair = re.split(r",?[\s;]+", line)
        pair = pair if len(pair) > 1 else line.split(",")
        if not line or (not cells and _is_title(pair)):
            continue
        if len(pair) != 2:
            kind = ValueError if cells else NoOutlinesError
            raise kind(
                f"line {number} is not one point, x y. A table with more columns needs "
                "a header: id, x0, y0, x1, ..., or id, point, x, y."
            )
        cells.append(pair)
        lines.append(number)
    if not cells:
        raise NoOutlinesError(
            "it has no lines of x y, and no header such as id, x0, y0, x1, ..., or "
            "id, point, x, y."
        )
    points = to_pixels(cells, lines, ",")
    if (blank := np.isnan(points).any(axis=1)).any():
        raise ValueError(f"line {lines[blank.argmax()]} lacks x or y.")
    return points


def read_table(path: Path) -> list[Annotation]:
    """Read a table by its header or, if it has none, as ``x y`` lines."""
    text = read_text(path)
    if (table := Table.parse(text, _is_header)) is None:
        return [Annotation(_pairs(text), path.stem)]
    return list(_from_table(table, path.stem))


def read_pts(path: Path) -> list[Annotation]:
    """Read iBUG landmarks, which count pixels from 1."""
    text = read_text(path)
    points = _pairs(text)
    stated = re.search(r"n_points\s*:\s*(\d{1,9})", text, re.I)
    if stated and int(stated[1]) != len(points):
        raise ValueError(f"it states {stated[1]} points but holds {len(points)}.")
    return [Annotation(points - 1, path.stem, numbered=True)]
