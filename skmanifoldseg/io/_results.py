"""Tell what the command wrote from the user's own files."""

from collections.abc import Iterable
from pathlib import Path

RECORD = "skmanifoldseg_results.txt"
SHEET_SUFFIX = "_training_sheet.png"

_HEADING = "# Written by predict. They are not read as data, and --force replaces them."


def recorded(folder: Path) -> set[str]:
    """Give the names of the files and folders that predict has written in a folder."""
    if not (folder / RECORD).is_file():
        return set()
    lines = (folder / RECORD).read_text("utf-8", errors="replace").splitlines()
    return {RECORD, *lines}


def record(folder: Path, names: Iterable[str]) -> None:
    """Note the names that `recorded` is to give."""
    lines = [_HEADING, *sorted(set(names) - {RECORD}), ""]
    (folder / RECORD).write_text("\n".join(lines), "utf-8")
