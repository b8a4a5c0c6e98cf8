"""Reading the benchmark sets, and scoring against their masks."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import shapely
from PIL import Image

from skmanifoldseg.geometry import to_polygons


@dataclass(frozen=True)
class Split:
    """Annotated images of a set."""

    images: list[np.ndarray]
    contours: np.ndarray
    index: pd.DataFrame
    folder: Path

    @classmethod
    def read(cls, folder: Path, split: str) -> Self:
        """Read ``index.csv``, ``contours.csv`` and ``images/`` for one split."""
        index = pd.read_csv(folder / "index.csv", dtype={"id": str, "subject": str})
        index = index[index["split"] == split]
        table = pd.read_csv(folder / "contours.csv", dtype={"id": str}, index_col="id")
        contours = table.loc[index["id"]].to_numpy().reshape(len(index), -1, 2)
        images = [np.array(Image.open(folder / f"images/{i}.png")) for i in index["id"]]
        return cls(images, contours, index, folder)

    def mask_dice(self, predicted: np.ndarray) -> np.ndarray:
        """Give the Dice of each predicted contour's pixels against its mask."""
        scores = []
        for name, region in zip(self.index["id"], to_polygons(predicted), strict=True):
            mask = np.array(Image.open(self.folder / f"masks/{name}.png")) > 0
            inside = shapely.contains_xy(region, *np.indices(mask.shape)[::-1])
            scores.append(2 * (inside & mask).sum() / (inside.sum() + mask.sum()))
        return np.array(scores)


def data_parser(description: str | None) -> argparse.ArgumentParser:
    """Start a command line that takes the folder of sets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, required=True, help="folder with one subfolder a set"
    )
    return parser
