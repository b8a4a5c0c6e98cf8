"""Load a folder of annotated images, ready for ``fit``."""

import errno
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .._optional import require
from .._typing import Array, PathLike
from ..geometry import check_n_points
from ._contours import Label, Points, check_labels, listed
from ._correspond import correspond
from ._pairing import Item, Pairing
from ._samples import read_samples

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Images with contours whose points correspond.

    Attributes
    ----------
    images : list of ndarray of shape (H, W) or (H, W, 3)
        One for each annotated frame. Files in colour stay in colour.
    contours : ndarray of shape (n, S, 2)
        The points, each in the pixels of its own image.
    index : DataFrame
        A row for each image: ``id``, ``file``, ``frame``, ``spacing_x``,
        ``spacing_y``, and the other columns of ``index.csv``.
    """

    images: list[Array]
    contours: Array
    index: "pd.DataFrame"

    @property
    def ids(self) -> list[str]:
        """The name of each image; ``name#3`` is frame 3, from 0, of a file."""
        return self.index["id"].tolist()

    @property
    def groups(self) -> Array:
        """The subject of each image or, if the index has none, its file's name."""
        if "subject" in self.index:
            return self.index["subject"].to_numpy(dtype=str)
        return np.array([re.sub(r"#\d+$", "", name) for name in self.ids])

    @property
    def spacing(self) -> Array | None:
        """Pixel sizes ``(n, 2)``, x and y in mm: NaN if unknown, None if all are."""
        spacing = self.index[["spacing_x", "spacing_y"]].to_numpy(dtype=float)
        return None if np.isnan(spacing).all() else spacing

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} images, {self.contours.shape[1]} points each>"


def _report(unpaired: Mapping[str, Sequence[str]], skip: bool) -> None:
    """Name the files that cannot be used, in an error or a warning."""
    faults = "; ".join(
        f"{kind}: {listed(names)}" for kind, names in unpaired.items() if names
    )
    if faults and not skip:
        raise ValueError(
            f"There are {faults}. Correct the names, or leave these out with "
            "skip_unpaired=True."
        )
    if faults:
        warnings.warn(f"Left out {faults}.", stacklevel=4)


def _in_split(items: list[Item], split: str | None) -> list[Item]:
    if split is None:
        return items
    splits = [{row.get("split") for row in item.rows.values()} for item in items]
    known = sorted(filter(None, set().union(*splits)))
    if split.lower() not in known:
        raise ValueError(
            f"No image is in the split {split!r}; the index's splits are: "
            f"{listed(known) or 'none'}."
        )
    if mixed := [i.id for i, own in zip(items, splits, strict=True) if len(own) > 1]:
        raise ValueError(f"The frames of {listed(mixed)} are in several splits.")
    return [i for i, own in zip(items, splits, strict=True) if split.lower() in own]


def assemble(
    items: list[Item],
    unpaired: Mapping[str, Sequence[str]],
    *,
    label: Label,
    n_points: int | None,
    split: str | None,
    skip_unpaired: bool,
) -> Dataset:
    """Read paired files into a data set."""
    pandas = require("pandas")
    check_n_points(n_points)
    _report(unpaired, skip_unpaired)
    samples, empty = [], []
    labels: dict[str, Path] = {}
    for item in _in_split(items, split):
        found = read_samples(item, label, labels)
        samples += found
        empty += [] if found else [path.name for path, _ in item.masks]
    if labels:
        check_labels(labels, label)
    # 255 is white, which other programs save as 1.
    if label is None and len(labels.keys() - {"255"}) > 1:
        examples = (f"{name} (in {path.name})" for name, path in labels.items())
        raise ValueError(
            f"The masks hold several labels: {listed(examples)}. Choose with label=."
        )
    _report({"masks without the object": empty}, skip_unpaired)
    if not samples:
        raise ValueError("No image has an annotation.")
    index = pandas.DataFrame([sample.row for sample in samples])
    contours = correspond(
        [sample.polygon for sample in samples],
        index["id"].tolist(),
        all(sample.numbered for sample in samples),
        n_points,
    )
    images = [sample.image for sample in samples]
    return Dataset(images, contours, index.astype({"frame": "Int64"}))


def load_dataset(
    path: PathLike,
    *,
    annotations: PathLike | None = None,
    label: Label = None,
    points: Points = None,
    n_points: int | None = None,
    split: str | None = None,
    skip_unpaired: bool = False,
) -> Dataset:
    """Load a folder of images with their masks or contours.

    Files are paired by name, in any letter case and with suffixes such as ``_gt`` or
    ``_mask``. They may lie side by side or in folders such as ``images/`` and
    ``masks/``. An optional ``index.csv`` (see `read_index`) gives subjects, spacing
    and the order of the rows. Landmarks, and polygons whose points correspond, are
    kept as they are; masks and other polygons go through
    `~skmanifoldseg.geometry.align_contours`. What the command has written is passed
    over, unless `annotations` names it.

    Parameters
    ----------
    path : path-like
        The folder.
    annotations : "masks", path-like or None, default=None
        Which annotations to use: the masks, a file, a folder, or a pattern such as
        ``"*.json"``. By default, the files that `read_contours` takes or, if there
        are none, the masks.
    label : str, int or list of them, default=None
        The object, where there are several: a mask's value, or a label, category or
        ROI name. The union of several mask values is outlined as one.
    points : sequence of int or slice, default=None
        Keep only these points of each contour, counted from 0.
    n_points : int, default=None
        Resample the contours to this many points, unless they have that many and
        correspond. By default, those that need aligning get 32 or more.
    split : str, default=None
        Load only the images with this value in the index's ``split`` column.
    skip_unpaired : bool, default=False
        Leave out, with a warning, files without a partner and empty masks.

    Returns
    -------
    Dataset
        ``images``, ``contours``, ``ids``, ``groups``, ``spacing`` and ``index``.

    Raises
    ------
    ValueError
        If a file has no partner or cannot be read, if there are several labels or
        objects and no choice among them, or if landmarks do not correspond and there
        is no `n_points`. The files are named.
    """
    root = Path(path)
    if not root.exists():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(root))
    if not root.is_dir():
        raise ValueError(f"{root} is a file. Give its folder, and it as annotations=.")
    pairing = Pairing(root, annotations, label, points)
    return assemble(
        pairing.items,
        pairing.unpaired,
        label=label,
        n_points=n_points,
        split=split,
        skip_unpaired=skip_unpaired,
    )
