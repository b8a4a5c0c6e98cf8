"""Tables as people and spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Self

import numpy as np

from .._typing import Array
from ._outline import NoOutlinesError, check_size

MAX_TITLE_ROWS = 100
# The names of the column that names the image, the best first.
ID_COLUMNS = ("id", "filename", "file", "image", "imagename", "imageid", "name", "path")
_FORMULA = re.compile(r"'*\s*[=+\-@]")
# A number with a decimal point, and perhaps its thousands set apart.
_NUMBER = re.compile(r"[+-]?(\d{1,3}([,\s']\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?", re.I)
# As pixels, both 1.234 and 1234 are plausible; 123456 is not.
_TWO_READINGS = re.compile(r"-?([1-9]|[12]\d)[.,]\d{3}")
_SWAP_MARKS = str.maketrans(",.", ".,")


def as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula; `Table.text` undoes it."""
    return f"'{name}" if _FORMULA.match(str(name)) else str(name)


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the name of a file in front of the errors that it causes."""
    try:
        yield
    except ValueError as error:
        kind = NoOutlinesError if isinstance(error, NoOutlinesError) else ValueError
        raise kind(f"{path}: {error}") from error


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a byte-order mark."""
    check_size(path.stat().st_size)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise NoOutlinesError("it is not UTF-8 text; save it as UTF-8.") from error


def plain(name: str) -> str:
    """Strip a column's name of its letter case and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _as_floats(cells: Sequence[Sequence[str]]) -> Array | None:
    """Convert plain numbers at once; give None if any cell needs a closer look."""
    with suppress(ValueError):
        if np.isfinite(values := np.array(cells, dtype=float)).all():
            return values
    return None


def _shows_decimal_comma(cell: str) -> bool:
    if re.fullmatch(r"-?\d+,\d+", cell):
        return not _TWO_READINGS.fullmatch(cell)
    return "," in cell and not _NUMBER.fullmatch(cell)


def to_numbers(cells: Sequence[Sequence[str]], lines: Sequence[int]) -> Array:
    """Convert rows of equal length that share a decimal mark; blanks become NaN."""
    if (values := _as_floats(cells)) is not None:
        return values
    commas = (cell for row in cells for cell in row if "," in cell)
    with_commas = next(filter(_shows_decimal_comma, commas), None)
    if with_commas:
        swapped = [[cell.translate(_SWAP_MARKS) for cell in row] for row in cells]
        if (values := _as_floats(swapped)) is not None:
            return values

    def convert(cell: str, line: int) -> float:
        if cell.casefold() in ("", "na", "n/a", "nan", "#n/a"):
            return np.nan
        text = cell.replace("\N{MINUS SIGN}", "-")
        text = text.translate(_SWAP_MARKS) if with_commas else text
        grouped_zero = re.match(r"[+-]?0\d*,", text)
        if (
            _NUMBER.fullmatch(text)
            and re.match(r"[+-]?\.?\d", text)
            and not grouped_zero
        ):
            value = float(re.sub(r"[,\s']", "", text))
            if np.isfinite(value):
                return value
        mixed = with_commas and with_commas != cell and "." in cell
        like = f" with a decimal comma, like {with_commas!r}" if mixed else ""
        raise ValueError(f"line {line} has {cell!r}, which is not a number{like}.")

    rows = zip(cells, lines, strict=True)
    return np.array([[convert(cell, line) for cell in row] for row, line in rows])


def to_pixels(
    cells: Sequence[Sequence[str]], lines: Sequence[int], marks: str
) -> Array:
    """Convert coordinates, unless `marks` could as well set thousands apart."""
    marked = (
        (cell, line)
        for row, line in zip(cells, lines, strict=True)
        for cell in row
        if "," in cell or "." in cell
    )
    cell, line = next(marked, ("", 0))
    if (
        _TWO_READINGS.fullmatch(cell)
        and cell[-4] in marks
        and all(_TWO_READINGS.fullmatch(other) for other, _ in marked)
    ):
        raise ValueError(
            f"line {line} has {cell!r}, where {cell[-4]!r} could mark decimals or "
            "thousands. Save the numbers with two decimals and no thousands separator."
        )
    return to_numbers(cells, lines)


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Give the line number and the cells of each row that is not empty."""
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not CSV: {error}.") from error


def _find_header(
    text: str, is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]] | None:
    """Give the line, the separator and the cells of the header."""
    top = "\n".join(text.split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS])
    best, found = (False, 0), None
    for separator in ",;\t| ":
        with suppress(ValueError):
            for line, cells in _records(top, separator):
                # A title may pass for a header, but a narrow one or only by its words.
                width = sum(map(bool, cells))
                rank = separator != " " and width > 1, width
                if rank > best and is_header([plain(cell) for cell in cells]):
                    best, found = rank, (line, separator, cells)
    return found


@dataclass(frozen=True)
class Table:
    """The cells of a file under its header, as text."""

    header: list[str]
    names: list[str]  # the header, made plain
    rows: list[list[str]]
    lines: list[int]
    separator: str

    @classmethod
    def parse(cls, text: str, is_header: Callable[[list[str]], bool]) -> Self | None:
        """Find the header, and with it the separator; give None if there is none."""
        if (found := _find_header(text, is_header)) is None:
            return None
        start, separator, header = found
        names = [plain(cell) for cell in header]
        for name, count in Counter(filter(None, names)).items():
            if count > 1:
                raise ValueError(f"two columns are named {name!r}.")
        width = max(k for k, cell in enumerate(header) if cell) + 1
        rows, lines = [], []
        for line, cells in _records(text, separator):
            comment = cells[0].startswith("#") and not any(cells[1:])
            if line <= start or comment or cells == header:
                continue
            if any(cells[width:]):
                raise ValueError(
                    f"line {line} has more cells than the header has columns. If its "
                    "numbers have decimal commas, separate the columns by semicolons."
                )
            rows.append(cells[:width] + [""] * (width - len(cells)))
            lines.append(line)
        if rows and plain(rows[-1][0]) in ("total", "totals", "sum", "average", "mean"):
            del rows[-1], lines[-1]
        return cls(header[:width], names[:width], rows, lines, separator)

    def find(self, *names: str) -> int | None:
        """Give the column that has the first of these plain names."""
        return next((self.names.index(n) for n in names if n in self.names), None)

    def text(self, column: int | None) -> list[str]:
        """Give a column as it was before `as_text`; a missing one is blank."""
        cells = ["" if column is None else row[column] for row in self.rows]
        return [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]

    def frames(self) -> list[int | None]:
        """Give the frame of each row."""
        frames = []
        for cell, line in zip(self.text(self.find("frame")), self.lines, strict=True):
            whole = re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", cell)
            if cell and not whole:
                raise ValueError(f"line {line} has {cell!r} as the number of a frame.")
            frames.append(int(whole[1]) if whole else None)
        return frames
