"""Check the way from users' files to volumes, on real data."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import numpy as np
from common import PATIENT, SETS, Rows, Split, data_parser, print_table, read_splits
from fits import fit_ours

from skmanifoldseg import geometry, io, measure

PHASES = ("ED", "ES")
RELEASES = {"camus-nifti": ".nii.gz", "camus-mhd": ".mhd"}


def fit(cache: Path, train: Split, from_masks: bool = False) -> Any:
    """Fit the default model on the given points, or on those made from the masks."""
    if (train.index["subject"] == PATIENT).any():
        train = train.take(train.index["subject"] != PATIENT)
    if from_masks:
        train = replace(train, contours=geometry.contours_from_masks(train.masks))
    return fit_ours(cache, train).load()


def round_trips(splits: dict[str, tuple[Split, Split]]) -> Rows:
    """Compare each training mask with the mask of its contour."""
    for name, (train, _) in splits.items():
        contours = geometry.contours_from_masks(train.masks)
        shapes = [mask.shape for mask in train.masks]
        dice = train.mask_dice(geometry.contours_to_masks(contours, shapes))
        yield [name, contours.shape[1], f"{dice.mean():.4f}", f"{dice.min():.4f}"]


def camus_volumes(files: Path) -> Rows:
    """Measure the patient's masks, beside the volumes that CAMUS lists."""
    lines = (files / "camus-mhd" / PATIENT / "Info_4CH.cfg").read_text().splitlines()
    listed = dict(line.split(": ") for line in lines if line)
    yield ["Listed", listed["LVedv"], listed["LVesv"], listed["LVef"]]
    folder, contours, spacings = files / "camus-nifti" / PATIENT, [], []
    for view in ("4CH", "2CH"):
        scans = [
            io.read_mask(folder / f"{PATIENT}_{view}_{p}_gt.nii.gz") for p in PHASES
        ]
        masks = [scan.frames[0] for scan in scans]
        contours.append(geometry.contours_from_masks(masks, label=1))
        spacings.append([scan.spacing for scan in scans])
    volumes = measure.biplane_volume(*contours, *spacings)
    values = *volumes, measure.ejection_fraction(*volumes)
    yield ["From the NIfTI masks", *(f"{value:.1f}" for value in values)]


def command_line(model: Any, files: Path) -> Rows:
    """Score the masks that ``skmanifoldseg predict`` writes for the patient."""
    for release, suffix in RELEASES.items():
        stems = [files / release / PATIENT / f"{PATIENT}_4CH_{p}" for p in PHASES]
        with TemporaryDirectory() as scratch:
            saved, output = Path(scratch, "model.joblib"), Path(scratch, "output")
            joblib.dump(model, saved)
            command = [sys.executable, "-m", "skmanifoldseg", "predict", saved]
            command += [*(f"{stem}{suffix}" for stem in stems), "-o", output]
            run = subprocess.run(command, capture_output=True, text=True)
            if run.returncode:
                sys.exit(run.stderr)
            dice = []
            for stem in stems:
                (written,) = (output / "masks").glob(f"{stem.name}.*")
                found = io.read_mask(written).frames > 0
                true = io.read_mask(f"{stem}_gt{suffix}").frames == 1
                dice.append(2 * (found & true).sum() / (found.sum() + true.sum()))
        yield [release, *dice, np.mean(dice)]


def ejection_fractions(views: list[Split], contours: list[np.ndarray]) -> np.ndarray:
    """Give each patient's biplane ejection fraction, in the order of their names."""
    ordered, spacings = [], []
    for view, outlines in zip(views, contours, strict=True):
        index = view.index.reset_index().sort_values(["phase", "subject"])
        ordered.append(outlines[index.index])
        spacings.append(index[["spacing_x", "spacing_y"]].to_numpy())
    return measure.ejection_fraction(
        *measure.biplane_volume(*ordered, *spacings).reshape(len(PHASES), -1)
    )


def agreement(views: list[Split], models: list[Any]) -> Rows:
    """Compare the models' ejection fractions with those of the reference contours."""
    true = ejection_fractions(views, [view.contours for view in views])
    found = ejection_fractions(
        views, [m.predict(view.images) for m, view in zip(models, views, strict=True)]
    )
    bias, error = np.mean(found - true), np.abs(found - true).mean()
    yield [len(true), np.corrcoef(true, found)[0, 1], f"{bias:+.1f}", f"{error:.1f}"]


def main() -> None:
    """Print the tables."""
    args = data_parser(__doc__, files=True).parse_args()
    splits = {name: read_splits(args.data / name) for name in SETS}
    print_table(["Round trip", "Points", "Mean Dice", "Least"], round_trips(splits))
    print_table([PATIENT, "EDV, ml", "ESV, ml", "EF, %"], camus_volumes(args.files))

    models, rows = {}, []
    for name in ("echo-4ch", "lips-imm"):
        train, test = splits[name]
        models[name] = fit(args.cache, train)
        points, masks = (
            test.dice(model.predict(test.images)).mean()
            for model in (models[name], fit(args.cache, train, from_masks=True))
        )
        rows.append([name, f"{points:.4f}", f"{masks:.4f}", f"{masks - points:+.4f}"])
    print_table(["Test Dice", "From points", "From masks", "Difference"], rows)
    print_table(
        [f"{PATIENT}, command line", "Dice ED", "Dice ES", "Mean"],
        command_line(models["echo-4ch"], args.files),
    )
    print_table(
        ["Biplane EF: patients", "r", "Bias, points", "Mean absolute error"],
        agreement(
            [splits["echo-4ch"][1], splits["echo-2ch"][1]],
            [models["echo-4ch"], fit_ours(args.cache, splits["echo-2ch"][0]).load()],
        ),
    )


if __name__ == "__main__":
    main()
