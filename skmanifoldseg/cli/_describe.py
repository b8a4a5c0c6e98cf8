"""Say what each frame is: from the index, then its file, then the options."""

from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ..io._catalog import Catalog, Match, index_rows
from ..io._index import find_index
from ..io._scan_source import Source
from ._console import say
from ._inputs import Inputs, Job

Row = dict[str, Any]
_STATED = ("subject", "view", "phase", "spacing_x", "spacing_y")


def spacing_of(row: Row) -> tuple[float, float] | None:
    """Give the size of a frame's pixels, if it is known."""
    return None if row["spacing_x"] is None else (row["spacing_x"], row["spacing_y"])


def _indexes(options: Namespace) -> dict[Path, Path | None]:
    """Give each index with the folder that it describes; None stands for all."""
    if options.index:
        return {options.index: None}
    folders = {(p if p.is_dir() else p.parent).absolute() for p in options.inputs}
    folders |= {folder.parent for folder in folders if folder.name.lower() == "images"}
    return {index: f for f in sorted(folders) if (index := find_index(f))}


class Describer:
    """What the indexes and the options add to the files' own headers."""

    def __init__(self, options: Namespace, inputs: Inputs, jobs: list[Job]) -> None:
        spacing = options.spacing or [None]
        if len(spacing) > 3:
            raise ValueError("--spacing takes one, two or three numbers.")
        self._spacing = (spacing * 2)[:2]
        self._distance = spacing[2] if len(spacing) == 3 else None
        self._axis, self._ids = options.axis, inputs.ids
        self._stated: dict[Path, dict[int | None, Row]] = defaultdict(dict)
        # A stack goes by its name, since several may share a folder.
        stacks = {job.name: Match(Path(job.name)) for job in jobs if job.planes}
        for path, folder in _indexes(options).items():
            catalog = inputs.catalog
            if folder is not None:
                own = (p for p in inputs.files if p.is_relative_to(folder))
                catalog = Catalog({p: p.relative_to(folder).as_posix() for p in own})
            self._read(path, catalog, stacks)

    def _read(self, path: Path, catalog: Catalog, stacks: dict[str, Match]) -> None:
        rows = list(index_rows(path, lambda id: stacks.get(id) or catalog.find(id)))
        used = [(match, row) for _, match, row in rows if match]
        for match, row in used:
            stated = {name: row[name] for name in _STATED if row.get(name)}
            self._stated[match.image][match.frame] = stated
        say(f"{len(used)} of the {len(rows)} rows of {path} name an input")

    def _from_index(self, key: Path, frame: int | None) -> Row:
        rows = self._stated.get(key, {})
        # What is said of some frames of a file holds for all, but for the phase.
        shared = next(iter(rows.values()), {}).items()
        row = {name: value for name, value in shared if name != "phase"}
        return row | rows.get(None, {}) | rows.get(frame or 0, {})

    def axis(self, source: Source) -> str | None:
        """Give what sets a scan's frames apart, if its file or the options say."""
        return source.axis or (self._axis if source.n_frames > 1 else None)

    def describe(self, job: Job, source: Source, n_frames: int) -> list[Row]:
        """Give a row for each frame, with `lacking` if an option would add to it."""
        axis = self.axis(source)
        n_phases = source.n_phases or 1
        x, y = source.spacing or self._spacing
        distance = source.slice_distance or self._distance
        members = source.members or [(source.path, 0)] * n_frames
        sizes, numbers = Counter(file for file, _ in members), Counter[Path]()
        rows, phases = [], Counter[int]()
        for k, (file, level) in enumerate(members):
            if axis == "slices" and not (source.axis and source.members):
                level = k // n_phases
            row: Row = {
                "id": self._ids[file],
                "frame": numbers[file] if sizes[file] > 1 else None,
                "file": str(file),
                "scan": job.name,
                "subject": job.name,
                "spacing_x": x,
                "spacing_y": y,
            }
            if axis == "slices":
                row |= {"slice": level, "slice_distance": distance}
            if axis == "time" or (axis and n_phases > 1):
                row["phase"] = str(phases[level])
                row["time_s"] = source.frame_rate and phases[level] / source.frame_rate
            if job.planes:
                row |= self._from_index(job.path, k)
                row |= self._from_index(Path(job.name), k)
            row |= self._from_index(file, row["frame"])

            if axis is None and n_frames > 1:
                row["lacking"] = "say what its frames are: --axis time or --axis slices"
            elif row["spacing_x"] is None:
                row["lacking"] = "give --spacing"
            elif axis == "slices" and not distance:
                row["lacking"] = "give --spacing X Y DISTANCE if the slices are even"
            elif "phase" not in row:
                row["lacking"] = "give subjects, views and phases with --index"
            rows.append(row)
            numbers[file] += 1
            phases[level] += 1
        return rows
