"""Read contours from LabelMe and COCO files."""

import json
from base64 import b64decode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from .._optional import require
from .._typing import Array
from ..geometry import trace_named
from ._outline import CORNER, Annotation, NoOutlinesError, oval, rectangle
from ._table import read_text


def _points(values: Any, width: int = 2) -> Array:
    points = np.array(values, dtype=float)
    if points.ndim > 1 and points.shape[1:] != (width,):
        raise ValueError(f"a shape has points of {points.shape[-1]} numbers.")
    return points.reshape(-1, width)


def _label(name: Any) -> str | None:
    return None if name is None else str(name).strip() or None


def _image(path: Path, name: Any, height: Any, width: Any) -> dict[str, Any]:
    """Give what an outline keeps of its image. The name may come from Windows."""
    return {
        "image_path": path.parent / name.replace("\\", "/") if name else None,
        "image_shape": (int(height), int(width)) if height and width else None,
    }


def _traced(shape: dict[str, Any]) -> Array:
    """Outline a LabelMe mask, which is a picture laid in a box."""
    with require("PIL.Image").open(BytesIO(b64decode(shape["mask"]))) as picture:
        mask = np.asarray(picture.convert("L")) > 0
    corner = _points(shape["points"]).min(axis=0).astype(int)
    return trace_named(mask, f"the mask {shape.get('label')!r}") + corner


def _drawn(shape: dict[str, Any]) -> Array:
    points = _points(shape["points"]) - CORNER
    kind = shape.get("shape_type")
    if kind == "mask":
        return _traced(shape)
    if kind == "rectangle" and len(points) == 2:
        return rectangle(*points)
    if kind == "circle":
        centre, rim = points
        radius = np.hypot(*(rim - centre))
        return oval(centre - radius, centre + radius)
    return points


def _labelme(document: dict[str, Any], path: Path) -> Iterator[Annotation]:
    keys = "imagePath", "imageHeight", "imageWidth"
    image = _image(path, *map(document.get, keys))
    image["image_data"] = b64decode(document.get("imageData") or "") or None
    clicks = []
    for shape in document["shapes"]:
        label = _label(shape.get("label"))
        if shape.get("shape_type") == "point":
            clicks.append((label or "", _drawn(shape)[0]))
        else:
            yield Annotation(_drawn(shape), path.stem, label, **image)
    # Single points are landmarks of one outline: by their numbers, or as clicked.
    labels = {label for label, _ in clicks}
    if all(label.isdecimal() for label in labels):
        clicks.sort(key=lambda click: int(click[0]))
    label = (labels.pop() or None) if len(labels) == 1 else "points"
    points = _points([point for _, point in clicks])
    yield Annotation(points, path.stem, label, numbered=True, **image)


def _coco(
    document: dict[str, Any], path: Path, keypoints: bool
) -> Iterator[Annotation]:
    images = {image["id"]: image for image in document["images"]}
    labels = {c["id"]: _label(c["name"]) for c in document.get("categories", [])}
    for found in document["annotations"]:
        if int(found.get("iscrowd") or 0):
            continue
        entry = images[found["image_id"]]
        name = entry["file_name"]
        image = _image(path, name, entry.get("height"), entry.get("width"))
        label = labels.get(found.get("category_id"))
        parts = found.get("segmentation") or []
        if found.get("keypoints") and (keypoints or not parts):
            # Keypoints are pixel indices, and the third number is 0 if one is not set.
            marks = _points(found["keypoints"], 3)
            points = np.where(marks[:, 2:] == 0, np.nan, marks[:, :2])
            if marks[:, 2].any():
                yield Annotation(points, name, label, numbered=True, **image)
        elif isinstance(parts, dict):
            raise ValueError(
                f"the object in {name} is a run-length mask, which is not read. Export "
                "polygons, or masks as PNG files."
            )
        else:
            yield from (
                Annotation(_points(p) - CORNER, name, label, **image) for p in parts
            )


def read_json(path: Path, keypoints: bool) -> list[Annotation]:
    """Read either format. A COCO object gives its polygons, unless `keypoints`."""
    try:
        document = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise NoOutlinesError(f"it is not valid JSON ({error}).") from error
    keys = document.keys() if isinstance(document, dict) else set()
    try:
        if "shapes" in keys:
            return list(_labelme(document, path))
        if {"images", "annotations"} <= keys:
            return list(_coco(document, path, keypoints))
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError) as error:
        raise ValueError(f"an entry is missing or malformed ({error!r}).") from error
    raise NoOutlinesError(
        "it is neither LabelMe, with 'shapes', nor COCO, with 'images' and "
        "'annotations'."
    )
