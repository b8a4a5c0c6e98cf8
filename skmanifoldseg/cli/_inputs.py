"""Find the scans among the paths given to predict, and name them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from ..io._catalog import Catalog, Folder, walk
from ..io._scan import is_dicom_file, open_scan, reading
from ..io._scan_dicom import Plane, read_planes
from ..io._scan_series import open_stack, split_stacks
from ..io._scan_source import Source
from ._console import say


@dataclass(frozen=True)
class Job:
    """A file, or the DICOM files of one stack."""

    name: str
    path: Path
    planes: list[Plane] = field(default_factory=list)

    def open(self) -> Source:
        """Read the header."""
        return (
            open_stack(self.path, self.planes) if self.planes else open_scan(self.path)
        )


def _unique(name: str, taken: set[str]) -> str:
    """Add a count to a name that is taken, also on a disk that ignores letter case."""
    name = name.encode(errors="replace").decode()
    free, n = name, 1
    while free.casefold() in taken:
        n += 1
        free = f"{name}~{n}"
    taken.add(free.casefold())
    return free


def _across_folders(stacks: list[list[Plane]]) -> list[list[Plane]]:
    """Join stacks whose slices lie in a folder each, side by side."""
    joined, lone = [], defaultdict(list)
    for stack in stacks:
        if len({plane.position for plane in stack}) > 1:
            joined.append(stack)
        else:
            lone[stack[0].path.parent.parent].append(stack)
    for siblings in lone.values():
        by_first = {stack[0]: stack for stack in siblings}
        for firsts in split_stacks(list(by_first)):
            parts = [by_first[first] for first in firsts]
            distinct = len({first.position for first in firsts}) == len(firsts)
            joined += [[p for part in parts for p in part]] if distinct else parts
    return joined


class Inputs:
    """The image files under some paths, and the jobs that they make."""

    def __init__(
        self, paths: Iterable[Path], results: list[Path], fail: Callable[[object], None]
    ) -> None:
        self._fail = fail
        self.files: dict[Path, bool] = {}  # whether each was found in a folder
        results = [path.absolute() for path in results]
        for path in (Path(os.path.abspath(path)) for path in paths):
            if any(map(path.is_relative_to, results)):
                raise ValueError(
                    f"{path} lies where the results go; choose another -o."
                )
            if not path.is_dir():
                self.files.setdefault(path, False)
                continue
            try:
                self._add_folder(path)
            except (ValueError, OSError) as error:
                fail(error)

        root = Path(
            os.path.commonpath([path.parent for path in self.files] or [Path()])
        )
        self.catalog = Catalog({p: p.relative_to(root).as_posix() for p in self.files})
        self._taken: set[str] = set()
        self.ids = {p: _unique(i, self._taken) for p, i in self.catalog.ids.items()}
        self._root = root

    def _add_folder(self, path: Path) -> None:
        folder = Folder.sort(path, walk(path))
        if not folder.images:
            raise ValueError(f"{path} holds no image.")
        if folder.masks:
            say(f"Leaving out the {len(folder.masks)} masks in {path}")
        self.files.update(dict.fromkeys([*folder.images, *folder.others], True))

    def singly(self, files: Iterable[Path]) -> list[Job]:
        """Make a job of each file."""
        return [Job(self.ids[path], path) for path in dict.fromkeys(files)]

    def _read_headers(self, dropped: set[Path]) -> list[list[Plane]]:
        """Group the DICOM frames that have a place in the patient."""
        by_folder: dict[Path, list[Plane]] = defaultdict(list)
        found = [p for p, walked in self.files.items() if walked and is_dicom_file(p)]
        for path in tqdm(found, "DICOM headers", unit="file", delay=1, leave=False):
            try:
                with reading(path):
                    planes = read_planes(path)
            except (ValueError, OSError) as error:
                self._fail(error)
                planes = []
            if not planes:
                dropped.add(path)
            by_folder[path.parent] += [plane for plane in planes if plane.position]
        return _across_folders([s for p in by_folder.values() for s in split_stacks(p)])

    def jobs(self) -> list[Job]:
        """Stack the DICOM files that make whole stacks; every other file is alone."""
        done: set[Path] = set()
        stacks = []
        for planes in self._read_headers(done):
            files = {plane.path for plane in planes}
            if len(files) == 1:
                continue
            folder = Path(os.path.commonpath(list(files)))
            try:
                source = open_stack(folder, planes)
                if source.n_phases is None:
                    raise ValueError("its slices differ in their number of phases.")
                if source.axis == "slices" and not source.slice_distance:
                    raise ValueError("its slices are not evenly spaced.")
            except ValueError as reason:
                say(f"Taking {folder} file by file, with no volume: {reason}")
                continue
            stacks.append((folder, planes))
            done |= files

        jobs = []
        names = Counter(folder.name for folder in {folder for folder, _ in stacks})
        for folder, planes in stacks:
            name = folder.name
            if names[name] > 1 and folder != self._root:
                name = folder.relative_to(self._root).as_posix()
            jobs.append(Job(_unique(name, self._taken), folder, planes))
        return jobs + self.singly(path for path in self.files if path not in done)
