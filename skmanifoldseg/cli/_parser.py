"""The command's options. Only the standard library is imported, so help is quick."""

import ast
import re
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from .. import __version__

PRESETS = ("default", "fast", "accurate", "paper")
_TRUST = "a file that fit wrote. It can run code, so use only those that you trust"
_EXAMPLES = """examples:
  skmanifoldseg demo
  skmanifoldseg fit training/ -o model.joblib --label 1 --cv 5
  skmanifoldseg evaluate model.joblib test/ --label 1
  skmanifoldseg predict model.joblib scans/ -o results/ --volumes
  skmanifoldseg export model.joblib -o model.onnx

'skmanifoldseg COMMAND --help' lists a command's options.
This is research software, not a medical device."""


def _points(text: str) -> list[int]:
    points: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,5})(?:([-:])(\d{1,5}))?\s*", part)
        first = int(match[1]) if match else 0
        last = int(match[3] or first) - (match[2] == ":") if match else -1
        if last < first:
            raise ArgumentTypeError(f"{text!r} is not like 48-59 or 0,2,5-9")
        points += range(first, last + 1)
    return points


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not like rigid__n_steps=500")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value


def _millimetres(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+(e-?\d)?", text) or not float(text):
        raise ArgumentTypeError(
            f"{text!r} is not a size like 0.31; put spaces between several"
        )
    return float(text)


def _add_data(parser: ArgumentParser, split: str) -> None:
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="a folder of images with masks or contours, and an optional index.csv",
    )
    add = parser.add_argument_group("reading DATA").add_argument
    add(
        "--annotations",
        metavar="WHICH",
        help="'masks', a file, a folder, or a pattern such as '*.json' (default: the "
        "contour files in DATA, or else its masks)",
    )
    add(
        "--label",
        action="append",
        help="the object, where there are several: a mask's value, or a shape's name. "
        "Repeat it to join mask values",
    )
    add(
        "--points",
        type=_points,
        help="keep only these landmarks, counted from 0: 48-59 is a face's lips",
    )
    add("--n-points", type=int, metavar="N", help="resample contours to N points")
    add(
        "--split",
        help=f"a value of the index's split column, or 'all' (default: '{split}', or "
        "all if the index does not divide the images)",
    )
    add(
        "--skip-unpaired",
        action="store_true",
        help="leave out files without a partner, instead of stopping",
    )


def _add_training(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("training").add_argument
    add(
        "--preset",
        choices=PRESETS,
        default="default",
        help="a set of parameters (default: default)",
    )
    add("--seed", type=int, default=0, help="the random seed (default: 0)")
    add(
        "--param",
        type=_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the pipeline, such as rigid__n_steps=500; repeatable",
    )


def _add_predict(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help=_TRUST)
    add(
        "inputs",
        type=Path,
        nargs="+",
        metavar="FILE_OR_FOLDER",
        help="PNG, JPEG, TIFF, NIfTI, MHD, NRRD, DICOM, AVI or MP4 files. Folders are "
        "searched through; their masks are left out, and their DICOM slices stacked",
    )
    add = parser.add_argument_group("more output").add_argument
    add("--volumes", action="store_true", help="EDV, ESV and EF for each subject")
    add("--labelme", action="store_true", help="polygons to correct in LabelMe")
    add("--rois", action="store_true", help="polygons to correct in ImageJ")
    add = parser.add_argument_group("what the files do not say").add_argument
    add(
        "--index",
        type=Path,
        metavar="CSV",
        help="a table of id, subject, view, phase, spacing_x and spacing_y (default: "
        "the index.csv of each folder)",
    )
    add(
        "--spacing",
        type=_millimetres,
        nargs="+",
        metavar="MM",
        help="the size of a pixel, or X Y, or X Y and the distance between slices",
    )
    add(
        "--axis",
        choices=("time", "slices"),
        help="what the frames of a 3-D NIfTI, MHD, NRRD or TIFF file are. Without it "
        "they are outlined one by one, and give no volume",
    )


def make_parser() -> ArgumentParser:
    """Build the parser of the commands."""
    parser = ArgumentParser(
        prog="skmanifoldseg",
        description="Learn to outline an object from annotated images, and measure it.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, more: str, **output: Any) -> ArgumentParser:
        about = f"{summary[0].upper()}{summary[1:]}. {more}"
        child = commands.add_parser(name, help=summary, description=about)
        child.add_argument("-o", "--output", type=Path, **output)
        child.add_argument("--force", action="store_true", help="replace older files")
        return child

    fit = command(
        "fit",
        "train a model on a folder of annotated images",
        "A sheet of the training outlines is written beside it: look at it, since "
        "swapped x and y cannot be detected otherwise.",
        required=True,
        metavar="MODEL",
        help="the file to write, such as model.joblib",
    )
    fit.add_argument(
        "--cv", type=int, metavar="K", help="first score K folds, split by subject"
    )
    _add_data(fit, "train")
    _add_training(fit)

    evaluate = command(
        "evaluate",
        "score a model on annotated images",
        "Prints Dice and distances, and names the worst images.",
        metavar="CSV",
        help="also write the scores of each image",
    )
    evaluate.add_argument("model", type=Path, metavar="MODEL", help=_TRUST)
    _add_data(evaluate, "test")

    predict = command(
        "predict",
        "outline and measure new images",
        "Writes contours.csv, measurements.csv, review.csv, overlays/ and masks/. A "
        "cine or a video is tracked, and also gives beats.csv and curves/. A frame in "
        "which the object is not found is marked, and is not measured. A file that "
        "cannot be read is named, the rest are done, and the exit status is 1.",
        required=True,
        metavar="OUT",
        help="the folder to write in",
    )
    _add_predict(predict)

    export = command(
        "export",
        "write a model as an ONNX graph",
        "It runs without torch and holds no code, so it is the form in which to share.",
        required=True,
        metavar="ONNX",
        help="the file to write, such as model.onnx",
    )
    export.add_argument("model", type=Path, metavar="MODEL", help=_TRUST)

    demo = command(
        "demo",
        "train and score on synthetic ultrasound",
        "It needs no data.",
        default=Path("demo.png"),
        metavar="PICTURE",
        help="where to draw the result, if matplotlib is there (default: demo.png)",
    )
    _add_training(demo)
    return parser
