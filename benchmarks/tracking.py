"""Compare tracking with frame-by-frame prediction, on real and on phantom clips."""

import tracemalloc
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np
from common import PATIENT, Rows, Split, data_parser, print_table
from fits import cached_fit
from workflow import fit

import skmanifoldseg as sms
from skmanifoldseg.datasets import make_beats, make_ventricles
from skmanifoldseg.measure import area_length_volume, ejection_fraction, find_beats
from skmanifoldseg.metrics import dice_score

Clip = tuple[np.ndarray, np.ndarray]  # frames and their true contours


def live(model: Any, frames: np.ndarray) -> np.ndarray:
    """Give the contours of a `Tracker`."""
    tracker = sms.Tracker(model)
    return np.concatenate([tracker.update(frame).contours for frame in frames])


METHODS: dict[str, Callable[[Any, np.ndarray], np.ndarray]] = {
    "frame by frame": lambda model, frames: sms.segment(model, frames).contours,
    "`track`": lambda model, frames: sms.track(model, frames).contours,
    "`Tracker`": live,
}


def half_cycle(files: Path, view: str) -> Clip:
    """Read a labelled clip from end-diastole to end-systole."""
    stem = files / "camus-nifti" / PATIENT / f"{PATIENT}_{view}_half_sequence"
    masks = sms.io.read_mask(f"{stem}_gt.nii.gz").frames
    contours = sms.geometry.contours_from_masks(masks, label=1)
    return sms.io.read_image(f"{stem}.nii.gz").frames, contours


def phantom_clips(seeds: range) -> list[Clip]:
    """Make clips of four uneven beats; every other one ends in a systole."""
    periods = (np.random.default_rng(seed).integers(18, 36, 4) for seed in seeds)
    return [
        make_beats(
            beats.tolist(), start=0.7, stop=(0.8, 0.25)[seed % 2], random_state=seed
        )
        for seed, beats in zip(seeds, periods, strict=True)
    ]


def jitter(contours: np.ndarray, truth: np.ndarray) -> float:
    """Give the mean second difference of the points, beyond the truth's own."""
    found, true = (
        np.linalg.norm(np.diff(c, 2, axis=0), axis=-1) for c in (contours, truth)
    )
    return found.mean() - true.mean()


def fraction(contours: np.ndarray, truth: np.ndarray) -> float:
    """Give the ejection fraction between the truly largest and smallest frames."""
    volumes = area_length_volume(truth)
    ends = contours[[volumes.argmax(), volumes.argmin()]]
    return float(ejection_fraction(*area_length_volume(ends)))


def recovery(method: Callable, model: Any, clip: Clip, usual: np.ndarray) -> int:
    """Count the frames after five blank ones until Dice is within 0.02 of the usual."""
    frames, truth = clip[0].copy(), clip[1]
    frames[5:10] = 0
    after, before = (
        dice_score(truth, c, average=False) for c in (method(model, frames), usual)
    )
    return int(np.argmax(np.r_[(after > before - 0.02)[10:], True]))


def steadiness(name: str, model: Any, clips: list[Clip]) -> Rows:
    """Give a row for each method; the shift is from the frame-by-frame fraction."""
    single = [fraction(sms.segment(model, f).contours, truth) for f, truth in clips]
    for title, method in METHODS.items():
        runs = [(method(model, frames), truth) for frames, truth in clips]
        shifts = np.array([fraction(*run) for run in runs]) - single
        waits = [
            recovery(method, model, c, r[0]) for c, r in zip(clips, runs, strict=True)
        ]
        yield [
            name,
            title,
            np.mean([dice_score(truth, found) for found, truth in runs]),
            f"{np.mean([jitter(*run) for run in runs]):.2f}",
            f"{np.abs(shifts).mean():.1f}",
            max(waits),
        ]


def beats(model: Any, clips: list[Clip]) -> Rows:
    """Compare the beats of each method's contours with those of the true ones."""
    for title, method in METHODS.items():
        pairs, n_true = [], 0
        for frames, truth in clips:
            found, true = find_beats(method(model, frames)), find_beats(truth)
            n_true += len(true)
            pairs += zip(found, true, strict=True) if len(found) == len(true) else []
        # Columns: end-diastole, end-systole, the two volumes, and the fraction.
        gaps = np.array([np.subtract(a[:5], b[:5]) for a, b in pairs if b.complete])
        yield [
            title,
            f"{len(pairs)} of {n_true}",
            f"{np.mean([a.complete == b.complete for a, b in pairs]):.0%}",
            *(f"{np.mean(np.abs(gaps[:, k]) <= 1):.0%}" for k in (0, 1)),
            f"{np.mean(np.abs(gaps[:, 4]) <= 2):.0%}",
            f"{np.abs(gaps[:, 4]).mean():.1f}",
            f"{gaps[:, 4].mean():+.1f}",
        ]


def cost(model: Any, frames: np.ndarray) -> Rows:
    """Time one frame, and watch a tracker's memory."""
    tracker, stream = sms.Tracker(model), cycle([*frames, *frames[::-1]])
    calls = lambda: model.predict([next(stream)]), lambda: tracker.update(next(stream))
    times = [1e3 * np.median(repeat(call, number=1, repeat=300)) for call in calls]
    tracemalloc.start()
    sizes = []
    for n in (1000, 9000):
        for frame in islice(stream, n):
            tracker.update(frame)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    yield [*(f"{ms:.1f}" for ms in times), f"{(sizes[1] - sizes[0]) / 1e3:+.0f}"]


def phantom_model(cache: Path) -> Any:
    """Fit the default model on still phantoms."""
    data = make_ventricles(400, random_state=0)
    return cached_fit(
        cache, sms.make_segmenter(random_state=0), *data, code=sms.__version__
    ).load()


def main() -> None:
    """Print the tables."""
    args = data_parser(__doc__, files=True).parse_args()
    models = {
        view: fit(args.cache, Split.read(args.data / f"echo-{view.lower()}", "train"))
        for view in ("4CH", "2CH")
    }
    phantom, clips = phantom_model(args.cache), phantom_clips(range(100, 160))
    cases = [(f"CAMUS {v}", models[v], [half_cycle(args.files, v)]) for v in models]
    print_table(
        ["Clips", "Method", "Dice", "Jitter, px", "EF shift", "Frames to recover"],
        (
            row
            for case in [*cases, ("phantoms", phantom, clips)]
            for row in steadiness(*case)
        ),
    )
    columns = ["Beats matched", "`complete` right", "ED within 1", "ES within 1"]
    print_table(
        ["Phantoms", *columns, "EF within 2", "Mean EF error", "EF bias"],
        beats(phantom, clips),
    )
    print_table(
        ["`predict`, ms", "`update`, ms", "kB from frame 1,000 to 10,000"],
        cost(models["4CH"], half_cycle(args.files, "4CH")[0]),
    )


if __name__ == "__main__":
    main()
