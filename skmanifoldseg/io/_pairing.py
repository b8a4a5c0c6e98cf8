"""Give each image of a folder its annotations and its rows of the index."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._typing import PathLike
from ._catalog import Catalog, Folder, Match, bare, index_rows, walk
from ._contours import (
    ROI_SUFFIXES,
    Label,
    Points,
    as_labels,
    check_labels,
    listed,
    pick_points,
    read_outlines,
)
from ._outline import Annotation, NoOutlinesError
from ._table import naming


@dataclass
class Item:
    """An image file, and all that is said about it."""

    id: str
    image: Path
    embedded: bytes | None = None
    masks: list[tuple[Path, int | None]] = field(default_factory=list)
    outlines: list[tuple[Path, Annotation]] = field(default_factory=list)
    rows: dict[int | None, dict[str, Any]] = field(default_factory=dict)


def _choose(root: Path, annotations: PathLike | None) -> Folder:
    """Sort the files, and keep the annotations that were asked for."""
    files = list(walk(root))
    if annotations is None or annotations == "masks":
        folder = Folder.sort(root, files)
        return folder if annotations is None else replace(folder, contours={})
    source = next(
        (p for p in (root / annotations, Path(annotations)) if p.exists()), None
    )
    if source is None:
        base = root
        chosen = [path for path in files if path.match(str(annotations))]
    else:
        base = source if source.is_dir() else source.parent
        chosen = list(walk(source, results=True)) if source.is_dir() else [source]
    if not chosen:
        raise FileNotFoundError(
            f"annotations={str(annotations)!r} matches no file. Give 'masks', a file, "
            "a folder, or a pattern such as '*.json'."
        )
    given = Folder.sort(base, chosen)
    if given.contours:
        return replace(Folder.sort(root, files), masks={}, contours=given.contours)
    masks = given.images | given.masks
    taken = {path.resolve() for path in masks}
    rest = Folder.sort(root, (path for path in files if path.resolve() not in taken))
    return replace(rest, masks=masks, contours={})


class Pairing:
    """The items of a folder, and the names that found no partner."""

    def __init__(
        self, root: Path, annotations: PathLike | None, label: Label, points: Points
    ) -> None:
        self._folder = folder = _choose(root, annotations)
        self._catalog = Catalog(folder.images)
        self._items: dict[Path, Item] = {}
        self.unpaired: dict[str, list[str]] = defaultdict(list)

        found = self._read_contours(points)
        if found:
            self._add_outlines(found, label, points)
        elif points is not None and folder.masks:
            raise ValueError("points= picks from numbered points, and masks have none.")
        else:
            self._add_masks()
        self.unpaired["images without an annotation"] = [
            name
            for path, name in folder.images.items()
            if self._items.keys().isdisjoint((path, path.parent))
        ]
        self.items = list(self._items.values())
        if folder.index:
            self._add_index(folder.index)

    def _item(self, image: Path) -> Item:
        return self._items.setdefault(image, Item(self._catalog.name(image), image))

    def _read_contours(self, points: Points) -> list[tuple[Path, Annotation]]:
        """Read the annotation files; notes and other tables may lie among them."""
        found, refusals = [], []
        for path, name in self._folder.contours.items():
            try:
                with naming(path):
                    found += [(path, shape) for shape in read_outlines(path, points)]
            except NoOutlinesError as error:
                stem = name.removesuffix(path.suffix)
                meant = (
                    self._catalog.find(stem, folders=False) and not self._folder.masks
                )
                if meant or stem.casefold() == "contours":
                    raise
                refusals.append(error)
        if not found and not self._folder.masks:
            raise ValueError(
                "There are no annotations: no masks (in masks/, or named like "
                f"a_mask.png) and no file of contours. {listed(refusals, 3)}".strip()
            )
        return found

    def _locate(
        self, path: Path, outline: Annotation
    ) -> tuple[Match | None, Annotation]:
        """Find an outline's image: by name, then by whatever else its format offers."""
        find = self._catalog.find
        folder = self._folder.contours[path].removesuffix(path.name)
        match = find(folder + outline.id) or (folder and find(outline.id)) or None
        if path.suffix.lower() in ROI_SUFFIXES:
            by_name = outline.label and find(folder + outline.label, folders=False)
            if by_name and (not match or match == by_name or match.image.is_dir()):
                return by_name, replace(outline, label=None)
            if not match and path.stem.casefold() == "roiset":
                beside = [p for p in self._folder.images if p.parent == path.parent]
                beside = beside or list(self._folder.images)
                match = Match(beside[0]) if len(beside) == 1 else None
        elif not match and (target := outline.image_path):
            if outline.image_data:
                match = Match(path)
                self._items.setdefault(path, Item(folder + bare(path.stem), path))
                self._items[path].embedded = outline.image_data
            elif not (match := find(target.name)) and target.is_file():
                match = Match(target)
        return match, outline

    def _add_outlines(
        self, found: list[tuple[Path, Annotation]], label: Label, points: Points
    ) -> None:
        wanted, labels, classes = as_labels(label), set(), {}
        for path, outline in found:
            match, outline = self._locate(path, outline)
            name = outline.label or (match.label if match else None)
            labels.add(name)
            if wanted and wanted.isdisjoint(as_labels(name)):
                continue
            if match is None:
                stray = path.name if outline.id == path.stem else outline.id
                self.unpaired["annotations without an image"].append(stray)
                continue
            # ROIs are often named one by one, so their names are no classes.
            if name and path.suffix.lower() not in ROI_SUFFIXES:
                classes[name.casefold()] = f"{name} (in {path.name})"
            frame = match.frame if outline.frame is None else outline.frame
            with naming(path):
                outline = pick_points(replace(outline, label=name, frame=frame), points)
            self._item(match.image).outlines.append((path, outline))
        check_labels(labels, label)
        if label is None and len(classes) > 1:
            raise ValueError(
                f"There are several labels: {listed(classes.values(), 30)}. "
                "Choose with label=."
            )
        self._items = {p: item for p, item in self._items.items() if item.outlines}

    def _add_masks(self) -> None:
        for path, name in self._folder.masks.items():
            if match := self._catalog.find(name):
                self._item(match.image).masks.append((path, match.frame))
            else:
                self.unpaired["masks without an image"].append(name)

    def _add_index(self, path: Path) -> None:
        """Attach the rows of the index, and take on their order."""
        by_id = {item.id: Match(item.image) for item in self.items}

        def find(name: str) -> Match | None:
            return self._catalog.find(name) or by_id.get(bare(name))

        order: dict[Path, Item] = {}
        for name, match, row in index_rows(path, find):
            if match and (item := self._items.get(match.image)):
                if item.rows.setdefault(match.frame, row) is not row:
                    raise ValueError(f"{path} has more than one row for {item.id}.")
                order[item.image] = item
            elif not match:
                self.unpaired[f"rows of {path.name} without an image"].append(name)
        self.unpaired[f"images without a row in {path.name}"] = [
            item.id for item in self.items if not item.rows
        ]
        self.items = list(order.values())
