"""Read an image with its annotations, giving a sample for each annotated frame."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .._typing import Array
from ..geometry import trace_named
from ._catalog import frame_id
from ._contours import Label, listed
from ._labels import choose_object
from ._outline import Annotation
from ._pairing import Item
from ._scan import Scan, read_image, read_mask
from ._table import naming


@dataclass(frozen=True)
class Sample:
    """One frame, its outline, and its row of the index."""

    image: Array
    polygon: Array
    numbered: bool
    row: dict[str, Any]


def _read_scan(item: Item) -> Scan:
    if item.embedded is None:
        return read_image(item.image)
    # The reader of pictures tells PNG from JPEG by content.
    with TemporaryDirectory() as folder, naming(item.image):
        picture = Path(folder, "imageData.png")
        picture.write_bytes(item.embedded)
        return read_image(picture)


def _frame(scan: Scan, item: Item, frame: int | None, level: int | None = None) -> int:
    """Give the place, among the scan's frames, that an annotation names."""
    n = len(scan.frames)
    if frame is None:
        if n > 1:
            raise ValueError(
                f"it does not say which of the {n} frames of {item.id} it outlines. "
                f"Give a table the column frame, or name the file {item.id}#0."
            )
        return 0
    if level:
        if frame and not scan.n_phases:
            raise ValueError(f"{item.id} is not arranged as slices by time.")
        frame += level * (scan.n_phases or 1)
    if frame >= n:
        raise ValueError(
            f"it outlines frame {frame} of {item.id}, whose {n} frames count from 0."
        )
    return frame


def _check_shape(shape: tuple[int, ...] | None, scan: Scan, item: Item) -> None:
    height, width = scan.frames.shape[1:3]
    if shape and shape != (height, width):
        raise ValueError(
            f"it is for an image of {shape[1]} x {shape[0]} pixels, but "
            f"{item.image.name} has {width} x {height}."
        )


def _check_place(points: Array, scan: Scan, item: Item) -> None:
    size = np.array(scan.frames.shape[2:0:-1])
    off_centre = np.abs(points / size - 0.5).max(axis=1)
    if off_centre.max() > 1.5 or np.median(off_centre) > 0.55:
        raise ValueError(
            f"the outline of {item.id} has the point {points[off_centre.argmax()]}, "
            f"far outside its image of {size[0]} x {size[1]} pixels."
        )
    if np.abs(points).max() < 1.5:
        raise ValueError(f"the outline of {item.id} is scaled to 0..1; give pixels.")


def _outlines(
    item: Item, scan: Scan, label: Label, labels: dict[str, Path]
) -> Iterator[tuple[Path, int, Annotation]]:
    """Give each outline with its file and frame, and note the masks' labels."""
    for path, outline in item.outlines:
        with naming(path):
            _check_shape(outline.image_shape, scan, item)
            _check_place(outline.points, scan, item)
            frame = _frame(scan, item, outline.frame, outline.slice)
        yield path, frame, outline
    for path, stated in item.masks:
        masks = read_mask(path, like=item.image).frames
        with naming(path):
            _check_shape(masks.shape[1:], scan, item)
            if len(masks) not in (1, len(scan.frames)):
                raise ValueError(
                    f"it has {len(masks)} frames, but {item.image.name} has "
                    f"{len(scan.frames)}."
                )
            first = _frame(scan, item, stated) if len(masks) == 1 else 0
            inside, names = choose_object(masks, label, path)
            labels.update(dict.fromkeys(names, path))
            # The object need not be drawn in every frame of a stack.
            for k in np.flatnonzero(inside.any(axis=(1, 2))).tolist():
                name = f"frame {k}" if len(masks) > 1 else "it"
                yield (
                    path,
                    first + k,
                    Annotation(trace_named(inside[k], name), item.id),
                )


def read_samples(item: Item, label: Label, labels: dict[str, Path]) -> list[Sample]:
    """Read an item. Each label met in a mask goes into `labels`, with its file."""
    scan = _read_scan(item)
    by_frame = defaultdict(list)
    for path, frame, outline in _outlines(item, scan, label, labels):
        by_frame[frame].append((path, outline))
    samples = []
    for frame, found in sorted(by_frame.items()):
        number = frame if len(scan.frames) > 1 else None
        name = frame_id(item.id, number)
        if len(found) > 1:
            sources = (f"{o.label or 'unlabelled'} in {p.name}" for p, o in found)
            raise ValueError(
                f"{name} has {len(found)} outlines ({listed(sources)}), and needs one. "
                "Choose with label= or annotations=, or remove the others."
            )
        stated = item.rows.get(frame, item.rows.get(None, {}))
        if item.rows and frame not in item.rows and None not in item.rows:
            raise ValueError(f"The index has rows for {item.id}, but none for {name}.")
        x, y = scan.spacing or (np.nan, np.nan)
        row: dict[str, Any] = {"id": name, "file": str(item.image), "frame": number}
        row |= {"spacing_x": x, "spacing_y": y}
        row |= {k: v for k, v in stated.items() if v is not None and k != "file"}
        # A view of one frame would keep the whole stack in memory.
        image = scan.frames[frame] if number is None else scan.frames[frame].copy()
        samples.append(Sample(image, found[0][1].points, found[0][1].numbered, row))
    return samples
