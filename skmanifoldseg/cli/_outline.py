"""Run a model over scans, a bounded number of frames at a time."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from tqdm import tqdm

import skmanifoldseg as sms

from .._batches import batches
from .._typing import Array
from ..io._scan import stream
from ..io._scan_source import Source
from ..measure._batch import found_only
from ._inputs import Job

Frames = Generator[Array, None, None]


class Results(NamedTuple):
    """What the command keeps of a `Segmentation`, a row for each frame."""

    contours: Array  # NaN where nothing was found, so that nothing can measure them
    confidence: Array
    found: Array
    point_std: Array  # the mean over the points

    @classmethod
    def of(cls, result: Any) -> Self:
        """Take them from a `Segmentation`."""
        point_std = np.where(result.found, result.point_std.mean(axis=1), np.nan)
        return cls(found_only(result), result.confidence, result.found, point_std)


@dataclass(frozen=True, eq=False)
class Outlined:
    """A scan, and what the model found in each of its frames."""

    job: Job
    source: Source
    results: Results
    clips: Sequence[slice] = ()  # the runs of frames that were tracked
    still: Array | None = None  # a single picture, which need not be read again

    def frames(self) -> Iterable[Array]:
        """Give the frames again."""
        return stream(self.source, color=True) if self.still is None else [self.still]


def with_bar(frames: Iterable[Array], title: str, n: int) -> Frames:
    """Show the progress through a scan that takes long."""
    yield from tqdm(frames, title, n or None, unit="frame", delay=1, leave=False)


def outline_scan(model: Any, job: Job, source: Source, axis: str | None) -> Outlined:
    """Track a cine, or each slice through its phases; outline other frames singly."""
    n_phases = source.n_phases or 1
    is_tracked = axis == "time" or (axis == "slices" and n_phases > 1)
    frames = with_bar(stream(source, color=True), "Frames", source.n_frames)
    runs: Iterable[Iterable[Array]]
    if not is_tracked:
        runs = batches((frame, frame.nbytes) for frame in frames)
    elif axis == "time":
        runs = [frames]
    else:
        runs = (islice(frames, n_phases) for _ in range(source.n_frames // n_phases))
    outline = sms.track if is_tracked else sms.segment
    parts = [Results.of(outline(model, run)) for run in runs]
    results = Results(*map(np.concatenate, zip(*parts, strict=True)))
    length = len(parts[0].found)
    clips = [slice(k * length, (k + 1) * length) for k in range(len(parts))]
    return Outlined(job, source, results, clips if is_tracked else ())


def outline_stills(
    model: Any, stills: list[tuple[Job, Source, Array]]
) -> list[Outlined]:
    """Outline single pictures together, which is several times as quick."""
    results = Results.of(sms.segment(model, [frame for _, _, frame in stills]))
    return [
        Outlined(job, source, Results(*(c[k : k + 1] for c in results)), still=frame)
        for k, (job, source, frame) in enumerate(stills)
    ]
