"""Sort the files of a folder, and find the image that a name means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from ._contours import CONTOUR_SUFFIXES, listed
from ._index import find_index, read_index
from ._results import SHEET_SUFFIX, recorded
from ._scan import image_suffix, is_image_file

_IMAGE_FOLDER = re.compile(r"(jpeg)?im(age|g)s?(tr)?", re.I)
_MASK_WORDS = r"masks?|gt|ground[_ -]?truths?|seg(mentation)?s?|labels?"
_POINT_WORDS = r"annotations?|contours?|outlines?|landmarks?|points|rois?|roiset"
_MASK_FOLDER = re.compile(rf"({_MASK_WORDS}|annotations?)(tr|class)?", re.I)
_ROLE = re.compile(
    f"{_IMAGE_FOLDER.pattern}|{_MASK_FOLDER.pattern}|{_POINT_WORDS}", re.I
)
_AFFIX = re.compile(
    rf"[-_. ]((?P<label>[io]contour)-(manual|auto)|{_MASK_WORDS}|{_POINT_WORDS})$"
    rf"|^({_MASK_WORDS})[-_]",
    re.I,
)
_TEST_MASKS = "labelsTs"  # nnU-Net's; neither scans nor a part of its training set
_FRAME = re.compile(r"(.+)#(\d{1,9})")

Key = tuple[str, ...]


def walk(folder: Path, *, results: bool = False) -> Iterator[Path]:
    """Give the files under a folder in natural order.

    Hidden files are left out, and so is what the command wrote, which would pass for
    images and annotations. With `results`, those of the folder itself are given.
    """

    def natural(entry: os.DirEntry[str]) -> list[str | int]:
        parts = re.split(r"(\d+)", entry.name)
        return [int(part) if k % 2 else part for k, part in enumerate(parts)]

    def visit(here: Path, above: set[Path]) -> Iterator[Path]:
        if (real := here.resolve()) in above:
            return
        written = set() if results and not above else recorded(here)
        for entry in sorted(os.scandir(here), key=natural):
            if entry.name in written or entry.name.endswith(SHEET_SUFFIX):
                continue
            if entry.name.startswith((".", "~$", "__MACOSX")):
                continue
            if entry.is_dir():
                yield from visit(here / entry.name, above | {real})
            else:
                yield here / entry.name

    return visit(folder, set())


def bare(name: str) -> str:
    """Take an image's extension off a name, and leave its other dots."""
    return name[: len(name) - len(image_suffix(name))]


def frame_id(name: str, frame: int | None) -> str:
    """Name one frame of a multi-frame file."""
    return name if frame is None else f"{name}#{frame}"


def _parts(name: str) -> Key:
    """Split a name into folders and stem, less folders such as images/ and masks/."""
    *folders, file = re.split(r"[/\\]+", name)
    kept = (f for f in folders if f.strip(".") and not _ROLE.fullmatch(f))
    return *kept, bare(file)


def _fold(key: Key) -> Key:
    return tuple(part.casefold() for part in key)


@dataclass(frozen=True)
class Match:
    """The image that a name means, and what else the name says."""

    image: Path
    frame: int | None = None
    label: str | None = None


class _Names:
    """Paths by the ends of their names."""

    def __init__(self, keys: dict[Path, Key]) -> None:
        self._keys = keys
        self._tails: dict[Key, list[Path]] = defaultdict(list)
        for path, key in keys.items():
            for start in range(len(key)):
                self._tails[_fold(key[start:])].append(path)
        # An id is as short as it can be without repeating.
        stems = Counter(key[-1] for key in keys.values())
        self.ids = {
            path: key[-1] if stems[key[-1]] == 1 else "/".join(key)
            for path, key in keys.items()
        }

    def get(self, name: str) -> Path | None:
        """Find the path that ends like the name, or the name like it."""
        key = _fold(_parts(name))
        for start in range(len(key)):
            tail = key[start:]
            hits = self._tails.get(tail, [])
            exact = [path for path in hits if len(self._keys[path]) == len(tail)]
            hits = exact if exact or start else hits
            if len(hits) > 1:
                spelt = [p for p in hits if name.endswith((p.name, bare(p.name)))]
                if len(spelt) != 1:
                    raise ValueError(f"{name} could belong to any of {listed(hits)}.")
                return spelt[0]
            if hits:
                return hits[0]
        return None


