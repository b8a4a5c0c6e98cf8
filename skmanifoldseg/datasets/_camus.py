"""Load the CAMUS echocardiograms from either official release."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .._typing import PathLike
from ..io._catalog import walk
from ..io._contours import Label
from ..io._dataset import Dataset, assemble
from ..io._pairing import Item

_FILE = re.compile(
    r"(?P<id>(?P<subject>patient\d+)_(?P<view>[24]CH)_(?P<phase>E[DS]|half_sequence))"
    r"(?P<mask>_gt)?\.(nii|nii\.gz|mhd)"
)
_SPLITS = {"training": "train", "validation": "validation", "testing": "test"}


def _chosen(name: str, value: str | Sequence[str], allowed: Sequence[str]) -> set[str]:
    chosen = {str(each).upper() for each in np.atleast_1d(value)}
    if not chosen or not chosen <= {each.upper() for each in allowed}:
        raise ValueError(f"{name} must be one or more of {allowed}, not {value!r}.")
    return chosen


def load_camus(
    path: PathLike,
    *,
    view: str | Sequence[str] = "4CH",
    phase: str | Sequence[str] = ("ED", "ES"),
    label: Label = 1,
    n_points: int | None = None,
    split: str | None = None,
    skip_unpaired: bool = False,
) -> Dataset:
    """Load a copy of CAMUS, in its NIfTI or its older MHD layout.

    CAMUS (Leclerc et al., IEEE TMI 38(9), 2019) is for non-commercial research, and
    is not downloaded here. The older release's ``testing`` folder is left out if it
    has no masks.

    Parameters
    ----------
    path : path-like
        The folder of one patient, or any folder above the patients'.
    view : {"4CH", "2CH"} or list of them, default="4CH"
        The apical views.
    phase : {"ED", "ES", "half_sequence"} or list of them, default=("ED", "ES")
        End-diastole, end-systole, or every frame between them (NIfTI only).
    label : int or list of int, default=1
        1 is the left ventricle's cavity, ``[1, 2]`` adds its wall, 3 is the atrium.
    n_points : int, default=None
        The points of each contour; by default 32 or more.
    split : {"train", "validation", "test"}, default=None
        Load only this part, by the lists in ``database_split`` or by the folders
        ``training`` and ``testing``.
    skip_unpaired : bool, default=False
        Leave out, with a warning, files without a partner and empty masks.

    Returns
    -------
    skmanifoldseg.io.Dataset
        Its ``groups`` are the patients, and its ``index`` has their ``view``,
        ``phase`` and, where known, ``split``.
    """
    views = _chosen("view", view, ("2CH", "4CH"))
    phases = _chosen("phase", phase, ("ED", "ES", "half_sequence"))
    splits: dict[str, str] = {}
    images: dict[tuple[Path, str], tuple[Path, re.Match[str]]] = {}
    masks: dict[tuple[Path, str], Path] = {}
    for file in walk(Path(path).absolute()):
        found = _FILE.fullmatch(file.name)
        if found and found["view"] in views and found["phase"].upper() in phases:
            if found["mask"]:
                masks[file.parent, found["id"]] = file
            else:
                images[file.parent, found["id"]] = file, found
        elif part := re.fullmatch(rf"subgroup_({'|'.join(_SPLITS)})\.txt", file.name):
            patients = file.read_text(encoding="utf-8-sig").split()
            splits |= dict.fromkeys(patients, _SPLITS[part[1]])
    if not any(folder.parent.name == "testing" for folder, _ in masks):
        images = {k: v for k, v in images.items() if k[0].parent.name != "testing"}
    if not images:
        raise ValueError(
            f"{path} holds no annotated CAMUS image of view {view!r} and phase "
            f"{phase!r}, named like patient0001_4CH_ED.nii.gz or .mhd."
        )

    items = []
    repeats = Counter(name for _, name in images)
    for (folder, name), (file, found) in images.items():
        above = folder.parent.name
        if repeats[name] > 1 and above not in _SPLITS:
            raise ValueError(f"{path} holds {name} twice; give one release's folder.")
        # The older release numbers its test patients from 1 again.
        prefix = "testing/" if repeats[name] > 1 and above == "testing" else ""
        row = {
            "subject": prefix + found["subject"],
            "view": found["view"],
            "phase": found["phase"],
            "split": _SPLITS.get(above) or splits.get(found["subject"]),
        }
        if mask := masks.pop((folder, name), None):
            items.append(
                Item(prefix + name, file, masks=[(mask, None)], rows={None: row})
            )
    paired = {item.image for item in items}
    unpaired = {
        "images without a mask": [
            f.name for f, _ in images.values() if f not in paired
        ],
        "masks without an image": [file.name for file in masks.values()],
    }
    return assemble(
        items,
        unpaired,
        label=label,
        n_points=n_points,
        split=split,
        skip_unpaired=skip_unpaired,
    )
