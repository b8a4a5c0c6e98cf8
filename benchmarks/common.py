"""Reading the benchmark sets, scoring against their masks, and printing tables."""

import argparse
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from timeit import repeat
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from PIL import Image

from skmanifoldseg import ObjectNotFoundWarning
from skmanifoldseg.geometry import contours_to_masks

SETS = ["echo-4ch", "echo-2ch", "mri-sunnybrook", "lips-imm", "lips-london"]
PATIENT = "patient0001"  # of CAMUS, whose original files are the samples

Rows = Iterator[list[Any]]


@dataclass(frozen=True)
class Split:
    """The annotated images of a set's train or test subjects."""

    images: list[np.ndarray]
    masks: list[np.ndarray]
    contours: np.ndarray
    index: pd.DataFrame

    @classmethod
    def read(cls, folder: Path, split: str) -> Self:
        """Read ``index.csv``, ``contours.csv``, ``images/`` and ``masks/``."""
        index = pd.read_csv(folder / "index.csv", dtype={"id": str, "subject": str})
        if (index.groupby("subject")["split"].nunique() > 1).any():
            raise ValueError(f"{folder} has a subject in more than one split.")
        index = index[index["split"] == split]
        table = pd.read_csv(folder / "contours.csv", dtype={"id": str}, index_col="id")
        contours = table.loc[index["id"]].to_numpy().reshape(len(index), -1, 2)
        images, masks = (
            [np.array(Image.open(folder / kind / f"{i}.png")) for i in index["id"]]
            for kind in ("images", "masks")
        )
        return cls(images, [mask > 0 for mask in masks], contours, index)

    def take(self, rows: Any) -> Self:
        """Keep some rows, given as indices or as a mask."""
        rows = np.arange(len(self.images))[rows]
        images, masks = (
            [items[i] for i in rows] for items in (self.images, self.masks)
        )
        return type(self)(images, masks, self.contours[rows], self.index.iloc[rows])

    def mask_dice(self, masks: Iterable[np.ndarray]) -> np.ndarray:
        """Give the Dice of each predicted mask."""
        pairs = zip(self.masks, masks, strict=True)
        return np.array([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs])

    def dice(self, contours: np.ndarray) -> np.ndarray:
        """Give the Dice of the pixels within each predicted contour."""
        shapes = [mask.shape for mask in self.masks]
        return self.mask_dice(contours_to_masks(contours, shapes))


def read_splits(folder: Path) -> tuple[Split, Split]:
    """Give the train and the test split."""
    return Split.read(folder, "train"), Split.read(folder, "test")


def ms_per_frame(model: Any, images: list[np.ndarray], repeats: int = 5) -> float:
    """Give the median time of ``predict`` on one batch."""
    times = repeat(lambda: model.predict(images), number=1, repeat=repeats)
    return 1e3 * float(np.median(times)) / len(images)


def span(values: np.ndarray, spec: str) -> str:
    """Give the mean of some runs and, if they differ, their range."""
    mean, low, high = (
        format(v, spec) for v in (values.mean(), values.min(), values.max())
    )
    return mean if low == high else f"{mean} ({low} to {high})"


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows as they come, as Markdown."""
    print("\n|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for row in rows:
        cells = (f"{v:.3f}" if isinstance(v, float) else str(v) for v in row)
        print("|", " | ".join(cells), "|", flush=True)


def data_parser(
    description: str | None, files: bool = False
) -> argparse.ArgumentParser:
    """Start a command line that takes the folder of sets, and use one core."""
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", ObjectNotFoundWarning)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, required=True, help="folder with one subfolder a set"
    )
    if files:
        parser.add_argument(
            "--files",
            type=Path,
            required=True,
            help="folder with camus-nifti and camus-mhd",
        )
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(".cache"),
        help="where fits are kept; delete Pipeline-* there after changing the library",
    )
    return parser