class Catalog:
    """Images by name. A folder of them, such as a DICOM series, can be named too."""

    def __init__(self, names: dict[Path, str]) -> None:
        keys = {path: _parts(name) for path, name in names.items()}
        levels = zip(*(key[:-1] for key in keys.values()), strict=False)
        shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
        keys = {path: key[shared:] for path, key in keys.items()}
        # A folder with one image stands for that image.
        sizes = Counter(path.parent for path in keys)
        folders = {
            path if sizes[path.parent] == 1 else path.parent: key[:-1]
            or (os.path.basename(os.path.abspath(path.parent)),)
            for path, key in keys.items()
        }
        self._files, self._folders = _Names(keys), _Names(folders)
        twins = Counter(keys.values())  # such as a.png and a.jpg
        self.ids = dict(self._files.ids)
        self.ids |= {path: names[path] for path, key in keys.items() if twins[key] > 1}

    def name(self, image: Path) -> str:
        """Give the id of a file, of a folder, or of an image that lies elsewhere."""
        return self.ids.get(image) or self._folders.ids.get(image) or bare(image.name)

    def find(self, name: str, *, folders: bool = True) -> Match | None:
        """Look a name up as it is, then without a suffix such as _gt or #frame."""
        if image := self._files.get(name):
            return Match(image)
        folder, slash, stem = bare(name).rpartition("/")
        if framed := _FRAME.fullmatch(stem):
            match = self.find(folder + slash + framed[1], folders=folders)
            return match and Match(match.image, int(framed[2]), match.label)
        if (affix := _AFFIX.search(stem)) and (rest := _AFFIX.sub("", stem, count=1)):
            match = self.find(folder + slash + rest, folders=folders)
            return match and Match(match.image, match.frame, affix["label"])
        # A file called just mask or contours belongs to its folder.
        whole = folder if folder and _ROLE.fullmatch(stem) else name
        series = self._folders.get(whole) if folders else None
        return Match(series) if series else None


def index_rows(
    path: Path, find: Callable[[str], Match | None]
) -> Iterator[tuple[str, Match | None, dict[str, Any]]]:
    """Give each row of an index: its id, the image and frame meant, and the rest."""
    table = read_index(path).astype(object)
    for row in table.where(table.notna(), None).to_dict("records"):
        name, frame = row.pop("id"), row.pop("frame", None)
        match = find(name)
        if match and frame is not None:
            match = replace(match, frame=frame)
        yield name, match, row


@dataclass(frozen=True)
class Folder:
    """The files of a data set. Each comes with its name within the folder."""

    images: dict[Path, str]
    masks: dict[Path, str]
    contours: dict[Path, str]
    index: Path | None
    others: list[Path]  # pictures outside a folder such as images/, if there is one

    @classmethod
    def sort(cls, root: Path, files: Iterable[Path]) -> Self:
        """Tell images from masks by their folders, or by names such as a, a_gt."""
        pictures, masks, contours = {}, {}, {}
        index, in_image_folder = find_index(root), set()
        for path in files:
            parts = path.parts[len(root.parts) :]
            name = "/".join(parts)
            role = next((f for f in parts[-2::-1] if _ROLE.fullmatch(f)), "")
            if path == index:
                continue
            if path.suffix.lower() in CONTOUR_SUFFIXES:
                contours[path] = name
            elif not is_image_file(path):
                continue
            elif _MASK_FOLDER.fullmatch(role):
                masks[path] = name
            else:
                pictures[path] = name
                if _IMAGE_FOLDER.fullmatch(role):
                    in_image_folder.add(path)

        marked = {
            path: name
            for path, name in pictures.items()
            if _AFFIX.search(stem := bare(path.name)) or _MASK_FOLDER.fullmatch(stem)
        }
        if marked:
            others = Catalog({p: n for p, n in pictures.items() if p not in marked})
            for path, name in marked.items():
                beside = in_image_folder and path not in in_image_folder
                if beside or others.find(name):
                    masks[path] = pictures.pop(path)
        chosen = in_image_folder or set(pictures)
        images = {path: name for path, name in pictures.items() if path in chosen}
        rest = [p for p in pictures if p not in chosen and _TEST_MASKS not in p.parts]
        return cls(images, masks, contours, index, rest)
